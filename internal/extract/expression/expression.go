// Package expression is the small language of a crawl file's conditions and computed values.
//
// The syntax and the parser are expr-lang's. The parsed tree is evaluated here, because that
// library computes in float64 and has no absent value, while prices must stay exact and any
// field can be missing. An expression that needs an absent value is itself absent.
package expression

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"trawl/internal/crawl"
)

const (
	// maxLength is far more than anyone writes in a crawl file, and bounds the depth of the tree.
	maxLength = 10_000
	// maxWork bounds one evaluation. A step costs stepCost, and one more for each byte that it reads
	// or makes. That allows dozens of passes over the longest field, and ends within a second.
	maxWork  = 20_000_000
	stepCost = 50
)

// Kind is what is known of a value before any is seen.
type Kind string

// The kinds, as messages spell them.
const (
	Unknown Kind = ""
	Number  Kind = "a number"
	Text    Kind = "text"
	Boolean Kind = "true or false"
	List    Kind = "a list"
	object  Kind = "an object"
)

// Name is a value that an expression may read.
type Name struct {
	// Name may have one dot, as in "new.price".
	Name string
	Kind Kind
	// Words, if set, are its only values, or those of its elements. Comparing it with any other text is refused as a slip.
	Words []string
}

// KindOf returns the kind of a field's values.
func KindOf(f crawl.Field) Kind {
	return kindOfField(f, func(string) Kind { return Unknown })
}

// kindOfField is KindOf for a caller that knows what the field's expressions give.
func kindOfField(f crawl.Field, kindOfExpr func(text string) Kind) Kind {
	switch {
	case f.Many:
		return List
	case f.Type == crawl.Integer, f.Type == crawl.Decimal:
		return Number
	case f.Type == crawl.Boolean:
		return Boolean
	case f.Type == crawl.Date:
		// A date is text, but unlike other text it can be earlier or later than another.
		return Unknown
	case f.Type != "":
		return Text
	case len(f.Sources) == 0 || f.Map != nil:
		return Unknown
	}
	kind := kindOfSource(f.Sources[0], kindOfExpr)
	if slices.ContainsFunc(f.Sources, func(s crawl.Source) bool { return kindOfSource(s, kindOfExpr) != kind }) {
		return Unknown
	}
	return kind
}

func kindOfSource(s crawl.Source, kindOfExpr func(text string) Kind) Kind {
	switch {
	case s.Map != nil, s.JSON != "", s.JSONLD != "":
		return Unknown
	case s.Regex != nil, s.HTML, s.Exclude != "":
		return Text
	case s.Expr != "":
		return kindOfExpr(s.Expr)
	case s.Value != "":
		constant := evaluation{values: func(string) json.RawMessage { return json.RawMessage(s.Value) }}
		return kindOfValue(constant.read("value"))
	}
	return Text
}

// Values returns the JSON value of a name, or nil if it is absent.
type Values func(name string) json.RawMessage

// Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	root  term
	needs []string
}

// Compile reads an expression. It refuses bad syntax, a name that is not among
// names, and an operation that can never work, such as multiplying text.
func Compile(text string, names []Name) (*Program, error) {
	if len(text) > maxLength {
		return nil, errors.New("it is longer than 10,000 characters")
	}
	tree, err := parser.Parse(text)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, syntaxError([]rune(text), syntax)
	}
	if err != nil {
		return nil, err
	}
	c := &compiler{source: []rune(text), names: names}
	root := c.compile(tree.Node)
	if c.err != nil {
		return nil, c.err
	}
	return &Program{root: root, needs: c.needs}, nil
}

// CompileCondition is Compile for an expression that must be true or false.
func CompileCondition(text string, names []Name) (*Program, error) {
	p, err := Compile(text, names)
	if err == nil && !p.root.kind.mayBe(Boolean) {
		return nil, notCondition(p.root.kind)
	}
	return p, err
}

func notCondition(k Kind) error {
	return fmt.Errorf("it gives %s, and a condition must be true or false; compare it with something", k)
}

func syntaxError(text []rune, e *file.Error) error {
	if e.From < len(text) && text[e.From] == '=' {
		return fmt.Errorf("unexpected = at character %d; write == to compare", e.From+1)
	}
	return fmt.Errorf("%s, at character %d", e.Message, min(e.From+1, len(text)))
}

// Needs returns the names that the expression reads, each once.
func (p *Program) Needs() []string { return p.needs }

// Kind returns what is known of the expression's value.
func (p *Program) Kind() Kind { return p.root.kind }

// Value returns the result as JSON, or nil if it is absent.
func (p *Program) Value(values Values) (json.RawMessage, error) {
	result, err := p.evaluate(values)
	if result == nil || err != nil {
		return nil, err
	}
	return encode(result)
}

// Holds reports whether a condition is true. An absent result is false.
func (p *Program) Holds(values Values) (bool, error) {
	result, err := p.evaluate(values)
	if result == nil || err != nil {
		return false, err
	}
	holds, ok := result.(bool)
	if !ok {
		return false, notCondition(kindOfValue(result))
	}
	return holds, nil
}

func (p *Program) evaluate(values Values) (any, error) {
	e := &evaluation{values: values}
	result := p.root.run(e)
	e.spend(size(result))
	return result, e.err
}

// evaluation is one run of a program. After its first failure every step gives nil.
type evaluation struct {
	values Values
	// element is what # stands for within any, filter and the like.
	element any
	work    int
	err     error
}

// fail notes an error, and returns the absent value for the failed step to give.
func (e *evaluation) fail(format string, args ...any) any {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
	return nil
}

// spend counts a step that handles some bytes, and reports whether it may go ahead.
func (e *evaluation) spend(bytes int) bool {
	e.work += stepCost + bytes
	if e.work > maxWork {
		e.fail("it takes too much work on these values; simplify it")
	}
	return e.err == nil
}
