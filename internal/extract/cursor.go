package extract

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"trawl/internal/extract/lenient"
)

// withCursor returns the page's own request with one parameter set. An empty, null or false cursor leads nowhere.
func (d *document) withCursor(name string, v value) (Link, bool) {
	text := d.textOf(v)
	if v.kind != jsonValue {
		text = strings.TrimSpace(text)
	}
	if v.kind == jsonValue && (v.json == false || text == "[]" || text == "{}") || strings.TrimSpace(text) == "" {
		return Link{}, false
	}
	link := Link{URL: d.URL, Cursor: true}
	if d.Post == nil {
		link.URL = d.URL.WithParam(name, text)
		if link.URL.IsZero() {
			d.exceed("URL limit", "the cursor makes the URL too long")
		}
		return link, !link.URL.IsZero()
	}
	post := *d.Post
	switch {
	case inQuery(d.URL.Query(), name):
		// The request says where the parameter lives.
		link.URL = d.URL.WithParam(name, text)
	case strings.Contains(post.ContentType, "json") || strings.HasPrefix(post.Body, "{"):
		var err error
		post.Body, err = setJSON(post.Body, name, v, text)
		if err != nil {
			d.fail(err)
		}
	default:
		post.Body = setForm(post.Body, name, text)
	}
	d.spend(len(post.Body))
	link.Post = &post
	return link, !link.URL.IsZero()
}

func inQuery(query, name string) bool {
	values, _ := url.ParseQuery(query)
	return values.Has(name)
}

// setJSON sets a member of a JSON body. A name such as "variables.after" reaches inside it.
func setJSON(body, name string, v value, text string) (string, error) {
	if strings.TrimSpace(body) == "" {
		body = "{}"
	}
	decoded, _ := lenient.Strict(body)
	root, ok := decoded.(map[string]any)
	if !ok {
		return "", fmt.Errorf("cannot set param %s: the request's body is not a JSON object", name)
	}
	object := root
	for {
		outer, inner, nested := strings.Cut(name, ".")
		if _, exists := object[name]; exists || !nested {
			break
		}
		child, ok := object[outer].(map[string]any)
		if !ok {
			child = map[string]any{}
			object[outer] = child
		}
		object, name = child, inner
	}
	_, wasNumber := object[name].(json.Number)
	switch {
	case v.kind == jsonValue:
		object[name] = v.json
	case wasNumber && strings.Trim(text, "0123456789") == "" && json.Valid([]byte(text)):
		object[name] = json.Number(text)
	default:
		object[name] = text
	}
	return string(encode(root)), nil
}

// setForm sets a field of a form body, in its place if it is there.
func setForm(body, name, text string) string {
	field := url.QueryEscape(name) + "=" + url.QueryEscape(text)
	if body == "" {
		return field
	}
	pairs := strings.Split(body, "&")
	for i, pair := range pairs {
		if inQuery(pair, name) {
			pairs[i] = field
			return strings.Join(pairs, "&")
		}
	}
	return body + "&" + field
}
