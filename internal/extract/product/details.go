package product

import (
	"trawl/internal/extract/number"
	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/tree"
)

// claimBesidePrice claims what the page shows with the chosen price: its currency, the old price and the unit price.
func (r *reading) claimBesidePrice(price verdict) {
	shown := price.chosen.by[fromText].amount
	if shown == nil {
		return
	}
	weight := likelyWeight
	if !price.chosen.isDeclared() {
		// The declared currency has lost with the declared price.
		weight = jsonLDWeight * float64(sourceCount)
	}
	r.claims.add(Currency, shownClaim(shown.Element, number.ISOCode(r.prices.CurrencyOf(shown.Sign)), weight))
	for _, a := range r.prices.Beside(shown) {
		switch a.Role {
		case money.Old:
			r.claims.add(ListPrice, amountClaim(a, jsonLDWeight))
		case money.Regular:
			r.claims.add(ListPrice, amountClaim(a, sureWeight))
		case money.PerUnit:
			r.claims.add(UnitPrice, amountClaim(a, jsonLDWeight))
		default:
		}
	}
}

// chooseListPrice returns the best supported old price that is above the price.
func (r *reading) chooseListPrice(price string) claim {
	for _, t := range r.claims.tallies(ListPrice) {
		if isListPrice(t.best.value, price) {
			return t.best
		}
	}
	return claim{}
}

// isListPrice refuses an amount so far above the price that it must be in cents.
func isListPrice(list, price string) bool {
	const largestFactor = 20
	return money.Float(price) < money.Float(list) && money.Float(list) < largestFactor*money.Float(price)
}

// claimShownImage claims the first picture that has the product's name, or else the first whose class says "product".
func (r *reading) claimShownImage() {
	if r.claims.winner(Image) != nil {
		return
	}
	for _, e := range r.page.Elements {
		if e.Tag() != "img" || e.Foreign {
			continue
		}
		switch {
		case r.likenessToPage(e.Attr("alt")) >= similarName:
			r.claims.add(Image, shownClaim(e, tree.ImageSource(e.Node), sureWeight))
		case e.NearHints().Has(outline.Product) && !e.NearHints().Has(outline.Brand|outline.Count):
			r.claims.add(Image, shownClaim(e, tree.ImageSource(e.Node), lastResortWeight))
		}
	}
}
