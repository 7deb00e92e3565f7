package xpath

import (
	"iter"
	"math"
	"slices"
)

func binary(operator string, left, right *expr) *expr {
	e := &expr{kind: boolKind, uses: left.uses | right.uses}
	switch operator {
	case "or":
		e.eval = func(f focus) any { return left.truth(f) || right.truth(f) }
	case "and":
		e.eval = func(f focus) any { return left.truth(f) && right.truth(f) }
		e.window = bothWindows(left, right)
	case "|":
		e.kind = nodesKind
		e.eval = func(f focus) any { return sorted(slices.Concat(left.nodes(f), right.nodes(f))) }
	case "+", "-", "*", "div", "mod":
		e.kind = numberKind
		e.eval = func(f focus) any { return calculate(operator, left.number(f), right.number(f)) }
	default:
		e.eval = func(f focus) any { return compare(operator, left, right, f) }
		if left.isPosition && right.kind == numberKind {
			e.window = window(operator, right)
		}
	}
	return e
}

func calculate(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "div":
		return a / b
	}
	return math.Mod(a, b)
}

// compare follows the standard: a node set passes if any of its nodes does, and = and !=
// compare booleans if either side is one, else numbers if either side is one, else text.
func compare(operator string, left, right *expr, f focus) bool {
	isEquality := operator == "=" || operator == "!="
	if left.kind == boolKind && (isEquality || right.kind == nodesKind) || right.kind == boolKind && (isEquality || left.kind == nodesKind) {
		return holds(operator, oneIf(left.truth(f)), oneIf(right.truth(f)))
	}
	if isEquality && left.kind != numberKind && right.kind != numberKind {
		return anyPair(operator, f, operands(left, f, left.text, asIs), operands(right, f, right.text, asIs))
	}
	return anyPair(operator, f, operands(left, f, left.number, parseNumber), operands(right, f, right.number, parseNumber))
}

func asIs(text string) string { return text }

// operands yields the converted text of each of an expression's nodes or, if it has another kind, its one value.
func operands[T any](e *expr, f focus, single func(focus) T, convert func(string) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		if e.kind != nodesKind {
			yield(single(f))
			return
		}
		for n := range e.each(f) {
			if !yield(convert(f.doc.text(n))) {
				return
			}
		}
	}
}

func anyPair[T string | float64](operator string, f focus, left, right iter.Seq[T]) bool {
	for b := range right {
		for a := range left {
			if holds(operator, a, b) || f.doc.stopped() {
				return true
			}
		}
	}
	return false
}

func holds[T string | float64](operator string, a, b T) bool {
	switch operator {
	case "=":
		return a == b
	case "!=":
		return a != b
	case "<":
		return a < b
	case "<=":
		return a <= b
	case ">":
		return a > b
	}
	return a >= b
}

// window returns the range of positions for which "position() operator bound" holds, so that a
// predicate need not be tried on each node. It returns nil if the positions are no fixed range.
func window(operator string, bound *expr) func(focus) (first, last float64) {
	if operator == "!=" || bound.uses&(usesNode|usesPosition) != 0 {
		return nil
	}
	return func(f focus) (first, last float64) {
		b := bound.number(f)
		switch operator {
		case "<":
			return 1, math.Ceil(b) - 1
		case "<=":
			return 1, math.Floor(b)
		case ">":
			return math.Floor(b) + 1, math.Inf(1)
		case ">=":
			return math.Ceil(b), math.Inf(1)
		}
		return math.Ceil(b), math.Floor(b)
	}
}

// bothWindows returns the overlap of two windows, or nil unless both expressions have one.
func bothWindows(a, b *expr) func(focus) (first, last float64) {
	if a.window == nil || b.window == nil {
		return nil
	}
	return func(f focus) (first, last float64) {
		firstA, lastA := a.window(f)
		firstB, lastB := b.window(f)
		return max(firstA, firstB), min(lastA, lastB)
	}
}

// sorted makes a set of nodes, in place.
func sorted(nodes []id) nodeSet {
	slices.Sort(nodes)
	return slices.Compact(nodes)
}
