package product

import (
	"cmp"
	"slices"
	"strings"
)

// mainItems keeps the declared products that are the page's subject or its variants, the likeliest first.
func (r *reading) mainItems(items []item) []item {
	var main []item
	for _, from := range []source{fromJSONLD, fromMicrodata} {
		var own []item
		names := map[string]bool{}
		for _, it := range items {
			if it.source == from {
				own = append(own, it)
				names[strings.ToLower(it.node.name())] = true
			}
		}
		delete(names, "")
		best, score := item{}, -1.0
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
			if !sameItem(it, best) && r.isSibling(it, best) {
				main = append(main, it)
			}
		}
	}
	r.markOthers(items, main)
	return main
}

// markOthers makes the other products in the page's markup foreign, with all that they show.
func (r *reading) markOthers(items, main []item) {
	for _, it := range items {
		if it.element == nil || it.node.name() == "" || it.element.Contains(r.title) || r.likenessToPage(it.node.name()) >= sameName ||
			slices.ContainsFunc(main, func(m item) bool { return sameItem(m, it) }) {
			continue
		}
		r.cards++
		for _, e := range it.element.Subtree() {
			e.Foreign = true
		}
	}
	r.buttons = slices.DeleteFunc(r.buttons, func(e *element) bool { return e.Foreign })
}

func sameItem(a, b item) bool { return a.place == b.place && a.source == b.source }

// fit says how likely an item is to be the page's subject.
func (r *reading) fit(it item) float64 {
	score := r.likenessToPage(it.node.name())
	unlike := r.title != nil && it.node.name() != "" && wordsOf(it.node.name()).overlap(wordsOf(r.title.Text())) < similarName
	sold := len(it.node.nodes("offers"))+len(it.node.nodes("hasVariant")) > 0
	switch link := it.node.link(); {
	case unlike && !sold && it.node.text("sku") == "" && it.element == nil:
		// Shops declare themselves a product on every page, to show their rating.
		return -1
	case r.address.isHere(link):
		score += placeFit
	case unlike && score < unlikeName && r.address.isElsewhere(link):
		score -= placeFit
	}
	if it.element != nil && it.element.Contains(r.title) {
		score += placeFit
	}
	if r.address.mentions(it.node.text("sku")) {
		score += urlSKUFit
	}
	if sold {
		score += offeredFit
	}
	return score
}

// standsOut reports whether the best of several different products is clearly the page's.
func (r *reading) standsOut(best item, score float64, all []item) bool {
	others := map[string]bool{}
	for _, it := range all {
		if !sameItem(it, best) && !r.isSibling(it, best) && r.fit(it) > score-fitMargin {
			others[it.node.name()] = true
		}
	}
	// The products of the category "Mugs" are all a little like its title.
	return score >= placeFit || score >= similarName && len(others) == 0 && (score >= sameName || r.hasOwnPrice())
}

func (r *reading) hasOwnPrice() bool {
	return slices.ContainsFunc(r.amounts, func(a *amount) bool { return !a.element.Foreign })
}

// isSibling reports whether two items describe one product, or variants of one.
func (r *reading) isSibling(a, b item) bool {
	if group := a.node.group(); group != "" && (group == b.node.group() || group == b.node.text("@id")) || b.node.group() != "" && b.node.group() == a.node.text("@id") {
		return true
	}
	if r.address.isElsewhere(a.node.link()) && !r.address.isElsewhere(b.node.link()) {
		return false
	}
	return a.node.name() == "" || strings.EqualFold(a.node.name(), b.node.name()) || r.address.isHere(a.node.link()) && wordsOf(a.node.name()).likeness(wordsOf(b.node.name())) >= relatedName
}

func (n node) group() string {
	for _, parent := range n.nodes("isVariantOf") {
		if id := cmp.Or(parent.text("productGroupID"), parent.text("@id"), parent.name()); id != "" {
			return id
		}
	}
	return cmp.Or(n.text("inProductGroupWithID"), n.text("productGroupID"))
}

func (it item) origin() string {
	if it.node.is("productgroup") {
		return it.syntax + " ProductGroup"
	}
	return it.syntax + " Product"
}

func (r *reading) claimDeclared(items []item) {
	for i, it := range items {
		weight := jsonLDWeight
		if it.source == fromMicrodata {
			weight = microdataWeight
		}
		if i > 0 && items[i-1].source == it.source {
			weight -= laterItemPenalty
		}
		add := func(field, value string, weight float64, origin string) {
			r.claims.add(field, claim{source: it.source, value: value, weight: weight, origin: origin})
		}
		p := r.describeItem(it.node, it.origin())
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
		add(SKU, r.clean(SKU, strings.TrimPrefix(it.node.text("productID"), "sku:")), productIDWeight, it.origin()+".productID")
		add(SKU, r.clean(SKU, it.node.text("productGroupID")), sureWeight, it.origin()+".productGroupID")
		add(SKU, r.clean(SKU, it.node.text("mpn")), faintWeight, it.origin()+".mpn")
		// Of several offers, the page shows which one is current.
		offers := it.node.offers()
		for _, variant := range it.node.nodes("hasVariant") {
			offers = append(offers, variant.offers()...)
		}
		for _, offer := range offers[:min(len(offers), maxItems)] {
			terms := newProduct()
			r.describeOffer(terms, offer, it.origin()+".offers")
			add(Price, terms.Values[Price], weight-otherOfferPenalty, terms.Origins[Price])
		}
	}
}
