package crawlfile

import (
	"net/http"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"trawl/internal/crawl"
)

// origins are the keys that say where a source reads. Only json goes with another.
var origins = []string{"css", "xpath", "jsonld", "from_url", "seed", "header", "column", "csv", "expr", "value", "json"}

// source reads a CSS selector, or the source keys of a mapping with these keys.
func (r *reader) source(n *node, keys section) crawl.Source {
	var s crawl.Source
	if n.is(scalar) {
		s.CSS = r.selector(n)
	} else {
		s = r.sourceKeys(r.section(n, keys))
	}
	r.check(n, s)
	return s
}

// check fails at n if a source's selector or paths do not compile.
func (r *reader) check(n *node, s crawl.Source) {
	if r.err != nil || r.checkSource == nil {
		return
	}
	if err := r.checkSource(s); err != nil {
		r.fail(r.faultyKey(n, s), "%v%s", err, selectorHint(s.CSS))
	}
}

func (r *reader) sourceKeys(n *node) crawl.Source {
	given := slices.DeleteFunc(slices.Clone(origins), func(key string) bool { return n.get(key) == nil })
	inElement := len(given) == 2 && given[1] == "json" && (given[0] == "css" || given[0] == "xpath")
	switch {
	case len(given) > 1 && slices.Contains(given, "expr"):
		r.fail(n.get("expr"), "expr computes a value from other fields, and reads nothing itself; read the input in a field of its own, with keep: false")
	case len(given) > 1 && !inElement:
		r.fail(n.get(given[1]), "%s and %s cannot be combined; to try one and then the other, make them entries of a list", given[0], given[1])
	}
	if len(given) > 0 && n.has("attr") && slices.Contains([]string{"jsonld", "from_url", "seed", "header", "column", "csv", "expr", "value"}, given[0]) {
		r.fail(n.get("attr"), "attr reads an element's attribute, so it does not go with %s; remove it", given[0])
	}
	if len(given) > 0 && n.has("from") && !slices.Contains([]string{"css", "xpath", "jsonld", "json"}, given[0]) {
		r.fail(n.get("from"), "from says where a selector or a path starts, so it does not go with %s; remove it", given[0])
	}
	for _, key := range append(given, "attr", "regex", "exclude", "map", "from") {
		if value := n.get(key); value.is(null) {
			r.refuseLostSelector(value)
			r.fail(value, "%s has no value; give it one or remove it", key)
		}
	}
	return crawl.Source{
		CSS:     r.selector(n.get("css")),
		XPath:   r.text(n.get("xpath")),
		JSONLD:  r.text(n.get("jsonld")),
		JSON:    r.text(n.get("json")),
		FromURL: r.regexp(n.get("from_url")),
		Carry:   r.column(n.get("seed")),
		Header:  r.responseHeader(n.get("header")),
		Attr:    r.text(n.get("attr")),
		Regex:   r.regexp(n.get("regex")),
		CSV:     r.boolean(n.get("csv")),
		Column:  r.text(n.get("column")),
		Expr:    r.text(n.get("expr")),
		Value:   r.constant(n.get("value")),
		From:    crawl.From(r.oneOf(n.get("from"), string(crawl.FromParent), string(crawl.FromPage))),
		HTML:    r.boolean(n.get("html")),
		Exclude: r.excluded(n.get("exclude")),
		Map:     r.valueMap(n.get("map")),
	}
}

func (r *reader) responseHeader(n *node) string {
	name := http.CanonicalHeaderKey(r.text(n))
	if name != "" && !httpguts.ValidHeaderFieldName(name) {
		r.fail(n, "header takes the name of a response header, such as Last-Modified, not %q", n.text)
	}
	if name == "Set-Cookie" {
		r.fail(n, "Set-Cookie cannot be read, because cookies are kept out of records and links")
	}
	return name
}

func (r *reader) selector(n *node) string {
	if n != nil && n.cut {
		r.warn(n, "the selector is %q, because YAML reads the # after it as a comment; if that belongs to the selector, put it all in quotes", n.text)
	}
	return r.text(n)
}

// refuseLostSelector finds an unquoted #main, in n or its entries, of which YAML left nothing.
func (r *reader) refuseLostSelector(n *node) {
	if n.is(null) && n.cut {
		r.fail(n, "YAML reads everything after # as a comment; put the selector in quotes, as in '#main'")
	}
	if n.is(list) {
		for _, item := range n.items {
			r.refuseLostSelector(item)
		}
	}
}

// faultyKey finds the line to blame in a source that spans several.
func (r *reader) faultyKey(n *node, s crawl.Source) *node {
	if s.JSON != "" && r.checkSource(crawl.Source{JSON: s.JSON}) != nil {
		return n.get("json")
	}
	if s.Exclude != "" && r.checkSource(crawl.Source{Exclude: s.Exclude}) != nil {
		return n.get("exclude")
	}
	for _, key := range origins {
		if n.has(key) {
			return n.get(key)
		}
	}
	return n
}

func selectorHint(css string) string {
	switch {
	case strings.HasPrefix(css, "/"), strings.HasPrefix(css, "./"):
		return "; for XPath, write {xpath: ...}"
	case strings.HasPrefix(css, "$"):
		return "; for JSONPath, write {json: ...}"
	}
	return ""
}

// column returns a seed column's name as its file spells it.
func (r *reader) column(n *node) string {
	name := r.text(n)
	if name == "" || slices.Contains(r.columns, name) {
		return name
	}
	for _, column := range r.columns {
		if strings.EqualFold(column, name) {
			return column
		}
	}
	known := "there are none"
	if len(r.columns) > 0 {
		known = "there are " + strings.Join(slices.Compact(slices.Sorted(slices.Values(r.columns))), ", ")
	}
	r.warn(n, "seed %q names no column of a seeds_file and no carry; %s", name, known)
	return name
}

// selection reads an each or a condition, which must select something.
func (r *reader) selection(n *node, keys section) *crawl.Source {
	r.refuseLostSelector(n)
	if n.absent() {
		return nil
	}
	s := r.source(n, keys)
	if s == (crawl.Source{}) {
		r.fail(n, "%s is empty; give it a CSS selector, or %s", n.key, choices(keys.keys))
	}
	return &s
}

func (r *reader) condition(n *node) *crawl.Condition {
	return r.selection(n, conditionKeys)
}

// field lays a field's sources and options over f, which may be a preset's.
func (r *reader) field(n *node, f crawl.Field, preset bool) crawl.Field {
	f.Name = n.key
	if strings.TrimSpace(f.Name) == "" || len(f.Name) > 63 || strings.ContainsFunc(f.Name, unicode.IsControl) {
		r.failAt(n.keyLine, "a field's name must be one line of 1 to 63 bytes")
	}
	r.refuseLostSelector(n)
	entries := r.list(n)
	if len(entries) == 0 {
		r.fail(n, "field %q needs a source, such as {css: h1}%s", f.Name, commaHint(n.key, n))
	}
	for _, entry := range entries {
		// An entry that has only options is no fallback to the item's whole text.
		switch s := r.source(entry, fieldKeys); {
		case s.Map != nil && s == (crawl.Source{Map: s.Map}):
			f.Map = s.Map
		case s != (crawl.Source{}) || len(entry.items) == 0:
			f.Sources = append(f.Sources, s)
		}
	}
	if len(f.Sources) == 0 && !preset {
		f.Sources = []crawl.Source{{}}
	}
	if declared := agreed(r, entries, "type", r.fieldType); declared != "" {
		f.Type = declared
	}
	r.checkPreset(n, preset)
	f.Many = agreed(r, entries, "many", r.boolean)
	f.Required = agreed(r, entries, "required", r.boolean)
	return f
}

func (r *reader) fieldType(n *node) crawl.Type {
	return crawl.Type(r.oneOf(n, string(crawl.Text), string(crawl.Integer), string(crawl.Decimal), string(crawl.Boolean),
		string(crawl.URL), string(crawl.Date), string(crawl.Markdown), string(crawl.GTIN)))
}

// agreed reads an option that may stand on any of a field's fallbacks.
func agreed[T comparable](r *reader, entries []*node, key string, read func(*node) T) T {
	var value T
	var first *node
	for _, entry := range entries {
		switch n := entry.get(key); {
		case n.absent():
		case first == nil:
			first, value = n, read(n)
		case read(n) != value:
			r.fail(n, "field %q has %s %s here and %s on line %d; it applies to the whole field, so keep one", entry.key, key, n.text, first.text, first.line)
		}
	}
	return value
}
