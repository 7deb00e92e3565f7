package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"trawl/internal/extract/expression"
	"trawl/internal/extract/lenient"
)

// failure is an expression that failed on an item.
type failure struct {
	// place is "where" or "expr of price". Unlike err, it holds no page text.
	place string
	err   error
}

// compileExpressions gives the rule its programs, and the order in which to read its fields.
func (r *rule) compileExpressions() error {
	compiled, err := expression.CompileRule(&r.Rule)
	if err != nil {
		return err
	}
	r.where, r.places = compiled.Where, map[string]int{}
	var names []string
	for i, f := range r.fields {
		r.places[f.Name], names = i, append(names, f.Name)
		for _, s := range f.sources {
			s.program = compiled.Programs[s.Expr]
		}
	}
	r.order, err = compiled.Order(names)
	if err != nil {
		return err
	}
	r.idOrder, err = compiled.Order(r.ID)
	return err
}

// values looks up an item's fields by name.
func (r *rule) values(readings []reading) expression.Values {
	return func(name string) json.RawMessage {
		if i, ok := r.places[name]; ok {
			return readings[i].value
		}
		return nil
	}
}

// compute reads a field from a source that is an expression. The fields that it needs have been read.
func (d *document) compute(r *rule, f *field, s *source, readings []reading) reading {
	result, failed := r.evaluate(s.program, readings, f.Name)
	if failed != nil {
		return reading{failure: failed, steps: []Step{{Name: "expr", Rule: s.Expr, Error: failed.err.Error()}}}
	}
	decoded, _ := lenient.Strict(string(result)) // No result gives nil.
	got := d.readSource(f, s, fromJSON(decoded))
	got.assumed = !slices.ContainsFunc(s.program.Needs(), func(name string) bool {
		return r.fields[r.places[name]].cameFromBody(&readings[r.places[name]])
	})
	return got
}

// cameFromBody reports whether a reading of the field has a value that says something about the answer.
func (f *field) cameFromBody(got *reading) bool {
	readsBody := func(s *source) bool { return s.FromURL == nil && s.Carry == "" && s.Header == "" }
	return got.value != nil && !got.assumed && (len(f.sources) == 0 || slices.ContainsFunc(f.sources, readsBody))
}

// wants reports whether an item meets the rule's where. The failure of a field that where does
// not need is no concern of it, so that where can keep a divisor from being zero.
func (r *rule) wants(readings []reading) (bool, *failure) {
	if r.where == nil {
		return true, nil
	}
	result, failed := r.evaluate(r.where, readings, "")
	switch string(result) {
	case "true", "false", "":
		return string(result) == "true", failed
	}
	return false, &failure{"where", errors.New("it gives neither true nor false; compare the value with something")}
}

// evaluate runs the expression of the named field, or the rule's where if the name is empty.
// One that has no result for lack of a field whose own expression failed shares that failure.
func (r *rule) evaluate(p *expression.Program, readings []reading, field string) (json.RawMessage, *failure) {
	var inherited *failure
	result, err := p.Value(func(name string) json.RawMessage {
		got := &readings[r.places[name]]
		inherited = cmp.Or(inherited, got.failure)
		return got.value
	})
	switch {
	case err != nil && field == "":
		return nil, &failure{"where", err}
	case err != nil:
		return nil, &failure{"expr of " + field, err}
	case result == nil:
		return nil, inherited
	}
	return result, nil
}
