package extract

import (
	"iter"

	"golang.org/x/net/html"

	"trawl/internal/extract/css"
)

// cleaned applies a source's html and exclude. Text has no parts to leave out until it is read as HTML, so there exclude implies html.
func (d *document) cleaned(s *source, v value) value {
	if v.kind == pageValue {
		v = element(d.root())
	}
	_, isString := v.json.(string)
	switch {
	case isString:
		v = element(d.fragment(v.json.(string)))
	case v.kind == jsonValue:
		return v
	case v.kind == textValue, s.HTML, d.format == formatXML && holdsOnlyText(v.node):
		v = element(d.fragment(d.sourceText(v)))
	}
	if s.exclude == nil {
		return v
	}
	matches := d.selectCSS
	if v.node == d.lastFragment {
		// The page's own index stays in place for the item's other fields.
		matches = d.selectApart
	}
	excluded := map[*html.Node]bool{}
	for match := range matches(s.exclude, v.node, false) {
		excluded[match.node] = true
	}
	if len(excluded) > 0 {
		v.node = copyWithout(v.node, excluded)
	}
	return v
}

func holdsOnlyText(n *html.Node) bool {
	return n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode
}

// selectApart is selectCSS on a tree that is searched only once.
func (d *document) selectApart(s *css.Selector, root *html.Node, selfFirst bool) iter.Seq[value] {
	return elements(css.NewDocument(d.ctx, root).Select(s, root, selfFirst))
}

// copyWithout copies a tree, because the page's other fields must still find the excluded parts.
func copyWithout(n *html.Node, excluded map[*html.Node]bool) *html.Node {
	clone := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	for child := range n.ChildNodes() {
		switch {
		case !excluded[child]:
			clone.AppendChild(copyWithout(child, excluded))
		case separates(child):
			// The words on either side of a block must not run together.
			clone.AppendChild(&html.Node{Type: html.TextNode, Data: " "})
		}
	}
	return clone
}
