package product

import "strings"

// attributeFields says what data attributes and form fields mean, by their bare names.
var attributeFields = func() map[string]memberField {
	table := map[string]memberField{}
	for meaning, keys := range map[memberField]string{
		{SKU, 3}:   "sku productsku itemsku articlenumber itemnumber productcode productnumber itemcode artnr asin",
		{SKU, 1.6}: "productid prodid pid itemid skuid articleid goodsid goodsno product productsid idproduct listingid adid masterid",
		{Price, 2}: "price productprice priceamount saleprice finalprice",
		{Brand, 2}: "brand productbrand",
		{GTIN, 2}:  "ean gtin upc barcode",
	} {
		for key := range strings.FieldsSeq(keys) {
			table[key] = meaning
		}
	}
	return table
}()

// claimAttributes reads the data attributes and hidden inputs near the title or the buy button.
func (r *reading) claimAttributes() {
	for i, e := range r.elements {
		if e.foreign || e.node.Data == "meta" {
			continue
		}
		for _, a := range e.node.Attr {
			if name, ok := strings.CutPrefix(a.Key, "data-"); ok && a.Val != "" && len(a.Val) <= maxID {
				r.claimAttribute(i, name, a.Val, a.Key)
			}
		}
		if e.node.Data == "input" && r.attr(i, "type") == "hidden" {
			name := r.attr(i, "name")
			if name == "" {
				name = r.attr(i, "id")
			}
			r.claimAttribute(i, name, r.attr(i, "value"), "name="+clip(name, 40))
		}
	}
}

func (r *reading) claimAttribute(i int, name, text, selector string) {
	meaning, known := attributeFields[bare(name)]
	if !known {
		// A long number that is both in the URL and on an element is the product's, whatever it is called.
		if len(text) < 6 || len(text) > 20 || onlyDigits(text) != text || !r.address.mentions(text) || strings.Contains(bare(name), "cat") {
			return
		}
		meaning = memberField{SKU, 1.5}
	}
	value := r.clean(meaning.field, text)
	if meaning.field == GTIN && !isGTIN(value) || meaning.field == SKU && (len(value) < 2 || strings.ContainsAny(value, "{[,")) {
		return
	}
	near := max(r.nearness(i, r.title), r.nearButton(i))
	if meaning.field == SKU && r.address.mentions(value) || r.contains(i, r.title) {
		near = 1
	}
	r.claims.add(meaning.field, claim{
		source: fromAttribute, value: value, weight: meaning.weight * min(0.45+near*0.75, 1.05),
		origin: "attribute: " + r.tag(i) + "[" + selector + "]",
	})
}
