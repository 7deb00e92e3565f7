package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"trawl/internal/extract/tree"
)

const (
	// maxMarkdownNodes bounds the converter's memory. It is several times what a manual in one page has.
	maxMarkdownNodes = 500_000
	// maxMarkdownDepth bounds the converter, which goes over its output once for each level of lists and quotes.
	maxMarkdownDepth = 64
	// maxSpan bounds the empty cells that the converter writes for one colspan or rowspan.
	maxSpan = 50
	// maxMarkdownCells bounds the cells of all tables, with the empty ones that the converter adds.
	maxMarkdownCells = 150_000
	// maxMarkdownIndents bounds the work on nested lists and quotes, which cannot be stopped half way.
	maxMarkdownIndents = 1_200_000
)

var errMarkdown = errors.New("not convertible to Markdown")

// newMarkdownConverter returns a converter that hurries to its end once ctx has ended. The library never looks at a context.
func newMarkdownConverter(ctx context.Context) *converter.Converter {
	c := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			// Aligning the columns would pad every row to the longest cell.
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
		),
	))
	// These two come before all other handlers. They then claim each element, and each character that may need a backslash.
	c.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess
		}
		return converter.RenderTryNext
	}, 0)
	c.Register.UnEscaper(func([]byte, int) (claimed int) {
		if ctx.Err() != nil {
			return 1
		}
		return -1
	}, 0)
	return c
}

// toMarkdown converts an element. Text from JSON, an attribute or a feed is taken to be HTML.
func (d *document) toMarkdown(v value) (json.RawMessage, error) {
	n := d.scope(v)
	switch {
	case v.kind == pageValue && d.format == formatText:
		return encode(d.text), nil
	case v.kind == textValue, v.kind == elementValue && d.format == formatXML && n.Type != html.DocumentNode, n.DataAtom == atom.Meta:
		n = d.parseHTML(d.sourceText(v))
	}
	// The converter rewrites the tree that it is given.
	root, nodes := &html.Node{Type: html.DocumentNode}, 0
	d.copyForMarkdown(root, n, 0, &nodes)
	if len(textOf(root, false)) > maxRecordBytes {
		d.exceedRecord()
		return nil, nil
	}
	if nodes > maxMarkdownNodes || tableCells(root) > maxMarkdownCells || indents(root, 0) > maxMarkdownIndents {
		d.exceed("record size limit", "a Markdown field has too many elements, table cells or nested lines; select less of the page")
		return nil, nil
	}
	if d.markdown == nil {
		d.markdown = newMarkdownConverter(d.ctx)
	}
	text, err := d.markdown.ConvertNode(root)
	if err != nil {
		return nil, errMarkdown
	}
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return nil, nil
	}
	return encode(string(text)), nil
}

// tableCells estimates the cells that the converter would write. It fills every row up to the
// widest of its table, so one wide row above many short ones would take quadratic memory.
func tableCells(root *html.Node) (cells int) {
	type shape struct{ rows, width int }
	tables, spanned := map[*html.Node]shape{}, 0
	for row := range tree.Elements(root) {
		if row.DataAtom != atom.Tr {
			continue
		}
		width := 0
		for cell := range row.ChildNodes() {
			if cell.Type == html.ElementNode {
				columns := max(atoi(attributeOr(cell, "colspan")), 1)
				width, spanned = width+columns, spanned+columns*max(atoi(attributeOr(cell, "rowspan")), 1)
			}
		}
		table := row.Parent
		if table.DataAtom != atom.Table && table.Parent != nil {
			table = table.Parent
		}
		tables[table] = shape{tables[table].rows + 1, max(tables[table].width, width)}
	}
	for _, t := range tables {
		cells += t.rows * t.width
	}
	return max(cells, spanned)
}

// indents estimates the levels of indentation that all lines below n would get, inside so many lists and quotes.
// The converter copies a line once for each level, and cannot be stopped while it does.
func indents(n *html.Node, levels int) (total int) {
	switch {
	case n.Type == html.TextNode:
		return levels * (1 + strings.Count(n.Data, "\n"))
	case n.DataAtom == atom.Blockquote, n.DataAtom == atom.Li:
		levels++
	}
	for child := range n.ChildNodes() {
		total += indents(child, levels)
	}
	return total
}

// copyForMarkdown copies n into parent, with absolute links and without what a reader does not see.
func (d *document) copyForMarkdown(parent, n *html.Node, depth int, nodes *int) {
	*nodes++
	if *nodes > maxMarkdownNodes || depth > 0 && isUnseen(n) {
		return
	}
	if n.DataAtom == atom.Table && listingIn(n) != nil {
		for child := range listingIn(n).ChildNodes() {
			d.copyForMarkdown(parent, child, depth+1, nodes)
		}
		return
	}
	if n.Type == html.TextNode || n.Type == html.ElementNode && depth < maxMarkdownDepth && !isUnseen(n) {
		copied := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: slices.Clone(n.Attr)}
		if n.DataAtom == atom.Img {
			copied.Attr = slices.DeleteFunc(copied.Attr, func(a html.Attribute) bool { return a.Key == "src" })
			copied.Attr = append(copied.Attr, html.Attribute{Key: "src", Val: tree.ImageSource(n)})
		}
		for i, a := range copied.Attr {
			switch {
			case a.Key == "href" || a.Key == "src" && a.Val != "":
				copied.Attr[i].Val, _ = d.toURL(a.Val)
			case (a.Key == "colspan" || a.Key == "rowspan") && atoi(a.Val) > maxSpan:
				copied.Attr[i].Val = "1"
			}
		}
		parent.AppendChild(copied)
		parent = copied
	}
	for child := range n.ChildNodes() {
		d.copyForMarkdown(parent, child, depth+1, nodes)
	}
	if parent.DataAtom == atom.Pre && n.DataAtom == atom.Pre && hasLineNumbers(parent) {
		plainListing(parent)
	}
}
