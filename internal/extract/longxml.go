package extract

import (
	"errors"
	"iter"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

// positional matches the selectors whose result depends on an element's siblings, which a window shows only in part.
var positional = regexp.MustCompile(`position\(|last\(|\[\s*\d|sibling|following|preceding|:nth-|:first-|:last-|:only-|\s[+~]\s|\w[+~]\w`)

// parseXML returns the page's tree or, if the page is a feed that is too long for one, the tree of its beginning.
func (d *document) parseXML() (*html.Node, error) {
	if !d.isFeed() {
		return tree.XML(d.text)
	}
	// Each tag counts as a node, so with this many the attempt would be wasted.
	if strings.Count(d.text, "<") <= tree.MaxNodes {
		if root, err := tree.XML(d.text); !errors.Is(err, tree.ErrNodes) {
			return root, err
		}
	}
	feed, err := tree.NewFeed(d.ctx, d.text)
	if err != nil {
		return nil, err
	}
	d.longXML = feed
	var root *html.Node
	err = feed.Windows(d.ctx, func(w *tree.Window) bool {
		root = w.Root
		return false
	})
	return root, err
}

// searchesWindows reports whether a source searches the whole of a long XML feed.
func (d *document) searchesWindows(s *source, item value) bool {
	if d.format != formatXML || s.css == nil && s.xpath == nil {
		return false
	}
	d.root()
	return d.longXML != nil && (item.kind != elementValue || s.xpath != nil && s.xpath.IgnoresItem())
}

// selectInWindows yields a source's matches in one window after another. It fails
// the page for a source whose result would differ from that on the whole tree.
func (d *document) selectInWindows(s *source, q query) iter.Seq[value] {
	refuse := func(because string) {
		d.exceed("element limit", "the feed is too long to hold at once, so {%s} cannot be read: %s", s, because)
	}
	return func(yield func(value) bool) {
		if positional.MatchString(s.CSS + s.XPath) {
			refuse("it selects by position")
			return
		}
		// What is around the entries is in every window, and is yielded once.
		yielded := map[*html.Node]bool{}
		err := d.longXML.Windows(d.ctx, func(w *tree.Window) bool {
			var once []*html.Node
			for v := range d.selectInWindow(s, w, q) {
				switch {
				case v.node == nil:
					refuse("it computes one value from the whole feed")
				case v.kind == elementValue && s.Attr == "" && w.HoldsEntries(v.node):
					refuse("it selects an element that holds the feed's items")
				case yielded[v.node]:
					continue
				case !w.InEntry(v.node):
					once = append(once, v.node)
				}
				if d.stopped() || !yield(v) {
					return false
				}
			}
			for _, n := range once {
				yielded[n] = true
			}
			return true
		})
		if err != nil {
			d.exceedTree(err, tree.MaxXMLNesting)
		}
	}
}

func (d *document) selectInWindow(s *source, w *tree.Window, q query) iter.Seq[value] {
	// The tree has changed since its indexes were made.
	d.indexed = nil
	if s.css != nil {
		return d.selectCSS(s.css, w.Root, s.Attr != "" || q.link)
	}
	return d.selectXPath(s.xpath, w.Root)
}
