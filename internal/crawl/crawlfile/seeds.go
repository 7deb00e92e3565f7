package crawlfile

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"trawl/internal/crawl"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/web/weburl"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)
	secondURL  = regexp.MustCompile(`(?i)\shttps?://`)
)

// seeds reads the seeds and seeds_file of the top level or of a shard.
func (r *reader) seeds(n *node) *crawl.Seeds {
	var seeds seedfile.List
	for _, entry := range r.list(n.get("seeds")) {
		if err := seeds.Add(r.seed(entry)); err != nil {
			r.fail(entry, "%v", err)
		}
	}
	for _, entry := range r.list(n.get("seeds_file")) {
		if name, file, ok := r.open(entry); ok {
			if err := seeds.Read(name, file); err != nil {
				r.fail(entry, "%v", err)
			}
			_ = file.Close() // It was only read.
		}
	}
	for _, warning := range slices.Concat(seeds.Notes, seeds.Warnings) {
		if !slices.Contains(r.crawl.Warnings, warning) {
			r.crawl.Warnings = append(r.crawl.Warnings, warning)
		}
	}
	r.columns = append(r.columns, seeds.Columns...)
	return seeds.Finish()
}

// setup reads requests that are written as seeds are.
func (r *reader) setup(n *node) []crawl.Seed {
	var requests []crawl.Seed
	for _, entry := range r.list(n) {
		u, request := r.seed(entry)
		request.URL = u.String()
		requests = append(requests, request)
	}
	return requests
}

func (r *reader) url(n *node) weburl.URL {
	if n.absent() {
		return weburl.URL{}
	}
	text := r.text(n)
	if secondURL.MatchString(text) {
		r.fail(n, `%s has several URLs in one entry; put each on its own line, after "- "`, n.key)
	}
	u, err := seedfile.ParseURL(text)
	if err != nil {
		r.fail(n, "%s: %v", n.key, err)
	}
	return u
}

func (r *reader) seed(n *node) (weburl.URL, crawl.Seed) {
	if !n.is(mapping) {
		return r.url(n), crawl.Seed{}
	}
	r.section(n, seedKeys)
	u := r.url(r.need(n, "url", requestLabel(n)))
	seed, hasBody := r.body(n)
	method := r.oneOf(n.get("method"), http.MethodGet, http.MethodPost)
	if method == http.MethodGet && hasBody {
		r.fail(n.get("method"), "a GET has no body; remove method, or put the values in the URL's query")
	}
	if method == http.MethodPost || hasBody {
		seed.Method = http.MethodPost
	}
	if given := n.get("content_type"); !given.absent() {
		seed.ContentType = r.text(given)
		if media, _, err := mime.ParseMediaType(seed.ContentType); err != nil || !strings.Contains(media, "/") || !httpguts.ValidHeaderFieldValue(seed.ContentType) {
			r.fail(given, "content_type must be a media type, such as application/xml, not %q", seed.ContentType)
		}
		if !hasBody {
			r.fail(given, "content_type describes a body; add body, json or form")
		}
	}
	return u, seed
}

// requestLabel names a request in a message.
func requestLabel(n *node) string {
	if n.key == "seeds" {
		return "a seed"
	}
	return n.key
}

func (r *reader) body(n *node) (seed crawl.Seed, ok bool) {
	given := slices.DeleteFunc([]string{"json", "form", "body"}, func(key string) bool { return !n.has(key) })
	if len(given) == 0 {
		return seed, false
	}
	if len(given) > 1 {
		r.fail(n.get(given[1]), "%s has one body; keep either %s or %s", requestLabel(n), given[0], given[1])
	}
	switch value := n.get(given[0]); value.key {
	case "json":
		seed.Body, seed.ContentType = r.jsonBody(value), jsonType
	case "form":
		seed.Body, seed.ContentType = r.formBody(value), formType
	default:
		seed.Body, seed.ContentType = r.verbatim(value), formType
		if json.Valid([]byte(seed.Body)) {
			seed.ContentType = jsonType
		}
	}
	return seed, true
}

// jsonBody takes YAML values, or JSON pasted as one string.
func (r *reader) jsonBody(n *node) string {
	var body bytes.Buffer
	if n.kind != scalar {
		r.writeJSON(&body, n)
	} else if err := json.Compact(&body, []byte(n.text)); err != nil {
		r.fail(n, "json must be a mapping, a list or JSON text: %v", err)
	}
	return body.String()
}

// writeJSON keeps the order of keys and the digits of numbers.
func (r *reader) writeJSON(out *bytes.Buffer, n *node) {
	switch {
	case n.kind == null:
		out.WriteString("null")
	case n.kind != scalar:
		r.refuseSecret(n)
		brackets := "[]"
		if n.kind == mapping {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i, item := range n.items {
			if i > 0 {
				out.WriteByte(',')
			}
			if n.kind == mapping {
				writeJSONString(out, item.key)
				out.WriteByte(':')
			}
			r.writeJSON(out, item)
		}
		out.WriteByte(brackets[1])
	case !n.quoted && jsonNumber.MatchString(n.text):
		out.WriteString(n.text)
	case !n.quoted && (strings.EqualFold(n.text, "true") || strings.EqualFold(n.text, "false")):
		out.WriteString(strings.ToLower(n.text))
	default:
		writeJSONString(out, n.text)
	}
}

func writeJSONString(out *bytes.Buffer, text string) {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes, and a buffer takes every write.
	out.Truncate(out.Len() - len("\n"))
}

func (r *reader) refuseSecret(n *node) {
	if secret := n.get("secret"); secret.is(scalar) && secretPattern.MatchString(secret.text) {
		r.fail(n, "a request's body cannot hold a secret, since it may be stored with its URL; send the secret under headers, or as an account's {password} in a login")
	}
}

// formBody keeps the file's order. A list repeats its name.
func (r *reader) formBody(n *node) string {
	var pairs []string
	for _, field := range r.named(n, "{q: boots}") {
		if field.absent() {
			pairs = append(pairs, url.QueryEscape(field.key)+"=")
		}
		for _, value := range r.list(field) {
			r.refuseSecret(value)
			pairs = append(pairs, url.QueryEscape(field.key)+"="+url.QueryEscape(r.verbatim(value)))
		}
	}
	return strings.Join(pairs, "&")
}

func (r *reader) sitemaps(n *node) (urls []string, auto bool) {
	for _, entry := range r.list(n) {
		if entry.says("auto") {
			auto = true
			continue
		}
		if entry.is(scalar) && !strings.Contains(entry.text, "//") && (strings.HasPrefix(entry.text, "/") || !strings.Contains(entry.text, "/")) {
			r.fail(entry, "sitemaps takes auto or whole URLs, such as https://shop.example/sitemap.xml")
		}
		if u := r.url(entry).String(); !slices.Contains(urls, u) {
			urls = append(urls, u)
		}
	}
	return urls, auto
}
