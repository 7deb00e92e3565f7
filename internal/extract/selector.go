package extract

import (
	"encoding/json"
	"iter"
	"math"
	"strconv"

	"golang.org/x/net/html"

	"trawl/internal/extract/css"
	"trawl/internal/extract/xpath"
)

// selectCSS yields a selector's matches in an item. With selfFirst, an item that matches comes before what is inside it.
func (d *document) selectCSS(s *css.Selector, item *html.Node, selfFirst bool) iter.Seq[value] {
	root := d.selectIn(item)
	if d.css == nil {
		d.css = css.NewDocument(d.ctx, root)
	}
	return elements(d.css.Select(s, item, selfFirst))
}

func elements(nodes iter.Seq[*html.Node]) iter.Seq[value] {
	return func(yield func(value) bool) {
		for n := range nodes {
			if !yield(element(n)) {
				return
			}
		}
	}
}

// selectXPath yields a query's nodes, or its one result. An empty string and NaN are no result.
func (d *document) selectXPath(q *xpath.Query, item *html.Node) iter.Seq[value] {
	root := d.selectIn(item)
	if d.xpath == nil {
		d.xpath = xpath.NewDocument(d.ctx, root, d.format == formatXML)
	}
	index := d.xpath
	return func(yield func(value) bool) {
		switch result := index.Evaluate(q, item).(type) {
		case iter.Seq[xpath.Node]:
			for n := range result {
				if !yield(fromNode(n)) {
					return
				}
			}
		case string:
			if result != "" {
				yield(plain(result))
			}
		case bool:
			yield(fromJSON(result))
		case float64:
			if !math.IsNaN(result) && !math.IsInf(result, 0) {
				yield(fromJSON(json.Number(strconv.FormatFloat(result, 'f', -1, 64))))
			}
		}
	}
}

func fromNode(n xpath.Node) value {
	switch {
	case n.Attr != nil:
		v, _ := attributeValue(element(n.HTML), n.Attr.Key)
		return v
	case n.HTML.Type == html.TextNode, n.HTML.Type == html.CommentNode:
		return value{kind: textValue, text: n.HTML.Data, node: n.HTML}
	}
	return element(n.HTML)
}

// ignoresItem reports whether a source reads the page as a whole from this item, so that every such item gets the same values.
func (d *document) ignoresItem(s *source, item value) bool {
	switch {
	case s.Expr != "":
		return false
	case item.kind == pageValue:
		return true
	case d.format == formatJSON && (s.css != nil || s.xpath != nil):
		// Each item may have a fragment of its own.
		return false
	case s.xpath != nil && s.xpath.IgnoresItem():
		return true
	case s.css != nil, s.xpath != nil:
		return item.kind != elementValue
	case s.jsonld != nil:
		return item.graph == nil && (item.kind != elementValue || d.graphIn(item.node) == nil)
	}
	return false
}

// oncePerPage returns compute's result. If the source ignores the item, that is computed once and kept in known.
func oncePerPage[T any](d *document, known *map[*source]T, s *source, item value, compute func() T) T {
	if !d.ignoresItem(s, item) {
		return compute()
	}
	result, ok := (*known)[s]
	if !ok {
		result = compute()
		if *known == nil {
			*known = map[*source]T{}
		}
		(*known)[s] = result
	}
	return result
}
