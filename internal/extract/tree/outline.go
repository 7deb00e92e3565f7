package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// outline approximates the open elements from the tags alone. It leaves out those that cannot nest in themselves.
type outline struct {
	open  []openTag
	count map[string]int
}

type openTag struct {
	name, class string
	// depth is how many elements the parser has open here, by estimate; only flatten keeps it.
	depth int
	// closed is set once flatten has written its end tag.
	closed bool
}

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

const (
	// Past crowdedDepth, an element closes the last one like it: a listing's unclosed items become siblings.
	crowdedDepth = 128
	// Past fullDepth, it closes its parent.
	fullDepth = 256
	// maxAlike is how many formatting elements of one name stay open.
	maxAlike = 4
)

// flattener adds the end tags that keep a page within the parser's depth.
type flattener struct {
	outline
	// live indexes the open elements that are not yet closed.
	live []int
	out  strings.Builder
}

func flatten(text string) (string, error) {
	var f flattener
	f.out.Grow(len(text))
	s := scanner{src: text}
	for s.next() != endOfText {
		switch {
		case s.kind == startTag && s.class.is(rawText):
			s.rawText()
		case s.kind == startTag:
			if f.enter(&s); len(f.open) > MaxNesting {
				return "", ErrNesting
			}
		case s.kind == endTag && f.end(&s).closed:
			f.closeFrom(len(f.open))
			continue
		}
		f.forget(len(f.open))
		f.out.WriteString(s.raw())
	}
	return f.out.String(), nil
}

func (f *flattener) enter(s *scanner) {
	if f.start(s); !f.nests(s) {
		return
	}
	at := len(f.open) - 1
	tag := &f.open[at]
	if i := slices.IndexFunc(s.attrs, func(a attribute) bool { return a.key == "class" }); i >= 0 {
		tag.class = s.attrs[i].value
	}
	f.closeFrom(f.victim(*tag, s.class.is(formatting)))
	tag.depth = f.depth() + impliedDepth(s.atom)
	f.live = append(f.live, at)
}

// victim returns the index of the element to close before this one opens, or one past the end.
func (f *flattener) victim(tag openTag, isFormatting bool) int {
	alike, nearest := 0, 0
	for _, i := range slices.Backward(f.live) {
		open := f.open[i]
		if open.name != tag.name {
			continue
		}
		if open.depth > crowdedDepth && open.class == tag.class {
			return i
		}
		alike, nearest = alike+1, max(nearest, i)
	}
	switch {
	case f.depth() > fullDepth:
		return f.live[len(f.live)-1]
	case isFormatting && alike >= maxAlike:
		return nearest
	}
	return len(f.open)
}

func (f *flattener) depth() int {
	if len(f.live) == 0 {
		return 0
	}
	return f.open[f.live[len(f.live)-1]].depth
}

// closeFrom writes the end tags of the live elements from an index on.
func (f *flattener) closeFrom(index int) {
	for _, i := range slices.Backward(f.live) {
		if i < index {
			break
		}
		// The element may have left the outline just now, and is then past its end.
		tag := &f.open[:i+1][i]
		tag.closed = true
		f.out.WriteString("</" + tag.name + ">")
	}
	f.forget(index)
}

func (f *flattener) forget(from int) {
	for len(f.live) > 0 && f.live[len(f.live)-1] >= from {
		f.live = f.live[:len(f.live)-1]
	}
}

// impliedDepth counts an element with the children that the outline leaves out.
func impliedDepth(a atom.Atom) int {
	switch a {
	case atom.Table:
		return 4
	case atom.Ul, atom.Ol, atom.Dl:
		return 2
	default:
		return 1
	}
}
