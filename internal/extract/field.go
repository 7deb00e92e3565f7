package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/crawl"
	"trawl/internal/extract/lenient"
	"trawl/internal/extract/number"
	"trawl/internal/extract/product"
)

type field struct {
	crawl.Field
	sources []*source
}

func compileFields(from []crawl.Field) ([]field, error) {
	fields := make([]field, len(from))
	for i, f := range from {
		fields[i].Field = f
		for _, s := range f.Sources {
			compiled, err := compile(s)
			if err != nil {
				return nil, fmt.Errorf("field %s: %w", f.Name, err)
			}
			fields[i].sources = append(fields[i].sources, compiled)
		}
	}
	return fields, nil
}

// readsItself reports whether the field's first source names no place in the page, as {attr: title} does.
func (f *field) readsItself() bool {
	return len(f.sources) > 0 && f.sources[0].isSelf() && f.sources[0].Regex == nil
}

// reading is the outcome of one field on one item. A list can have both a value and a refusal.
type reading struct {
	// value is nil if there is none.
	value   json.RawMessage
	refusal *refusal
	// failure is set when an expression failed, which costs the item.
	failure *failure
	// assumed is set on a constant or computed value that owes nothing to the page.
	assumed bool
	// With Explain, origin says where the value came from, and steps how.
	origin string
	steps  []Step
}

// refusal is a value that failed its type. The error holds no page text.
type refusal struct {
	err  error
	text string
}

func (r *refusal) String() string {
	hint := ""
	switch {
	case errors.Is(r.err, product.ErrDisagree):
		return fmt.Sprintf("%v: %s; give the field a source of its own, such as {css: .price}", r.err, r.text)
	case errors.Is(r.err, number.ErrAmbiguous), errors.Is(r.err, errAmbiguousDate):
		hint = "; set the shard's locale, with its region"
	case errors.Is(r.err, number.ErrSeveral), errors.Is(r.err, number.ErrAbbreviated), errors.Is(r.err, errBoolean):
		hint = "; choose the part to read with regex"
	case errors.Is(r.err, errGTINLength):
		hint = "; a GTIN has 8, 12, 13 or 14 digits, and a spreadsheet may have dropped some"
	case errors.Is(r.err, errCompound):
		hint = "; select one of its members, or set many"
	}
	return fmt.Sprintf("%v in %.80q%s", r.err, r.text, hint)
}

// read reads a field that has no expression.
func (d *document) read(f *field, item value) reading {
	return d.firstOf(f, func(s *source) reading { return d.readAt(f, s, item) })
}

// firstOf tries a field's sources in turn. If none gives a value, it reports the first refusal.
func (d *document) firstOf(f *field, read func(*source) reading) reading {
	var none reading
	for _, s := range f.sources {
		r := read(s)
		if d.Explain {
			r.origin, r.steps = s.String(), slices.Concat(none.steps, r.steps)
		}
		if r.value != nil || r.failure != nil {
			return r
		}
		none.refusal, none.steps = cmp.Or(none.refusal, r.refusal), r.steps
	}
	return none
}

// parentReading is what a source read from an element.
type parentReading struct {
	parent *html.Node
	reading
}

// readAt reads a source from where its `from` says.
func (d *document) readAt(f *field, s *source, item value) reading {
	switch s.From {
	case crawl.FromPage:
		item = value{}
	case crawl.FromParent:
		item = parentOf(item, s)
	}
	if s.From != crawl.FromParent || item.kind != elementValue {
		return oncePerPage(d, &d.readings, s, item, func() reading { return d.readSource(f, s, item) })
	}
	// Searching the parent again for each of its children would take quadratic time.
	if d.fromParents[s].parent != item.node {
		if d.fromParents == nil {
			d.fromParents = map[*source]parentReading{}
		}
		d.fromParents[s] = parentReading{item.node, d.readSource(f, s, item)}
	}
	return d.fromParents[s].reading
}

// parentOf returns the element around an item, or the JSON object that holds it. An element that came
// from a JSON string has both, and a source with a JSONPath means the object.
func parentOf(item value, s *source) value {
	switch {
	case item.ld != nil && item.ld.Parent() != nil:
		item.ld = item.ld.Parent()
		item.json = item.ld.Value
		return item
	case item.kind == elementValue && item.node.Parent != nil && (s.json == nil || item.holder == nil):
		return element(item.node.Parent)
	case item.kind == textValue && item.node != nil && item.node.Type == html.ElementNode:
		return element(item.node)
	}
	return fromJSON(item.holder)
}

// readSource reads a field from one source. A single value passes over empty matches, but stops
// at one that fails its type: the next ".price" after "Call us" is another product's.
func (d *document) readSource(f *field, s *source, item value) reading {
	r := reading{assumed: s.Value != ""}
	mapping := cmp.Or(s.Map, f.Map)
	var selected []value
	for v := range d.values(s, item, query{all: f.Many}) {
		if d.Explain {
			selected = append(selected, v)
		}
		v = d.mapped(mapping, v)
		converted, err := d.convert(v, f.Type)
		if err != nil && r.refusal == nil {
			r.refusal = &refusal{err, d.textOf(v)}
		}
		if !f.Many && (converted != nil || err != nil) {
			r.value = converted
			break
		}
		if converted != nil {
			r.value = append(append(r.value, ','), converted...)
		}
		if len(r.value) > maxRecordBytes {
			d.exceedRecord()
		}
	}
	if f.Many && r.value != nil {
		r.value[0] = '[' // In place of the comma before the first value.
		r.value = append(r.value, ']')
	}
	if d.Explain {
		r.steps = d.steps(f, s, item, selected, &r)
	}
	return r
}

// mapped returns what a map has for a value's text. A value that it does not list stays as it is.
func (d *document) mapped(mapping *crawl.Mapping, v value) value {
	if mapping == nil {
		return v
	}
	replacement, listed := (*mapping)[strings.Join(strings.Fields(d.textOf(v)), " ")]
	if !listed {
		return v
	}
	decoded, _ := lenient.Strict(replacement) // The crawl file's reader wrote it.
	return value{kind: jsonValue, json: decoded, machine: true}
}
