package extract

import (
	"regexp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/tree"
)

var (
	// gutterClass matches the names that highlighters give to line numbers, and to the column of them.
	gutterClass = regexp.MustCompile(`(?i)line[-_]?(?:no|num)|gutter|(?:^|[\s_-])(?:lnt?|ln-n|ln-numbers|gl|blob-num)(?:\s|$)`)
	onlyNumbers = regexp.MustCompile(`^[\d\s.:|]*$`)
)

// isLineNumber reports whether an element holds nothing but the numbers of a code listing's lines.
func isLineNumber(n *html.Node) bool {
	return n.Type == html.ElementNode && n.DataAtom != atom.Code && gutterClass.MatchString(attributeOr(n, "class")) && onlyNumbers.MatchString(tree.Text(n))
}

// listingIn returns the cell with the code, if a table only sets a column of line numbers beside it. Otherwise it returns nil.
func listingIn(table *html.Node) *html.Node {
	var cells []*html.Node
	for n := range tree.Elements(table) {
		if n.DataAtom == atom.Td || n.DataAtom == atom.Th {
			cells = append(cells, n)
		}
		if len(cells) > 2 {
			return nil
		}
	}
	if len(cells) < 2 || strings.TrimSpace(tree.Text(cells[0])) == "" || !onlyNumbers.MatchString(tree.Text(cells[0])) {
		return nil
	}
	for n := range tree.Elements(cells[0]) {
		if n.DataAtom == atom.Pre {
			return cells[1]
		}
	}
	if isLineNumber(cells[0]) {
		return cells[1]
	}
	return nil
}

// plainListing replaces the markup inside a pre element by its text, with a line for each block and no line numbers.
// It keeps a code element, whose class names the language.
func plainListing(pre *html.Node) {
	var text strings.Builder
	endLine := func() {
		if text.Len() > 0 && !strings.HasSuffix(text.String(), "\n") {
			text.WriteByte('\n')
		}
	}
	var code *html.Node
	var write func(parent *html.Node)
	write = func(parent *html.Node) {
		for n := range parent.ChildNodes() {
			switch {
			case n.Type == html.TextNode:
				text.WriteString(n.Data)
			case n.DataAtom == atom.Br:
				text.WriteByte('\n')
			case isLineNumber(n):
			case n.DataAtom == atom.Div || n.DataAtom == atom.Tr || n.DataAtom == atom.Li:
				endLine()
				start := text.Len()
				write(n)
				if text.Len() == start {
					text.WriteByte('\n')
				}
			default:
				if n.DataAtom == atom.Code && code == nil {
					code = n
				}
				write(n)
			}
		}
	}
	write(pre)
	holder := pre
	pre.FirstChild, pre.LastChild = nil, nil
	if code != nil {
		holder = &html.Node{Type: html.ElementNode, DataAtom: atom.Code, Data: "code", Attr: code.Attr}
		pre.AppendChild(holder)
	}
	holder.AppendChild(&html.Node{Type: html.TextNode, Data: text.String()})
}

// hasLineNumbers reports whether a listing numbers its lines.
func hasLineNumbers(pre *html.Node) bool {
	for n := range tree.Elements(pre) {
		if isLineNumber(n) {
			return true
		}
	}
	return false
}
