package sitemap

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"trawl/internal/web/lenientxml"
	"trawl/internal/web/weburl"
)

// maxDepth bounds the open elements. No entry lies that deep, so deeper ones are ignored.
const maxDepth = 64

// xmlReader picks the entries out of a stream of tokens.
type xmlReader struct {
	tokens *lenientxml.Reader
	yield  func(Entry) bool
	base   weburl.URL
	// root is the format's root element without its prefix, once one has been seen.
	root string
	// item is nil between entries.
	item    *item
	stopped bool
}

func readXML(in io.Reader, base weburl.URL, yield func(Entry) bool) error {
	x := xmlReader{tokens: lenientxml.NewReader(in, maxPiece), base: base, yield: yield}
	for !x.stopped {
		if err := x.tokens.Next(); err != nil {
			return x.finish(err)
		}
		switch kind := x.tokens.Kind; {
		case kind == lenientxml.Start && x.root == "" && strings.EqualFold(x.tokens.Data, "html"):
			return fmt.Errorf("%w: it is an HTML page", ErrNotSitemap)
		case kind == lenientxml.Start:
			x.start()
		case x.item == nil:
		case kind != lenientxml.End:
			x.item.addText(x.tokens)
		case x.tokens.Depth() == x.item.depth:
			x.item.endChild()
		case x.tokens.Depth() < x.item.depth:
			x.item.endChild()
			x.emit()
		}
	}
	return nil
}

func (x *xmlReader) finish(err error) error {
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case x.root == "":
		return fmt.Errorf("%w: it has no urlset, sitemapindex, rss or feed element", ErrNotSitemap)
	case x.tokens.Depth() > 0:
		// The file is cut short. Its last entry still counts if its address was closed.
		if x.item != nil && x.item.link != "" {
			x.emit()
		}
		return io.ErrUnexpectedEOF
	default:
		return nil
	}
}

func (x *xmlReader) start() {
	prefix, local := splitName(strings.ToLower(x.tokens.Data))
	depth := x.tokens.Depth()
	inItem := x.item != nil && depth == x.item.depth+1
	switch {
	case depth == 1 && slices.Contains([]string{"urlset", "sitemapindex", "rss", "rdf", "feed"}, local):
		x.root, x.base = local, x.rebase()
	case depth == 1 || depth > maxDepth:
		x.tokens.Forget()
	case inItem && prefix == x.item.prefix && local == x.item.name:
		// The last entry was never closed, so this one takes its place.
		x.emit()
		x.tokens.Forget()
		x.item = &item{prefix: prefix, name: local, depth: depth - 1, base: x.rebase()}
	case inItem:
		x.item.startChild(prefix, local, x.tokens)
	case x.item == nil && x.isItem(local):
		x.item = &item{prefix: prefix, name: local, depth: depth, base: x.rebase()}
	}
}

func (x *xmlReader) isItem(local string) bool {
	if x.root == "urlset" || x.root == "sitemapindex" {
		return local == "url" || local == "sitemap"
	}
	return local == "item" || local == "entry"
}

func (x *xmlReader) emit() {
	if u, ok := x.item.url(); ok {
		// Some indexes list their sitemaps as url elements.
		misfiled := x.root == "sitemapindex" && strings.Contains(u.Path(), ".xml")
		x.stopped = !x.yield(Entry{URL: u, Sitemap: x.item.name == "sitemap" || misfiled, Modified: parseLastmod(x.item.lastmod)})
	}
	x.item = nil
}

// rebase applies the current tag's xml:base.
func (x *xmlReader) rebase() weburl.URL {
	if base, err := x.base.Resolve(attribute(x.tokens, "xml:base"), nil); err == nil {
		return base
	}
	return x.base
}

// attribute returns the value of the current tag's attribute, or "" if it has none.
func attribute(tag *lenientxml.Reader, name string) string {
	for _, attr := range tag.Attrs {
		if strings.EqualFold(attr.Name, name) {
			return unescape(attr.Value)
		}
	}
	return ""
}

func splitName(name string) (prefix, local string) {
	if prefix, local, ok := strings.Cut(name, ":"); ok {
		return prefix, local
	}
	return "", name
}
