package template

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"trawl/internal/web/weburl"
)

// URL is a link with placeholders in its path or query.
type URL struct {
	// query is empty, or begins with "?".
	path, query string
}

// ParseURL checks a URL template. It may be relative to the page that it is filled on.
func ParseURL(text string) (*URL, error) {
	if strings.ContainsAny(placeholder.ReplaceAllString(text, ""), "{}") || strings.Contains(text, "{{") {
		return nil, errors.New("it has a brace that is not part of a {name}; write %7B or %7D for a brace itself")
	}
	if text != "" && placeholder.FindString(text) == text {
		return nil, errors.New("a value is escaped, so it cannot be a whole URL; to follow a URL that the item holds, select it with json or css instead")
	}
	text, fragment, _ := strings.Cut(text, "#")
	if len(names(fragment)) > 0 {
		return nil, errors.New("what follows # is never sent to a site, so it cannot hold a {name}")
	}
	path, _, _ := strings.Cut(text, "?")
	t := &URL{path: path, query: text[len(path):]}
	return t, t.checkOrigin()
}

// checkOrigin fills the template in two ways, to see whether a value would reach the scheme, the host or the port.
func (t *URL) checkOrigin() error {
	page, _ := weburl.Parse("https://page.example/") // A constant that is valid.
	one, oneErr := t.Fill(page, func(string) any { return "a" })
	other, otherErr := t.Fill(page, func(string) any { return "b" })
	switch {
	case oneErr != nil || otherErr != nil:
		return errors.New("it is no http or https URL, or has a {name} before its path; write one such as '/api/jobs/{id}'")
	case one.Origin() != other.Origin():
		return errors.New("a {name} may stand only in the path or the query, so that no page can choose the host")
	case one.HadCredentials():
		return errors.New("it holds a user name or password; send those in a secret header")
	}
	return nil
}

// Names returns the names of the placeholders.
func (t *URL) Names() []string { return names(t.path + t.query) }

// Fill returns the URL for some values, resolved against a page.
func (t *URL) Fill(page weburl.URL, values Values) (weburl.URL, error) {
	for _, name := range names(t.path) {
		// These would climb the path, and escaping them changes nothing about that.
		if value := values(name); value == "." || value == ".." {
			return weburl.URL{}, fmt.Errorf("{%s} is only dots", name)
		}
	}
	ref, err := fill(t.path+t.query, values, escape)
	if err != nil {
		return weburl.URL{}, err
	}
	return page.Resolve(ref, nil)
}

// escape leaves only the characters that mean the same in a path and in a query.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
