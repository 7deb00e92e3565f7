package expression

import (
	"fmt"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

// Rule holds the compiled expressions of one records rule.
type Rule struct {
	// Where is nil if the rule has none.
	Where *Program
	// Programs holds each expr by its text.
	Programs map[string]*Program

	fields []crawl.Field
	names  []Name
}

// CompileRule compiles a rule's where and the expr of its fields. The error is a *crawl.ExpressionError.
func CompileRule(from *crawl.Rule) (*Rule, error) {
	r := &Rule{Programs: map[string]*Program{}, fields: from.AllFields()}
	everyField := make([]string, len(r.fields))
	for i, f := range r.fields {
		r.names, everyField[i] = append(r.names, Name{Name: f.Name, Kind: KindOf(f)}), f.Name
	}
	// The first round finds what each expression needs. The second goes in that order, and so knows the kinds of computed fields.
	for i := range r.fields {
		if err := r.compileField(i); err != nil {
			return nil, err
		}
	}
	order, err := r.Order(everyField)
	if err != nil {
		return nil, err
	}
	for _, i := range order {
		if err := r.compileField(i); err != nil {
			return nil, err
		}
		r.names[i].Kind = kindOfField(r.fields[i], func(text string) Kind { return r.Programs[text].Kind() })
	}
	if from.Where != "" {
		r.Where, err = CompileCondition(from.Where, r.names)
		if err != nil {
			return nil, &crawl.ExpressionError{Text: from.Where, Err: err}
		}
	}
	return r, nil
}

// CheckRule reports whether a rule's expressions compile, for the crawl file's reader.
func CheckRule(from *crawl.Rule) error {
	_, err := CompileRule(from)
	return err
}

func (r *Rule) compileField(i int) error {
	for _, s := range r.fields[i].Sources {
		if s.Expr == "" {
			continue
		}
		program, err := Compile(s.Expr, r.names)
		if err != nil {
			return &crawl.ExpressionError{Field: r.fields[i].Name, Text: s.Expr, Err: err}
		}
		r.Programs[s.Expr] = program
	}
	return nil
}

// Order returns the named fields and all that they need, each after those that it needs, as
// positions in the rule's AllFields. It fails on fields that need each other.
func (r *Rule) Order(names []string) (order []int, err error) {
	for _, name := range names {
		order, err = r.appendInOrder(order, []string{name})
		if err != nil {
			return nil, err
		}
	}
	return order, nil
}

// appendInOrder appends the field at the end of a path, in which each field needs the next.
func (r *Rule) appendInOrder(order []int, path []string) (_ []int, err error) {
	name := path[len(path)-1]
	i := slices.IndexFunc(r.fields, func(f crawl.Field) bool { return f.Name == name })
	if i < 0 || slices.Contains(order, i) {
		return order, nil
	}
	for _, s := range r.fields[i].Sources {
		if s.Expr == "" {
			continue
		}
		for _, needed := range r.Programs[s.Expr].Needs() {
			if start := slices.Index(path, needed); start >= 0 {
				cycle := name + " needs " + strings.Join(path[start:], ", which needs ")
				return nil, &crawl.ExpressionError{Field: name, Text: s.Expr, Err: fmt.Errorf(
					"it goes round in a cycle: %s; read the input in a field of another name, with keep: false", cycle)}
			}
			order, err = r.appendInOrder(order, append(slices.Clip(path), needed))
			if err != nil {
				return nil, err
			}
		}
	}
	return append(order, i), nil
}

// TypedFields returns the fields of a record type, for the columns of an export. A constant
// or computed field that declares no type gets that of its values, where that is certain.
func TypedFields(c *crawl.Crawl, recordType string) []crawl.Field {
	typed := crawl.Crawl{Rules: slices.Clone(c.Rules)}
	for i := range typed.Rules {
		rule := &typed.Rules[i]
		compiled, err := CompileRule(rule)
		if err != nil {
			continue // The crawl file's reader refuses such a rule.
		}
		rule.Fields = slices.Clone(rule.Fields)
		for j := range rule.Fields {
			if f := &rule.Fields[j]; f.Type == "" {
				f.Type = impliedType(f, compiled.names[j].Kind)
			}
		}
	}
	return typed.Fields(recordType)
}

func impliedType(f *crawl.Field, kind Kind) crawl.Type {
	switch {
	case kind == Boolean:
		return crawl.Boolean
	case kind == Number && f.IsConstant() && !strings.ContainsAny(f.Sources[0].Value, ".eE"):
		return crawl.Integer
	case kind == Number:
		return crawl.Decimal
	}
	return ""
}
