package product

import (
	"strings"

	"trawl/internal/extract/product/outline"
)

// metaTags holds the first value of each meta tag by its lower-case name, and
// also the page's "title", "canonical" link and "lang".
type metaTags map[string]string

func readMeta(page *outline.Page) metaTags {
	tags := metaTags{}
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

// saysProduct reports whether the OpenGraph type is that of one product.
func (m metaTags) saysProduct() bool {
	kind := strings.ToLower(m["og:type"])
	return strings.HasSuffix(kind, "product") || strings.HasSuffix(kind, "item")
}

// claimMeta claims, for each line of keys.go's list, the first tag that the page has.
func (r *reading) claimMeta() {
	for _, m := range metaKeys {
		for name := range strings.FieldsSeq(m.names) {
			if value := r.clean(m.field, r.meta[name]); value != "" {
				r.claims.add(m.field, claim{source: fromMeta, value: value, weight: m.weight, origin: "meta " + name})
				break
			}
		}
	}
}
