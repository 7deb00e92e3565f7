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

// token adds the current token to the tree, by the rules of the current mode.
func (b *Builder) token() {
	switch b.s.kind {
	case comment, declaration:
		b.addComment()
		return
	case textToken:
		b.s.data = b.decode(b.s.data, false)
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
	top := b.top()
	switch {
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

// beforeBody reports whether the current mode used up the token. If not, it moves on to the next mode.
func (b *Builder) beforeBody() bool {
	s := &b.s
	switch s.kind {
	case textToken:
		space := skipSpace(s.data, 0)
		if b.mode >= inHead {
			b.addText(s.data[:space])
		}
		s.data = s.data[space:]
		if s.data == "" {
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
		endsMode := s.atom == atom.Body || s.atom == atom.Html || s.atom == atom.Br || s.atom == atom.Head && b.mode < inHead
		if !endsMode && b.mode != initial {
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

// headStart reads a start tag before the body, and reports whether it belongs there.
func (b *Builder) headStart() bool {
	s := &b.s
	switch {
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

// afterBody reports whether it used up a token that follows </body>. If not, the token is read as part of the body.
func (b *Builder) afterBody() bool {
	s := &b.s
	switch {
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

// hidesEndTag reports whether a script has "<!--" and then "<script" with no "-->" after them.
// The standard then does not end the script at the next </script>.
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
	n := b.node(html.CommentNode, b.decode(data, false))
	switch b.mode {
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
