package tree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// XML reads a feed or any other XML, forgiving what real feeds get wrong: bare
// ampersands, HTML's entities, tags that do not match. It expands no declared entity.
//
// Names keep their prefix. Data and Key are in lower case, which CSS matching
// needs, and Namespace holds the name as written, for XPath. An XHTML page's
// elements are made as HTML's are.
func XML(text string) (*html.Node, error) {
	doc := &html.Node{Type: html.DocumentNode}
	x := xmlBuilder{s: scanner{src: unixLines(text), xml: true}, open: []*html.Node{doc}}
	for nodes := 0; x.s.next() != endOfText; nodes++ {
		switch x.s.kind {
		case startTag:
			if len(x.s.attrs) > MaxAttributes {
				return nil, ErrAttributes
			}
			nodes += len(x.s.attrs)
			x.start()
		case endTag:
			x.end()
		case textToken:
			x.pending = appendDecoded(x.pending, x.s.data, true)
		case cdata:
			x.pending = append(x.pending, x.s.data...)
		default:
		}
		switch {
		case len(x.open) > MaxXMLNesting:
			return nil, ErrNesting
		case nodes > MaxNodes:
			return nil, ErrNodes
		}
	}
	x.flush()
	return doc, nil
}

type xmlBuilder struct {
	s       scanner
	open    []*html.Node
	pending []byte
	xhtml   bool
}

func (x *xmlBuilder) flush() {
	if len(x.pending) > 0 && len(x.open) > 1 {
		x.open[len(x.open)-1].AppendChild(&html.Node{Type: html.TextNode, Data: string(x.pending)})
	}
	x.pending = x.pending[:0]
}

func (x *xmlBuilder) start() {
	x.flush()
	n := &html.Node{Type: html.ElementNode, Data: strings.ToLower(x.s.data), Namespace: x.s.data}
	if x.xhtml = x.xhtml || len(x.open) == 1 && n.Data == "html"; x.xhtml {
		n.DataAtom, n.Namespace = atom.Lookup([]byte(n.Data)), ""
	}
	n.Attr = make([]html.Attribute, len(x.s.attrs))
	for i, a := range x.s.attrs {
		n.Attr[i] = html.Attribute{Namespace: a.key, Key: strings.ToLower(a.key), Val: string(appendDecoded(nil, a.value, true))}
	}
	x.open[len(x.open)-1].AppendChild(n)
	if !x.s.selfClosing && !classOf(n.DataAtom).is(void) {
		x.open = append(x.open, n)
	}
}

func (x *xmlBuilder) end() {
	name := strings.ToLower(x.s.data)
	for i := len(x.open) - 1; i > 0; i-- {
		if x.open[i].Data == name {
			x.flush()
			x.open = x.open[:i]
			return
		}
	}
}
