package extract

import (
	"encoding/json"
	"fmt"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/crawl/template"
	"trawl/internal/extract/lenient"
	"trawl/internal/extract/number"
)

// exactMark goes before a carried decimal such as 2.475, which a locale could
// misread. It is a word joiner, so it does not show where the value is printed.
const exactMark = "\u2060"

type follow struct {
	crawl.Follow
	label               string
	source, each, while *source
	carry               []field
	// url and body are nil unless the rule has such a template.
	url  *template.URL
	body *template.Body
}

// followLabel names a follow rule in messages.
func followLabel(index int) string { return fmt.Sprintf("follow rule %d", index+1) }

func compileFollow(label string, from crawl.Follow) (*follow, error) {
	f := &follow{Follow: from, label: label}
	var err error
	f.source, err = compile(from.Source)
	if err != nil {
		return nil, err
	}
	f.each, err = compileOptional(from.Each)
	if err != nil {
		return nil, fmt.Errorf("each: %w", err)
	}
	f.while, err = compileOptional(from.While)
	if err != nil {
		return nil, fmt.Errorf("while: %w", err)
	}
	f.carry, err = compileFields(from.Carry)
	if err != nil {
		return nil, fmt.Errorf("carry: %w", err)
	}
	return f, f.compileTemplates()
}

// chains reports whether a rule's links on this page are the next pages of a chain. A link between
// HTML pages is not, since such pages have lasting addresses and are reached in other ways too,
// unless the crawl needs whole passes of its listings.
func (d *document) chains(f *follow) bool {
	return f.Param != "" || f.source.readsNextLink() || f.Paginate && (d.extractor.tracksListings || d.format == formatJSON || f.url != nil || f.Header != "")
}

// labelled gives a link what its rule says of it.
func (d *document) labelled(link Link, f *follow, readings []*reading) Link {
	link.Priority, link.Paginate, link.Cursor, link.Carry = f.Priority, f.Paginate, d.chains(f), d.carried(f, readings)
	link.Promised = f.while != nil
	return link
}

// followed appends a follow rule's links.
func (d *document) followed(links []Link, f *follow) []Link {
	d.workOn(f.label, nil)
	counts := f.Step > 0
	if !f.Match.Matches(d.URL.Target()) || counts && f.Match == nil && !d.FromSeed {
		return links
	}
	if f.while != nil && !d.saysMore(f.while) {
		if counts && d.misspells(f.while) {
			count(&d.linkProblems, f.label+": the first page has nothing at the path in while")
		}
		return links
	}
	from := d.followedFrom
	if f.url != nil {
		from = d.filledFrom
	}
	if f.each == nil {
		return from(links, f, value{})
	}
	before := len(links)
	for item := range d.values(f.each, value{}, query{all: true}) {
		if item.kind != jsonValue || item.json != nil {
			links = from(links, f, item)
		}
	}
	d.itemLinks = d.itemLinks || len(links) > before && !f.Paginate && !d.chains(f)
	return links
}

func (d *document) followedFrom(links []Link, f *follow, item value) []Link {
	// With param the value is a cursor, not a link: an element gives its text, and a JSON list stays whole.
	q := query{all: f.Param == "", link: f.Param == "" || f.Regex != nil}
	readings := make([]*reading, len(f.carry))
	for v := range d.values(f.source, item, q) {
		link, ok := d.request(f, v)
		if !ok {
			continue
		}
		for i := range f.carry {
			// Without each, a field that names no place reads the link's own element.
			if c := &f.carry[i]; f.each == nil && v.node != nil && c.readsItself() {
				readings[i] = new(d.read(c, element(v.node)))
			} else if readings[i] == nil {
				readings[i] = new(d.read(c, item))
			}
		}
		links = d.addLink(links, d.labelled(link, f, readings))
	}
	return links
}

func (d *document) request(f *follow, v value) (Link, bool) {
	if f.Step > 0 {
		return d.countOn(f)
	}
	if f.Param != "" {
		return d.withCursor(f.Param, v)
	}
	node := v.node
	v, err := scalar(v, crawl.URL)
	ref := d.textOf(v)
	if _, isBool := v.json.(bool); err != nil || isBool || strings.TrimSpace(ref) == "" {
		return Link{}, false
	}
	u, ok := d.resolveLink(ref)
	link := Link{URL: u, Logout: d.extractor.logsIn && endsLogin(u, node)}
	if f.source.readsNextLink() {
		// The header gives the next page's address, and the search that it continues is still in the body.
		link.Post = d.Post
	}
	d.pagingWithheld = d.pagingWithheld || !ok && d.chains(f)
	return link, ok
}

// carried returns the values that go with a link, as text.
func (d *document) carried(f *follow, readings []*reading) map[string]string {
	if len(f.carry) == 0 {
		return nil
	}
	carry, size := make(map[string]string, len(f.carry)), 0
	for i := range f.carry {
		raw := readings[i].value
		if raw == nil {
			continue
		}
		text := unquoted(raw)
		if dependsOnLocale(raw) {
			text = exactMark + text
		}
		carry[f.carry[i].Name], size = text, size+len(f.carry[i].Name)+len(text)
	}
	d.spend(size)
	if size > maxCarryBytes {
		d.exceed("carry limit", "a link's carried values exceed %d KB; carry less", maxCarryBytes>>10)
	}
	return carry
}

// dependsOnLocale reports whether raw is a number, such as 2.475, that some locale would read as another.
func dependsOnLocale(raw json.RawMessage) bool {
	if raw[0] != '-' && (raw[0] < '0' || raw[0] > '9') {
		return false
	}
	literal, err := number.Parse(string(raw), "")
	return err != nil || literal != string(raw)
}

// fromCarry reads a seed's column or a carried value. With spread, a carried list is its elements.
func (d *document) fromCarry(name string, spread bool) []value {
	text, exact := strings.CutPrefix(d.Carry[name], exactMark)
	if text == "" {
		return nil
	}
	if spread && text[0] == '[' && json.Valid([]byte(text)) {
		list, _ := lenient.Strict(text)
		var values []value
		for _, v := range members(list) {
			values = append(values, fromJSON(v))
		}
		return values
	}
	return []value{{kind: textValue, text: text, machine: exact}}
}
