package xpath

import (
	"context"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

// id numbers a document's nodes in page order. The document itself is zero,
// and an element's attributes come between it and its children.
type id int32

// nodeSet is in page order, without repeats. Sets share their memory, so none is ever changed.
type nodeSet []id

// Node is an element, a text, a comment, the document, or an attribute.
type Node struct {
	// HTML is the node itself, or the element that has the attribute.
	HTML *html.Node
	// Attr is nil unless the node is an attribute.
	Attr *html.Attribute
}

type entry struct {
	Node
	// end is the first node that is not inside this one.
	parent, end id
}

// maxRemembered bounds the nodes in a Document's remembered sets, to 16 MB.
const maxRemembered = 4 << 20

// Document is a tree prepared for queries. It remembers what queries from different
// nodes have in common, so that one query for each row of a table takes linear time
// in all. It is not safe for concurrent use.
type Document struct {
	ctx   context.Context
	nodes []entry
	// xml is set when names keep their case and prefix.
	xml bool
	// ids is made when a query first starts below the root.
	ids map[*html.Node]id
	// candidates and descents remember node sets; see the functions candidatesOf and descend.
	candidates, descents map[stepAt]nodeSet
	remembered           int
}

type stepAt struct {
	step *step
	node id
}

// NewDocument prepares a tree. Once ctx has ended, queries stop early and their results mean nothing.
func NewDocument(ctx context.Context, root *html.Node, xml bool) *Document {
	d := &Document{ctx: ctx, xml: xml, candidates: map[stepAt]nodeSet{}, descents: map[stepAt]nodeSet{}}
	d.add(root, 0)
	return d
}

func (d *Document) add(n *html.Node, parent id) {
	self := d.size()
	d.nodes = append(d.nodes, entry{Node: Node{HTML: n}, parent: parent})
	for i := range n.Attr {
		d.nodes = append(d.nodes, entry{Node{n, &n.Attr[i]}, self, d.size() + 1})
	}
	for child := range n.ChildNodes() {
		if child.Type != html.DoctypeNode {
			d.add(child, self)
		}
	}
	d.nodes[self].end = d.size()
}

func (d *Document) size() id { return id(len(d.nodes)) }

func (d *Document) stopped() bool { return d.ctx.Err() != nil }

func (d *Document) idOf(n *html.Node) id {
	if n == d.nodes[0].HTML {
		return 0
	}
	if d.ids == nil {
		d.ids = map[*html.Node]id{}
		for i, e := range d.nodes {
			if e.Attr == nil && e.HTML.Type == html.ElementNode {
				d.ids[e.HTML] = id(i)
			}
		}
	}
	return d.ids[n]
}

// remember returns the set that known holds for a key, and computes it the first time.
func (d *Document) remember(known map[stepAt]nodeSet, key stepAt, compute func() nodeSet) nodeSet {
	set, ok := known[key]
	if ok {
		return set
	}
	set = compute()
	d.remembered += len(set) + 1
	if d.remembered > maxRemembered {
		clear(d.candidates)
		clear(d.descents)
		d.remembered = len(set)
	}
	known[key] = set
	return set
}

// name returns an element's or an attribute's name with its prefix, and nothing for other nodes.
func (d *Document) name(n id) string {
	e := &d.nodes[n]
	// tree.XML keeps a name as it was written in Namespace.
	switch {
	case e.Attr != nil && d.xml:
		return e.Attr.Namespace
	case e.Attr != nil:
		return e.Attr.Key
	case e.HTML.Type != html.ElementNode:
		return ""
	case d.xml:
		return e.HTML.Namespace
	}
	return e.HTML.Data
}

// splitName takes "dc:creator" apart.
func splitName(name string) (prefix, local string) {
	if prefix, local, ok := strings.Cut(name, ":"); ok {
		return prefix, local
	}
	return "", name
}

// text returns what the standard calls a node's string-value.
func (d *Document) text(n id) string {
	e := &d.nodes[n]
	switch {
	case d.stopped():
		return ""
	case e.Attr != nil:
		return e.Attr.Val
	case e.HTML.Type == html.TextNode, e.HTML.Type == html.CommentNode:
		return e.HTML.Data
	}
	return tree.Text(e.HTML)
}
