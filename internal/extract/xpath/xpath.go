// Package xpath evaluates XPath 1.0 on a page's tree.
//
// The XPath libraries for Go count a node's siblings again for each position(), last(),
// ancestor and union, which takes quadratic time on a long table. Here nodes are numbered
// in page order and node sets are sorted slices, so that most axes are a binary search.
//
// It departs from the standard in three ways, which crawl files rely on:
//   - A query starts at an item, and "//a" searches that item, as ".//a" does.
//   - A path that looks backwards from one node, such as "preceding-sibling::h2", gives the nearest node first.
//   - Names are compared as they are written, prefix included. Namespaces are not resolved.
package xpath

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// Query is a compiled expression. It is safe for concurrent use.
type Query struct{ expr *expr }

// IgnoresItem reports whether the query gives the same result from any item, as "/html//h1" does.
func (q *Query) IgnoresItem() bool { return q.expr.uses&(usesNode|usesItem) == 0 }

// Evaluate runs a query from an item, which is an element or the root.
// The result is an iter.Seq[Node], a string, a float64 or a bool.
func (d *Document) Evaluate(q *Query, item *html.Node) any {
	start := d.idOf(item)
	f := focus{doc: d, item: start, node: start, position: 1, size: 1}
	if q.expr.kind != nodesKind {
		return q.expr.eval(f)
	}
	return iter.Seq[Node](func(yield func(Node) bool) {
		for n := range q.expr.each(f) {
			if !yield(d.nodes[n].Node) {
				return
			}
		}
	})
}

// focus is where an expression is evaluated.
type focus struct {
	doc *Document
	// item is where the query started, and node is ".".
	item, node id
	// position and size are the values of position() and last().
	position, size int
}

// kind is the type of an expression's value: a nodeSet, a string, a float64 or a bool.
type kind int

const (
	nodesKind kind = iota
	stringKind
	numberKind
	boolKind
)

// uses says which parts of the focus an expression depends on.
type uses uint8

const (
	usesNode uses = 1 << iota
	usesItem
	usesPosition
	usesSize
)

// expr is a compiled expression or a part of one.
type expr struct {
	kind kind
	uses uses
	eval func(focus) any
	// stream is set where nodes can be had one by one for less than the whole set costs, or come in another order.
	stream func(focus) iter.Seq[id]
	// isConstant marks a string or a number as written, and isPosition a call of position().
	isConstant, isPosition bool
	// window is set on a comparison of position() with a number, and gives the positions that pass.
	window func(focus) (first, last float64)
}

func constant(k kind, value any) *expr {
	return &expr{kind: k, isConstant: true, eval: func(focus) any { return value }}
}

func (e *expr) nodes(f focus) nodeSet { return e.eval(f).(nodeSet) }

// each yields an expression's nodes in the order that the user sees.
func (e *expr) each(f focus) iter.Seq[id] {
	if e.stream != nil {
		return e.stream(f)
	}
	return slices.Values(e.nodes(f))
}

func (e *expr) first(f focus) (n id, ok bool) {
	for n := range e.each(f) {
		return n, true
	}
	return 0, false
}

// text, number and truth convert a value as the functions string(), number() and boolean() do.
func (e *expr) text(f focus) string {
	switch e.kind {
	case nodesKind:
		if n, ok := e.first(f); ok {
			return f.doc.text(n)
		}
		return ""
	case numberKind:
		// Adding zero turns a negative zero into zero.
		text := strconv.FormatFloat(e.number(f)+0, 'f', -1, 64)
		return strings.Replace(strings.TrimPrefix(text, "+"), "Inf", "Infinity", 1)
	case boolKind:
		return strconv.FormatBool(e.truth(f))
	default:
		return e.eval(f).(string)
	}
}

func (e *expr) number(f focus) float64 {
	switch e.kind {
	case numberKind:
		return e.eval(f).(float64)
	case boolKind:
		return oneIf(e.truth(f))
	default:
		return parseNumber(e.text(f))
	}
}

func (e *expr) truth(f focus) bool {
	switch e.kind {
	case nodesKind:
		_, ok := e.first(f)
		return ok
	case numberKind:
		number := e.number(f)
		return number != 0 && !math.IsNaN(number)
	case boolKind:
		return e.eval(f).(bool)
	default:
		return e.text(f) != ""
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func parseNumber(text string) float64 {
	number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}
