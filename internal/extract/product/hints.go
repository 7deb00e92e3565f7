package product

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// hint is a set of things that an element's tag, class and ID say about it.
type hint uint32

const (
	hintPrice hint = 1 << iota
	hintCurrent
	// hintRegular is the price paid on some platforms, and the old one on others.
	hintRegular
	hintOld
	// hintExtra is an amount that is not the price: shipping, a saving, an instalment.
	hintExtra
	hintHidden
	// hintForeign is a part of the page that is about something else.
	hintForeign
	hintProduct
	hintName
	hintCard
	hintSKU
	hintNumber
	hintBrand
	hintStock
	hintAdd
	hintCart
	hintBuy
	hintDisabled
)

func (h hint) has(other hint) bool { return h&other != 0 }
func (h hint) all(other hint) bool { return h&other == other }

//nolint:misspell // The words are in many languages.
var hintWords = byWord(map[hint]string{
	hintPrice: "price prices pricing prc preis prix precio prezzo preco prijs pris cena cijena hinta fiyat pret harga kaina money amount cost valor",
	hintCurrent: "sale sales special final current now our new offer actual promo main selling sell discounted reduced " +
		"deal best primary pay por",
	hintRegular: "regular normal standard base full",
	hintOld: "old was before rrp msrp srp uvp pvpr compare compared strike striked strikethrough strikeout struck stroke crossed " +
		"through linethrough original orig origin previous prev former retail barre ancien tachado anterior antes " +
		"streich statt market mrp slashed del",
	hintExtra: "shipping ship delivery postage freight versand frete envio livraison save saving savings saved economy economia " +
		"installment installments instalment instalments parcela parcelas parcelado parcelamento cuota cuotas monthly month finance " +
		"financing credit leasing klarna afterpay affirm points bonus cashback reward rewards coupon voucher deposit fee " +
		"excl excluding ex eco ecotax warranty insurance tier grundpreis ppu subtotal diff difference approx converted conv",
	hintForeign: "related upsell upsells crosssell crosssells xsell recommend recommended recommendation recommendations reco recos recs " +
		"similar recently viewed suggested suggestions suggestion accessories alsobought together bestsellers minicart minibasket " +
		"minibag footer navbar megamenu menu cookie cookies consent newsletter sponsored autocomplete filter filters facet facets",
	hintProduct:  "product prod pdp item goods article produit produkt producto produto prodotto artikel",
	hintName:     "name title heading headline nom titre nombre titulo",
	hintCard:     "card tile teaser thumb thumbnail miniature slide",
	hintSKU:      "sku artnr artno artnum articul artikul artikelnummer artikelnr articlenumber ordernumber varenummer varenr cikkszam",
	hintNumber:   "code number num no nr id ref reference referencia codigo codice kod nummer",
	hintBrand:    "brand manufacturer vendor marque marca marke hersteller",
	hintStock:    "stock instock outofstock soldout availability available unavailable avail inventory disponibilite disponibilidad",
	hintAdd:      "add",
	hintCart:     "cart basket bag trolley",
	hintBuy:      "buy addtocart addtobasket addtobag add2cart tocart atc buybox buynow comprar",
	hintDisabled: "disabled",
})

func byWord(lists map[hint]string) map[string]hint {
	table := map[string]hint{}
	for h, list := range lists {
		for word := range strings.FieldsSeq(list) {
			table[word] |= h
		}
	}
	return table
}

func (b *outliner) hintsOf(n *html.Node) hint {
	var h hint
	switch n.Data {
	case "s", "del", "strike":
		h = hintOld
	case "ins":
		h = hintCurrent
	case "nav", "footer", "pre":
		h = hintForeign
	case "html", "body":
		return 0
	}
	for _, a := range n.Attr {
		switch key := a.Key; {
		case isNaming(key):
			known, ok := b.known[a.Val]
			if !ok {
				known = classHints(a.Val)
				b.known[a.Val] = known
			}
			h |= known
		case key == "style":
			h |= styleHints(a.Val)
		case key == "hidden":
			h |= hintHidden
		case key == "disabled":
			h |= hintDisabled
		}
	}
	return h
}

// isNaming reports whether an attribute names its element. Where class names are
// generated, the hooks for a shop's own tests still say what things are.
func isNaming(attribute string) bool {
	switch attribute {
	case "class", "id", "itemprop", "data-price-type", "data-hook", "data-cy", "data-e2e", "data-at", "data-ui-id", "data-selenium", "data-locator":
		return true
	}
	return strings.HasPrefix(attribute, "data-test") || strings.HasPrefix(attribute, "data-qa") || strings.HasPrefix(attribute, "data-automation")
}

func styleHints(style string) hint {
	style = strings.ToLower(strings.ReplaceAll(style, " ", ""))
	switch {
	case strings.Contains(style, "display:none"), strings.Contains(style, "visibility:hidden"):
		return hintHidden
	case strings.Contains(style, "line-through"):
		return hintOld
	}
	return 0
}

func classHints(classes string) hint {
	var all hint
	for class := range strings.FieldsSeq(classes) {
		all |= readClass(class)
	}
	return all
}

// readClass corrects the hints of a class's words by how they combine.
func readClass(class string) hint {
	name := strings.Join(nameParts(class), "-")
	holds := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	h := nameHints(class)
	if name == "hidden" || name == "hide" || name == "is-hidden" || holds("print") && holds("only", "visible", "display") {
		h |= hintHidden
	}
	if holds("list-price", "listprice", "-price-list") {
		h |= hintOld
	}
	// "text-base" and "w-full" are about looks.
	if style, _, _ := strings.Cut(name, "-"); !h.has(hintPrice) && slices.Contains([]string{"text", "font", "leading", "w", "h", "rounded"}, style) {
		h &^= hintRegular
	}
	// "has-old-price" is the box around both prices.
	if strings.HasPrefix(name, "has-") || strings.HasPrefix(name, "no-") || holds("with-", "without-") {
		h &^= hintOld | hintExtra | hintForeign
	}
	switch {
	case holds("cross-sell", "up-sell", "also-"), h.has(hintCart) && holds("mini", "drawer", "header"):
		h |= hintForeign
	case holds("unit-price", "price-per", "per-unit", "without-tax", "without-vat"):
		h = h&^hintCurrent | hintRegular
	case h.all(hintAdd | hintCart):
		h |= hintBuy
	case h.all(hintProduct|hintNumber) && !h.has(hintPrice):
		h |= hintSKU
	}
	return h
}

// nameHints reads a name such as "product-price__old", "oldPrice" or "oldprice".
func nameHints(name string) hint {
	var h hint
	for _, part := range nameParts(name) {
		if known, ok := hintWords[part]; ok {
			h |= known
			continue
		}
		for _, stem := range [...]string{"price", "preis", "product", "item"} {
			if before, after, ok := strings.Cut(part, stem); ok {
				h |= hintWords[stem] | hintWords[before] | hintWords[after]
			}
		}
	}
	return h
}

// nameParts splits an identifier at humps and at all but letters, in lower case.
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
		if start = i; !letter {
			start++
		}
	}
	return parts
}

func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// bare reduces a key to lower-case letters and digits, so that product_id,
// productId and product-id are one.
func bare(key string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case 'A' <= c && c <= 'Z':
			return c + 'a' - 'A'
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9':
			return c
		}
		return -1
	}, key)
}
