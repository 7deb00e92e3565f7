package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// mode is HTML's insertion mode. Inside the body, the innermost element tells the table modes apart.
type mode uint8

const (
	initial mode = iota
	beforeHTML
	beforeHead
	inHead
	afterHead
	inBody
	afterBody
	afterHTML
)

func (b *Builder) token() {
	switch s := &b.s; s.kind {
	case comment, declaration:
		b.addComment()
		return
	case textToken:
		s.data = b.decode(s.data, false)
	default:
	}
	for b.mode < inBody {
		if b.beforeBody() {
			return
		}
	}
	if b.mode > inBody && b.afterBody() {
		return
	}
	switch top := b.top(); {
	case b.s.kind == endOfText:
	case top.Namespace != "":
		b.inSVG()
	case top.DataAtom == atom.Table || top.class&(tablePart|boundary) == tablePart:
		b.inTable()
	case b.s.kind == textToken:
		b.bodyText()
	case b.s.kind == startTag:
		b.bodyStart()
	default:
		b.bodyEnd()
	}
}

// beforeBody takes the token, or moves on to the next mode and returns false.
func (b *Builder) beforeBody() bool {
	s := &b.s
	switch s.kind {
	case textToken:
		space := skipSpace(s.data, 0)
		if b.mode >= inHead {
			b.addText(s.data[:space])
		}
		if s.data = s.data[space:]; s.data == "" {
			return true
		}
	case startTag:
		if b.headStart() {
			return true
		}
	case endTag:
		if s.atom == atom.Head && b.mode == inHead {
			b.pop()
			b.mode = afterHead
			return true
		}
		passes := s.atom == atom.Body || s.atom == atom.Html || s.atom == atom.Br || s.atom == atom.Head && b.mode < inHead
		if !passes && b.mode != initial {
			return true
		}
	default:
	}
	b.skipMode()
	return false
}

// skipMode supplies the tag that the mode was waiting for.
func (b *Builder) skipMode() {
	switch b.mode {
	case beforeHTML:
		b.imply(atom.Html)
	case beforeHead:
		b.imply(atom.Head)
		b.head = b.top().Node
	case inHead:
		b.pop()
	case afterHead:
		b.imply(atom.Body)
	default:
	}
	b.mode++
}

func (b *Builder) headStart() bool {
	switch s := &b.s; {
	case s.atom == atom.Html && b.mode == beforeHTML, s.atom == atom.Body && b.mode == afterHead:
		b.push()
		b.mode++
	case s.atom == atom.Head && b.mode == beforeHead:
		b.head = b.push()
		b.mode++
	case s.atom == atom.Html && b.mode > beforeHTML:
		b.mergeInto(b.open[0].Node)
	case b.mode < inHead:
		return false
	case s.atom == atom.Head:
	case s.class.is(metadata) && b.mode == afterHead:
		b.open = append(b.open, element{b.head, special})
		b.addContentless()
		b.pop()
	case s.class.is(metadata), s.atom == atom.Noscript && b.mode == inHead:
		b.addContentless()
	default:
		return false
	}
	return true
}

// afterBody takes the token, or returns false to have it read as part of the body.
func (b *Builder) afterBody() bool {
	switch s := &b.s; {
	case s.kind == endTag && s.atom == atom.Html:
		b.mode = afterHTML
		return true
	case s.kind == textToken && isSpace(s.data), s.kind == startTag && s.atom == atom.Html:
	default:
		b.mode = inBody
	}
	return false
}

// mergeInto gives an element the attributes of a repeat of its tag.
func (b *Builder) mergeInto(n *html.Node) {
	b.spent += len(n.Attr)
	for _, a := range b.attributes() {
		if !slices.ContainsFunc(n.Attr, func(has html.Attribute) bool { return has.Key == a.Key }) {
			n.Attr = append(n.Attr, a)
		}
	}
}

// addContentless adds an element that holds no others: a void one, or one of raw text.
func (b *Builder) addContentless() {
	s := &b.s
	n := b.leaf()
	if !s.class.is(rawText) {
		return
	}
	text := s.rawText()
	switch n.DataAtom {
	case atom.Title:
		text = b.decode(text, false)
	case atom.Textarea:
		text = withoutFirstNewline(b.decode(text, false))
	case atom.Script:
		if hidesEndTag(text) {
			b.decline()
		}
	case atom.Noscript:
		if text != "" && !b.isFragment {
			b.noscripts = append(b.noscripts, n)
		}
	default:
	}
	if text != "" {
		n.AppendChild(b.node(html.TextNode, text))
	}
	if s.next() != endTag {
		b.decline()
	}
}

// hidesEndTag reports whether a script has "<!--" and then "<script" with no "-->" after them. HTML reads on past its end tag.
func hidesEndTag(script string) bool {
	_, rest, ok := strings.Cut(script, "<!--")
	return ok && strings.Contains(strings.ToLower(rest[strings.LastIndex(rest, "-->")+1:]), "<script")
}

func (b *Builder) addComment() {
	s := &b.s
	data := s.data
	switch {
	case !strings.HasSuffix(s.raw(), ">"), s.pos == len(s.src) && s.kind == comment && !strings.HasSuffix(s.raw(), "-->"):
		b.decline()
	case s.kind == comment, data[0] == '?':
	case len(data) >= len("!doctype") && strings.EqualFold(data[:len("!doctype")], "!doctype"):
		b.addDoctype()
		return
	case strings.HasPrefix(data, "![CDATA["):
		b.decline()
	default:
		data = data[1:]
	}
	switch n := b.node(html.CommentNode, b.decode(data, false)); b.mode {
	case afterBody:
		b.open[0].AppendChild(n)
	case afterHTML:
		b.doc.AppendChild(n)
	default:
		b.attach(n)
	}
}

func isSpace(text string) bool { return skipSpace(text, 0) == len(text) }

func withoutFirstNewline(text string) string {
	return strings.TrimPrefix(strings.TrimPrefix(text, "\r"), "\n")
}
