package product

import "strings"

// metaTags holds the first value of each meta tag by its lower-case name, and
// also the page's "title", "canonical" link and "lang".
type metaTags map[string]string

func (o *outline) readMeta() metaTags {
	tags := metaTags{}
	set := func(key, value string) {
		if key = strings.ToLower(key); key != "" && tags[key] == "" {
			tags[key] = value
		}
	}
	for i, e := range o.elements {
		switch e.node.Data {
		case "html":
			set("lang", o.attr(i, "lang"))
		case "title":
			set("title", squeeze(rawText(e.node)))
		case "link":
			if strings.EqualFold(o.attr(i, "rel"), "canonical") {
				set("canonical", o.attr(i, "href"))
			}
		case "meta":
			set(o.attr(i, "property"), o.attr(i, "content"))
			set(o.attr(i, "name"), o.attr(i, "content"))
		}
	}
	return tags
}

// saysProduct reports whether the OpenGraph type is that of one product.
func (m metaTags) saysProduct() bool {
	kind := strings.ToLower(m["og:type"])
	return strings.HasSuffix(kind, "product") || strings.HasSuffix(kind, "item")
}

var metaFields = []struct {
	field  string
	weight float64
	names  string
}{
	{Price, 3.5, "product:sale_price:amount product:price:amount og:price:amount og:product:price:amount product:price og:price price"},
	{Currency, 3, "product:price:currency product:sale_price:currency og:price:currency og:product:price:currency currency"},
	{SKU, 3, "product:sku og:sku sku product:retailer_item_id product:retailer_part_no"},
	{SKU, 2, "productid product_id product-id product:id og:product_id"},
	{GTIN, 3, "product:gtin product:ean product:upc product:isbn og:upc og:ean og:isbn book:isbn"},
	{Brand, 3, "product:brand og:brand"},
	{Availability, 3, "product:availability og:availability"},
	{Name, 1, "og:title"},
}

func (r *reading) claimMeta() {
	for _, m := range metaFields {
		for name := range strings.FieldsSeq(m.names) {
			if value := r.clean(m.field, r.meta[name]); value != "" {
				r.claims.add(m.field, claim{source: fromMeta, value: value, weight: m.weight, origin: "meta " + name})
				break
			}
		}
	}
}
