package extract

import (
	"iter"
	"regexp"

	"golang.org/x/net/html"
)

// tablePart matches markup that the HTML parser drops outside a table.
var tablePart = regexp.MustCompile(`(?i)^\s*<(?:t[rdh]|tbody|thead)[\s>]`)

// readsFragment reports whether a source reads HTML that a JSON page holds as a string. On a page of HTML,
// a selector and a JSONPath together mean the reverse: the JSON inside an element.
func (d *document) readsFragment(s *source, item value) bool {
	return d.format == formatJSON && item.kind != elementValue && s.json != nil && (s.css != nil || s.xpath != nil)
}

// fragmentValues applies a source's JSONPath, and then the rest of the source to each string that it finds.
func (d *document) fragmentValues(s *source, item value, q query) iter.Seq[value] {
	path, rest := source{json: s.json}, *s
	rest.json = nil
	return func(yield func(value) bool) {
		roots, _ := d.jsonRoots(&path, item)
		d.selectJSON(s.json, roots, true, func(found value) bool {
			text, isText := found.json.(string)
			if !isText {
				return true
			}
			for v := range d.values(&rest, element(d.fragment(text)), q) {
				v.holder = found.holder
				if !yield(v) {
					return false
				}
			}
			return !d.stopped()
		})
	}
}

// fragment parses a piece of HTML. It keeps the last one, which an item's other fields are likely to read too.
func (d *document) fragment(text string) *html.Node {
	if d.lastFragment == nil || d.lastFragmentText != text {
		markup := text
		if tablePart.MatchString(text[:min(len(text), sniffBytes)]) {
			markup = "<table>" + text
		}
		d.lastFragment, d.lastFragmentText = d.parseHTML(markup), text
	}
	return d.lastFragment
}

// selectIn makes the selectors' indexes those of the tree that holds a node. Only a JSON page and a long feed have more than one tree.
func (d *document) selectIn(n *html.Node) (root *html.Node) {
	if d.format != formatJSON && d.longXML == nil {
		return d.root()
	}
	for n.Parent != nil {
		n = n.Parent
	}
	if n != d.indexed {
		d.indexed, d.css, d.xpath = n, nil, nil
	}
	return n
}
