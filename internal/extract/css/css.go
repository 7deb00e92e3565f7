// Package css matches CSS selectors in time that grows with the page, not with a power of it.
//
// The cascadia library decides what can be told from one element: its name, classes and
// attributes. Whatever looks at other elements (combinators, :has, :nth-child, :contains) is
// decided here, because the library looks again for every element and cannot be stopped.
// Here each such answer is worked out once for a page, and then remembered.
package css

import (
	"context"
	"iter"

	"golang.org/x/net/html"

	"trawl/internal/extract/tree"
)

// Selector is a compiled selector. It is safe for concurrent use.
type Selector struct {
	test test
	// scoped is set when the selector names the item: with :scope, or by starting with a combinator.
	scoped bool
	// reach is how many of the item's later siblings may hold a match, as one does for "+ dd".
	reach int
	// anyLaterSibling is set for a selector such as "~ dd". A sibling that holds no match for one item holds none for a later item.
	anyLaterSibling bool
}

// test reports whether an element matches a selector, or a part of one.
type test func(d *Document, n *html.Node) bool

// Document holds what is known about one tree. It is not safe for concurrent use.
type Document struct {
	ctx context.Context
	// item is the element that :scope stands for.
	item *html.Node
	// answers holds what is true for the whole page, and itemAnswers what depends on the item.
	answers, itemAnswers map[asked]bool
	places               map[*html.Node]place
	text                 *textIndex
	scans                map[scanKey]scan
}

// NewDocument returns a Document for one tree. Once ctx has ended, matching stops early and its results mean nothing.
func NewDocument(ctx context.Context, root *html.Node) *Document {
	return &Document{
		ctx: ctx, text: &textIndex{root: root},
		answers: map[asked]bool{}, itemAnswers: map[asked]bool{}, places: map[*html.Node]place{}, scans: map[scanKey]scan{},
	}
}

func (d *Document) stopped() bool { return d.ctx.Err() != nil }

// Select yields the matching elements inside an item, in page order. The item itself comes
// first if selfFirst is set, and otherwise only when nothing inside it matches.
func (d *Document) Select(s *Selector, item *html.Node, selfFirst bool) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		if s.scoped {
			for _, n := range d.selectScoped(s, item) {
				if !yield(n) {
					return
				}
			}
			return
		}
		self := item.Type == html.ElementNode && s.test(d, item)
		if self && selfFirst && !yield(item) {
			return
		}
		for n := item.FirstChild; n != nil; n = tree.Next(n, item, true) {
			if n.Type != html.ElementNode || !s.test(d, n) {
				continue
			}
			self = false
			if !yield(n) {
				return
			}
		}
		if self && !selfFirst {
			yield(item)
		}
	}
}

// scan says that, for the item at an index among its siblings, match was the first later sibling
// to hold a match. Match is nil if none did.
type scan struct {
	index int
	match *html.Node
}

type scanKey struct {
	selector *Selector
	parent   *html.Node
}

// selectScoped returns the matches in the item or, failing that, in the first sibling within reach that has any.
func (d *Document) selectScoped(s *Selector, item *html.Node) (found []*html.Node) {
	if item.Type != html.ElementNode {
		return nil
	}
	d.item = item
	if len(d.itemAnswers) > 0 {
		d.itemAnswers = map[asked]bool{}
	}
	within, key := item, scanKey{s, item.Parent}
	last, scanned := d.scans[key]
	if scanned && last.index <= d.place(item).index && (last.match == nil || d.isBefore(item, last.match)) {
		within = last.match
	}
	for passed := 0; within != nil && passed <= s.reach; passed++ {
		for n := within; n != nil; n = tree.Next(n, within, true) {
			if n.Type == html.ElementNode && s.test(d, n) {
				found = append(found, n)
			}
		}
		if found != nil {
			break
		}
		within = nextElement(within)
	}
	if s.anyLaterSibling {
		d.scans[key] = scan{d.place(item).index, within}
	}
	return found
}
