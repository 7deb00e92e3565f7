package sitemap

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/web/weburl"
)

// item gathers the address of one url, sitemap, item or entry element.
type item struct {
	prefix, name string
	depth        int
	base         weburl.URL

	// link is the address proper. Without one, an RSS guid or the element's own text may be it.
	link, guid string
	own        []byte

	// into is the field that the open child's text is for, if any.
	into *string
	text []byte
}

func (it *item) startChild(prefix, local string, attributes map[string]string) {
	inFeed := it.name == "item" || it.name == "entry"
	// An extension's element, such as image:loc, has a prefix of its own.
	native := prefix == it.prefix || prefix == ""
	href, hasHref := attributes["href"]
	switch {
	case inFeed && local == "link" && hasHref:
		if it.link == "" && cmp.Or(attributes["rel"], "alternate") == "alternate" {
			it.link = href
		}
	case native && ((inFeed && local == "link") || (!inFeed && local == "loc")):
		it.into = &it.link
	case native && local == "guid" && !strings.EqualFold(attributes["ispermalink"], "false"):
		it.into = &it.guid
	}
}

func (it *item) addText(depth int, raw []byte) {
	switch {
	case depth == it.depth:
		it.own = appendText(it.own, raw)
	case it.into != nil:
		it.text = appendText(it.text, raw)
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

// reference is XML's few. HTML's would turn an unescaped "&copy=2" into a sign.
var reference = regexp.MustCompile(`&(amp|lt|gt|quot|apos|#[0-9]+|#[xX][0-9a-fA-F]+);`)

// appendText stops collecting once the text is too long for a URL.
func appendText(text, raw []byte) []byte {
	if len(text) == 0 {
		raw = bytes.TrimLeft(raw, " \t\r\n")
	}
	if len(text) > 2*weburl.MaxLength {
		return text
	}
	if data, ok := bytes.CutPrefix(raw, []byte("<![CDATA[")); ok {
		return append(text, bytes.TrimSuffix(data, []byte("]]>"))...)
	}
	if bytes.IndexByte(raw, '&') >= 0 {
		raw = reference.ReplaceAllFunc(raw, func(ref []byte) []byte { return []byte(html.UnescapeString(string(ref))) })
	}
	return append(text, raw...)
}
