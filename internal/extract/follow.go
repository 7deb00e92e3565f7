package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/jsonld"
	"trawl/internal/number"
)

// exactMark goes before a carried decimal such as 2.475, which a locale could
// misread. It is a word joiner, so it does not show where the value is printed.
const exactMark = "\u2060"

type follow struct {
	crawl.Follow
	source, each *source
	carry        []field
}

func compileFollow(from crawl.Follow) (*follow, error) {
	f := &follow{Follow: from}
	var err error
	if f.source, err = compile(from.Source); err != nil {
		return nil, err
	}
	if f.each, err = compileOptional(from.Each); err != nil {
		return nil, fmt.Errorf("each: %w", err)
	}
	if f.carry, err = compileFields(from.Carry); err != nil {
		return nil, fmt.Errorf("carry: %w", err)
	}
	return f, nil
}

// followed appends a follow rule's links.
func (d *document) followed(links []Link, f *follow) []Link {
	if f.each == nil {
		return d.followedFrom(links, f, value{})
	}
	for item := range d.values(f.each, value{}, query{all: true}) {
		links = d.followedFrom(links, f, item)
	}
	return links
}

func (d *document) followedFrom(links []Link, f *follow, item value) []Link {
	// A cursor may be an element's text, and a list is one cursor.
	q := query{all: f.Param == "", link: f.Param == "" || f.Regex != nil}
	var carry map[string]string
	for v := range d.values(f.source, item, q) {
		link, ok := d.request(f, v)
		if !ok {
			continue
		}
		if carry == nil {
			carry = d.carried(f, item)
		}
		link.Priority, link.Paginate, link.Carry = f.Priority, f.Paginate, maps.Clone(carry)
		for _, text := range carry {
			d.spend(len(text))
		}
		links = d.addLink(links, link)
	}
	return links
}

func (d *document) request(f *follow, v value) (Link, bool) {
	if f.Param != "" {
		return d.withCursor(f.Param, v)
	}
	node := v.node
	v, err := scalar(v, crawl.URL)
	ref := d.textOf(v)
	if _, isBool := v.json.(bool); err != nil || isBool || strings.TrimSpace(ref) == "" {
		return Link{}, false
	}
	u, err := d.resolve(ref)
	return Link{URL: u, Logout: endsLogin(u, node)}, err == nil
}

// carried returns the values that go with an item's links, as text.
func (d *document) carried(f *follow, item value) map[string]string {
	if len(f.carry) == 0 {
		return nil
	}
	carry, size := make(map[string]string, len(f.carry)), 0
	for i := range f.carry {
		raw := d.read(&f.carry[i], item).value
		if raw == nil {
			continue
		}
		text := unquoted(raw)
		if _, err := number.Parse(text, ""); raw[0] != '"' && raw[0] != '[' && raw[0] != '{' && errors.Is(err, number.ErrAmbiguous) {
			text = exactMark + text
		}
		carry[f.carry[i].Name], size = text, size+len(f.carry[i].Name)+len(text)
	}
	if size > maxCarryBytes {
		d.exceed("carry limit", "a link's carried values exceed %d KB; carry less", maxCarryBytes>>10)
	}
	return carry
}

// fromSeed reads a seed's column or a carried value. With spread, a carried list is its elements.
func (d *document) fromSeed(name string, spread bool) []value {
	text, exact := strings.CutPrefix(d.Seed[name], exactMark)
	if text == "" {
		return nil
	}
	if spread && text[0] == '[' && json.Valid([]byte(text)) {
		list, _ := jsonld.Strict([]byte(text))
		var values []value
		for _, v := range members(list) {
			values = append(values, fromJSON(v))
		}
		return values
	}
	return []value{{kind: textValue, text: text, machine: exact}}
}
