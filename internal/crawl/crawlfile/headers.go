package crawlfile

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"trawl/internal/crawl"
	"trawl/internal/web/charset"
	"trawl/internal/web/cookies"
)

// transportHeaders describe one connection or one body, so no fixed value can be right.
var transportHeaders = []string{"Connection", "Content-Length", "Host", "Transfer-Encoding", "Upgrade"}

// headers reads headers under their canonical names. No message repeats a value.
func (r *reader) headers(n *node) map[string]crawl.Value {
	headers := map[string]crawl.Value{}
	for _, entry := range r.named(n, "{Accept: text/html}") {
		name := http.CanonicalHeaderKey(entry.key)
		value := r.value(entry)
		_, repeated := headers[name]
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			r.failAt(entry.keyLine, `%q is not a header name; use letters, digits and "-"`, entry.key)
		case slices.Contains(transportHeaders, name):
			r.failAt(entry.keyLine, "trawl sets the %s header itself; remove it", name)
		case repeated:
			r.failAt(entry.keyLine, "header %s is set twice, since case does not matter; keep one of them", name)
		case !httpguts.ValidHeaderFieldValue(value.Text):
			r.fail(entry, "the value of header %s must be one line of text", name)
		}
		headers[name] = value
	}
	return headers
}

func (r *reader) cookies(n *node) map[string]crawl.Value {
	values := map[string]crawl.Value{}
	for _, entry := range r.named(n, "{currency: EUR}, or the path of a cookies.txt") {
		value := r.value(entry)
		switch {
		case entry.key == "secret" && secretPattern.MatchString(value.Text):
			r.fail(entry, "a secret holds one cookie's value; write cookies: {NAME: {secret: %s}}", value.Text)
		case entry.key == "" || strings.ContainsAny(entry.key, "=; \t") || !httpguts.ValidHeaderFieldValue(entry.key):
			r.failAt(entry.keyLine, `a cookie's name cannot be empty or hold "=", ";" or a space; write NAME: VALUE`)
		case strings.Contains(value.Text, ";") || !httpguts.ValidHeaderFieldValue(value.Text):
			r.fail(entry, `the value of cookie %s must be one line without ";"; give each cookie its own entry`, entry.key)
		}
		values[entry.key] = value
	}
	return values
}

// cookiesFile returns the text of a cookies.txt that the jar can read.
func (r *reader) cookiesFile(n *node) string {
	if strings.Contains(n.text, "=") {
		r.fail(n, "cookies takes a mapping, such as {currency: EUR}, or the path of a cookies.txt; not a Cookie header's text")
	}
	name, data, ok := r.file(n)
	if !ok {
		return ""
	}
	text, assumed, err := charset.File(data)
	if err != nil {
		r.fail(n, "%s is %v; export the cookies in Netscape's cookies.txt format", name, err)
		return ""
	}
	if assumed > 0 {
		r.warn(n, "%s:%d: %s", name, assumed, charset.Assumption)
	}
	if _, err := cookies.ParseFile(text); err != nil {
		r.fail(n, "%s: %v", name, err)
	}
	return text
}
