package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

const (
	// parserDepth is the most elements that x/net/html keeps open.
	parserDepth = 512
	// maxSteps bounds the parser's searches of its open elements, to a few seconds.
	maxSteps = 100_000_000
)

// cost is an upper estimate of the nodes that x/net/html will make, and of the steps that it will take.
// A small page of bad markup can make it copy elements without end, so the cost is estimated first.
type cost struct{ nodes, steps int }

// surveyor follows the standard's tree construction just closely enough to estimate its cost.
type surveyor struct {
	*cost
	outline outline
	// active holds the formatting elements that the parser may copy into each new block.
	active []activeTag
	// copied is how many nodes one copy of all the active elements makes.
	copied int
	// rootAttributes counts the attributes of every html and body tag so far.
	rootAttributes int
	// loose counts the elements that the outline leaves out and that may nest all the same.
	loose int
	// lastItem is li or dd, whichever kind came last: each closes only its own kind.
	lastItem atom.Atom
}

type activeTag struct {
	raw  string
	atom atom.Atom
	size int
	// tables is how many were open around it.
	tables int
}

// survey adds the cost of parsing text to spent, and fails once that is past a limit.
func survey(text string, spent *cost) error {
	v := surveyor{cost: spent}
	s := scanner{src: text}
	for s.next() != endOfText {
		switch s.kind {
		case startTag:
			if len(s.attrs) > MaxAttributes {
				return ErrAttributes
			}
			v.start(&s)
		case endTag:
			v.end(&s)
		default:
			v.nodes++
		}
		v.steps += min(len(v.outline.open)+v.loose, parserDepth) + len(v.active)
		switch {
		case len(v.outline.open) > MaxNesting:
			return ErrNesting
		case v.nodes > MaxNodes || v.steps > maxSteps:
			return ErrNodes
		}
	}
	return nil
}

func (v *surveyor) start(s *scanner) {
	v.nodes += 1 + len(s.attrs)
	switch {
	case s.class.is(rawText):
		// Inside SVG, the parser reads this as markup.
		v.nodes += 1 + 2*strings.Count(s.rawText(), "<")
		return
	case s.class.is(formatting):
		v.activate(s)
	case s.class.is(tablePart):
		v.nodes++ // It may imply a parent.
		v.leaveCell()
		v.nodes += v.copied
	case s.atom == atom.Html || s.atom == atom.Body:
		// A repeat is merged into the first, attribute by attribute.
		v.rootAttributes += len(s.attrs)
		v.nodes += v.rootAttributes
	case s.class != 0 && (!s.class.is(void) || s.atom == atom.Hr):
		v.nodes += v.copied
	}
	if s.class.is(impliedEnd) && v.mayNest(s.atom) {
		v.loose++
	}
	v.outline.start(s)
}

// mayNest reports whether an element with an optional end tag may open inside the last such element.
func (v *surveyor) mayNest(a atom.Atom) bool {
	switch a {
	case atom.P, atom.Option:
		return false
	case atom.Li, atom.Dd, atom.Dt:
		last := v.lastItem
		v.lastItem = a
		if a == atom.Dt {
			v.lastItem = atom.Dd
		}
		return last != v.lastItem
	default:
		return true
	}
}

func (v *surveyor) end(s *scanner) {
	switch {
	case s.class.is(formatting):
		v.deactivate(s.atom)
	case s.class.is(tablePart) || s.atom == atom.Table:
		v.leaveCell()
	case s.atom == atom.P || s.atom == atom.Br:
		v.nodes++ // A stray </p> or </br> makes an element.
	case s.class.is(impliedEnd):
		v.loose = max(v.loose-1, 0)
	}
	if !v.outline.isInnermost(s.data) {
		v.nodes += v.copied
	} else if last := len(v.active) - 1; last >= 0 && !s.class.is(formatting) && v.active[last].atom == atom.A {
		v.nodes += v.active[last].size // A link that is still open is copied, and the outline does not see links.
	}
	v.outline.end(s)
}

func (v *surveyor) activate(s *scanner) {
	if (s.atom == atom.A || s.atom == atom.Nobr) && v.deactivate(s.atom) {
		v.nodes += v.copied
	}
	same := 0
	for _, tag := range v.active {
		if tag.raw == s.raw() {
			same++
		}
	}
	// The standard keeps at most three identical formatting elements active.
	if same < 3 && len(v.active) < parserDepth {
		v.active = append(v.active, activeTag{s.raw(), s.atom, 1 + len(s.attrs), v.outline.count["table"]})
		v.copied += 1 + len(s.attrs)
	}
}

// deactivate removes the last active element a, and reports whether there was one.
func (v *surveyor) deactivate(a atom.Atom) bool {
	for i, tag := range slices.Backward(v.active) {
		if tag.atom == a {
			v.copied -= tag.size
			v.active = slices.Delete(v.active, i, i+1)
			return true
		}
	}
	return false
}

// leaveCell removes the active elements that were opened in the innermost table, since none outlives its cell.
func (v *surveyor) leaveCell() {
	tables := v.outline.count["table"]
	for last := len(v.active) - 1; tables > 0 && last >= 0 && v.active[last].tables >= tables; last-- {
		v.copied -= v.active[last].size
		v.active = v.active[:last]
	}
}
