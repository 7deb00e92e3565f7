package product

import (
	"slices"
	"strings"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/money"
)

// mainItems keeps the declared products that are the page's subject or its variants, the likeliest first.
func (r *reading) mainItems(items []*markup.Item) []*markup.Item {
	// Markup in a foreign region counts if it has the page's name, since plug-ins append it to the footer.
	items = slices.DeleteFunc(items, func(it *markup.Item) bool {
		return it.Element != nil && it.Element.Foreign && r.likenessToPage(it.Node.Name()) < sameName
	})
	var main []*markup.Item
	for _, from := range []source{fromJSONLD, fromMicrodata} {
		var own []*markup.Item
		names := map[string]bool{}
		for _, it := range items {
			if sourceOf(it) == from {
				own = append(own, it)
				names[strings.ToLower(it.Node.Name())] = true
			}
		}
		delete(names, "")
		var best *markup.Item
		score := -1.0
		for _, it := range own {
			if s := r.fit(it); s > score {
				best, score = it, s
			}
		}
		// A lone product needs only not to be another page's. One of many must stand out.
		if score < 0 || len(names) > 1 && !r.standsOut(best, score, own) {
			continue
		}
		main = append(main, best)
		for _, it := range own {
			if it != best && r.isSibling(it, best) {
				main = append(main, it)
			}
		}
	}
	r.markOthers(items, main)
	return main
}

// markOthers makes the other products in the page's markup foreign, with all that they show.
func (r *reading) markOthers(items, main []*markup.Item) {
	for _, it := range items {
		if it.Element == nil || it.Node.Name() == "" || it.Element.Contains(r.title) || r.likenessToPage(it.Node.Name()) >= sameName ||
			slices.Contains(main, it) {
			continue
		}
		r.cards++
		for _, e := range it.Element.Subtree() {
			e.Foreign = true
		}
	}
	r.buttons = slices.DeleteFunc(r.buttons, func(e *element) bool { return e.Foreign })
}

func sourceOf(it *markup.Item) source {
	if it.Element == nil {
		return fromJSONLD
	}
	return fromMicrodata
}

// fit says how likely an item is to be the page's subject.
func (r *reading) fit(it *markup.Item) float64 {
	score := r.likenessToPage(it.Node.Name())
	unlike := r.title != nil && it.Node.Name() != "" && wordsOf(it.Node.Name()).overlap(wordsOf(r.title.Text())) < similarName
	sold := len(it.Node.Nodes("offers"))+len(it.Node.Nodes("hasVariant")) > 0
	switch link := it.Node.Link(); {
	case unlike && !sold && it.Node.Text("sku") == "" && it.Element == nil:
		// Shops declare themselves a product on every page, to show their rating.
		return -1
	case r.address.isHere(link):
		score += placeFit
	case unlike && score < unlikeName && r.address.isElsewhere(link):
		score -= placeFit
	}
	if it.Element != nil && it.Element.Contains(r.title) {
		score += placeFit
	}
	if r.address.mentions(it.Node.Text("sku")) {
		score += urlSKUFit
	}
	if sold {
		score += offeredFit
	}
	return score
}

// standsOut reports whether the best of several different products is clearly the page's.
func (r *reading) standsOut(best *markup.Item, score float64, all []*markup.Item) bool {
	others := map[string]bool{}
	for _, it := range all {
		if it != best && !r.isSibling(it, best) && r.fit(it) > score-fitMargin {
			others[it.Node.Name()] = true
		}
	}
	// The products of the category "Mugs" are all a little like its title.
	return score >= placeFit || score >= similarName && len(others) == 0 && (score >= sameName || r.hasOwnPrice())
}

func (r *reading) hasOwnPrice() bool {
	return slices.ContainsFunc(r.prices.Amounts, func(a *money.Amount) bool { return !a.Element.Foreign })
}

// isSibling reports whether two items describe one product, or variants of one.
func (r *reading) isSibling(a, b *markup.Item) bool {
	if group := a.Node.Group(); group != "" && (group == b.Node.Group() || group == b.Node.Text("@id")) || b.Node.Group() != "" && b.Node.Group() == a.Node.Text("@id") {
		return true
	}
	if r.address.isElsewhere(a.Node.Link()) && !r.address.isElsewhere(b.Node.Link()) {
		return false
	}
	return a.Node.Name() == "" || strings.EqualFold(a.Node.Name(), b.Node.Name()) || r.address.isHere(a.Node.Link()) && wordsOf(a.Node.Name()).likeness(wordsOf(b.Node.Name())) >= relatedName
}

func (r *reading) claimDeclared(items []*markup.Item) {
	for i, it := range items {
		weight := jsonLDWeight
		if sourceOf(it) == fromMicrodata {
			weight = microdataWeight
		}
		if i > 0 && sourceOf(items[i-1]) == sourceOf(it) {
			weight -= laterItemPenalty
		}
		add := func(field, value string, weight float64, origin string) {
			r.claims.add(field, claim{source: sourceOf(it), value: value, weight: weight, origin: origin})
		}
		p := r.describeItem(it.Node, it.Origin())
		for field, value := range p.Values {
			switch origin := p.Origins[field]; {
			case field == SKU:
				add(field, value, declaredSKUFactor*weight, origin)
			case strings.HasSuffix(origin, ".lowPrice"):
				add(field, value, weight-otherOfferPenalty, origin)
			default:
				add(field, value, weight, origin)
			}
		}
		add(SKU, r.clean(SKU, strings.TrimPrefix(it.Node.Text("productID"), "sku:")), productIDWeight, it.Origin()+".productID")
		add(SKU, r.clean(SKU, it.Node.Text("productGroupID")), sureWeight, it.Origin()+".productGroupID")
		add(SKU, r.clean(SKU, it.Node.Text("mpn")), faintWeight, it.Origin()+".mpn")
		// Of several offers, the page shows which one is current.
		offers := it.Node.Offers()
		for _, variant := range it.Node.Nodes("hasVariant") {
			offers = append(offers, variant.Offers()...)
		}
		for _, offer := range offers[:min(len(offers), markup.MaxItems)] {
			terms := newProduct()
			r.describeOffer(terms, offer, it.Origin()+".offers")
			add(Price, terms.Values[Price], weight-otherOfferPenalty, terms.Origins[Price])
		}
	}
}

// claimLooseProperties reads the properties that a broken template left outside any product.
func (r *reading) claimLooseProperties() {
	fields := map[string]string{"price": Price, "priceCurrency": Currency, "sku": SKU, "productID": SKU, "availability": Availability, "gtin13": GTIN}
	for _, e := range r.page.Elements {
		name := e.Attr("itemprop")
		field := fields[name]
		if field == "" || e.Foreign || r.claims.has(field, fromMicrodata) || markup.IsStruckPrice(e) {
			continue
		}
		n := markup.Node{name: markup.PropertyValue(e)}
		value := r.clean(field, n.Text(name))
		if field == Price {
			value = r.priceIn(n, name, "")
		}
		r.claims.add(field, claim{source: fromMicrodata, value: value, weight: sureWeight, origin: "microdata " + name})
	}
}

// claimMeta claims, for each entry of metaKeys, the first tag that the page has.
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
