package css

import (
	"strings"

	"golang.org/x/net/html"
)

// question is a test whose answers are remembered. Its address tells it apart from others.
type question struct {
	test test
	// scoped is set when the answers depend on the item.
	scoped bool
}

type asked struct {
	question *question
	about    *html.Node
}

func (d *Document) answersTo(q *question) map[asked]bool {
	if q.scoped {
		return d.itemAnswers
	}
	return d.answers
}

// once returns a test that runs t at most once on each element.
func once(t test, scoped bool) test {
	q := &question{t, scoped}
	return func(d *Document, n *html.Node) bool {
		answer, known := d.answersTo(q)[asked{q, n}]
		if !known && !d.stopped() {
			answer = q.test(d, n)
			d.answersTo(q)[asked{q, n}] = answer
		}
		return answer
	}
}

// anyAlong returns a test of whether t passes for any element that repeating step leads to: any ancestor,
// or any earlier sibling. The answer also holds for each element on the way, so no way is walked twice.
func anyAlong(step func(*html.Node) *html.Node, t test, scoped bool) test {
	q := &question{t, scoped}
	return func(d *Document, n *html.Node) bool {
		answers, end := d.answersTo(q), n
		found, known := answers[asked{q, n}]
		for !known && !found {
			end = step(end)
			if end == nil || d.stopped() {
				break
			}
			found, known = answers[asked{q, end}]
			found = found || q.test(d, end)
		}
		for ; n != end; n = step(n) {
			answers[asked{q, n}] = found
		}
		return found
	}
}

// oneStep returns a test of whether t passes for the parent, or for the previous sibling.
func oneStep(step func(*html.Node) *html.Node, t test) test {
	return func(d *Document, n *html.Node) bool {
		n = step(n)
		return n != nil && t(d, n)
	}
}

func anyChild(t test) test {
	return func(d *Document, n *html.Node) bool {
		for child := range n.ChildNodes() {
			if child.Type == html.ElementNode && t(d, child) {
				return true
			}
		}
		return false
	}
}

func anyDescendant(t test, scoped bool) test {
	var has test
	has = once(anyChild(func(d *Document, child *html.Node) bool { return t(d, child) || has(d, child) }), scoped)
	return has
}

func parentElement(n *html.Node) *html.Node {
	if n.Parent == nil || n.Parent.Type != html.ElementNode {
		return nil
	}
	return n.Parent
}

func previousElement(n *html.Node) *html.Node {
	n = n.PrevSibling
	for n != nil && n.Type != html.ElementNode {
		n = n.PrevSibling
	}
	return n
}

func nextElement(n *html.Node) *html.Node {
	n = n.NextSibling
	for n != nil && n.Type != html.ElementNode {
		n = n.NextSibling
	}
	return n
}

// place is where an element stands among its siblings, and among those of its name. Each counts from one.
type place struct{ index, indexFromEnd, typeIndex, typeIndexFromEnd int }

// place numbers all of an element's siblings the first time that one is asked about.
func (d *Document) place(n *html.Node) place {
	if p, ok := d.places[n]; ok || d.stopped() {
		return p
	}
	var siblings []*html.Node
	total, seen := map[string]int{}, map[string]int{}
	for sibling := range n.Parent.ChildNodes() {
		if sibling.Type == html.ElementNode {
			siblings = append(siblings, sibling)
			total[sibling.Data]++
		}
	}
	for i, sibling := range siblings {
		before := seen[sibling.Data]
		d.places[sibling] = place{i + 1, len(siblings) - i, before + 1, total[sibling.Data] - before}
		seen[sibling.Data]++
	}
	return d.places[n]
}

// isBefore reports whether a is an earlier sibling of b.
func (d *Document) isBefore(a, b *html.Node) bool {
	return a.Parent == b.Parent && d.place(a).index < d.place(b).index
}

// textIndex holds all the page's text in lower case, so that the text of an element is a slice of it.
type textIndex struct {
	root  *html.Node
	all   strings.Builder
	spans map[*html.Node][2]int
}

func (t *textIndex) of(n *html.Node) string {
	if t.spans == nil {
		t.spans = map[*html.Node][2]int{}
		t.add(t.root)
	}
	span := t.spans[n]
	return t.all.String()[span[0]:span[1]]
}

func (t *textIndex) add(n *html.Node) {
	if n.Type == html.TextNode {
		t.all.WriteString(strings.ToLower(n.Data))
		return
	}
	from := t.all.Len()
	for child := range n.ChildNodes() {
		t.add(child)
	}
	t.spans[n] = [2]int{from, t.all.Len()}
}
