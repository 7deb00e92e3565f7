// Package tree builds a page's element tree in bounded time and memory.
//
// HTML is the reference: x/net/html behind a guard. Builder makes the same tree
// several times faster, and declines the pages where it might not.
package tree

import (
	"errors"
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The limits of one page.
const (
	// MaxNesting counts open elements. Those that x/net/html has no room for become siblings.
	MaxNesting = 20_000
	// MaxXMLNesting is lower: XML has no unclosed tags to forgive.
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

// HTML parses a page as a browser does. It then parses what each noscript
// holds, so that rules reach it while it cannot disturb the rest of the tree.
func HTML(text string) (*html.Node, error) {
	var spent cost
	doc, err := guarded(text, &spent, func(text string) (*html.Node, error) {
		return html.Parse(strings.NewReader(text))
	})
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
		content, err := guarded(n.FirstChild.Data, &spent, fragment)
		if err != nil {
			return nil, err
		}
		adopt(n, content)
	}
	return doc, nil
}

func fragment(text string) (*html.Node, error) {
	holder := &html.Node{Type: html.ElementNode, DataAtom: atom.Div, Data: "div"}
	nodes, err := html.ParseFragment(strings.NewReader(text), holder)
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

// guarded parses text if it is affordable, flattened if it must be.
func guarded(text string, spent *cost, parse func(string) (*html.Node, error)) (*html.Node, error) {
	before := *spent
	err := survey(text, spent)
	if err == nil {
		// Reading from a string, x/net/html fails only past 512 open elements.
		if doc, err := parse(text); err == nil {
			return doc, nil
		}
	} else if !errors.Is(err, ErrNodes) {
		return nil, err
	}
	*spent = before
	if text, err = flatten(text); err != nil {
		return nil, err
	}
	if err := survey(text, spent); err != nil {
		return nil, err
	}
	doc, err := parse(text)
	if err != nil {
		return nil, ErrNesting
	}
	return doc, nil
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

// Next returns the node after n below root, or nil. It passes over n's children unless told to enter.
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
