package tree

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// SVG names and doctypes are governed by long tables in x/net/html. The Builder
// asks it once about each that it meets, so the two cannot drift apart.

const (
	// maxLearned and maxLearnedLength bound the memory that a Builder keeps between pages.
	maxLearned       = 1024
	maxLearnedLength = 256
	// askCost is the work of one question to x/net/html, in tokens.
	askCost = 100
)

// svgName is what becomes of a name inside an svg element.
type svgName struct {
	// element is nil for a tag that ends the SVG.
	element   *html.Node
	attribute html.Attribute
}

type doctype struct {
	node   html.Node
	quirks bool
}

// learn returns ask(text), and remembers it in known for later pages.
func learn[T any](b *Builder, known *map[string]T, text string, ask func(string) T) T {
	answer, ok := (*known)[text]
	if ok {
		return answer
	}
	if len(text) > maxLearnedLength {
		b.decline()
		return answer
	}
	if *known == nil || len(*known) >= maxLearned {
		*known = map[string]T{}
	}
	b.spent += askCost
	// The answer outlives the page, so it must not borrow from it.
	text = strings.Clone(text)
	(*known)[text] = ask(text)
	return (*known)[text]
}

func askSVG(name string) (answer svgName) {
	doc, err := html.Parse(strings.NewReader("<svg " + name + "><" + name + ">"))
	if err != nil {
		return answer
	}
	for n := range Elements(doc) {
		if n.DataAtom == atom.Svg && len(n.Attr) == 1 {
			return svgName{n.FirstChild, n.Attr[0]}
		}
	}
	return answer
}

func askDoctype(raw string) (answer doctype) {
	doc, err := html.Parse(strings.NewReader(raw + "<p><table>"))
	if err != nil {
		return answer
	}
	first := doc.FirstChild
	answer.node = html.Node{Type: first.Type, Data: first.Data, Attr: slices.Clip(first.Attr)}
	for n := range Elements(doc) {
		// Only in quirks mode does a table stay inside a paragraph.
		answer.quirks = n.Parent.DataAtom == atom.P
	}
	return answer
}

func (b *Builder) addDoctype() {
	if b.mode != initial {
		// A late doctype is ignored. After the body it also changes the mode, which is not worth following.
		b.declined = b.declined || b.mode > inBody
		return
	}
	d := learn(b, &b.doctypes, b.s.raw(), askDoctype)
	n := b.node(html.DoctypeNode, d.node.Data)
	n.Attr = d.node.Attr
	b.attach(n)
	b.mode, b.quirks = beforeHTML, d.quirks
}

func (b *Builder) inSVG() {
	s := &b.s
	switch s.kind {
	case textToken:
		b.addText(s.data)
	case startTag:
		// The content of these SVG elements is parsed as HTML.
		if top := b.top().Data; top == "title" || top == "desc" || top == "foreignObject" {
			b.decline()
		}
		b.pushSVG()
	default:
		for i := len(b.open) - 1; b.open[i].Namespace != ""; i-- {
			if strings.EqualFold(b.open[i].Data, s.data) {
				b.open = b.open[:i]
				return
			}
		}
		b.decline()
	}
}

func (b *Builder) pushSVG() {
	s := &b.s
	like := learn(b, &b.svgNames, s.data, askSVG).element
	if like == nil || s.atom == atom.Font {
		b.decline()
		return
	}
	n := b.leaf()
	n.Namespace, n.Data, n.DataAtom = like.Namespace, like.Data, like.DataAtom
	for i := range n.Attr {
		adjusted := learn(b, &b.svgNames, n.Attr[i].Key, askSVG).attribute
		n.Attr[i].Namespace, n.Attr[i].Key = adjusted.Namespace, adjusted.Key
	}
	// x/net/html and the standard differ on the slash of a repeated, unquoted attribute.
	if len(n.Attr) != len(s.attrs) {
		b.decline()
	}
	if !s.selfClosing {
		b.open = append(b.open, element{Node: n})
	}
}
