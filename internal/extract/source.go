package extract

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/crawl"
	"trawl/internal/extract/css"
	"trawl/internal/extract/expression"
	"trawl/internal/extract/jsonld"
	"trawl/internal/extract/lenient"
	"trawl/internal/extract/regex"
	"trawl/internal/extract/xpath"
)

// value is something that a source selected. The zero value is the whole page.
type value struct {
	kind valueKind
	// node is the element, or the one that the text came from.
	node *html.Node
	text string
	json any
	// holder is the JSON object that holds the value or its list, for `from: parent`.
	holder any
	// ld and graph are set on a value from JSON-LD, so that paths can go on from it.
	ld    *jsonld.Item
	graph *jsonld.Graph
	// machine is set where a program wrote the value, so that a point marks decimals.
	machine bool
	// present is set on text that is true as a boolean whatever it says: a bare attribute, or a regex's match.
	present bool
}

type valueKind int

const (
	pageValue valueKind = iota
	elementValue
	textValue
	jsonValue
)

func element(n *html.Node) value { return value{kind: elementValue, node: n} }
func plain(text string) value    { return value{kind: textValue, text: text} }
func fromJSON(v any) value       { return value{kind: jsonValue, json: v} }

// source is a compiled crawl.Source.
type source struct {
	crawl.Source
	css    *css.Selector
	xpath  *xpath.Query
	json   *jsonPath
	jsonld *jsonld.Path
	regex  *regex.Regex
	// exclude is the selector of Exclude, and constant the decoded Value.
	exclude  *css.Selector
	constant any
	// program is Expr, which only the source's rule can compile.
	program *expression.Program
	// title selects the page's title, for the default record.
	title bool
}

// Check reports whether a source's selector and paths compile.
func Check(s crawl.Source) error {
	_, err := compile(s)
	return err
}

func compile(from crawl.Source) (*source, error) {
	s := &source{Source: from}
	s.Attr = strings.ToLower(s.Attr)
	var err error
	if s.CSS != "" {
		s.css, err = css.Compile(s.CSS)
		if err != nil {
			return nil, fmt.Errorf("bad CSS selector %q: %w", s.CSS, err)
		}
	}
	if s.Exclude != "" {
		s.exclude, err = css.Compile(s.Exclude)
		if err != nil {
			return nil, fmt.Errorf("bad CSS selector %q in exclude: %w", s.Exclude, err)
		}
	}
	if s.Value != "" {
		s.constant, err = lenient.Strict(s.Value)
		if err != nil {
			return nil, fmt.Errorf("bad value %s: %w", s.Value, err)
		}
	}
	if s.XPath != "" {
		s.xpath, err = xpath.Compile(s.XPath)
		if err != nil {
			return nil, fmt.Errorf("bad XPath %q: %w", s.XPath, err)
		}
	}
	if s.JSON != "" {
		s.json, err = compileJSONPath(s.JSON)
		if err != nil {
			return nil, fmt.Errorf("bad JSONPath %q: %w", s.JSON, err)
		}
	}
	if s.JSONLD != "" {
		path, err := jsonld.Compile(s.JSONLD)
		if err != nil {
			return nil, fmt.Errorf("bad JSON-LD path %q: %w", s.JSONLD, err)
		}
		s.jsonld = &path
	}
	if s.Regex != nil {
		s.regex, err = regex.Compile(s.Regex.String())
		if err != nil {
			return nil, fmt.Errorf("bad regex %q: %w", s.Regex, err)
		}
	}
	return s, nil
}

func compileOptional(from *crawl.Source) (*source, error) {
	if from == nil {
		return nil, nil
	}
	return compile(*from)
}

// isSelf reports whether the source selects nothing, and so reads the item itself.
func (s *source) isSelf() bool {
	return s.CSS+s.XPath+s.JSON+s.JSONLD+s.Carry+s.Header+s.Column+s.Expr+s.Value == "" && s.FromURL == nil && !s.CSV && !s.title
}

func (s *source) String() string {
	parts := []string{"css", s.CSS, "xpath", s.XPath, "jsonld", s.JSONLD, "from_url", pattern(s.FromURL), "seed", s.Carry,
		"header", s.Header, "column", s.Column, "expr", s.Expr, "value", s.Value, "attr", s.Attr, "json", s.JSON,
		"from", string(s.From), "exclude", s.Exclude, "regex", pattern(s.Regex)}
	var given []string
	for pair := range slices.Chunk(parts, 2) {
		if pair[1] != "" {
			given = append(given, pair[0]+": "+pair[1])
		}
	}
	switch {
	case s.title:
		return "the page's title"
	case s.CSV:
		return "csv: true"
	case len(given) == 0:
		return "the item's text"
	}
	return strings.Join(given, ", ")
}

func pattern(re *regexp.Regexp) string {
	if re == nil {
		return ""
	}
	return re.String()
}

// query says how a source's values will be used.
type query struct {
	// all asks for every value: one JSON array stands for its elements, and a regex gives each match.
	all bool
	// condition keeps a regex to the visible text. Scripts mention words such as "sold out" on every page.
	condition bool
	// link makes an element stand for its link.
	link bool
}

// values yields what a source selects within an item, in page order.
func (d *document) values(s *source, item value, q query) iter.Seq[value] {
	if d.readsFragment(s, item) {
		return d.fragmentValues(s, item, q)
	}
	return func(yield func(value) bool) {
		if !d.workOn(d.rule, s) {
			return
		}
		for v := range d.selected(s, item, q) {
			// The caller may have read other sources since the last value, so this one is noted again.
			if d.stopped() || !d.refine(s, v, q, yield) || !d.workOn(d.rule, s) {
				return
			}
		}
	}
}

// selected yields what the source's selector or path finds, before attr, json and regex apply.
func (d *document) selected(s *source, item value, q query) iter.Seq[value] {
	switch {
	case d.searchesWindows(s, item):
		return d.selectInWindows(s, q)
	case s.css != nil:
		return d.selectCSS(s.css, d.scope(item), s.Attr != "" || q.link)
	case s.xpath != nil:
		return d.selectXPath(s.xpath, d.scope(item))
	case s.jsonld != nil:
		return d.linkedData(*s.jsonld, item, q.all)
	case s.FromURL != nil:
		return slices.Values(d.fromURL(s.FromURL))
	case s.Carry != "":
		return slices.Values(d.fromCarry(s.Carry, q.all))
	case s.Header != "":
		return slices.Values(d.fromHeader(s, q))
	case s.CSV:
		return d.rows()
	case s.Column != "":
		return slices.Values(d.cell(item, s.Column))
	case s.Value != "":
		return slices.Values(given(s.constant, true, q.all))
	case s.Expr != "":
		// The caller has put the expression's result in the item's place.
		return slices.Values(given(item.json, false, q.all))
	case s.title && d.landmarks().title != nil:
		item = element(d.landmarks().title)
	case s.title:
		item = plain("")
	}
	return func(yield func(value) bool) { yield(item) }
}

// scope returns where a selector looks: in the item if that is an element, and otherwise in the whole page.
func (d *document) scope(item value) *html.Node {
	if item.kind == elementValue {
		return item.node
	}
	return d.root()
}

// given returns a constant or a computed value. With spread, a list stands for its elements.
func given(decoded any, machine, spread bool) []value {
	list, isList := decoded.([]any)
	if !isList || !spread {
		list = []any{decoded}
	}
	values := make([]value, len(list))
	for i := range list {
		values[i] = value{kind: jsonValue, json: list[i], machine: machine}
	}
	return values
}

// refine applies attr, json, html, exclude and regex to a selected value. It returns false when yield does.
func (d *document) refine(s *source, v value, q query, yield func(value) bool) bool {
	if s.Attr != "" {
		var ok bool
		v, ok = attributeValue(v, s.Attr)
		if !ok {
			return true
		}
	}
	switch {
	case s.json != nil:
		roots, re := d.jsonRoots(s, v)
		return d.selectJSON(s.json, roots, q.all, func(found value) bool {
			found.machine = v.machine
			return d.narrow(s, re, found, q, yield)
		})
	case q.link:
		for _, link := range d.linkValues(v, s.regex != nil) {
			if !d.narrow(s, s.regex, link, q, yield) {
				return false
			}
		}
		return true
	}
	return d.narrow(s, s.regex, v, q, yield)
}

// narrow is the last part of refine: html, exclude and a regex, which may be nil.
func (d *document) narrow(s *source, re *regex.Regex, v value, q query, yield func(value) bool) bool {
	if s.HTML || s.exclude != nil {
		v = d.cleaned(s, v)
	}
	if re == nil {
		return !d.stopped() && yield(v)
	}
	for _, match := range d.search(re, v, q) {
		if d.stopped() || !yield(match) {
			return false
		}
	}
	return true
}

func attributeValue(v value, name string) (value, bool) {
	if v.kind != elementValue {
		return value{}, false
	}
	text, ok := attribute(v.node, name)
	out := plain(text)
	out.node = v.node
	out.present = text == "" || text == name
	out.machine = name == "content" && isMicrodata(v.node)
	return out, ok
}

func isMicrodata(n *html.Node) bool {
	_, ok := attribute(n, "itemprop")
	return ok
}

// holds reports whether a source yields anything. An empty element counts; false, null and empty JSON do not.
func (d *document) holds(s *source, item value) bool {
	return oncePerPage(d, &d.conditions, s, item, func() bool { return d.yieldsAny(s, item) })
}

func (d *document) yieldsAny(s *source, item value) bool {
	for v := range d.values(s, item, query{all: true, condition: true}) {
		if v.kind != jsonValue || v.json != nil && v.json != false && v.json != "" {
			return true
		}
	}
	return false
}
