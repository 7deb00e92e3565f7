package product

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/tree"
)

// shownText is a property's value as people read it, in the page's locale.
type shownText string

// microdataItems reads microdata and RDFa, which differ only in their attributes' names.
func (r *reading) microdataItems() []item {
	var items []item
	for i := 0; i < len(r.page.Elements) && len(items) < maxItems; i++ {
		e := r.page.Elements[i]
		if !opensScope(e) {
			continue
		}
		switch kind := typeOf(e); {
		case (leadsAway(property(e)) || kind.is("itemlist")) && !e.Contains(r.title):
			i = e.Last
		case kind.isProduct() || kind.is("book"):
			it := item{node: scope(e), source: fromMicrodata, syntax: "microdata", element: e, place: i}
			if e.Attr("typeof") != "" {
				it.syntax = "RDFa"
			}
			// Plug-ins append the product's markup to the footer.
			if it.node.isProduct() && (!e.Foreign || r.likenessToPage(it.node.name()) >= sameName) {
				items = append(items, it)
			}
			i = e.Last
		}
	}
	return items
}

func opensScope(e *element) bool {
	return slices.ContainsFunc(e.Node.Attr, func(a html.Attribute) bool { return a.Key == "itemscope" || a.Key == "itemtype" || a.Key == "typeof" })
}

// typeOf returns a node that has only the types of an element's item.
func typeOf(e *element) node {
	var types []any
	for name := range strings.FieldsSeq(e.Attr("itemtype") + " " + e.Attr("typeof")) {
		types = append(types, name)
	}
	return node{"@type": types}
}

func property(e *element) string {
	// OpenGraph uses RDFa's attribute, and is read apart.
	if name := e.Attr("property"); !strings.HasPrefix(name, "og:") && !strings.HasPrefix(name, "product:") {
		return cmp.Or(e.Attr("itemprop"), name)
	}
	return e.Attr("itemprop")
}

// scope reads the properties of the item that an element opens.
func scope(owner *element) node {
	n, inside := typeOf(owner), owner.Subtree()
	for i := 1; i < len(inside); i++ {
		e := inside[i]
		names, opens := property(e), opensScope(e)
		if names == "" && opens && (typeOf(e).is("offer", "aggregateoffer") || e.Parent.Attr("rel") == "schema:offers") {
			names = "offers"
		}
		if opens {
			i += e.Last - e.Index
		}
		if names == "" || e.Foreign != owner.Foreign || isStruckPrice(e) {
			continue
		}
		value := propertyValue(e)
		if opens {
			// An item without properties, as a brand often is, goes by its text.
			if inner := scope(e); len(inner) > 1 {
				value = map[string]any(inner)
			}
		}
		for name := range strings.FieldsSeq(names) {
			list, _ := n[shortName(name)].([]any)
			n[shortName(name)] = append(list, value)
		}
	}
	return n
}

func isStruckPrice(e *element) bool {
	if property(e) != "price" || e.Attr("content") != "" {
		return false
	}
	inside := e.Subtree()
	return e.NearHints().Has(outline.Old) || len(inside) > 1 && inside[1].Size() == e.Size() && inside[1].Hints.Has(outline.Old)
}

func propertyValue(e *element) any {
	if value := cmp.Or(e.Attr("content"), e.Attr("value"), e.Attr("resource"), tree.ImageSource(e.Node)); value != "" {
		return value
	}
	if href := e.Attr("href"); href != "" && (e.Size() == 0 || property(e) == "url" || property(e) == "image" || strings.Contains(href, "schema.org")) {
		return href
	}
	return shownText(e.Text())
}

// claimLooseProperties reads the properties that a broken template left outside any product.
func (r *reading) claimLooseProperties() {
	fields := map[string]string{"price": Price, "priceCurrency": Currency, "sku": SKU, "productID": SKU, "availability": Availability, "gtin13": GTIN}
	for _, e := range r.page.Elements {
		name := e.Attr("itemprop")
		field := fields[name]
		if field == "" || e.Foreign || r.claims.has(field, fromMicrodata) || isStruckPrice(e) {
			continue
		}
		n := node{name: propertyValue(e)}
		value := r.clean(field, n.text(name))
		if field == Price {
			value = r.priceIn(n, name, "")
		}
		r.claims.add(field, claim{source: fromMicrodata, value: value, weight: sureWeight, origin: "microdata " + name})
	}
}
