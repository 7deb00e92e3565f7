package extract

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"

	"trawl/internal/extract/tree"
)

// Listing is what a page of a chain lists, so that the chain can end at a page that brings nothing new.
type Listing struct {
	// Items is how many items the page has, also those that gave no record.
	Items int
	// Selected is set if an each selected the items. Otherwise they are the page's links, or the page as a whole.
	Selected bool
	// JSON is set if the page is JSON.
	JSON bool
	// Digest is equal for pages that have the same items, in any order. It is empty if there are none.
	Digest string
}

// digestBytes keeps a digest short, since each page of a chain stores two.
const digestBytes = 9

// listing looks for the page's items: those that the rules select, else its records and its links.
func (d *document) listing(found *Result) Listing {
	items, most := d.selectedItems()
	l := Listing{Items: most, Selected: most > 0 || d.itemLinks, JSON: d.format == formatJSON}
	if most == 0 {
		items = d.impliedItems(found)
		l.Items = len(items)
	}
	if l.Items == 0 {
		return l
	}
	slices.Sort(items)
	digest := sha256.New()
	for _, text := range items {
		digest.Write(append([]byte(text), 0))
	}
	l.Digest = base64.RawURLEncoding.EncodeToString(digest.Sum(nil)[:digestBytes])
	return l
}

// selectedItems describes the items of each records rule that has an each, and says how many the longest has.
func (d *document) selectedItems() (items []string, most int) {
	for _, r := range d.extractor.rules {
		if r.each == nil || !r.Match.Matches(d.URL.Target()) || !d.workOn(r.label, nil) {
			continue
		}
		before := len(items)
		for it := range d.items(r) {
			items = append(items, d.describe(r, it))
		}
		most = max(most, len(items)-before)
	}
	return items, most
}

// describe tells an item from others: by its ID if it has one, because a repeated page may carry a new time or score.
func (d *document) describe(r *rule, it item) string {
	id := ""
	readings := make([]reading, len(r.fields))
	d.readFields(r, r.idOrder, it, readings)
	for _, i := range r.idOrder {
		switch {
		case !slices.Contains(r.ID, r.fields[i].Name):
		case readings[i].value == nil:
			return d.content(it.value)
		default:
			id += string(readings[i].value) + ","
		}
	}
	if id == "" {
		return d.content(it.value)
	}
	return id
}

// content is all of an item. An element's attributes count, since a tile may have nothing but a link and a picture.
func (d *document) content(item value) string {
	text := []byte(d.textOf(item))
	if item.kind != elementValue {
		return string(text)
	}
	for n := item.node; n != nil; n = tree.Next(n, item.node, true) {
		for _, a := range n.Attr {
			text = append(append(text, 0), a.Val...)
		}
	}
	return string(text)
}

// impliedItems stands in for the items of a page on which no each selects any.
func (d *document) impliedItems(found *Result) (items []string) {
	for _, record := range slices.Concat(found.Records, found.Filtered) {
		if r := d.extractor.rules[record.Rule]; r.Preset != "" || len(r.ID) > 0 {
			items = append(items, record.ID)
		}
	}
	for _, link := range found.Links {
		switch {
		case link.Cursor || link.Paginate:
		case link.Post != nil:
			items = append(items, link.URL.String()+" "+link.Post.Body)
		default:
			items = append(items, link.URL.String())
		}
	}
	if len(items) > 0 || d.expectsItems() || d.format == formatJSON && !holdsList(d.bodyJSON().json) {
		return items
	}
	if text := d.textOf(value{}); text != "" {
		return []string{text}
	}
	return nil
}

// expectsItems reports whether some rule would have found the page's items, if it had any.
func (d *document) expectsItems() bool {
	target := d.URL.Target()
	return slices.ContainsFunc(d.extractor.rules, func(r *rule) bool { return r.each != nil && r.Match.Matches(target) }) ||
		slices.ContainsFunc(d.extractor.follow, func(f *follow) bool { return f.Match.Matches(target) && !f.Paginate && !d.chains(f) })
}

// holdsList reports whether decoded JSON has a list with something in it.
func holdsList(v any) bool {
	switch list := v.(type) {
	case []any:
		return len(list) > 0
	case *longList:
		return len(list.elements) > 0
	}
	return slices.ContainsFunc(members(v), holdsList)
}
