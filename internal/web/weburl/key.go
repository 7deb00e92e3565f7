package weburl

import (
	"slices"
	"strconv"
	"strings"
)

// Key identifies the page within its host: the path and query without session
// and tracking IDs, with one spelling of each escape, and with the parameters
// in order. It allocates only when that differs from Target.
func (u URL) Key() string {
	path := normalEscapes(withoutPathSession(u.Path()))
	query := normalEscapes(u.Query())
	var room [16]string
	params := contentParams(room[:0], query)
	// In "?/cat/7&print" or "?b=2;c=3" the position may carry meaning.
	if !strings.Contains(query, ";") && !slices.ContainsFunc(params, isBare) {
		slices.SortStableFunc(params, func(a, b string) int { return strings.Compare(sortName(a), sortName(b)) })
	}
	if path == u.Path() && sameQuery(u.href[u.query:], params) {
		return u.Target()
	}
	return joinTarget(path, params)
}

// Canonical is the URL without session and tracking IDs, and otherwise as linked.
func (u URL) Canonical() string {
	var room [16]string
	path, params := withoutPathSession(u.Path()), contentParams(room[:0], u.Query())
	if path == u.Path() && sameQuery(u.href[u.query:], params) {
		return u.href
	}
	return u.Origin() + joinTarget(path, params)
}

func isBare(param string) bool { return !strings.Contains(param, "=") }

// sortName is the name that a parameter sorts by. It is the same for a[], a[1] and a[x], because their order has meaning.
func sortName(param string) string {
	name, _, _ := strings.Cut(param, "=")
	name, _, _ = strings.Cut(name, "[")
	name, _, _ = strings.Cut(name, "%5B")
	return name
}

// contentParams appends the parameters that may select content.
func contentParams(params []string, query string) []string {
	for query != "" {
		var param string
		param, query, _ = strings.Cut(query, "&")
		if param != "" && !isNoise(param) {
			params = append(params, param)
		}
	}
	return params
}

// sameQuery reports whether search, a query with its "?", consists of exactly these parameters in this order.
func sameQuery(search string, params []string) bool {
	for _, param := range params {
		if search == "" || (search[0] != '?' && search[0] != '&') || !strings.HasPrefix(search[1:], param) {
			return false
		}
		search = search[1+len(param):]
	}
	return search == ""
}

func joinTarget(path string, params []string) string {
	if len(params) == 0 {
		return path
	}
	return path + "?" + strings.Join(params, "&")
}

// normalEscapes decodes letters, digits and -._~ and writes other escapes in
// upper case. Text with a stray percent sign stays as it is: decoding beside
// one could make a new escape.
func normalEscapes(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	var room [256]byte
	out := room[:0]
	for i := 0; i < len(s); i++ {
		if s[i] != '%' {
			out = append(out, s[i])
			continue
		}
		if i+3 > len(s) {
			return s
		}
		c, err := strconv.ParseUint(s[i+1:i+3], 16, 8)
		switch {
		case err != nil:
			return s
		case classes[c]&unreserved != 0:
			out = append(out, byte(c))
		default:
			out = appendEscaped(out, byte(c))
		}
		i += 2
	}
	if string(out) == s {
		return s
	}
	return string(out)
}
