package tree

import (
	"context"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/web/lenientxml"
)

const (
	// The outermost elements that occur at least minEntries times at one path are a feed's entries.
	minEntries = 100
	// A window ends with the entry that takes it past windowNodes.
	windowNodes = 10_000
	// maxPaths is far more than any feed's vocabulary.
	maxPaths = 100_000
)

// Feed is XML that is too long for one tree. It is read in windows: trees
// that each hold some of its entries, and what has come before them outside entries.
type Feed struct {
	text string
	top  *path
}

// path stands for the elements that have the same name and the same path above them.
type path struct {
	count    int
	children map[string]*path
}

// NewFeed finds out which elements are the entries.
func NewFeed(ctx context.Context, text string) (*Feed, error) {
	f := &Feed{text: text, top: &path{}}
	open, paths := []*path{f.top}, 0
	for tokens := f.tokens(ctx); tokens.Next() == nil; {
		if tokens.Kind != lenientxml.Start {
			continue
		}
		parent := open[tokens.Depth()-1]
		p := parent.children[tokens.Data]
		if p == nil {
			p, paths = &path{}, paths+1
			if parent.children == nil {
				parent.children = map[string]*path{}
			}
			parent.children[strings.Clone(tokens.Data)] = p
		}
		p.count++
		open = append(open[:tokens.Depth()], p)
		switch {
		case len(open) > MaxXMLNesting:
			return nil, ErrNesting
		case paths > maxPaths:
			return nil, ErrNodes
		}
	}
	return f, ctx.Err()
}

func (f *Feed) tokens(ctx context.Context) *lenientxml.Reader {
	return lenientxml.NewReader(reader{ctx, strings.NewReader(f.text)}, len(f.text))
}

// Window is a part of a feed. Its entries leave the tree when the next window is read.
type Window struct {
	Root *html.Node
	// entries holds those that are in the tree now, and holders all the elements that are or were around one.
	entries, holders map[*html.Node]bool
}

// HoldsEntries reports whether an element has entries inside it, of which the window shows only some.
func (w *Window) HoldsEntries(n *html.Node) bool { return w.holders[n] }

// InEntry reports whether a node is an entry or a part of one, and so is in no other window.
func (w *Window) InEntry(n *html.Node) bool {
	for n != nil && !w.entries[n] {
		n = n.Parent
	}
	return n != nil
}

// drop takes the entries out of the tree, with the space before each.
func (w *Window) drop() {
	for entry := range w.entries {
		if before := entry.PrevSibling; before != nil && before.Type == html.TextNode {
			entry.Parent.RemoveChild(before)
		}
		entry.Parent.RemoveChild(entry)
	}
	clear(w.entries)
}

// Windows visits the feed's windows in order, until visit returns false.
func (f *Feed) Windows(ctx context.Context, visit func(*Window) bool) error {
	w := &Window{Root: &html.Node{Type: html.DocumentNode}, entries: map[*html.Node]bool{}, holders: map[*html.Node]bool{}}
	x, open := xmlBuilder{open: []*html.Node{w.Root}}, []*path{f.top}
	// entryDepth is that of the open entry, and zero between entries.
	entryDepth, entryNodes, otherNodes := 0, 0, 0
	for tokens := f.tokens(ctx); tokens.Next() == nil; {
		nodes := 0
		switch tokens.Kind {
		case lenientxml.Start:
			if len(tokens.Attrs) > MaxAttributes {
				return ErrAttributes
			}
			nodes = 2 + len(tokens.Attrs) // One is for the text before it.
			if entryDepth == 0 {
				open = append(open[:tokens.Depth()], open[tokens.Depth()-1].children[tokens.Data])
			}
			x.start(tokens)
			if entryDepth == 0 && open[len(open)-1].count >= minEntries {
				entryDepth = tokens.Depth()
				w.enter(x.open)
			}
		case lenientxml.End:
			x.flushText()
			x.open = x.open[:1+tokens.Depth()]
		case lenientxml.Text:
			x.text = appendDecoded(x.text, unixLines(tokens.Data), true)
		case lenientxml.CDATA:
			x.text = append(x.text, unixLines(tokens.Data)...)
		}
		if entryDepth > 0 {
			entryNodes += nodes
		} else {
			otherNodes += nodes
		}
		if entryNodes+otherNodes > MaxNodes {
			return ErrNodes
		}
		if tokens.Depth() >= entryDepth {
			continue
		}
		entryDepth = 0
		// What stays in the tree is searched again in each window, so the more of it, the larger the windows.
		if entryNodes >= max(windowNodes, otherNodes) {
			if !visit(w) {
				return nil
			}
			w.drop()
			entryNodes = 0
		}
	}
	if ctx.Err() == nil {
		x.flushText()
		visit(w)
	}
	return ctx.Err()
}

// enter notes that the last of the open elements is an entry.
func (w *Window) enter(open []*html.Node) {
	w.entries[open[len(open)-1]] = true
	for _, n := range open[:len(open)-1] {
		w.holders[n] = true
	}
}
