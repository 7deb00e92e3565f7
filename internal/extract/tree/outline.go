package tree

import "golang.org/x/net/html/atom"

// outline estimates which elements are open, from the tags alone and without building a tree.
// It leaves out those that cannot pile up, such as p and li, where each closes the last.
type outline struct {
	open []openTag
	// count says how many of each name are open.
	count map[string]int
}

type openTag struct {
	name, class string
	// depth is how many elements the parser has open here, by estimate; only flatten keeps it.
	depth int
	// closed is set once flatten has written its end tag.
	closed bool
}

// nests reports whether the outline keeps track of the element that the current tag opens.
func (o *outline) nests(s *scanner) bool {
	switch s.atom {
	case atom.A, atom.Html, atom.Head, atom.Body, atom.Form, atom.Image:
		return false
	default:
		inForeign := s.selfClosing && (s.atom == atom.Svg || o.count["svg"]+o.count["math"] > 0)
		return !s.class.is(void|impliedEnd|tablePart|rawText) && !inForeign
	}
}

func (o *outline) isInnermost(name string) bool {
	return len(o.open) > 0 && o.open[len(o.open)-1].name == name
}

func (o *outline) start(s *scanner) {
	if s.class.is(tablePart) {
		o.popTo("table")
	}
	if !o.nests(s) {
		return
	}
	if o.count == nil {
		o.count = map[string]int{}
	}
	o.open = append(o.open, openTag{name: s.data})
	o.count[s.data]++
}

// end returns the element that the tag closes, or a zero one.
func (o *outline) end(s *scanner) openTag {
	if s.class.is(tablePart) {
		o.popTo("table")
	}
	if !o.popTo(s.data) {
		return openTag{}
	}
	return o.pop()
}

// popTo makes the nearest element of that name the innermost, if there is one.
func (o *outline) popTo(name string) bool {
	if o.count[name] == 0 {
		return false
	}
	for !o.isInnermost(name) {
		o.pop()
	}
	return true
}

func (o *outline) pop() openTag {
	last := o.open[len(o.open)-1]
	o.open = o.open[:len(o.open)-1]
	o.count[last.name]--
	return last
}
