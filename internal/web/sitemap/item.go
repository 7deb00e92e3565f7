package sitemap

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/web/lenientxml"
	"trawl/internal/web/weburl"
)

// item gathers the address of one url, sitemap, item or entry element.
type item struct {
	prefix, name string
	depth        int
	base         weburl.URL

	// link is the text of the loc or link child. Without one, the address is an RSS guid, or else the element's own text.
	link, guid string
	own        []byte
	// lastmod is the text of the lastmod child, or of an Atom entry's updated.
	lastmod string

	// into points at link, guid or lastmod while the child that gives it is open, and text gathers that child's text.
	into *string
	text []byte
}

func (it *item) startChild(prefix, local string, tag *lenientxml.Reader) {
	inFeed := it.name == "item" || it.name == "entry"
	// An extension's element, such as image:loc, has a prefix of its own.
	native := prefix == it.prefix || prefix == ""
	href := attribute(tag, "href")
	switch {
	case inFeed && local == "link" && href != "":
		if it.link == "" && cmp.Or(attribute(tag, "rel"), "alternate") == "alternate" {
			it.link = strings.Clone(href) // The URL must not keep the reader's buffer alive.
		}
	case native && ((inFeed && local == "link") || (!inFeed && local == "loc")):
		it.into = &it.link
	case native && local == "guid" && !strings.EqualFold(attribute(tag, "isPermaLink"), "false"):
		it.into = &it.guid
	case native && (local == "lastmod" || local == "updated"):
		it.into = &it.lastmod
	}
}

func (it *item) addText(token *lenientxml.Reader) {
	switch {
	case token.Depth() == it.depth:
		it.own = appendText(it.own, token)
	case it.into != nil:
		it.text = appendText(it.text, token)
	}
}

func (it *item) endChild() {
	if it.into != nil && *it.into == "" {
		*it.into = string(bytes.TrimSpace(it.text))
	}
	it.into, it.text = nil, it.text[:0]
}

func (it *item) url() (weburl.URL, bool) {
	if it.link == "" {
		u, err := weburl.Parse(cmp.Or(it.guid, string(it.own)))
		return u, err == nil
	}
	link := it.link
	if host := it.base.Host(); host != "" && strings.HasPrefix(link, host+"/") {
		link = "//" + link
	}
	u, err := it.base.Resolve(link, nil)
	return u, err == nil
}

// reference matches XML's own character references only. HTML's would turn the unescaped "&copy" of a query into "©".
var reference = regexp.MustCompile(`&(amp|lt|gt|quot|apos|#[0-9]+|#[xX][0-9a-fA-F]+);`)

func unescape(text string) string {
	if !strings.Contains(text, "&") {
		return text
	}
	return reference.ReplaceAllStringFunc(text, html.UnescapeString)
}

// appendText stops collecting once the text is too long for a URL.
func appendText(text []byte, token *lenientxml.Reader) []byte {
	switch {
	case len(text) > 2*weburl.MaxLength:
		return text
	case token.Kind == lenientxml.CDATA:
		return append(text, token.Data...)
	default:
		return bytes.TrimLeft(append(text, unescape(token.Data)...), " \t\r\n")
	}
}
