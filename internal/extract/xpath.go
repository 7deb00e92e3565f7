package extract

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xpath"
	"golang.org/x/net/html"
)

var xpathString = regexp.MustCompile(`"[^"]*"|'[^']*'`)

type xpathQuery struct {
	// text is compiled for each use: an xpath.Expr keeps state from one evaluation to the next.
	text string
	// absolute is set for "/html/...". In an item, "//" searches the item alone.
	absolute bool
	// union is set where the library returns nodes out of page order.
	union bool
}

func compileXPath(text string) (*xpathQuery, error) {
	// The library stops at the first thing that it does not expect. Inside brackets, it has to say so.
	if _, err := xpath.Compile("(" + text + ")"); err != nil {
		return nil, err
	}
	code := strings.TrimLeft(xpathString.ReplaceAllString(text, ""), " ")
	if strings.Count(code, "(") != strings.Count(code, ")") {
		return nil, errors.New("its brackets do not match")
	}
	// The library loses its place in "(.//a)[last()]". The item is the root, so "//" means the same.
	if rest, ok := strings.CutPrefix(text, "(.//"); ok {
		text = "(//" + rest
	}
	start := strings.TrimLeft(code, "( ")
	absolute := strings.HasPrefix(start, "/") && !strings.HasPrefix(start, "//")
	return &xpathQuery{text: text, absolute: absolute, union: strings.Contains(code, "|")}, nil
}

func (d *document) evaluate(q *xpathQuery, item *html.Node) (found []value) {
	defer func() {
		// The library panics on an argument of the wrong type.
		if reason := recover(); reason != nil {
			d.fail(fmt.Errorf("XPath %q failed: %v", q.text, reason))
		}
	}()
	expr := xpath.MustCompile(q.text)
	if q.absolute {
		item = d.root()
	}
	switch result := expr.Evaluate(&navigator{root: item, node: item, attr: -1, xml: d.format == formatXML}).(type) {
	case *xpath.NodeIterator:
		found = nodeValues(result)
		if q.union {
			d.sortByPlace(found)
		}
		return found
	case string:
		if result != "" {
			return []value{plain(result)}
		}
	case bool:
		return []value{fromJSON(result)}
	case float64:
		if !math.IsNaN(result) && !math.IsInf(result, 0) {
			return []value{fromJSON(json.Number(strconv.FormatFloat(result, 'f', -1, 64)))}
		}
	}
	return nil
}

func nodeValues(nodes *xpath.NodeIterator) (found []value) {
	seen := map[navigator]bool{}
	for nodes.MoveNext() {
		at := *nodes.Current().(*navigator)
		if seen[at] {
			continue
		}
		seen[at] = true
		switch at.NodeType() {
		case xpath.AttributeNode:
			v, _ := attributeValue(element(at.node), at.node.Attr[at.attr].Key)
			found = append(found, v)
		case xpath.TextNode, xpath.CommentNode:
			found = append(found, value{kind: textValue, text: at.node.Data, node: at.node})
		default:
			found = append(found, element(at.node))
		}
	}
	return found
}

func (d *document) sortByPlace(values []value) {
	if d.places == nil {
		d.places = map[*html.Node]int{}
		for n := range d.root().Descendants() {
			d.places[n] = len(d.places) + 1
		}
	}
	slices.SortStableFunc(values, func(a, b value) int { return d.places[a.node] - d.places[b.node] })
}

// navigator walks a tree for the XPath library. It differs from htmlquery's in knowing XML's case and prefixes.
type navigator struct {
	root, node *html.Node
	// attr is -1 on the node itself.
	attr int
	xml  bool
}

func (n *navigator) NodeType() xpath.NodeType {
	switch {
	case n.attr >= 0:
		return xpath.AttributeNode
	case n.node.Type == html.ElementNode:
		return xpath.ElementNode
	case n.node.Type == html.TextNode:
		return xpath.TextNode
	case n.node.Type == html.CommentNode:
		return xpath.CommentNode
	}
	return xpath.RootNode
}

func (n *navigator) name() (prefix, local string) {
	lower, written := n.node.Data, n.node.Namespace
	if n.attr >= 0 {
		lower, written = n.node.Attr[n.attr].Key, n.node.Attr[n.attr].Namespace
	}
	if !n.xml {
		written = lower
	}
	if prefix, local, ok := strings.Cut(written, ":"); ok {
		return prefix, local
	}
	return "", written
}

func (n *navigator) LocalName() string {
	_, local := n.name()
	return local
}

func (n *navigator) Prefix() string {
	prefix, _ := n.name()
	return prefix
}

func (n *navigator) Value() string {
	switch n.NodeType() {
	case xpath.AttributeNode:
		return n.node.Attr[n.attr].Val
	case xpath.TextNode, xpath.CommentNode:
		return n.node.Data
	default:
		return rawText(n.node)
	}
}

func (n *navigator) Copy() xpath.NodeNavigator {
	copied := *n
	return &copied
}

func (n *navigator) MoveToRoot() { n.node, n.attr = n.root, -1 }

func (n *navigator) MoveToParent() bool {
	if n.attr >= 0 {
		n.attr = -1
		return true
	}
	return n.move(n.node.Parent)
}

func (n *navigator) MoveToNextAttribute() bool {
	if n.attr+1 >= len(n.node.Attr) {
		return false
	}
	n.attr++
	return true
}

func (n *navigator) MoveToChild() bool    { return n.move(n.node.FirstChild) }
func (n *navigator) MoveToNext() bool     { return n.move(n.node.NextSibling) }
func (n *navigator) MoveToPrevious() bool { return n.move(n.node.PrevSibling) }

func (n *navigator) MoveToFirst() bool {
	return n.node.PrevSibling != nil && n.move(n.node.Parent.FirstChild)
}

func (n *navigator) MoveTo(other xpath.NodeNavigator) bool {
	to, ok := other.(*navigator)
	if ok {
		*n = *to
	}
	return ok
}

func (n *navigator) move(to *html.Node) bool {
	if to == nil || n.attr >= 0 {
		return false
	}
	n.node = to
	return true
}
