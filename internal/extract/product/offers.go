package product

import "strings"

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

// describeItem reads a product together with its first offer that has a price, or
// with one in another currency if that is what the page shows.
func (r *reading) describeItem(n node, origin string) Product {
	p := newProduct()
	r.describeProduct(p, n, origin)
	offers, chosen := n.offers(), newProduct()
	for _, offer := range offers {
		terms := newProduct()
		r.describeOffer(terms, offer, origin+".offers")
		if price := terms.Values[Price]; price != "" && (chosen.Values[Price] == "" ||
			terms.Values[Currency] != chosen.Values[Currency] && r.shows(price) && !r.shows(chosen.Values[Price])) {
			chosen = terms
		}
	}
	p.inherit(chosen, Price, Currency, Availability)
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
