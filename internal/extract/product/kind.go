package product

import (
	"slices"
	"strings"
)

// minListing is the number of cards from which a page looks like a listing.
const minListing = 2

// isProductPage tells a product's page from a listing, an article, a cart or a home page.
func (r *reading) isProductPage(main Product, declared []item, blocks []any) bool {
	if len(declared) > 0 {
		return !r.isCategory(declared)
	}
	if r.title != none && cartTitles.is(strings.TrimRight(r.textOf(r.title), " ()0123456789")) {
		return false
	}
	price, sku := r.winner(Price), r.winner(SKU)
	if r.meta.saysProduct() {
		return price != nil || sku != nil || r.cards < minListing && main.Values[Name] != "" && len(r.buttons) > 0
	}
	if price == nil && (sku == nil || len(r.buttons) == 0 && sku.by[fromText].weight < 4.5) || main.Values[Name] == "" {
		return false
	}
	evidence := r.evidence(price, sku)
	numbered := sku != nil && sku.by[fromText].weight >= 4.5
	if r.cards >= minListing && !numbered && (price == nil || price.by[fromText].weight < 5) {
		evidence--
	}
	if r.address.page.Target() == "/" && r.address.canonical.Target() == "/" && len(r.buttons) == 0 {
		evidence--
	}
	if r.saysOtherKind(blocks) {
		evidence -= 2
	}
	return evidence >= 2
}

// evidence counts the signs of a product on a page that declares none.
func (r *reading) evidence(price, sku *tally) int {
	count := 0
	if len(r.buttons) > 0 {
		count += 2
	}
	if sku != nil {
		count++
		if sku.weight >= 4.4 {
			count++
		}
	}
	if price == nil {
		// A product that is sold out may show its number and no price.
		if r.claims.has(Availability, fromText) {
			count++
		}
		return count - 1
	}
	if sku != nil && sku.weight < 4.4 && sku.by[fromText].weight >= quorum[SKU] && price.by[fromText].weight >= 3.5 {
		// A number and a price, both by the name, back each other.
		count++
	}
	if price.weight > price.by[fromText].weight+2 {
		count += 2
	}
	if price.by[fromText].weight >= 4.5 {
		count++
		if t := r.winner(Availability); t != nil && t.best.weight > 1 {
			count++
		}
	}
	return count - r.rivalPrices(price)
}

// rivalPrices is large on a price list or a cart, where many amounts are as prominent as the best.
func (r *reading) rivalPrices(best *tally) int {
	rivals := 0
	for _, t := range r.claims.tallies(Price) {
		if t.weight > best.weight-1.6 {
			rivals++
		}
	}
	if rivals >= 3 && len(r.buttons) >= 3 {
		return 3
	}
	return rivals / 4
}

// isCategory recognises a listing that declares itself one product, to get stars in search results.
func (r *reading) isCategory(declared []item) bool {
	for _, it := range declared {
		if it.text("sku") != "" || len(it.nodes("hasVariant")) > 0 || slices.ContainsFunc(it.offers(), func(o node) bool { return o.text("price") != "" }) {
			return false
		}
	}
	price := r.winner(Price)
	if price == nil && r.winner(SKU) == nil && r.namesPage(declared[0].name()) < 0.5 && r.title != none {
		return true
	}
	return r.cards >= minListing && len(r.buttons) == 0 && (price == nil || price.by[fromText].weight < 3.5)
}

func (r *reading) saysOtherKind(blocks []any) bool {
	if kind := strings.ToLower(r.meta["og:type"]); kind == "product.group" || kind == "article" && len(r.buttons) == 0 {
		return true
	}
	for _, block := range blocks {
		top := node{"top": block}
		for _, n := range top.nodes("top") {
			for _, thing := range append(n.nodes("@graph"), n) {
				if thing.is("collectionpage", "searchresultspage", "checkoutpage", "newsarticle", "blogposting") || thing.is("article", "itemlist") && len(r.buttons) == 0 {
					return true
				}
			}
		}
	}
	return false
}
