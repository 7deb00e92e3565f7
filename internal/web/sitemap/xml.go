package sitemap

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/web/weburl"
)

// maxDepth bounds the open elements. No entry lies that deep, so deeper ones are ignored.
const maxDepth = 64

// xmlReader uses the HTML tokenizer, because encoding/xml stops at the control
// characters, stray bytes and unescaped markup that real sitemaps and feeds have.
type xmlReader struct {
	tokens *html.Tokenizer
	yield  func(Entry) bool
	base   weburl.URL
	// root is the format's root element without its prefix, once one has been seen.
	root    string
	open    []string
	item    *item
	stopped bool
}

func readXML(in io.Reader, base weburl.URL, yield func(Entry) bool) error {
	x := xmlReader{tokens: html.NewTokenizer(in), base: base, yield: yield}
	x.tokens.AllowCDATA(true)
	x.tokens.SetMaxBuf(maxPiece)
	for !x.stopped {
		switch kind := x.tokens.Next(); kind {
		case html.ErrorToken:
			return x.finish(x.tokens.Err())
		case html.StartTagToken, html.SelfClosingTagToken:
			x.tokens.NextIsNotRawText()
			name, _ := x.tokens.TagName()
			if x.root == "" && string(name) == "html" {
				return fmt.Errorf("%w: it is an HTML page", ErrNotSitemap)
			}
			if x.start(string(name)); kind == html.SelfClosingTagToken {
				x.end(string(name))
			}
		case html.EndTagToken:
			name, _ := x.tokens.TagName()
			x.end(string(name))
		case html.TextToken:
			if x.item != nil {
				x.item.addText(len(x.open), x.tokens.Raw())
			}
		case html.CommentToken, html.DoctypeToken:
		}
	}
	return nil
}

func (x *xmlReader) finish(err error) error {
	switch {
	case errors.Is(err, html.ErrBufferExceeded):
		return errPieceTooLarge
	case !errors.Is(err, io.EOF):
		return err
	case x.root == "":
		return fmt.Errorf("%w: it has no urlset, sitemapindex, rss or feed element", ErrNotSitemap)
	case len(x.open) > 0:
		// An entry whose address was closed is whole enough.
		if x.item != nil && x.item.link != "" {
			x.emit()
		}
		return io.ErrUnexpectedEOF
	default:
		return nil
	}
}

func (x *xmlReader) start(name string) {
	prefix, local := splitName(name)
	if len(x.open) == 0 {
		if slices.Contains([]string{"urlset", "sitemapindex", "rss", "rdf", "feed"}, local) {
			x.root, x.open, x.base = local, append(x.open, name), x.rebase()
		}
		return
	}
	if x.item != nil && len(x.open) == x.item.depth && name == x.open[len(x.open)-1] {
		// The last entry was never closed.
		x.end(name)
	}
	if len(x.open) == maxDepth {
		return
	}
	x.open = append(x.open, name)
	switch {
	case x.item == nil && x.isItem(local):
		x.item = &item{prefix: prefix, name: local, depth: len(x.open), base: x.rebase()}
	case x.item != nil && len(x.open) == x.item.depth+1:
		x.item.startChild(prefix, local, x.attributes())
	}
}

func (x *xmlReader) isItem(local string) bool {
	if x.root == "urlset" || x.root == "sitemapindex" {
		return local == "url" || local == "sitemap"
	}
	return local == "item" || local == "entry"
}

// end also closes whatever was left open inside the element.
func (x *xmlReader) end(name string) {
	depth := len(x.open) - 1
	for depth >= 0 && x.open[depth] != name {
		depth--
	}
	if depth < 0 {
		return
	}
	x.open = x.open[:depth]
	if x.item == nil || depth > x.item.depth {
		return
	}
	if x.item.endChild(); depth < x.item.depth {
		x.emit()
	}
}

func (x *xmlReader) emit() {
	u, ok := x.item.url()
	if ok && !x.stopped {
		// Some indexes list their sitemaps as url elements.
		misfiled := x.root == "sitemapindex" && strings.Contains(u.Path(), ".xml")
		x.stopped = !x.yield(Entry{URL: u, Sitemap: x.item.name == "sitemap" || misfiled})
	}
	x.item = nil
}

// rebase applies the current tag's xml:base.
func (x *xmlReader) rebase() weburl.URL {
	if ref := x.attributes()["xml:base"]; ref != "" {
		if base, err := x.base.Resolve(ref, nil); err == nil {
			return base
		}
	}
	return x.base
}

// attributes returns those of the current tag that matter here, and nil for none.
func (x *xmlReader) attributes() map[string]string {
	var found map[string]string
	for more := true; more; {
		var key, value []byte
		switch key, value, more = x.tokens.TagAttr(); string(key) {
		case "href", "rel", "ispermalink", "xml:base":
			if found == nil {
				found = map[string]string{}
			}
			found[string(key)] = string(value)
		}
	}
	return found
}

func splitName(name string) (prefix, local string) {
	if prefix, local, ok := strings.Cut(name, ":"); ok {
		return prefix, local
	}
	return "", name
}
