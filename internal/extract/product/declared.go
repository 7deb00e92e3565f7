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
				names[strings.ToLower(it.name())] = true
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
		if it.element == none || it.name() == "" || r.contains(it.element, r.title) || r.namesPage(it.name()) >= 0.9 ||
			slices.ContainsFunc(main, func(m item) bool { return sameItem(m, it) }) {
			continue
		}
		r.cards++
		for i := it.element; i <= r.elements[it.element].last; i++ {
			r.elements[i].foreign = true
		}
	}
	r.buttons = slices.DeleteFunc(r.buttons, func(i int) bool { return r.elements[i].foreign })
}

func sameItem(a, b item) bool { return a.place == b.place && a.source == b.source }

// fit says how likely an item is to be the page's subject.
func (r *reading) fit(it item) float64 {
	score := r.namesPage(it.name())
	unlike := r.title != none && it.name() != "" && wordsOf(it.name()).overlap(wordsOf(r.textOf(r.title))) < 0.6
	sold := len(it.nodes("offers"))+len(it.nodes("hasVariant")) > 0
	switch link := it.link(); {
	case unlike && !sold && it.text("sku") == "" && it.element == none:
		// Shops declare themselves a product on every page, to show their rating.
		return -1
	case r.address.isHere(link):
		score++
	case unlike && score < 0.3 && r.address.isElsewhere(link):
		score--
	}
	if it.element != none && r.contains(it.element, r.title) {
		score++
	}
	if r.address.mentions(it.text("sku")) {
		score += 0.5
	}
	if sold {
		score += 0.05
	}
	return score
}

func (r *reading) standsOut(best item, score float64, all []item) bool {
	others := map[string]bool{}
	for _, it := range all {
		if !sameItem(it, best) && !r.isSibling(it, best) && r.fit(it) > score-0.2 {
			others[it.name()] = true
		}
	}
	// The products of the category "Mugs" are all a little like its title.
	return score >= 1 || score >= 0.6 && len(others) == 0 && (score >= 0.85 || r.hasOwnPrice())
}

func (r *reading) hasOwnPrice() bool {
	return slices.ContainsFunc(r.prices, func(p shownPrice) bool { return !r.elements[p.element].foreign })
}

// isSibling reports whether two items describe one product, or variants of one.
func (r *reading) isSibling(a, b item) bool {
	if group := a.group(); group != "" && (group == b.group() || group == b.text("@id")) || b.group() != "" && b.group() == a.text("@id") {
		return true
	}
	if r.address.isElsewhere(a.link()) && !r.address.isElsewhere(b.link()) {
		return false
	}
	return a.name() == "" || strings.EqualFold(a.name(), b.name()) || r.address.isHere(a.link()) && wordsOf(a.name()).likeness(wordsOf(b.name())) >= 0.5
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
	if it.is("productgroup") {
		return it.syntax + " ProductGroup"
	}
	return it.syntax + " Product"
}

func (r *reading) claimDeclared(items []item) {
	for i, it := range items {
		weight := 5.0
		if it.source == fromMicrodata {
			weight = 4.5
		}
		if i > 0 && items[i-1].source == it.source {
			weight -= 0.5
		}
		add := func(field, value string, weight float64, origin string) {
			r.claims.add(field, claim{source: it.source, value: value, weight: weight, origin: origin})
		}
		p := r.describeItem(it.node, it.origin())
		for field, value := range p.Values {
			switch origin := p.Origins[field]; {
			case field == SKU:
				// Other numbers abound on a page; the one that the shop calls its SKU stands.
				add(field, value, 2*weight, origin)
			case strings.HasSuffix(origin, ".lowPrice"):
				add(field, value, weight-1, origin)
			default:
				add(field, value, weight, origin)
			}
		}
		add(SKU, r.clean(SKU, strings.TrimPrefix(it.text("productID"), "sku:")), 3.5, it.origin()+".productID")
		add(SKU, r.clean(SKU, it.text("productGroupID")), 3, it.origin()+".productGroupID")
		add(SKU, r.clean(SKU, it.text("mpn")), 1.5, it.origin()+".mpn")
		// Of several offers, the page shows which one is current.
		for _, offer := range it.offers() {
			terms := newProduct()
			r.describeOffer(terms, offer, it.origin()+".offers")
			add(Price, terms.Values[Price], weight-1, terms.Origins[Price])
		}
	}
}
