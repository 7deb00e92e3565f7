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
			if !sameNode(it, best) && r.isSibling(it, best) {
				main = append(main, it)
			}
		}
	}
	return main
}

func sameNode(a, b item) bool { return a.place == b.place && a.source == b.source }

// fit says how likely an item is to be the page's subject.
func (r *reading) fit(it item) float64 {
	score := r.namesPage(it.name())
	switch link := it.link(); {
	case r.address.isHere(link):
		score++
	case r.address.isElsewhere(link) && score < 0.3 && r.title != none && wordsOf(it.name()).overlap(wordsOf(r.textOf(r.title))) < 0.6:
		score--
	}
	if it.element != none && r.contains(it.element, r.title) {
		score++
	}
	if r.address.mentions(it.text("sku")) {
		score += 0.5
	}
	if len(it.nodes("offers"))+len(it.nodes("hasVariant")) > 0 {
		score += 0.05
	}
	return score
}

func (r *reading) standsOut(best item, score float64, all []item) bool {
	others := map[string]bool{}
	for _, it := range all {
		if !sameNode(it, best) && !r.isSibling(it, best) && r.fit(it) > score-0.2 {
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

// link is the address that a product or its first offer gives.
func (n node) link() string {
	if offers := n.nodes("offers"); len(offers) > 0 && n.text("url") == "" {
		return offers[0].text("url")
	}
	return n.text("url")
}

// offers lists a product's offers, with those inside an AggregateOffer in its place.
func (n node) offers() []node {
	var all []node
	for _, offer := range n.nodes("offers") {
		if inner := offer.nodes("offers"); len(inner) > 0 {
			all = append(all, inner...)
		} else {
			all = append(all, offer)
		}
	}
	return all[:min(len(all), maxItems)]
}

// describeProduct reads what a product or an offer says of its identity.
func (r *reading) describeProduct(p Product, n node, origin string) {
	read := func(field string, properties ...string) {
		for _, property := range properties {
			p.fill(field, r.clean(field, n.text(property)), origin+"."+property)
		}
	}
	read(SKU, "sku")
	read(Name, "name")
	read(Brand, "brand", "manufacturer")
	read(GTIN, "gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn", "ean")
}

// describeOffer reads the terms of an offer.
func (r *reading) describeOffer(p Product, offer node, origin string) {
	for _, property := range []string{"priceCurrency", "currency"} {
		p.fill(Currency, r.clean(Currency, offer.text(property)), origin+"."+property)
	}
	p.fill(Availability, r.clean(Availability, offer.text("availability")), origin+".availability")
	p.fill(Price, r.amountAt(offer, "price", p.Values[Currency]), origin+".price")
	for _, spec := range offer.nodes("priceSpecification") {
		kind := strings.ToLower(shortName(spec.text("priceType")))
		conditional := len(spec.values("validForMemberTier"))+len(spec.values("billingDuration")) > 0
		if kind != "" && kind != "saleprice" || conditional || spec.is("deliverychargespecification", "paymentchargespecification") {
			continue
		}
		p.fill(Currency, r.clean(Currency, spec.text("priceCurrency")), origin+".priceSpecification.priceCurrency")
		p.fill(Price, r.amountAt(spec, "price", p.Values[Currency]), origin+".priceSpecification.price")
	}
	p.fill(Price, r.amountAt(offer, "lowPrice", p.Values[Currency]), origin+".lowPrice")
}

func (r *reading) amountAt(n node, property, code string) string {
	text := squeeze(clip(n.text(property), 200))
	if values := n.values(property); len(values) > 0 {
		if _, shown := values[0].(shownText); shown {
			return r.readShownAmount(text, code)
		}
	}
	return r.readDeclaredAmount(text, code)
}

// describeItem reads a product together with its first offer that has a price.
func (r *reading) describeItem(n node, origin string) Product {
	p := newProduct()
	r.describeProduct(p, n, origin)
	offers := n.offers()
	for _, offer := range offers {
		terms := newProduct()
		if r.describeOffer(terms, offer, origin+".offers"); terms.Values[Price] != "" {
			p.inherit(terms, Price, Currency, Availability)
			break
		}
	}
	for _, offer := range n.nodes("offers") {
		r.describeOffer(p, offer, origin+".offers")
	}
	// Some templates put the offer's properties on the product, or the product's on its only offer.
	r.describeOffer(p, n, origin)
	if len(offers) == 1 {
		own := newProduct()
		r.describeProduct(own, offers[0], origin+".offers")
		p.inherit(own, SKU, GTIN)
	}
	return p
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
			if field == SKU {
				// Other numbers abound on a page; the one that the shop calls its SKU stands.
				add(field, value, 2*weight, p.Origins[field])
			} else {
				add(field, value, weight, p.Origins[field])
			}
		}
		add(SKU, r.clean(SKU, strings.TrimPrefix(it.text("productID"), "sku:")), 3.5, it.origin()+".productID")
		add(SKU, r.clean(SKU, it.text("productGroupID")), 3, it.origin()+".productGroupID")
		add(SKU, r.clean(SKU, it.text("mpn")), 1.5, it.origin()+".mpn")
		// Of several offers, the page shows which one is current.
		for _, offer := range it.offers() {
			terms := newProduct()
			r.describeOffer(terms, offer, it.origin()+".offers")
			add(Price, terms.Values[Price], weight-0.6, terms.Origins[Price])
		}
	}
}
