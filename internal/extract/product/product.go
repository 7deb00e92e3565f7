// Package product finds the product on a shop's page without selectors.
//
// Each source (schema.org markup, meta tags, embedded JSON, attributes, the
// visible text) makes weighted claims. For each field, the value that the most
// weight agrees on wins, if it has enough.
package product

import (
	"golang.org/x/net/html"

	"trawl/internal/web/weburl"
)

// The keys of Product.Values and Product.Origins.
const (
	SKU          = "sku"
	Name         = "name"
	Price        = "price"
	Currency     = "currency"
	Availability = "availability"
	Brand        = "brand"
	GTIN         = "gtin"
)

// Page is a parsed page. Find does not change Doc.
type Page struct {
	Doc *html.Node
	URL weburl.URL
	// Locale says how numbers are written. When it is empty, the page decides.
	Locale string
}

// Product is the page's product, or one of its variants.
type Product struct {
	// ID is the SKU, else the GTIN, else the page's canonical path and query.
	// The products of one page have distinct IDs.
	ID string
	// Values lacks the fields that are unknown. A price is a JSON number.
	Values map[string]string
	// Origins says where each value came from.
	Origins map[string]string
}

// reading is what is known so far about one page.
type reading struct {
	*outline
	locale  string
	address address
	meta    metaTags
	// title is the element that names the product, or none.
	title int
	// titles are the names that the page gives itself.
	titles []wordSet
	// buttons are the buy buttons outside cards and other foreign regions.
	buttons []int
	prices  []shownPrice
	// shown holds the values of prices, once they are asked for.
	shown map[string]bool
	// cards counts the teasers of other products.
	cards int
	style numberStyle
	// currencies are those of the countries that the page points to.
	currencies []string
	claims     ballot
}

// Find returns the page's main product and then its variants. A page that is
// not about one product yields none.
func Find(p Page) []Product {
	if p.Doc == nil {
		return nil
	}
	r := &reading{outline: newOutline(p.Doc), locale: p.Locale, claims: newBallot()}
	r.meta = r.readMeta()
	r.address = newAddress(p.URL, r.meta)
	blocks := r.jsonLDBlocks()
	listed := jsonLDItems(blocks)

	r.findTitle(listed)
	r.findPrices()
	r.markForeign()
	r.findButtons()
	r.style, r.currencies = r.numberStyle(), r.localCurrencies()

	declared := r.mainItems(append(listed, r.microdataItems()...))
	r.claimDeclared(declared)
	r.claimMeta()
	r.claimLooseProperties()
	r.claimLabels()
	r.claimAttributes()
	objects := r.scriptObjects()
	r.claimEmbedded(objects)
	r.claimAddress()
	r.claimShownPrices()
	r.claimShownAvailability()
	r.claimTitle()
	variants := r.findVariants(declared, objects)

	main := r.elect()
	if !r.isProductPage(main, declared, blocks) {
		return nil
	}
	return r.records(main, variants)
}

func newProduct() Product {
	return Product{Values: map[string]string{}, Origins: map[string]string{}}
}

// fill sets a field unless it has a value.
func (p Product) fill(field, value, origin string) {
	if value != "" && p.Values[field] == "" {
		p.Values[field], p.Origins[field] = value, origin
	}
}

// inherit fills fields from another product.
func (p Product) inherit(from Product, fields ...string) {
	for _, field := range fields {
		p.fill(field, from.Values[field], from.Origins[field])
	}
}
