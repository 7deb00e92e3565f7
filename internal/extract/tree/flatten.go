package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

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
	// live holds the indexes in open of the elements whose end tag has not been written early.
	live []int
	out  strings.Builder
}

// flatten returns the page with end tags added, so that x/net/html has room for its open elements.
func flatten(text string) (string, error) {
	var f flattener
	f.out.Grow(len(text))
	s := scanner{src: text}
	for s.next() != endOfText {
		switch {
		case s.kind == startTag && s.class.is(rawText):
			s.rawText()
		case s.kind == startTag:
			f.enter(&s)
			if len(f.open) > MaxNesting {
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
	f.start(s)
	if !f.nests(s) {
		return
	}
	at := len(f.open) - 1
	tag := &f.open[at]
	if i := slices.IndexFunc(s.attrs, func(a attribute) bool { return a.key == "class" }); i >= 0 {
		tag.class = s.attrs[i].value
	}
	f.closeFrom(f.toClose(*tag, s.class.is(formatting)))
	tag.depth = f.depth() + impliedDepth(s.atom)
	f.live = append(f.live, at)
}

// toClose returns the index of the element to close before this one opens. An index past the end closes none.
func (f *flattener) toClose(tag openTag, isFormatting bool) int {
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
		// An end tag may just have popped the element, so reach past the slice's length.
		tag := &f.open[:i+1][i]
		tag.closed = true
		f.out.WriteString("</" + tag.name + ">")
	}
	f.forget(index)
}

// forget drops the live elements from an index on, without writing end tags.
func (f *flattener) forget(from int) {
	for len(f.live) > 0 && f.live[len(f.live)-1] >= from {
		f.live = f.live[:len(f.live)-1]
	}
}

// impliedDepth is how many levels an element adds, with those that the outline leaves out: tbody, tr and td, or li.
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
