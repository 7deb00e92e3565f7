package xpath

import (
	"iter"
	"slices"
)

// path is a series of steps from the nodes that start selects.
type path struct {
	start *expr
	steps []*step
	// converges is set when start gives the same nodes from many places, as "/" does.
	converges bool
}

// origin returns the start of a path that is one node.
func origin(uses uses, node func(focus) id) *expr {
	return &expr{kind: nodesKind, uses: uses, eval: func(f focus) any { return nodeSet{node(f)} }}
}

func contextNode() *expr { return origin(usesNode, func(f focus) id { return f.node }) }

// newPath rewrites steps into a form that gives the same nodes for less work.
func newPath(start *expr, written []*step, converges bool) *expr {
	var steps []*step
	for i := 0; i < len(written); i++ {
		s := written[i]
		isAnyDepth := s.axis == descendantOrSelf && s.nodeType == 0 && s.predicates == nil
		if isAnyDepth && i+1 < len(written) && written[i+1].axis == child && !written[i+1].countsPositions() {
			// "//a" is "descendant::a", unless a predicate counts among siblings.
			i++
			s = written[i]
			s.axis = descendant
		}
		steps = append(steps, s)
	}
	for i, s := range steps {
		if s.axis.isSideways() {
			s.share(steps[i+1:])
		}
	}
	return (&path{start, steps, converges}).expr()
}

// share moves the predicates that it can to s.shared. The rest of the path becomes one more of them,
// so that each row of a table does not look again through all the siblings that lead nowhere.
func (s *step) share(rest []*step) {
	for len(s.predicates) > 0 && s.predicates[0].uses&^usesNode == 0 {
		s.shared, s.predicates = append(s.shared, s.predicates[0]), s.predicates[1:]
	}
	if len(s.predicates) == 0 && len(rest) > 0 && descentLength(rest) == len(rest) {
		s.shared = append(s.shared, (&path{start: contextNode(), steps: rest}).expr())
	}
}

// descentLength counts the first steps that only go down, and do not depend on the item.
func descentLength(steps []*step) int {
	end := slices.IndexFunc(steps, func(s *step) bool { return !s.isDownward() || s.uses()&usesItem != 0 })
	if end < 0 {
		return len(steps)
	}
	return end
}

func (p *path) expr() *expr {
	e := &expr{kind: nodesKind, uses: p.start.uses, eval: p.eval, stream: p.stream}
	for _, s := range p.steps {
		e.uses |= s.uses() & usesItem
	}
	return e
}

func (p *path) eval(f focus) any {
	set := p.start.nodes(f)
	for at := 0; at < len(p.steps); {
		set, at = p.advance(f, set, at)
	}
	return set
}

// advance takes the step at an index, or several, and returns the index of the next.
func (p *path) advance(f focus, from nodeSet, at int) (nodeSet, int) {
	converged := at == 0 && p.converges || at > 0 && p.steps[at-1].axis >= precedingSibling
	if converged && len(from) == 1 {
		if length := descentLength(p.steps[at:]); length > 0 {
			return descend(f, from, p.steps[at:at+length]), at + length
		}
	}
	return p.steps[at].apply(f, from), at + 1
}

// descend takes steps down from one node, and remembers the result: every row that goes up to its table asks the same.
func descend(f focus, from nodeSet, steps []*step) nodeSet {
	return f.doc.remember(f.doc.descents, stepAt{steps[0], from[0]}, func() nodeSet {
		for _, s := range steps {
			from = s.apply(f, from)
		}
		return from
	})
}

// stream yields the path's nodes, and does no more work than its caller asks for.
func (p *path) stream(f focus) iter.Seq[id] {
	return func(yield func(id) bool) {
		seen := map[id]bool{}
		p.streamFrom(f, p.start.nodes(f), 0, func(n id) bool {
			repeated := seen[n]
			seen[n] = true
			return !f.doc.stopped() && (repeated || yield(n))
		})
	}
}

// streamFrom returns false when yield does. Where a step looks backwards or sideways from
// one node, it follows the rest of the path from each node that is found, nearest first.
func (p *path) streamFrom(f focus, set nodeSet, at int, yield func(id) bool) bool {
	for at < len(p.steps) {
		s, rest := p.steps[at], p.steps[at+1:]
		oneByOne := len(set) == 1 && (s.axis.isBackward() || s.axis.isSideways() && descentLength(rest) == len(rest))
		set, at = p.advance(f, set, at)
		if !oneByOne {
			continue
		}
		for i := range set {
			if s.axis.isBackward() {
				i = len(set) - 1 - i
			}
			if f.doc.stopped() || !p.streamFrom(f, set[i:i+1], at, yield) {
				return false
			}
		}
		return true
	}
	return !slices.ContainsFunc(set, func(n id) bool { return !yield(n) })
}
