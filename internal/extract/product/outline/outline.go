// Package outline lays a page flat: its elements in document order, and its text as
// one string. An element's text and descendants are ranges, so they cost nothing to ask for.
package outline

import (
	"sort"
	"strings"

	"golang.org/x/net/html"
)

// Page is a page as its reader sees it, as far as that is known without style sheets.
type Page struct {
	Elements []*Element
	// Text has a line for each block.
	Text string
	// Runs are the text nodes, in order.
	Runs    []Run
	Scripts []*html.Node
}

// Run is the place of one text node in the page's text.
type Run struct {
	Start, End int
	Element    *Element
}

// Element is an element with its place in the page.
type Element struct {
	Node *html.Node
	// Parent is nil for the document.
	Parent *Element
	// Index is the element's place in Page.Elements, and Last that of its last descendant, or its own.
	Index, Last int
	// Start and End are its place in Page.Text.
	Start, End int
	Hints      Hint
	// Hidden is set inside a hidden element too.
	Hidden bool
	// Foreign is for the outline's user to set, on what is not about the page's subject.
	Foreign bool
	page    *Page
}

// RunAt returns the text node that holds an offset, or else the one before it.
func (p *Page) RunAt(offset int) Run {
	after := sort.Search(len(p.Runs), func(i int) bool { return p.Runs[i].Start > offset })
	return p.Runs[max(after-1, 0)]
}

// Text returns all the text inside the element.
func (e *Element) Text() string { return strings.TrimSpace(e.page.Text[e.Start:e.End]) }

// Size is the length of the element's text in bytes.
func (e *Element) Size() int { return e.End - e.Start }

// Tag returns the element's name.
func (e *Element) Tag() string { return e.Node.Data }

// IsHeading is true of h1 to h6.
func (e *Element) IsHeading() bool {
	return len(e.Tag()) == 2 && e.Tag()[0] == 'h' && isDigit(e.Tag()[1])
}

// Attr returns an attribute without the spaces around it, or "".
func (e *Element) Attr(name string) string { return Attr(e.Node, name) }

// Subtree returns the element and its descendants, in order.
func (e *Element) Subtree() []*Element { return e.page.Elements[e.Index : e.Last+1] }

// Contains reports whether inner is the element or inside it. Nothing contains nil.
func (e *Element) Contains(inner *Element) bool {
	return inner != nil && e.Index <= inner.Index && inner.Index <= e.Last
}

// Common returns the smallest element that contains both.
func (e *Element) Common(other *Element) *Element {
	for !e.Contains(other) {
		e = e.Parent
	}
	return e
}

// NearHints returns the hints of the element and of its parent.
func (e *Element) NearHints() Hint {
	if e.Parent == nil {
		return e.Hints
	}
	return e.Hints | e.Parent.Hints
}

// String names the element for people, in the manner of a CSS selector.
func (e *Element) String() string {
	const levels, longestName = 3, 40
	for at, up := e, 0; at != nil && up < levels; at, up = at.Parent, up+1 {
		name := "#" + at.Attr("id")
		if classes := strings.Fields(at.Attr("class")); len(classes) > 0 {
			name = "." + classes[0]
		}
		name = Clip(name, longestName)
		switch {
		case name == "#":
		case at == e:
			return e.Tag() + name
		default:
			return at.Tag() + name + " " + e.Tag()
		}
	}
	return e.Tag()
}

// Attr returns a node's attribute without the spaces around it, or "".
func Attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// RawText returns the text of a script or a title.
func RawText(n *html.Node) string {
	if n.FirstChild == nil || n.FirstChild.Type != html.TextNode {
		return ""
	}
	return n.FirstChild.Data
}

// Clip keeps at most the first n bytes, and only whole characters.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return strings.ToValidUTF8(s[:n], "")
}
