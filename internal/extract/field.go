package extract

import (
	"encoding/json"
	"errors"
	"fmt"

	"trawl/internal/crawl"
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
	source  *source
	refusal *refusal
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
	case errors.Is(r.err, errCompound):
		hint = "; select one of its members, or set many"
	}
	return fmt.Sprintf("%v in %.80q%s", r.err, r.text, hint)
}

// read tries a field's sources in turn. If none gives a value, it reports the first refusal.
func (d *document) read(f *field, item value) reading {
	var first *refusal
	for _, s := range f.sources {
		r := oncePerPage(d, &d.readings, s, item, func() reading { return d.readSource(f, s, item) })
		if r.value != nil {
			return r
		}
		if first == nil {
			first = r.refusal
		}
	}
	return reading{refusal: first}
}

// readSource reads a field from one source. A single value passes over empty matches, but stops
// at one that fails its type: the next ".price" after "Call us" is another product's.
func (d *document) readSource(f *field, s *source, item value) reading {
	r := reading{source: s}
	for v := range d.values(s, item, query{all: f.Many}) {
		converted, err := d.convert(v, f.Type)
		if err != nil && r.refusal == nil {
			r.refusal = &refusal{err, d.textOf(v)}
		}
		switch {
		case !f.Many && (converted != nil || err != nil):
			r.value = converted
			return r
		case converted != nil:
			r.value = append(append(r.value, ','), converted...)
		}
		if len(r.value) > maxRecordBytes {
			d.exceedRecord()
		}
	}
	if r.value != nil {
		r.value[0] = '[' // In place of the comma before the first value.
		r.value = append(r.value, ']')
	}
	return r
}
