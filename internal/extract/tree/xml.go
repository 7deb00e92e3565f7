package tree

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/web/lenientxml"
)

// XML builds the tree of a feed or any other XML. It knows HTML's entities, which feeds use without declaring them.
//
// Names keep their prefix. Data and Key are in lower case, which CSS matching
// needs, and Namespace holds the name as written, for XPath. An XHTML page's
// elements are made as HTML's are.
func XML(text string) (*html.Node, error) {
	tokens := lenientxml.NewReader(strings.NewReader(unixLines(text)), len(text))
	x := xmlBuilder{open: []*html.Node{{Type: html.DocumentNode}}}
	for nodes := 0; tokens.Next() == nil; nodes++ {
		switch tokens.Kind {
		case lenientxml.Start:
			if len(tokens.Attrs) > MaxAttributes {
				return nil, ErrAttributes
			}
			nodes += len(tokens.Attrs)
			x.start(tokens)
		case lenientxml.End:
			x.flushText()
			x.open = x.open[:1+tokens.Depth()]
		case lenientxml.Text:
			x.text = appendDecoded(x.text, tokens.Data, true)
		case lenientxml.CDATA:
			x.text = append(x.text, tokens.Data...)
		}
		switch {
		case len(x.open) > MaxXMLNesting:
			return nil, ErrNesting
		case nodes > MaxNodes:
			return nil, ErrNodes
		}
	}
	x.flushText()
	return x.open[0], nil
}

type xmlBuilder struct {
	// open holds the document and then the open elements.
	open []*html.Node
	// text gathers adjacent text and CDATA into one node.
	text  []byte
	xhtml bool
}

func (x *xmlBuilder) flushText() {
	if len(x.text) > 0 && len(x.open) > 1 {
		x.open[len(x.open)-1].AppendChild(&html.Node{Type: html.TextNode, Data: string(x.text)})
	}
	x.text = x.text[:0]
}

func (x *xmlBuilder) start(tag *lenientxml.Reader) {
	x.flushText()
	n := &html.Node{Type: html.ElementNode, Data: strings.ToLower(tag.Data), Namespace: tag.Data}
	x.xhtml = x.xhtml || len(x.open) == 1 && n.Data == "html"
	if x.xhtml {
		n.DataAtom, n.Namespace = atom.Lookup([]byte(n.Data)), ""
	}
	n.Attr = make([]html.Attribute, len(tag.Attrs))
	for i, a := range tag.Attrs {
		n.Attr[i] = html.Attribute{Namespace: a.Name, Key: strings.ToLower(a.Name), Val: string(appendDecoded(nil, a.Value, true))}
	}
	x.open[len(x.open)-1].AppendChild(n)
	if classOf(n.DataAtom).is(void) {
		tag.Forget()
	} else {
		x.open = append(x.open, n)
	}
}
