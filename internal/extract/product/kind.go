package product

import (
	"path"
	"slices"
	"strings"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

const (
	// leastListing is the number of cards from which a page looks like a listing.
	leastListing = 2
	// leastPriceList is the number of equally prominent prices from which it looks like a price list.
	leastPriceList = 3
)

// isProductPage tells a product's page from a listing, an article, a cart, an error page or a home page.
func (r *reading) isProductPage(main Product, declared []*markup.Item, blocks []any) bool {
	price, sku := r.claims.winner(Price), r.claims.winner(SKU)
	switch {
	case r.isErrorPage(declared, sku):
		return false
	case len(declared) > 0:
		return r.isForSale(declared, price, sku)
	case r.title != nil && vocabulary.Read(strings.TrimRight(r.title.Text(), " ()0123456789")).Is(vocabulary.CartTitle):
		return false
	case r.meta.SaysProduct():
		// A script may fill in all else.
		isLone := r.cards < leastListing && main.Values[Name] != "" && (len(r.buttons) > 0 || r.address.isProductLike())
		return price != nil || sku != nil || isLone
	case main.Values[Name] == "", price == nil && (sku == nil || len(r.buttons) == 0 && sku.shownWeight() < firmLabelWeight && !r.isNumberedProduct(sku)):
		return false
	}
	return r.evidence(price, sku, blocks) >= leastEvidence
}

// evidence adds up the signs for and against a product on a page that declares none.
func (r *reading) evidence(price, sku *tally, blocks []any) int {
	hasButton, stock := len(r.buttons) > 0, r.claims.winner(Availability)
	isSureSKU := sku != nil && sku.weight >= wellBackedSKU
	rivals := r.rivalPrices(price)
	total := 0
	for _, sign := range []struct {
		holds  bool
		points int
	}{
		{hasButton, 2},
		{sku != nil, 1},
		{r.isNumberedProduct(sku), 1},
		// A number and a price, both by the name, back each other.
		{isSureSKU || sku.shownWeight() >= quorum(SKU) && price.shownWeight() >= plausiblePrice, 1},
		{price != nil && price.weight > price.shownWeight()+possibleWeight, 2},
		{price.shownWeight() >= clearPrice, 1},
		{price.shownWeight() >= clearPrice && stock != nil && stock.best.weight > lastResortWeight, 1},
		// A product that is sold out may show its number and no price.
		{price == nil && !r.claims.has(Availability, fromText), -1},
		{r.cards >= leastListing && sku.shownWeight() < firmLabelWeight && price.shownWeight() < clearPrice+tieMargin, -1},
		{!hasButton && r.address.page.Target() == "/" && r.address.canonical.Target() == "/", -1},
		{r.saysOtherKind(blocks), -2},
		{!isSureSKU && price != nil && r.isTeased(price.by[fromText].amount), -4},
		// A price list has several prices that are as prominent as the best, each with its button. A product has one number.
		{rivals >= leastPriceList && len(r.buttons) >= leastPriceList && !isSureSKU, -3},
		{rivals > leastPriceList, -1},
		{rivals > 2*leastPriceList, -1},
	} {
		if sign.holds {
			total += sign.points
		}
	}
	return total
}

// isNumberedProduct reports whether the text labels a number, and either says that the product is sold out or has a product's address with that number.
func (r *reading) isNumberedProduct(sku *tally) bool {
	return sku.shownWeight() >= quorum(SKU) && (r.soldOut.value != "" || sku.has(fromURL) && r.address.isProductLike())
}

// rivalPrices counts the amounts that are nearly as well supported as the best, which is one of them.
func (r *reading) rivalPrices(best *tally) int {
	return len(slices.DeleteFunc(r.claims.tallies(Price), func(t *tally) bool { return best == nil || t.weight <= best.weight-rivalMargin }))
}

// isForSale tells a declared product from a listing, a service or a shop that declares itself one, to get stars in search results.
func (r *reading) isForSale(declared []*markup.Item, price, sku *tally) bool {
	hasPrice := func(offer markup.Node) bool {
		return offer.Text("price") != "" || len(offer.Nodes("priceSpecification")) > 0
	}
	for _, it := range declared {
		if it.Node.Text("sku") != "" || len(it.Node.Nodes("hasVariant")) > 0 || slices.ContainsFunc(it.Node.Offers(), hasPrice) {
			return true
		}
	}
	if price == nil && sku == nil {
		hasSign := len(r.buttons) > 0 || r.claims.winner(Availability) != nil || r.claims.winner(GTIN) != nil || r.address.isProductLike()
		if !hasSign || r.title != nil && r.likenessToPage(declared[0].Node.Name()) < relatedName {
			return false
		}
	}
	return r.cards < leastListing || len(r.buttons) > 0 || price.shownWeight() >= clearPrice && r.rivalPrices(price) < leastPriceList || sku.shownWeight() >= firmLabelWeight
}

// isErrorPage recognises a page that answers 200 to say that there is no such page.
func (r *reading) isErrorPage(declared []*markup.Item, sku *tally) bool {
	saysSo := func(text string) bool {
		t := vocabulary.Read(text)
		isGone := t.Has(vocabulary.Product) && t.Has(vocabulary.Discontinued) && len(t.Words) <= longestGoneHeading
		return t.Has(vocabulary.NotFound) || isGone || len(t.Words) > 0 && t.Words[0].Text == "404" && (len(t.Words) == 1 || t.Gap(1) != " ")
	}
	// A T-shirt may be called "404 Not Found".
	if sku.shownWeight() >= firmLabelWeight || slices.ContainsFunc(declared, func(it *markup.Item) bool { return r.likenessToPage(it.Node.Name()) >= similarName }) {
		return false
	}
	texts := []string{r.meta["title"], path.Base(r.address.canonical.Path())}
	if r.title != nil {
		// Under a heading such as "Oops!", the next line says it.
		below, _, _ := strings.Cut(strings.TrimSpace(r.page.Text[r.title.End:]), "\n")
		texts = append(texts, r.title.Text())
		if vocabulary.Read(outline.Clip(below, smallCard)).Has(vocabulary.NotFound) && len(declared) == 0 {
			return true
		}
	}
	return slices.ContainsFunc(texts, saysSo)
}

// longestGoneHeading is the most words in a heading such as "This product is no longer available".
const longestGoneHeading = 8

func (r *reading) saysOtherKind(blocks []any) bool {
	hasButton := len(r.buttons) > 0
	if kind := strings.ToLower(r.meta["og:type"]); kind == "product.group" || kind == "article" && !hasButton {
		return true
	}
	for _, top := range (markup.Node{"blocks": blocks}).Nodes("blocks") {
		for _, n := range append(top.Nodes("@graph"), top) {
			if n.Is("collectionpage", "searchresultspage", "checkoutpage", "newsarticle", "blogposting") || n.Is("article", "itemlist") && !hasButton {
				return true
			}
		}
	}
	return false
}
