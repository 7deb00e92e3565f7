package extract

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxMarkdownNodes is more than any text that fits a record needs.
	maxMarkdownNodes = 150_000
	// maxMarkdownDepth bounds the converter, which goes over its output once for each level of lists and quotes.
	maxMarkdownDepth = 64
	// maxSpan bounds the empty cells that the converter writes for one colspan or rowspan.
	maxSpan = 50
)

var errMarkdown = errors.New("not convertible to Markdown")

func newMarkdownConverter() *converter.Converter {
	return converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
		),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
}

// toMarkdown converts an element. Text from JSON, an attribute or a feed is taken to be HTML.
func (d *document) toMarkdown(v value) (json.RawMessage, error) {
	n := d.scope(v)
	switch {
	case v.kind == pageValue && d.format == formatText:
		return encode(d.text), nil
	case v.kind == textValue, v.kind == elementValue && d.format == formatXML, n.DataAtom == atom.Meta:
		n = d.parseHTML(d.sourceText(v))
	}
	// The converter rewrites the tree that it is given.
	root, nodes := &html.Node{Type: html.DocumentNode}, 0
	d.copyForMarkdown(root, n, 0, &nodes)
	if nodes > maxMarkdownNodes || len(textOf(root, false)) > maxRecordBytes {
		d.exceedRecord()
		return nil, nil
	}
	text, err := d.extractor.markdown.ConvertNode(root)
	if err != nil {
		return nil, errMarkdown
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return nil, nil
	}
	return encode(string(text)), nil
}

// copyForMarkdown copies n into parent, with absolute links and without what a reader does not see.
func (d *document) copyForMarkdown(parent, n *html.Node, depth int, nodes *int) {
	if *nodes++; *nodes > maxMarkdownNodes || depth > 0 && isUnseen(n) {
		return
	}
	if n.Type == html.TextNode || n.Type == html.ElementNode && depth < maxMarkdownDepth && !isUnseen(n) {
		copied := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Attr: slices.Clone(n.Attr)}
		for i, a := range copied.Attr {
			switch {
			case a.Key == "href" || a.Key == "src":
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
}
