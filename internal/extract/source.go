package extract

import (
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"

	"trawl/internal/crawl"
	"trawl/internal/extract/jsonld"
)

// value is something that a source selected. The zero value is the whole page.
type value struct {
	kind valueKind
	// node is the element, or the one that the text came from.
	node *html.Node
	text string
	json any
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
	css    *selector
	xpath  *xpathQuery
	json   *jsonPath
	jsonld *jsonld.Path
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
		s.css, err = compileSelector(s.CSS)
		if err != nil {
			return nil, fmt.Errorf("bad CSS selector %q: %w", s.CSS, err)
		}
	}
	if s.XPath != "" {
		s.xpath, err = compileXPath(s.XPath)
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
	return s.CSS+s.XPath+s.JSON+s.JSONLD+s.Carry == "" && s.FromURL == nil && !s.title
}

func (s *source) String() string {
	parts := []string{"css", s.CSS, "xpath", s.XPath, "jsonld", s.JSONLD, "from_url", pattern(s.FromURL), "seed", s.Carry,
		"attr", s.Attr, "json", s.JSON, "regex", pattern(s.Regex)}
	var given []string
	for pair := range slices.Chunk(parts, 2) {
		if pair[1] != "" {
			given = append(given, pair[0]+": "+pair[1])
		}
	}
	switch {
	case s.title:
		return "the page's title"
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
	return func(yield func(value) bool) {
		for v := range d.selected(s, item, q) {
			if d.err != nil || !d.refine(s, v, q, yield) {
				return
			}
		}
	}
}

// selected yields what the source's selector or path finds, before attr, json and regex apply.
func (d *document) selected(s *source, item value, q query) iter.Seq[value] {
	switch {
	case s.css != nil:
		return s.css.matches(d.scope(item), s.Attr != "" || q.link)
	case s.xpath != nil:
		return slices.Values(d.evaluate(s.xpath, d.scope(item)))
	case s.jsonld != nil:
		return slices.Values(d.linkedData(*s.jsonld, item, q.all))
	case s.FromURL != nil:
		return slices.Values(d.fromURL(s.FromURL))
	case s.Carry != "":
		return slices.Values(d.fromCarry(s.Carry, q.all))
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

// refine applies attr, json and regex to a selected value. It returns false when yield does.
func (d *document) refine(s *source, v value, q query, yield func(value) bool) bool {
	if s.Attr != "" {
		var ok bool
		v, ok = attributeValue(v, s.Attr)
		if !ok {
			return true
		}
	}
	found, re := []value{v}, s.Regex
	switch {
	case s.json != nil:
		found, re = d.selectJSON(s, v, q.all)
	case q.link:
		found = d.linkValues(v, re != nil)
	}
	for _, v := range found {
		if re == nil {
			if !yield(v) {
				return false
			}
			continue
		}
		for _, match := range d.search(re, v, q) {
			if !yield(match) {
				return false
			}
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

// markupPattern recognises a regex that is meant for the page's source: it has a quote, or a < that opens no named group.
var markupPattern = regexp.MustCompile(`"|(?:^|[^P?])<`)

// search returns a regex's matches in a value. On a page, it tries the visible text and then the source.
func (d *document) search(re *regexp.Regexp, v value, q query) []value {
	limit := 1
	if q.all {
		limit = maxLinks + 1
	}
	text := d.textOf(v)
	spans := re.FindAllStringSubmatchIndex(text, limit)
	if spans == nil && v.kind == pageValue && (!q.condition || markupPattern.MatchString(re.String())) {
		text = d.text
		spans = re.FindAllStringSubmatchIndex(text, limit)
	}
	matches := make([]value, len(spans))
	for i, span := range spans {
		from, to := captured(span)
		matches[i] = value{kind: textValue, text: text[from:to], node: v.node, machine: v.isMachine(), present: from < to}
	}
	return matches
}

// captured returns the first group that took part in a match, else the whole match.
func captured(span []int) (from, to int) {
	for i := 2; i < len(span); i += 2 {
		if span[i] >= 0 {
			return span[i], span[i+1]
		}
	}
	return span[0], span[1]
}

// fromURL tries the whole URL, then the path and query as match does, and decodes what it finds.
func (d *document) fromURL(re *regexp.Regexp) []value {
	for _, text := range [...]string{d.URL.String(), d.URL.Target()} {
		span := re.FindStringSubmatchIndex(text)
		if span == nil {
			continue
		}
		from, to := captured(span)
		found, unescape := text[from:to], url.PathUnescape
		if strings.Contains(text[:from], "?") {
			unescape = url.QueryUnescape
		}
		if decoded, err := unescape(found); err == nil && utf8.ValidString(decoded) && !strings.Contains(found, "://") {
			found = decoded
		}
		return []value{{kind: textValue, text: found, machine: true, present: found != ""}}
	}
	return nil
}

// holds reports whether a source yields anything. An empty element counts; false, null and empty JSON do not.
func (d *document) holds(s *source, item value) bool {
	for v := range d.values(s, item, query{all: true, condition: true}) {
		if v.kind != jsonValue || v.json != nil && v.json != false && v.json != "" {
			return true
		}
	}
	return false
}
