package product

import (
	"cmp"
	"slices"
	"strings"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

// describeProduct reads what a product or an offer says of its identity.
func (r *reading) describeProduct(p Product, n markup.Node, origin string) {
	read := func(field string, properties ...string) {
		for _, property := range properties {
			p.fill(field, r.clean(field, n.Text(property)), origin+"."+property)
		}
	}
	read(SKU, "sku")
	read(Name, "name")
	read(Brand, "brand", "manufacturer")
	read(GTIN, "gtin", "gtin13", "gtin14", "gtin12", "gtin8", "isbn", "ean")
	for _, image := range n.Nodes("image") {
		p.fill(Image, r.clean(Image, cmp.Or(image.Text("contentUrl"), image.Text("url"))), origin+".image")
	}
	if len(n.Nodes("image")) == 0 {
		read(Image, "image")
	}
}

// describeOffer reads the terms of an offer.
func (r *reading) describeOffer(p Product, offer markup.Node, origin string) {
	for _, property := range []string{"priceCurrency", "currency"} {
		p.fill(Currency, r.clean(Currency, offer.Text(property)), origin+"."+property)
	}
	p.fill(Availability, r.clean(Availability, offer.Text("availability")), origin+".availability")
	p.fill(Price, r.priceIn(offer, "price", p.Values[Currency]), origin+".price")
	specs := offer.Nodes("priceSpecification")
	markup.SortLast(specs, func(spec markup.Node) bool { return markup.ShortName(spec.Text("priceType")) != "SalePrice" })
	markup.SortLast(specs, func(spec markup.Node) bool { return vocabulary.Read(spec.Name()).Has(vocabulary.Condition) })
	markup.SortLast(specs, func(spec markup.Node) bool { return strings.EqualFold(spec.Text("valueAddedTaxIncluded"), "false") })
	for _, spec := range specs {
		p.fill(Currency, r.clean(Currency, spec.Text("priceCurrency")), origin+".priceSpecification.priceCurrency")
		for _, part := range append(spec.Nodes("priceSpecification"), spec) {
			if field := specifiedField(part); field != "" {
				p.fill(field, r.priceIn(part, "price", p.Values[Currency]), origin+".priceSpecification.price")
			}
		}
	}
	p.fill(Price, r.priceIn(offer, "lowPrice", p.Values[Currency]), origin+".lowPrice")
}

// specifiedField says which price a priceSpecification gives. It returns "" for a charge, an instalment or a member's price.
func specifiedField(spec markup.Node) string {
	kind := markup.Bare(markup.ShortName(spec.Text("priceType")))
	switch {
	case spec.IsConditional(), spec.Is("deliverychargespecification", "paymentchargespecification"):
		return ""
	case slices.Contains([]string{"listprice", "strikethroughprice", "msrp", "srp", "regularprice"}, kind):
		return ListPrice
	case kind != "" && kind != "saleprice":
		return ""
	case isPerMeasure(spec):
		return UnitPrice
	}
	return Price
}

// isPerMeasure reports whether a price is for a weight, a volume or a length. C62, H87 and EA are the codes for one piece.
func isPerMeasure(spec markup.Node) bool {
	for _, quantity := range append(spec.Nodes("referenceQuantity"), spec) {
		unit := cmp.Or(quantity.Text("unitCode"), quantity.Text("unitText"))
		switch {
		case len(quantity.Nodes("valueReference")) > 0:
			// The quantity is the pack's, and the reference is what to divide it by.
			return false
		case money.Float(quantity.Text("value")) > 1, unit != "" && !slices.Contains([]string{"C62", "H87", "EA"}, unit) && !vocabulary.Read(unit).Is(vocabulary.Piece):
			return true
		}
	}
	return false
}

func (r *reading) priceIn(n markup.Node, property, code string) string {
	// Some templates give the price as a thing: {"price": {"value": 30}}.
	for _, inner := range n.Nodes(property) {
		if amount := cmp.Or(inner.Text("price"), inner.Text("value")); amount != "" {
			n = markup.Node{property: amount}
			break
		}
	}
	text := outline.Squeeze(outline.Clip(n.Text(property), maxNotice))
	if values := n.Values(property); len(values) > 0 {
		if _, shown := values[0].(markup.ShownText); shown {
			return r.prices.ReadShownPrice(text, code)
		}
	}
	return r.prices.ReadDeclaredPrice(text, code)
}

// describeItem reads a product together with its first offer that has a price, or
// with one in another currency if that is what the page shows.
func (r *reading) describeItem(n markup.Node, origin string) Product {
	p := newProduct()
	r.describeProduct(p, n, origin)
	offers, chosen := n.Offers(), newProduct()
	for _, offer := range offers {
		terms := newProduct()
		r.describeOffer(terms, offer, origin+".offers")
		if price := terms.Values[Price]; price != "" && (chosen.Values[Price] == "" ||
			terms.Values[Currency] != chosen.Values[Currency] && r.prices.Shows(price) && !r.prices.Shows(chosen.Values[Price])) {
			chosen = terms
		}
	}
	p.inherit(chosen, Price, ListPrice, UnitPrice, Currency, Availability)
	for _, offer := range slices.DeleteFunc(n.Nodes("offers"), markup.Node.IsConditional) {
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
