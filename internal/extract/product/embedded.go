package product

import (
	"slices"
	"strings"
)

type memberField struct {
	field  string
	weight float64
}

// memberFields says what the members of embedded objects mean, by their bare keys.
var memberFields = func() map[string]memberField {
	table := map[string]memberField{}
	for meaning, keys := range map[memberField]string{
		{Price, 3}: "saleprice salesprice finalprice currentprice specialprice sellingprice sellprice offerprice discountedprice " +
			"pricenow nowprice unitsaleprice productsaleprice actualprice bestprice",
		{Price, 2.5}: "price productprice unitprice itemprice pricevalue priceamount displayprice formattedprice productunitprice " +
			"ecommtotalvalue ecommpvalue amount value",
		{Currency, 2}: "currency currencycode pricecurrency currencyiso productcurrency",
		{SKU, 3}: "sku productsku itemsku skucode articlenumber articleno itemnumber itemno productcode productnumber itemcode " +
			"productreference stylenumber stylecode",
		{SKU, 2}:          "productid prodid itemid skuid articleid goodsid goodsno productno ecommprodid contentids pid listingid adid partnumber reference",
		{SKU, 1.6}:        "id code",
		{GTIN, 2}:         "gtin gtin13 ean ean13 eancode upc barcode isbn",
		{Brand, 2}:        "brand brandname productbrand itembrand manufacturer manufacturername vendor",
		{Name, 2}:         "name productname itemname title producttitle displayname contentname",
		{Availability, 2}: "availability stockstatus instock isinstock available isavailable",
	} {
		for key := range strings.FieldsSeq(keys) {
			table[key] = meaning
		}
	}
	return table
}()

// contextKeys are members that are no value, but tell the shape of an object.
var contextKeys = map[string]bool{
	"handle": true, "publictitle": true, "option1": true, "variationid": true, "list": true, "position": true, "itemlistname": true,
}

// ownKeys are the names under which pages keep their one product.
var ownKeys = strings.Fields("product currentproduct productdata productdetail productdetails productinfo pdp pdpdata mainproduct detail selectedproduct")

// partKeys are the names of the objects that belong to the product that holds them.
var partKeys = strings.Fields("price prices pricing priceinfo pricedata pricedetails offer offers current currentprice final finalprice sale sales " +
	"saleprice sellingprice withtax gross pricerange minimumprice minvariantprice stock inventory selectedvariant")

// claimEmbedded reads the objects that are about the page's product: they have
// its name or its number, or stand where a page keeps its one product.
func (r *reading) claimEmbedded(objects []*object) {
	known := map[string]bool{}
	for _, t := range r.claims.tallies(SKU) {
		if t.weight >= quorum[SKU] && len(t.best.value) > 3 {
			known[strings.ToLower(t.best.value)] = true
		}
	}
	trust := map[*object]float64{}
	for _, o := range objects {
		if trust[o.parent] > 0 && slices.Contains(partKeys, o.key) {
			trust[o] = trust[o.parent]
		} else if len(o.members) > 0 || slices.Contains(ownKeys, o.key) {
			trust[o] = r.trust(o, known)
		}
		if trust[o.parent] > 0 && o.key == "brand" {
			r.claims.add(Brand, claim{source: fromScript, value: r.clean(Brand, o.get("name").value), weight: 2 * trust[o.parent], origin: "embedded JSON: brand.name"})
			continue
		}
		for _, m := range o.members {
			r.claimMember(o, m, trust[o])
		}
	}
}

// trust says how surely an object describes the page's product, from 0 to 1.
func (r *reading) trust(o *object, known map[string]bool) float64 {
	for up, at := 0, o; at != nil && up < 4; up, at = up+1, at.parent {
		for _, part := range [...]string{"related", "recommend", "upsell", "crosssell", "similar", "impression", "breadcrumb", "categor", "recently", "cartitems", "review"} {
			if strings.Contains(at.key, part) {
				return 0
			}
		}
	}
	named, misnamed, generic := false, false, true
	for _, m := range o.members {
		switch meaning := memberFields[m.key]; {
		case meaning.field == SKU && (known[strings.ToLower(m.value)] || r.address.mentions(m.value)):
			return 1
		case meaning.field == Name:
			like := r.namesPage(m.value)
			named, misnamed = named || like >= 0.85, misnamed || like < 0.4
		}
		generic = generic && !strings.HasPrefix(m.key, "product") && !strings.HasPrefix(m.key, "ecomm") && m.key != "contentids"
	}
	placed := slices.Contains(ownKeys, o.key) && !o.inList || o.key == "products" && o.parent != nil && o.parent.key == "detail"
	switch {
	case named:
		return 1
	case misnamed:
		return 0
	case placed:
		return 0.9
	case !generic && !o.inList && (o.parent == nil || o.parent.parent == nil):
		return 0.7
	}
	return 0
}

func (r *reading) claimMember(o *object, m member, trust float64) {
	meaning := memberFields[m.key]
	if meaning.field == Currency && !o.inList {
		// The currency is usually the whole page's.
		trust = max(trust, 0.5)
	}
	if meaning.field == "" || trust == 0 {
		return
	}
	part := slices.Contains(partKeys, o.key) && o.key != "selectedvariant"
	holdsAmount := part && o.key != "stock" && o.key != "inventory" || o.get("contentids").value != ""
	c := claim{source: fromScript, value: r.clean(meaning.field, m.value), weight: meaning.weight * trust, origin: o.origin(m)}
	switch {
	case part && (meaning.field == SKU || meaning.field == Name):
		return
	case meaning.field == SKU && len(c.value) < 3:
		return
	case meaning.field == GTIN && !isGTIN(c.value):
		return
	case meaning.field == Availability && c.value == "":
		c.value = stockFlag(m.value)
	case meaning.field == Price && (m.key == "amount" || m.key == "value") && !holdsAmount:
		return
	case meaning.field == Price && c.value != "":
		c.value = r.inUnits(o, c.value)
	}
	r.claims.add(meaning.field, c)
}

func (o *object) origin(m member) string {
	if o.key == "" {
		return "embedded JSON: " + m.name
	}
	return "embedded JSON: " + clip(o.key, 40) + "." + m.name
}

func stockFlag(value string) string {
	return map[string]string{"true": "InStock", "false": "OutOfStock"}[value]
}

// inUnits undoes a price in cents, known by the object's shape or by the price that the page shows.
func (r *reading) inUnits(o *object, value string) string {
	units := fromCents(value)
	switch {
	case units == value, r.shows(value):
		return value
	case r.shows(units), o.get("handle", "publictitle", "option1").key != "":
		return units
	}
	return value
}

// fromCents leaves alone a value that has decimals, or too few digits to be in cents.
func fromCents(value string) string {
	if len(value) < 3 || onlyDigits(value) != value {
		return value
	}
	return value[:len(value)-2] + "." + value[len(value)-2:]
}

func (r *reading) shows(value string) bool {
	if r.shown == nil {
		r.shown = map[string]bool{}
		for _, p := range r.prices {
			r.shown[sameness(Price, r.readAmount(p.digits, r.currencyOf(p.sign)))] = true
		}
	}
	return r.shown[sameness(Price, value)]
}
