package tree

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// This file follows the "in body" insertion mode of the HTML standard.

func (b *Builder) bodyText() {
	text := b.s.data
	if top := b.top(); top.DataAtom == atom.Pre && top.FirstChild == nil {
		text = withoutFirstNewline(text)
	}
	b.addText(text)
}

func (b *Builder) bodyStart() {
	switch b.s.atom {
	case atom.Template, atom.Frameset, atom.Math, atom.Plaintext, atom.Xmp, atom.Listing, atom.Image, atom.Nobr,
		atom.Applet, atom.Marquee, atom.Rb, atom.Rp, atom.Rt, atom.Rtc:
		b.decline()
	case atom.Head, atom.Frame:
	case atom.Html, atom.Body:
		b.repeatRoot()
	case atom.Svg:
		b.pushSVG()
	case atom.Li, atom.Dd, atom.Dt:
		b.closeListItem()
		b.closeParagraph()
		b.push()
	case atom.Table:
		if !b.quirks {
			b.closeParagraph()
		}
		b.push()
	case atom.Form, atom.Button, atom.Select, atom.Option, atom.Optgroup, atom.Input, atom.Hr:
		b.formStart()
	default:
		b.ordinaryStart()
	}
}

func (b *Builder) ordinaryStart() {
	s := &b.s
	switch {
	case s.class.is(block | heading):
		b.closeParagraph()
		if s.class.is(heading) && b.top().class.is(heading) {
			b.pop()
		}
		b.push()
	case s.class.is(formatting):
		if s.atom == atom.A && b.innermost(atom.A) >= 0 {
			b.decline()
		}
		// x/net/html sorts these elements' attributes.
		attrs := b.push().Attr
		if len(attrs) > 1 {
			slices.SortFunc(attrs, func(x, y html.Attribute) int { return cmp.Compare(x.Key, y.Key) })
		}
	case s.class.is(tablePart):
		if b.closeCell() {
			b.inTable()
		}
	case s.class.is(void | rawText):
		b.addContentless()
	default:
		b.push()
	}
}

// repeatRoot reads a second html or body tag, whose attributes go to the first.
func (b *Builder) repeatRoot() {
	switch {
	case b.isFragment:
		b.decline()
	case b.s.atom == atom.Html:
		b.mergeInto(b.open[0].Node)
	default:
		b.mergeInto(b.open[1].Node)
	}
}

// formStart opens a form, or an element that a select treats in its own way.
func (b *Builder) formStart() {
	a := b.s.atom
	inSelect := b.inScope(atom.Select, 0) >= 0
	switch {
	case a == atom.Form:
		if b.form == nil {
			b.closeParagraph()
			b.form = b.push()
		}
	case a == atom.Option || a == atom.Optgroup:
		if inSelect {
			b.closeImplied(a == atom.Option)
		} else if b.top().DataAtom == atom.Option {
			b.pop()
		}
		b.push()
	case a == atom.Button:
		b.close(b.inScope(atom.Button, 0))
		b.push()
	case inSelect:
		b.decline()
	case a == atom.Select:
		b.push()
	case a == atom.Hr:
		b.closeParagraph()
		b.leaf()
	default:
		b.leaf()
	}
}

func (b *Builder) bodyEnd() {
	s := &b.s
	switch {
	case s.atom == atom.Form:
		b.closeForm()
	case s.atom == atom.Body || s.atom == atom.Html:
		b.closeBody()
	case s.class.is(tablePart) || s.atom == atom.Table:
		if b.inTableScope(s.atom) >= 0 && b.closeCell() {
			b.inTable()
		}
	case b.top().Data == s.data:
		b.pop()
	case s.atom == atom.Br || s.atom == atom.Object:
		b.decline()
	case s.atom == atom.P:
		if i := b.inScope(atom.P, atom.Button); i >= 0 {
			b.close(i)
		} else {
			b.imply(atom.P)
			b.open = b.open[:len(b.open)-1]
		}
	case s.atom == atom.Li:
		if i := b.inScope(atom.Li, atom.Ul); i > b.innermost(atom.Ol) {
			b.close(i)
		}
	case s.class.is(block) || s.atom == atom.Dd || s.atom == atom.Dt || s.atom == atom.Button || s.atom == atom.Select:
		b.close(b.inScope(s.atom, 0))
	case s.class.is(heading):
		b.close(b.search(func(e element) bool { return e.class.is(heading) }, boundary))
	default:
		i := b.search(func(e element) bool { return e.Data == s.data }, special)
		b.close(i)
		if i < 0 && s.class.is(formatting) && b.innermost(s.atom) >= 0 {
			b.decline() // The standard moves the blocks that are open inside it.
		}
	}
}

func (b *Builder) closeForm() {
	form := b.form
	b.form = nil
	if i := b.inScope(atom.Form, 0); i < 0 || b.open[i].Node != form {
		return
	}
	b.closeImplied(false)
	if b.top().Node != form {
		b.decline()
	}
	b.pop()
}

func (b *Builder) closeBody() {
	switch {
	case b.inScope(atom.Body, 0) < 0:
	case b.s.atom == atom.Body:
		b.mode = afterBody
	default:
		b.mode = afterHTML
	}
}

func (b *Builder) closeParagraph() {
	if b.paragraphs > 0 {
		b.close(b.inScope(atom.P, atom.Button))
	}
}

// closeListItem closes the item that a new li, dd or dt follows.
func (b *Builder) closeListItem() {
	isLi := b.s.atom == atom.Li
	for i, e := range slices.Backward(b.open) {
		a := e.DataAtom
		switch {
		case isLi && a == atom.Li, !isLi && (a == atom.Dd || a == atom.Dt):
			b.close(i)
			return
		case e.class.is(special) && a != atom.Address && a != atom.Div && a != atom.P:
			return
		}
	}
}

// closeImplied closes the innermost elements whose end tag is optional. With keepGroup, it stops at an optgroup.
func (b *Builder) closeImplied(keepGroup bool) {
	for b.top().class.is(impliedEnd) && (!keepGroup || b.top().DataAtom != atom.Optgroup) {
		b.pop()
	}
}

// search looks outwards through the open elements, as far as the first of the stop class.
// It returns the index of the first that is wanted, or -1.
func (b *Builder) search(wanted func(element) bool, stop class) int {
	for i, e := range slices.Backward(b.open) {
		if wanted(e) {
			return i
		}
		if e.class.is(stop) {
			break
		}
	}
	return -1
}

// inScope returns the index of the innermost open element a, or -1 if a boundary
// or a stop element is nearer. A zero stop names no element.
func (b *Builder) inScope(a, stop atom.Atom) int {
	i := b.search(func(e element) bool { return e.DataAtom == a || stop != 0 && e.DataAtom == stop }, boundary)
	if i >= 0 && b.open[i].DataAtom != a {
		return -1
	}
	return i
}

func (b *Builder) innermost(a atom.Atom) int {
	return b.search(func(e element) bool { return e.DataAtom == a }, 0)
}
