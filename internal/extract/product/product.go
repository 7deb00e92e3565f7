// Package product finds the product on a shop's page without selectors.
//
// Find works in three steps. It finds the page's layout: the title, the buy buttons, the
// amounts of money, and the regions that are about other products. Then each signal makes
// weighted claims. Last, each field is settled: price.go, sku.go and stock.go have rules
// of their own, and for the other fields the best supported value wins.
//
// The weights are in weights.go, and the names of keys and meta tags in keys.go. Three
// packages read the page and decide nothing: outline its elements and class names, markup
// what it says to machines, and money its amounts. Package vocabulary has each language's words.
package product

import (
	"errors"

	"golang.org/x/net/html"

	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
	"trawl/internal/web/weburl"
)

// The fields of a product.
const (
	SKU          = "sku"
	Name         = "name"
	Price        = "price"
	Currency     = "currency"
	Availability = "availability"
	Brand        = "brand"
	GTIN         = "gtin"
	ListPrice    = "list_price"
	UnitPrice    = "unit_price"
	Image        = "image"
)

// ErrDisagree is the reason for giving no price where nothing settles which of two is right.
var ErrDisagree = errors.New("sources disagree")

// Page is a parsed page. Find does not change Doc.
type Page struct {
	Doc *html.Node
	URL weburl.URL
	// Locale says how numbers are written. When it is empty, the page decides.
	Locale string
	// Done makes Find give up, and return nothing, once it is closed. It may be nil.
	Done <-chan struct{}
}

func (p Page) cancelled() bool {
	select {
	case <-p.Done:
		return true
	default:
		return false
	}
}

// Product is the page's product, or one of its variants.
type Product struct {
	// ID is the SKU, else the GTIN, else the page's canonical path and query.
	// The products of one page have distinct IDs.
	ID string
	// Values lacks the fields that are unknown. A price is a JSON number, and an image's address is as the page wrote it.
	Values map[string]string
	// Origins says where each value came from.
	Origins map[string]string
	// Doubt says why there is no price although the page has candidates. It is nil otherwise.
	Doubt *Doubt
}

// Doubt is the reason for withholding a price.
type Doubt struct {
	// Reason is ErrDisagree or number.ErrAmbiguous.
	Reason error
	// Candidates names the values in question, and where they are.
	Candidates string
}

type element = outline.Element

// reading is what is known so far about one page.
type reading struct {
	page    *outline.Page
	meta    markup.Meta
	address address

	// title is the element that names the product, or nil.
	title *element
	// names are the names that the page gives itself.
	names []wordSet
	// buttons are the buy buttons outside foreign regions.
	buttons []*element
	// cards counts the teasers of other products.
	cards int

	prices *money.Prices

	claims ballot
	// soldOut is the first plain notice that the product is out of stock. Its value is empty if there is none.
	soldOut claim
	// ambiguous is the most prominent amount whose separator nothing settles. Its weight is zero if there is none.
	ambiguous claim
}

// Find returns the page's main product and then its variants. A page that is
// not about one product yields none.
func Find(p Page) []Product {
	if p.Doc == nil {
		return nil
	}
	r := &reading{page: outline.New(p.Doc), claims: newBallot()}
	r.meta = markup.ReadMeta(r.page)
	r.address = newAddress(p.URL, r.meta)
	blocks := markup.JSONLDBlocks(r.page)
	listed := markup.JSONLDItems(blocks)

	r.findTitle(listed)
	if p.cancelled() {
		return nil
	}
	r.prices = money.Find(r.page, r.meta.Language(), p.Locale)
	r.markForeign()
	r.findButtons()
	declared := r.mainItems(append(listed, markup.MicrodataItems(r.page, r.title)...))
	r.readPrices(declared)
	if p.cancelled() {
		return nil
	}

	// The order matters where a signal looks for the numbers that earlier ones have claimed.
	objects := markup.ScriptObjects(r.page, func(key string) bool { return memberKeys[key].names != "" })
	r.claimDeclared(declared)
	r.claimMeta()
	r.claimLooseProperties()
	r.claimLabels()
	r.claimAttributes()
	r.claimEmbedded(objects)
	r.claimAddress()
	if currency := r.claims.winner(Currency); currency != nil {
		r.prices.Prefer(currency.best.value)
	}
	r.claimShownPrices()
	r.claimShownStock()
	r.claimTitle()
	if p.cancelled() {
		return nil
	}
	variants := r.findVariants(declared, objects)

	main, overruled := r.settle()
	if !r.isProductPage(main, declared, blocks) {
		return nil
	}
	return r.records(main, overruled, variants)
}

// settle chooses the main product's values. It also returns the fields in which it did not believe the markup.
func (r *reading) settle() (main Product, overruled []string) {
	main = newProduct()
	price := r.choosePrice()
	main.Doubt = price.doubt
	if price.chosen != nil {
		main.take(Price, price.chosen.spelling())
		r.claimBesidePrice(price)
	}
	if price.overrules {
		overruled = append(overruled, Price, Currency)
	}
	if notice, soldOut := r.soldOutNotice(); soldOut {
		main.take(Availability, notice)
		overruled = append(overruled, Availability)
	}
	main.take(SKU, r.chooseSKU())
	main.take(ListPrice, r.chooseListPrice(main.Values[Price]))
	r.claimShownImage()
	for _, field := range []string{Name, Currency, Availability, Brand, GTIN, UnitPrice, Image} {
		if t := r.claims.winner(field); t != nil {
			main.take(field, t.best)
		}
	}
	return main, overruled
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

func (p Product) take(field string, c claim) { p.fill(field, c.value, c.origin) }

func (p Product) drop(fields ...string) {
	for _, field := range fields {
		delete(p.Values, field)
		delete(p.Origins, field)
	}
}

// inherit fills fields from another product.
func (p Product) inherit(from Product, fields ...string) {
	for _, field := range fields {
		p.fill(field, from.Values[field], from.Origins[field])
	}
}
