package markup

import (
	"cmp"
	"strings"

	"trawl/internal/extract/product/outline"
)

// Meta holds the first value of each meta tag by its lower-case name, and
// also the page's "title", "canonical" link and "lang".
type Meta map[string]string

// ReadMeta collects a page's meta tags.
func ReadMeta(page *outline.Page) Meta {
	tags := Meta{}
	set := func(key, value string) {
		key = strings.ToLower(key)
		if tags[key] == "" {
			tags[key] = value
		}
	}
	for _, e := range page.Elements {
		switch e.Tag() {
		case "html":
			set("lang", e.Attr("lang"))
		case "title":
			set("title", outline.Squeeze(outline.RawText(e.Node)))
		case "link":
			set(e.Attr("rel"), e.Attr("href"))
		case "meta":
			set(e.Attr("property"), e.Attr("content"))
			set(e.Attr("name"), e.Attr("content"))
		}
	}
	return tags
}

// SaysProduct reports whether the OpenGraph type is that of one product.
func (m Meta) SaysProduct() bool {
	kind := strings.ToLower(m["og:type"])
	return strings.HasSuffix(kind, "product") || strings.HasSuffix(kind, "item")
}

// Language returns the one that the page says it is in, or "".
func (m Meta) Language() string {
	return strings.ReplaceAll(cmp.Or(m["lang"], m["og:locale"]), "_", "-")
}
