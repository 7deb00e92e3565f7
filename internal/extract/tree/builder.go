package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/borrow"
)

// The Builder declines a page beyond these sizes. They are far below the limits of
// a page, so only the function HTML ever has to enforce those.
const (
	fastBytes      = 4 << 20
	fastNodes      = 150_000
	fastDepth      = 200
	fastAttributes = 100
)

// Builder makes the same tree as the function HTML, with few allocations. It follows the
// HTML standard's tree construction as long as no element has to be moved or reopened,
// and declines the page otherwise. It reuses its memory for the next page.
//
// The zero value is ready. It is not safe for concurrent use.
type Builder struct {
	nodes slab[html.Node]
	attrs slab[html.Attribute]
	// decoded holds the texts that had character references. The tree borrows them through lender.
	decoded []byte
	lender  *borrow.Lender
	// noscripts are the noscript elements whose text is still to be parsed.
	noscripts []*html.Node
	// svgNames and doctypes remember what x/net/html makes of each.
	svgNames map[string]svgName
	doctypes map[string]doctype
	// spent counts tokens and other work towards fastNodes.
	spent int

	s scanner
	// open is the stack of open elements, outermost first.
	open []element
	state
}

// state starts afresh for the page and for each noscript.
type state struct {
	mode       mode
	doc        *html.Node
	head, form *html.Node
	quirks     bool
	// isFragment is set inside a noscript.
	isFragment bool
	// paragraphs counts the open p elements, to spare most blocks the search for one.
	paragraphs int
	declined   bool
}

type element struct {
	*html.Node
	class class
}

// Build returns the page's tree, which is valid until Reset, or nil if it declines the page.
func (b *Builder) Build(text string, lender *borrow.Lender) *html.Node {
	b.lender = lender
	if len(text) > fastBytes || strings.IndexByte(text, 0) >= 0 {
		return nil
	}
	doc := b.node(html.DocumentNode, "")
	b.open = b.open[:0]
	if !b.run(unixLines(text), state{doc: doc, quirks: true}) {
		return nil
	}
	for _, n := range b.noscripts {
		holder := b.node(html.ElementNode, "html")
		holder.DataAtom = atom.Html
		b.open = append(b.open[:0], element{holder, classOf(atom.Html)})
		if !b.run(n.FirstChild.Data, state{mode: inBody, isFragment: true}) {
			return nil
		}
		adopt(n, holder)
	}
	return doc
}

// Reset takes back the memory of the last tree, for the next page to use.
func (b *Builder) Reset() {
	b.nodes.reset()
	b.attrs.reset()
	clear(b.s.attrs[:cap(b.s.attrs)])
	b.s, b.state = scanner{attrs: b.s.attrs}, state{}
	b.decoded, b.lender, b.noscripts, b.spent = b.decoded[:0], nil, b.noscripts[:0], 0
}

// run builds from text, and reports whether it got to the end without declining.
func (b *Builder) run(text string, initial state) bool {
	b.s.src, b.s.pos, b.s.ampersand, b.state = text, 0, 0, initial
	for !b.declined {
		b.s.next()
		b.spent++
		if b.spent > fastNodes || len(b.open) > fastDepth || len(b.s.attrs) > fastAttributes {
			return false
		}
		b.token()
		if b.s.kind == endOfText {
			break
		}
	}
	return !b.declined
}

// decline gives up on the page, at the end of the token.
func (b *Builder) decline() { b.declined = true }

func (b *Builder) top() element { return b.open[len(b.open)-1] }

func (b *Builder) node(t html.NodeType, data string) *html.Node {
	n := &b.nodes.take(1)[0]
	n.Type, n.Data = t, data
	return n
}

// attach adds n to the innermost open element.
func (b *Builder) attach(n *html.Node) {
	parent := b.doc
	if len(b.open) > 0 {
		parent = b.top().Node
	}
	if last := parent.LastChild; last != nil {
		last.NextSibling, n.PrevSibling = n, last
	} else {
		parent.FirstChild = n
	}
	parent.LastChild, n.Parent = n, parent
}

// leaf adds the element of the current start tag, without opening it.
func (b *Builder) leaf() *html.Node {
	n := b.node(html.ElementNode, b.s.data)
	n.DataAtom = b.s.atom
	if len(b.s.attrs) > 0 {
		n.Attr = b.attributes()
	}
	b.attach(n)
	return n
}

// push adds the element of the current start tag, and opens it.
func (b *Builder) push() *html.Node {
	n := b.leaf()
	b.open = append(b.open, element{n, b.s.class})
	if n.DataAtom == atom.P {
		b.paragraphs++
	}
	return n
}

// imply opens an element that the page left out.
func (b *Builder) imply(a atom.Atom) {
	n := b.node(html.ElementNode, a.String())
	n.DataAtom = a
	b.attach(n)
	b.open = append(b.open, element{n, classOf(a)})
}

// cut closes the open elements from an index on, whatever they are.
func (b *Builder) cut(index int) {
	for _, e := range b.open[index:] {
		if e.DataAtom == atom.P {
			b.paragraphs--
		}
	}
	b.open = b.open[:index]
}

func (b *Builder) pop() { b.cut(len(b.open) - 1) }

// close closes the open element at an index; -1 closes nothing. It declines the page if a
// formatting element such as b is still open inside, because the standard reopens those.
func (b *Builder) close(index int) {
	if index < 0 {
		return
	}
	for _, e := range b.open[index+1:] {
		if e.class.is(formatting) || e.DataAtom == atom.Object {
			b.decline()
		}
	}
	b.cut(index)
}

// attributes returns the current tag's attributes, decoded. Of several with one name, the first counts.
func (b *Builder) attributes() []html.Attribute {
	b.spent += len(b.s.attrs)
	attrs := b.attrs.take(len(b.s.attrs))[:0]
	for _, a := range b.s.attrs {
		if !slices.ContainsFunc(attrs, func(seen html.Attribute) bool { return seen.Key == a.key }) {
			attrs = append(attrs, html.Attribute{Key: a.key, Val: b.decode(a.value, true)})
		}
	}
	return attrs
}

// decode replaces the character references in a part of the last token.
func (b *Builder) decode(text string, inAttribute bool) string {
	if !b.s.mayHaveReference() || strings.IndexByte(text, '&') < 0 {
		return text
	}
	from := len(b.decoded)
	b.decoded = appendDecoded(b.decoded, text, inAttribute)
	return b.lender.String(b.decoded, from)
}

func (b *Builder) addText(text string) {
	last := b.top().LastChild
	switch {
	case text == "":
	case last != nil && last.Type == html.TextNode:
		// Joining copies the text so far. Counting that as work stops a long text that is
		// split by many ignored tags from taking quadratic time.
		b.spent += len(last.Data) / 64
		last.Data += text
	default:
		b.attach(b.node(html.TextNode, text))
	}
}

// slab allocates values in blocks, which it zeroes and uses again after reset.
type slab[T any] struct {
	blocks [][]T
	// block is the index of the block in use, and used is how many of its values are taken.
	block, used int
}

const (
	slabBlock = 512
	// keptBlocks keeps one large page from holding its memory for good.
	keptBlocks = 32
)

func (s *slab[T]) take(n int) []T {
	if s.used+n > slabBlock {
		s.block, s.used = s.block+1, 0
	}
	if s.block == len(s.blocks) {
		s.blocks = append(s.blocks, make([]T, slabBlock))
	}
	s.used += n
	return s.blocks[s.block][s.used-n : s.used : s.used]
}

func (s *slab[T]) reset() {
	if len(s.blocks) > keptBlocks {
		s.blocks = slices.Clone(s.blocks[:keptBlocks])
	}
	for _, block := range s.blocks[:min(s.block+1, len(s.blocks))] {
		clear(block)
	}
	s.block, s.used = 0, 0
}
