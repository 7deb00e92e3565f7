package product

import (
	"cmp"
	"strings"
)

// shownText is a property's value as people read it, in the page's locale.
type shownText string

// microdataItems reads microdata and RDFa, which differ only in their attributes' names.
func (r *reading) microdataItems() []item {
	var items []item
	for i := 0; i < len(r.elements) && len(items) < maxItems; i++ {
		if !r.opensScope(i) {
			continue
		}
		kind := node{"@type": r.types(i)}
		if leadsAway(r.property(i)) && !r.contains(i, r.title) || kind.is("itemlist") && !r.contains(i, r.title) {
			i = r.elements[i].last
			continue
		}
		if !kind.isProduct() && !kind.is("book") {
			continue
		}
		it := item{node: r.scope(i), source: fromMicrodata, syntax: "microdata", element: i, place: i}
		if r.attr(i, "typeof") != "" {
			it.syntax = "RDFa"
		}
		// Plug-ins append the product's markup to the footer.
		if it.isProduct() && (!r.elements[i].foreign || r.namesPage(it.name()) >= 0.9) {
			items = append(items, it)
		}
		i = r.elements[i].last
	}
	return items
}

func (o *outline) opensScope(i int) bool {
	for _, a := range o.elements[i].node.Attr {
		if a.Key == "itemscope" || a.Key == "itemtype" || a.Key == "typeof" {
			return true
		}
	}
	return false
}

func (o *outline) types(i int) []any {
	var types []any
	for name := range strings.FieldsSeq(o.attr(i, "itemtype") + " " + o.attr(i, "typeof")) {
		types = append(types, name)
	}
	return types
}

func (o *outline) property(i int) string {
	if name := o.attr(i, "itemprop"); name != "" {
		return name
	}
	// OpenGraph uses RDFa's attribute, and is read apart.
	if name := o.attr(i, "property"); !strings.HasPrefix(name, "og:") && !strings.HasPrefix(name, "product:") {
		return name
	}
	return ""
}

// scope reads the properties of the item that an element opens.
func (r *reading) scope(at int) node {
	n := node{"@type": r.types(at)}
	add := func(name string, value any) {
		list, _ := n[name].([]any)
		n[name] = append(list, value)
	}
	for i := at + 1; i <= r.elements[at].last; i++ {
		names, opens := r.property(i), r.opensScope(i)
		if names == "" && opens && (node{"@type": r.types(i)}).is("offer", "aggregateoffer") || names == "" && opens && r.attr(r.elements[i].parent, "rel") == "schema:offers" {
			names = "offers"
		}
		if names != "" && r.elements[i].foreign == r.elements[at].foreign && !r.isStruckPrice(i, names) {
			var value any
			if opens {
				value = map[string]any(r.scopeOrText(i))
			} else {
				value = r.propertyValue(i)
			}
			for name := range strings.FieldsSeq(names) {
				add(shortName(name), value)
			}
		}
		if opens {
			i = r.elements[i].last
		}
	}
	return n
}

// scopeOrText names an item by its text when it has no properties, as brands often don't.
func (r *reading) scopeOrText(i int) node {
	n := r.scope(i)
	if len(n) == 1 {
		n["name"] = r.propertyValue(i)
	}
	return n
}

func (r *reading) isStruckPrice(i int, name string) bool {
	if name != "price" || r.attr(i, "content") != "" {
		return false
	}
	h := r.elements[i].hints | r.elements[r.elements[i].parent].hints
	if r.elements[i].last > i && r.size(i+1) == r.size(i) {
		h |= r.elements[i+1].hints
	}
	return h.has(hintOld)
}

func (o *outline) propertyValue(i int) any {
	if value := cmp.Or(o.attr(i, "content"), o.attr(i, "value"), o.attr(i, "resource")); value != "" {
		return value
	}
	if href := o.attr(i, "href"); href != "" && (o.size(i) == 0 || o.property(i) == "url" || strings.Contains(href, "schema.org")) {
		return href
	}
	return shownText(o.textOf(i))
}

// claimLooseProperties reads the properties that a broken template left outside any product.
func (r *reading) claimLooseProperties() {
	fields := map[string]string{"price": Price, "priceCurrency": Currency, "sku": SKU, "productID": SKU, "availability": Availability, "gtin13": GTIN}
	for i, e := range r.elements {
		name := r.attr(i, "itemprop")
		field := fields[name]
		if field == "" || e.foreign || r.claims.has(field, fromMicrodata) || r.isStruckPrice(i, name) {
			continue
		}
		n := node{name: r.propertyValue(i)}
		value := r.clean(field, n.text(name))
		if field == Price {
			value = r.amountAt(n, name, "")
		}
		r.claims.add(field, claim{source: fromMicrodata, value: value, weight: 3, origin: "microdata " + name})
	}
}
