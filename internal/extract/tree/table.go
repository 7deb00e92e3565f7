package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// inTable reads a token between a table's cells. The standard moves what does not
// belong there out of the table, so the Builder declines such a page.
func (b *Builder) inTable() {
	s := &b.s
	switch {
	case s.kind == textToken && isSpace(s.data):
		b.addText(s.data)
	case s.kind == startTag && s.class.is(tablePart):
		b.tableStart()
	case s.kind == endTag && (s.class.is(tablePart) || s.atom == atom.Table):
		b.tableEnd()
	case s.kind == startTag && b.top().DataAtom != atom.Colgroup && b.staysInTable():
		b.addContentless()
	default:
		b.decline()
	}
}

// staysInTable reports whether the current tag may stand between cells: a hidden input, a script or a style.
func (b *Builder) staysInTable() bool {
	s := &b.s
	i := slices.IndexFunc(s.attrs, func(a attribute) bool { return a.key == "type" })
	isHidden := s.atom == atom.Input && i >= 0 && strings.EqualFold(s.attrs[i].value, "hidden")
	return isHidden || s.atom == atom.Script || s.atom == atom.Style
}

// tableStart closes and implies elements until the innermost is the new one's parent.
func (b *Builder) tableStart() {
	a := b.s.atom
	isCell := a == atom.Td || a == atom.Th
	for {
		top := b.top().DataAtom
		switch {
		case top == atom.Colgroup && a == atom.Col:
			b.leaf()
			return
		case top == atom.Table && a == atom.Col:
			b.imply(atom.Colgroup)
		case top == atom.Table && (isCell || a == atom.Tr):
			b.imply(atom.Tbody)
		case top == atom.Table, isSection(top) && a == atom.Tr, top == atom.Tr && isCell:
			b.push()
			return
		case isSection(top) && isCell:
			b.imply(atom.Tr)
		default:
			b.pop()
		}
	}
}

func (b *Builder) tableEnd() {
	if i := b.inTableScope(b.s.atom); i >= 0 {
		b.cut(i)
	} else if b.top().DataAtom == atom.Colgroup && b.s.atom != atom.Col {
		b.pop()
	}
}

// closeCell closes the open cell or caption, and reports whether there was one.
// Formatting elements are not reopened after a cell, so they need no special care.
func (b *Builder) closeCell() bool {
	i := b.search(func(e element) bool { return e.class.is(tablePart) }, 0)
	if i < 0 {
		return false
	}
	hasObject := slices.ContainsFunc(b.open[i:], func(e element) bool { return e.DataAtom == atom.Object })
	if hasObject || b.open[i].DataAtom == atom.Caption && b.s.atom == atom.Th {
		b.decline()
	}
	b.cut(i)
	return true
}

func (b *Builder) inTableScope(a atom.Atom) int {
	i := b.search(func(e element) bool { return e.DataAtom == a || e.DataAtom == atom.Table }, 0)
	if i >= 0 && b.open[i].DataAtom != a {
		return -1
	}
	return i
}

func isSection(a atom.Atom) bool { return a == atom.Tbody || a == atom.Thead || a == atom.Tfoot }
