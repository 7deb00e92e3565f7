package outline

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Hint is a set of things that an element's tag, class and ID say about it.
type Hint uint32

// The hints. hintsByWord lists the words that give each.
const (
	Price Hint = 1 << iota
	// Amount is a price only if it has a currency sign, since reviews have an amount too.
	Amount
	Current
	// Regular is the price to pay on some platforms, and the old one on others.
	Regular
	Old
	// Net is a price without tax.
	Net
	PerUnit
	// Extra is an amount that is not the price: shipping, a saving, an instalment, a member's price.
	Extra
	// Count is a number that is no money: a rating, a quantity.
	Count
	Hidden
	// Foreign is a part of the page that is about something else.
	Foreign
	Product
	Name
	// Card is the teaser of a product.
	Card
	SKU
	Number
	Brand
	Stock
	Add
	Cart
	Buy
	Disabled
)

// Has reports whether any of the other hints is in the set.
func (h Hint) Has(other Hint) bool { return h&other != 0 }

// HasAll reports whether all of the other hints are in the set.
func (h Hint) HasAll(other Hint) bool { return h&other == other }

//nolint:misspell // The words are in many languages.
var hintsByWord = byWord(map[Hint]string{
	Price:   "price prices pricing prc preis prix precio prezzo preco prijs pris cena cijena hinta fiyat pret harga kaina money cost valor",
	Amount:  "amount",
	Current: "sale sales special final current now our new offer actual promo main selling sell discounted reduced deal best primary pay por",
	Regular: "regular normal standard base full retail",
	Old: "old was before rrp msrp srp uvp pvpr compare compared strike striked strikethrough strikeout struck stroke crossed " +
		"through linethrough original orig origin previous prev former barre ancien tachado anterior antes streich statt market mrp slashed del",
	Net:     "excl excluding ex exvat net netto novat ht",
	PerUnit: "grundpreis ppu",
	Extra: "shipping ship delivery postage freight versand frete envio livraison save saving savings saved economy economia " +
		"installment installments instalment instalments parcela parcelas parcelado parcelamento cuota cuotas monthly month finance " +
		"financing credit leasing klarna afterpay affirm points bonus cashback reward rewards coupon voucher deposit fee " +
		"eco ecotax warranty insurance tier subtotal diff difference approx converted conv member members club loyalty vip omnibus",
	Count: "review reviews rating ratings stars qty quantity count percent percentage",
	Foreign: "related upsell upsells crosssell crosssells xsell recommend recommended recommendation recommendations reco recos recs " +
		"similar recently viewed suggested suggestions suggestion accessories alsobought together bestsellers minicart minibasket " +
		"minibag footer navbar megamenu menu cookie cookies consent newsletter sponsored autocomplete filter filters facet facets successor",
	Product:  "product prod pdp item goods article produit produkt producto produto prodotto artikel",
	Name:     "name title heading headline nom titre nombre titulo",
	Card:     "card tile teaser thumb thumbnail miniature slide",
	SKU:      "sku artnr artno artnum articul artikul artikelnummer artikelnr articlenumber ordernumber varenummer varenr cikkszam",
	Number:   "code number num no nr id ref reference referencia codigo codice kod nummer",
	Brand:    "brand manufacturer vendor marque marca marke hersteller",
	Stock:    "stock instock outofstock soldout sold availability available unavailable avail inventory disponibilite disponibilidad",
	Add:      "add",
	Cart:     "cart basket bag trolley",
	Buy:      "buy addtocart addtobasket addtobag add2cart tocart atc buybox buynow comprar",
	Disabled: "disabled",
})

func byWord(lists map[Hint]string) map[string]Hint {
	table := map[string]Hint{}
	for h, list := range lists {
		for word := range strings.FieldsSeq(list) {
			table[word] |= h
		}
	}
	return table
}

func (b *builder) hintsOf(n *html.Node) Hint {
	var h Hint
	switch n.Data {
	case "s", "del", "strike":
		h = Old
	case "ins":
		h = Current
	case "nav", "footer", "pre":
		h = Foreign
	case "html", "body":
		return 0
	}
	for _, a := range n.Attr {
		switch {
		case namesElement(a.Key):
			h |= b.classHints(a.Val)
		case a.Key == "style":
			h |= styleHints(a.Val)
		case a.Val == "true" && strings.Contains(a.Key, "strike"):
			h |= Old
		case a.Key == "hidden":
			h |= Hidden
		case a.Key == "disabled", a.Key == "aria-disabled" && a.Val == "true":
			h |= Disabled
		}
	}
	return h
}

// namesElement reports whether an attribute names its element. Where class names are
// generated, the hooks for a shop's own tests still say what things are.
func namesElement(attribute string) bool {
	switch attribute {
	case "class", "id", "itemprop", "data-price-type", "data-hook", "data-cy", "data-e2e", "data-at", "data-ui-id", "data-selenium", "data-locator":
		return true
	}
	return strings.HasPrefix(attribute, "data-test") || strings.HasPrefix(attribute, "data-qa") || strings.HasPrefix(attribute, "data-automation")
}

func styleHints(style string) Hint {
	style = strings.ToLower(strings.ReplaceAll(style, " ", ""))
	switch {
	case strings.Contains(style, "display:none"), strings.Contains(style, "visibility:hidden"):
		return Hidden
	case strings.Contains(style, "line-through"):
		return Old
	}
	return 0
}

func (b *builder) classHints(classes string) Hint {
	var all Hint
	for class := range strings.FieldsSeq(classes) {
		h, known := b.hintsByClass[class]
		if !known {
			h = readClass(class)
			b.hintsByClass[class] = h
		}
		all |= h
	}
	// In "hidden md:block" and "d-none d-md-block", only small screens hide the element.
	if all.Has(Hidden) && (strings.Contains(classes, ":block") || strings.Contains(classes, ":flex") || strings.Contains(classes, " d-")) {
		all &^= Hidden
	}
	return all
}

// readClass corrects the hints of a class's words by how they combine.
func readClass(class string) Hint {
	parts := nameParts(class)
	name, h := strings.Join(parts, "-"), partHints(parts)
	holds := func(pieces ...string) bool {
		return slices.ContainsFunc(pieces, func(piece string) bool { return strings.Contains(name, piece) })
	}
	if hides(class, parts) || holds("print") && holds("only", "visible", "display") {
		h |= Hidden
	}
	if holds("list-price", "listprice", "-price-list") {
		h |= Old
	}
	// "text-base" and "w-full" are about looks.
	if style, _, _ := strings.Cut(name, "-"); !h.Has(Price) && slices.Contains([]string{"text", "font", "leading", "w", "h", "rounded"}, style) {
		h &^= Regular
	}
	// "has-old-price" is the box around both prices.
	if strings.HasPrefix(name, "has-") || strings.HasPrefix(name, "no-") || holds("with-", "without-", "non-member") {
		h &^= Old | Extra | Foreign
	}
	switch {
	case holds("cross-sell", "up-sell", "also-"), h.Has(Cart) && holds("mini", "drawer", "header"):
		h |= Foreign
	case holds("unit-price", "price-per", "per-unit", "price-unit"):
		h |= PerUnit
	case holds("without-tax", "without-vat", "no-vat"):
		h |= Net
	case h.HasAll(Add | Cart):
		h |= Buy
	case h.HasAll(Product|Number) && !h.Has(Price):
		h |= SKU
	}
	return h
}

// hides recognises "hidden", also after a style sheet's short prefix, but not after a screen size: "md:hidden".
func hides(class string, parts []string) bool {
	const longestPrefix = 3
	if len(parts) == 2 && len(parts[0]) <= longestPrefix && !slices.Contains([]string{"xs", "sm", "md", "lg", "xl", "sr", "v", "not"}, parts[0]) {
		parts = parts[1:]
	}
	return class == "d-none" || len(parts) == 1 && (parts[0] == "hidden" || parts[0] == "hide") && !strings.Contains(class, ":")
}

// NameHints reads a name such as "product-price__old", "oldPrice" or "oldprice".
func NameHints(name string) Hint { return partHints(nameParts(name)) }

func partHints(parts []string) Hint {
	var h Hint
	for _, part := range parts {
		if known, ok := hintsByWord[part]; ok {
			h |= known
			continue
		}
		for _, stem := range [...]string{"price", "preis", "product", "item"} {
			if before, after, ok := strings.Cut(part, stem); ok {
				h |= hintsByWord[stem] | hintsByWord[before] | hintsByWord[after]
			}
		}
	}
	return h
}

// nameParts splits an identifier where a capital follows a small letter and at all but letters, in lower case.
func nameParts(name string) []string {
	var parts []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && (isLower(name[i]) || isUpper(name[i]))
		if letter && (i == start || !isUpper(name[i]) || !isLower(name[i-1])) {
			continue
		}
		if i > start {
			parts = append(parts, strings.ToLower(name[start:i]))
		}
		start = i
		if !letter {
			start++
		}
	}
	return parts
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
