package tree

import (
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// A page beyond these is declined, well before it nears a limit that HTML enforces.
const (
	fastBytes      = 4 << 20
	fastNodes      = 150_000
	fastDepth      = 200
	fastAttributes = 100
)

// Builder makes the tree that HTML would, out of memory that it reuses and
// strings that point into the page. It follows HTML's tree construction as long
// as nothing has to be moved or reopened. The zero value is ready; it is not
// safe for concurrent use.
type Builder struct {
	nodes   slab[html.Node]
	attrs   slab[html.Attribute]
	decoded []byte
	// noscripts hold text that is still to be parsed.
	noscripts []*html.Node
	// svgNames and doctypes remember what x/net/html makes of each.
	svgNames map[string]svgName
	doctypes map[string]doctype
	spent    int

	s    scanner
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

// Build returns the page's tree, valid until Reset, or nil if the page needs HTML.
func (b *Builder) Build(text string) *html.Node {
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

// Reset lets go of the last page.
func (b *Builder) Reset() {
	b.nodes.reset()
	b.attrs.reset()
	clear(b.s.attrs[:cap(b.s.attrs)])
	b.s, b.state = scanner{attrs: b.s.attrs}, state{}
	b.decoded, b.noscripts, b.spent = b.decoded[:0], b.noscripts[:0], 0
}

func (b *Builder) run(text string, initial state) bool {
	b.s.src, b.s.pos, b.state = text, 0, initial
	for !b.declined {
		b.s.next()
		if b.spent++; b.spent > fastNodes || len(b.open) > fastDepth || len(b.s.attrs) > fastAttributes {
			return false
		}
		if b.token(); b.s.kind == endOfText {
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

// leaf adds the scanned start tag's element.
func (b *Builder) leaf() *html.Node {
	n := b.node(html.ElementNode, b.s.data)
	n.DataAtom = b.s.atom
	if len(b.s.attrs) > 0 {
		n.Attr = b.attributes()
	}
	b.attach(n)
	return n
}

// push adds the scanned start tag's element and opens it.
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

// close closes the element at an index, if that is not -1. HTML would reopen
// the formatting elements inside it, which is where the Builder gives up.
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

// attributes keeps the first of each name.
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

func (b *Builder) decode(text string, inAttribute bool) string {
	if strings.IndexByte(text, '&') < 0 {
		return text
	}
	from := len(b.decoded)
	b.decoded = appendDecoded(b.decoded, text, inAttribute)
	return unsafe.String(&b.decoded[from], len(b.decoded)-from)
}

func (b *Builder) addText(text string) {
	switch last := b.top().LastChild; {
	case text == "":
	case last != nil && last.Type == html.TextNode:
		// Charging for the copy keeps many ignored tags in one long text from being quadratic.
		b.spent += len(last.Data) / 64
		last.Data += text
	default:
		b.attach(b.node(html.TextNode, text))
	}
}

// slab hands out zeroed values from blocks that it keeps.
type slab[T any] struct {
	blocks      [][]T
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
