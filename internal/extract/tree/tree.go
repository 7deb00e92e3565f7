// Package tree builds a page's element tree in bounded time and memory.
//
// There are two ways to the same tree. The function HTML estimates what a page will cost
// (survey.go), makes it shallower if it must (flatten.go), and parses it with x/net/html.
// A Builder is several times faster, but declines any page whose markup needs rearranging.
package tree

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The limits of one page.
const (
	// MaxNesting counts open elements. x/net/html keeps only 512 open, so deeper ones become siblings.
	MaxNesting = 20_000
	// MaxXMLNesting is lower, because only sloppy HTML has a reason to nest so deeply.
	MaxXMLNesting = 512
	// MaxNodes counts elements, attributes, texts and comments, with the copies that HTML's repairs may add.
	MaxNodes = 1_000_000
	// MaxAttributes is for one element.
	MaxAttributes = 2_000
)

// The errors for a page past a limit.
var (
	ErrNesting    = errors.New("elements are nested too deeply")
	ErrNodes      = errors.New("too many elements")
	ErrAttributes = errors.New("too many attributes on one element")
)

// HTML parses a page as a browser does. A browser keeps the content of a noscript
// element as text. HTML parses that too, so that rules can reach it, but apart from
// the page, so that its tags cannot close or move anything outside it.
func HTML(ctx context.Context, text string) (*html.Node, error) {
	var spent cost
	doc, err := guarded(ctx, text, &spent, html.Parse)
	if err != nil {
		return nil, err
	}
	var noscripts []*html.Node
	for n := range Elements(doc) {
		if n.DataAtom == atom.Noscript && n.Namespace == "" && n.FirstChild != nil {
			noscripts = append(noscripts, n)
		}
	}
	for _, n := range noscripts {
		content, err := guarded(ctx, n.FirstChild.Data, &spent, fragment)
		if err != nil {
			return nil, err
		}
		adopt(n, content)
	}
	return doc, nil
}

// fragment parses text as the content of a div, and returns the div.
func fragment(text io.Reader) (*html.Node, error) {
	holder := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	nodes, err := html.ParseFragment(text, holder)
	for _, n := range nodes {
		holder.AppendChild(n)
	}
	return holder, err
}

// adopt replaces n's children with those of another node.
func adopt(n, from *html.Node) {
	n.FirstChild, n.LastChild = from.FirstChild, from.LastChild
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		child.Parent = n
	}
}

// guarded parses text as it is if the survey allows it, and otherwise tries once more with the text flattened.
// It adds the cost to spent, which a page shares with its noscript elements.
func guarded(ctx context.Context, text string, spent *cost, parse func(io.Reader) (*html.Node, error)) (*html.Node, error) {
	before := *spent
	err := survey(text, spent)
	if err == nil {
		// Unless it is stopped, x/net/html fails only past 512 open elements.
		if doc, err := parse(reader{ctx, strings.NewReader(text)}); err == nil || ctx.Err() != nil {
			return doc, err
		}
	} else if !errors.Is(err, ErrNodes) {
		return nil, err
	}
	*spent = before
	text, err = flatten(text)
	if err != nil {
		return nil, err
	}
	if err := survey(text, spent); err != nil {
		return nil, err
	}
	doc, err := parse(reader{ctx, strings.NewReader(text)})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), ErrNesting)
	}
	return doc, nil
}

// reader fails once its context has ended, which is the only way to stop x/net/html.
type reader struct {
	ctx  context.Context
	text io.Reader
}

// readSize is how much the parser gets between two looks at the context.
const readSize = 4096

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.text.Read(p[:min(len(p), readSize)])
}

// Elements yields the elements below root, in page order.
func Elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		for n := root.FirstChild; n != nil; n = Next(n, root, true) {
			if n.Type == html.ElementNode && !yield(n) {
				return
			}
		}
	}
}

// Next returns the node that follows n in page order below root, or nil. It skips n's children unless enter is set.
func Next(n, root *html.Node, enter bool) *html.Node {
	if enter && n.FirstChild != nil {
		return n.FirstChild
	}
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Text joins all the text below n, untouched.
func Text(n *html.Node) string {
	if only := n.FirstChild; only != nil && only == n.LastChild && only.Type == html.TextNode {
		return only.Data
	}
	var text strings.Builder
	for child := n.FirstChild; child != nil; child = Next(child, n, true) {
		if child.Type == html.TextNode {
			text.WriteString(child.Data)
		}
	}
	return text.String()
}
