package xpath

import (
	"slices"

	"golang.org/x/net/html"
)

type axis int

// The axes are ordered so that isDownward, isSideways and isBackward are ranges.
const (
	self axis = iota
	attribute
	child
	descendant
	descendantOrSelf
	followingSibling
	following
	precedingSibling
	preceding
	ancestor
	ancestorOrSelf
	parent
)

var axes = map[string]axis{
	"self": self, "attribute": attribute, "child": child, "descendant": descendant, "descendant-or-self": descendantOrSelf,
	"following-sibling": followingSibling, "following": following, "preceding-sibling": precedingSibling, "preceding": preceding,
	"ancestor": ancestor, "ancestor-or-self": ancestorOrSelf, "parent": parent,
}

func (a axis) isDownward() bool { return a <= descendantOrSelf }
func (a axis) isSideways() bool { return followingSibling <= a && a <= preceding }
func (a axis) isBackward() bool { return precedingSibling <= a && a <= ancestorOrSelf }

// step is one part of a path, such as "following-sibling::dd[1]".
type step struct {
	axis axis
	// nodeType is zero for node(), which takes any. An attribute counts as an element here.
	nodeType html.NodeType
	// name is a name, "prefix:*", or empty for any name.
	name string
	// shared are the first predicates of a sideways step, as far as they give the
	// same answer wherever the step starts. They are tried once on each node.
	shared     []*expr
	predicates []*expr
	// alternatives replace all the above in a step such as "(a, b)".
	alternatives []*step
}

// uses returns all that the step's predicates depend on.
func (s *step) uses() (all uses) {
	for _, p := range s.predicates {
		all |= p.uses
	}
	for _, alternative := range s.alternatives {
		all |= alternative.uses()
	}
	return all
}

// countsPositions reports whether it matters from which node the step reached another.
func (s *step) countsPositions() bool { return s.uses()&(usesPosition|usesSize) != 0 }

func (s *step) isDownward() bool { return s.axis.isDownward() && s.alternatives == nil }

// apply takes the step from each of a set of nodes.
func (s *step) apply(f focus, from nodeSet) nodeSet {
	if s.alternatives != nil {
		var all []id
		for _, alternative := range s.alternatives {
			all = append(all, alternative.apply(f, from)...)
		}
		return sorted(all)
	}
	if len(from) > 1 && !s.countsPositions() {
		from = f.doc.widest(s.axis, from)
	}
	if len(from) == 1 {
		return filter(f, s.along(f, from[0]), s.predicates, s.axis.isBackward())
	}
	var all []id
	for _, n := range from {
		if f.doc.stopped() {
			return nil
		}
		all = append(all, filter(f, s.along(f, n), s.predicates, s.axis.isBackward())...)
		// Many nodes may lead to the same ones. Dropping the repeats keeps the memory linear.
		if len(all) > 2*len(f.doc.nodes) {
			all = sorted(all)
		}
	}
	return sorted(all)
}

// widest leaves out the nodes from which an axis reaches nothing that it does not reach from another.
func (d *Document) widest(a axis, from nodeSet) (kept nodeSet) {
	switch a {
	case preceding:
		return from[len(from)-1:]
	case following:
		return nodeSet{slices.MinFunc(from, func(x, y id) int { return int(d.nodes[x].end - d.nodes[y].end) })}
	case followingSibling, precedingSibling:
		byParent := map[id]id{}
		for _, n := range from {
			_, seen := byParent[d.nodes[n].parent]
			if n != 0 && d.nodes[n].Attr == nil && (!seen || a == precedingSibling) {
				byParent[d.nodes[n].parent] = n
			}
		}
		for _, n := range byParent {
			kept = append(kept, n)
		}
		return sorted(kept)
	case descendant, descendantOrSelf:
		var covered id
		for _, n := range from {
			if n >= covered || d.nodes[n].Attr != nil {
				kept, covered = append(kept, n), max(covered, d.nodes[n].end)
			}
		}
		return kept
	default:
		return from
	}
}

// along returns the nodes on the step's axis that pass its node test and its shared predicates.
func (s *step) along(f focus, n id) (found nodeSet) {
	d := f.doc
	e := d.nodes[n]
	switch s.axis {
	case self:
		return s.appendIfPasses(nil, d, n)
	case child, attribute:
		return s.children(d, n)
	case descendant, descendantOrSelf:
		if s.axis == descendantOrSelf && e.Attr != nil {
			return s.appendIfPasses(nil, d, n)
		}
		return between(s.candidatesOf(f, 0), n+id(oneIf(s.axis == descendant)), e.end)
	case followingSibling, precedingSibling:
		if n == 0 || e.Attr != nil {
			return nil
		}
		if s.axis == followingSibling {
			return between(s.candidatesOf(f, e.parent), e.end, d.size())
		}
		return between(s.candidatesOf(f, e.parent), 0, n)
	case following:
		return between(s.candidatesOf(f, 0), e.end, d.size())
	case preceding:
		return d.withoutAncestors(between(s.candidatesOf(f, 0), 0, n), n)
	case ancestorOrSelf:
		found = s.appendIfPasses(found, d, n)
	default:
	}
	for n != 0 {
		n = d.nodes[n].parent
		found = s.appendIfPasses(found, d, n)
		if s.axis == parent {
			break
		}
	}
	slices.Reverse(found)
	return found
}

// children returns the children, or on the attribute axis the attributes, that pass the node test.
func (s *step) children(d *Document, n id) (found nodeSet) {
	for c := n + 1; c < d.nodes[n].end; c = d.nodes[c].end {
		if (d.nodes[c].Attr != nil) == (s.axis == attribute) {
			found = s.appendIfPasses(found, d, c)
		}
	}
	return found
}

// candidatesOf returns all the nodes that the step could reach from anywhere: for a sibling axis among
// the children of a parent, and otherwise in the whole document. Each start takes its part of that list.
func (s *step) candidatesOf(f focus, parent id) nodeSet {
	d := f.doc
	return d.remember(d.candidates, stepAt{s, parent}, func() (found nodeSet) {
		if s.axis == followingSibling || s.axis == precedingSibling {
			return filter(f, s.children(d, parent), s.shared, false)
		}
		for n := range d.size() {
			if d.nodes[n].Attr == nil {
				found = s.appendIfPasses(found, d, n)
			}
		}
		return filter(f, found, s.shared, false)
	})
}

// appendIfPasses appends a node that passes the node test.
func (s *step) appendIfPasses(set nodeSet, d *Document, n id) nodeSet {
	e := &d.nodes[n]
	if d.stopped() || s.nodeType != 0 && (e.HTML.Type != s.nodeType || (e.Attr != nil) != (s.axis == attribute)) {
		return set
	}
	if s.name == "" || s.name == d.name(n) {
		return append(set, n)
	}
	if s.name[len(s.name)-1] == '*' {
		if prefix, _ := splitName(d.name(n)); prefix+":*" == s.name {
			return append(set, n)
		}
	}
	return set
}

// between returns the part of a set from one node up to, but not including, another.
func between(set nodeSet, from, to id) nodeSet {
	first, _ := slices.BinarySearch(set, from)
	end, _ := slices.BinarySearch(set, to)
	return set[first:end]
}

// withoutAncestors copies the set only if it has to.
func (d *Document) withoutAncestors(set nodeSet, of id) nodeSet {
	for n := of; n != 0; {
		n = d.nodes[n].parent
		if _, found := slices.BinarySearch(set, n); found {
			return slices.DeleteFunc(slices.Clone(set), func(n id) bool { return d.nodes[n].end > of })
		}
	}
	return set
}

// filter applies predicates in turn. On a backward axis, positions count from the end of the set.
func filter(f focus, set nodeSet, predicates []*expr, backward bool) nodeSet {
	for _, p := range predicates {
		f.size = len(set)
		if p.window != nil {
			first, last := p.window(f)
			set = positions(set, first, last, backward)
			continue
		}
		var kept nodeSet
		for i, n := range set {
			f.node, f.position = n, i+1
			if backward {
				f.position = len(set) - i
			}
			if f.doc.stopped() {
				return nil
			}
			if p.truth(f) {
				kept = append(kept, n)
			}
		}
		set = kept
	}
	return set
}

// positions returns a range of a list, counting from one. Either end may lie outside the list.
func positions[List ~[]T, T any](set List, first, last float64, backward bool) List {
	first, last = max(first, 1), min(last, float64(len(set)))
	switch {
	case !(first <= last): // This also holds for NaN.
		return nil
	case backward:
		return set[len(set)-int(last) : len(set)-int(first)+1]
	}
	return set[int(first)-1 : int(last)]
}
