package weburl

import (
	"net/url"
	"strings"
)

// WithParam sets one query parameter, in its place if it is there, and leaves
// the others as they are. It returns the zero URL if that passes MaxLength.
func (u URL) WithParam(name, value string) URL {
	if u.IsZero() {
		return u
	}
	set := url.QueryEscape(name) + "=" + url.QueryEscape(value)
	var params []string
	placed := false
	for param := range strings.SplitSeq(u.Query(), "&") {
		switch {
		case param == "":
		case !hasName(param, name):
			params = append(params, param)
		case !placed:
			params, placed = append(params, set), true
		}
	}
	if !placed {
		params = append(params, set)
	}
	changed, err := split(u.Origin() + joinTarget(u.Path(), params))
	if err != nil {
		return URL{}
	}
	return changed
}

func hasName(param, name string) bool {
	raw, _, _ := strings.Cut(param, "=")
	decoded, err := url.QueryUnescape(raw)
	return raw == name || (err == nil && decoded == name)
}
