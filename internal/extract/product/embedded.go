package product

import (
	"cmp"
	"slices"
	"strings"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/outline"
)

// claimEmbedded reads the objects that are about the page's product: they have
// its name or its number, or stand where a page keeps its one product.
func (r *reading) claimEmbedded(objects []*markup.Object) {
	knownSKUs := map[string]bool{}
	for _, t := range r.claims.tallies(SKU) {
		knownSKUs[strings.ToLower(t.best.value)] = t.weight >= quorum(SKU) && len(t.best.value) >= shortestID
	}
	trust := map[*markup.Object]float64{}
	for _, o := range objects {
		switch parent := trust[o.Parent]; {
		case parent > 0 && o.Key == "brand":
			r.claims.add(Brand, claim{source: fromScript, value: r.clean(Brand, o.Get("name").Value), weight: possibleWeight * parent, origin: "embedded JSON: brand.name"})
			continue
		case parent > 0 && slices.Contains(partKeys, o.Key) && isOtherPrice(o):
		case parent > 0 && slices.Contains(partKeys, o.Key):
			trust[o] = parent
		case slices.ContainsFunc(o.Members, isValue) || slices.Contains(ownKeys, o.Key):
			trust[o] = r.trust(o, knownSKUs)
		}
		for _, m := range o.Members {
			r.claimMember(o, m, trust[o])
		}
	}
}

// isOtherPrice recognises one of a list of prices that is not the one to pay: {type: "member", value: 20}.
func isOtherPrice(o *markup.Object) bool {
	kind := o.Get("pricetype", "type").Value
	return o.InList && (strings.HasPrefix(markup.Bare(kind), "list") || outline.NameHints(kind).Has(outline.Old|outline.Net|outline.Extra))
}

func isValue(m markup.Member) bool { return memberKeys[m.Key].field != "" }

// trust says how surely an object describes the page's product, from 0 to 1.
func (r *reading) trust(o *markup.Object, knownSKUs map[string]bool) float64 {
	const levels = 4
	for up, at := 0, o; at != nil && up < levels; up, at = up+1, at.Parent {
		if slices.ContainsFunc(foreignKeys, func(part string) bool { return strings.Contains(at.Key, part) }) {
			return 0
		}
	}
	isMisnamed, isTracking := false, false
	for _, m := range o.Members {
		switch memberKeys[m.Key].field {
		case SKU:
			if knownSKUs[strings.ToLower(m.Value)] || r.address.mentions(m.Value) {
				return namedTrust
			}
		case Name:
			like := r.likenessToPage(m.Value)
			if like >= sameName {
				return namedTrust
			}
			isMisnamed = isMisnamed || like < unlikeName
		}
		isTracking = isTracking || strings.HasPrefix(m.Key, "product") || strings.HasPrefix(m.Key, "ecomm") || m.Key == "contentids"
	}
	switch {
	case isMisnamed:
		return 0
	case slices.Contains(ownKeys, o.Key) && !o.InList, o.Key == "products" && o.Parent != nil && o.Parent.Key == "detail":
		return placedTrust
	case isTracking && !o.InList && (o.Parent == nil || o.Parent.Parent == nil):
		return trackingTrust
	}
	return 0
}

func (r *reading) claimMember(o *markup.Object, m markup.Member, trust float64) {
	key := memberKeys[m.Key]
	if key.field == Currency && !o.InList {
		trust = max(trust, pageTrust)
	}
	if key.field == "" || trust == 0 {
		return
	}
	isPart := slices.Contains(partKeys, o.Key) && o.Key != "selectedvariant" && (o.Key != "value" || o.Get("sku", "name").Key == "")
	holdsAmount := isPart && o.Key != "stock" && o.Key != "inventory" || o.Get("contentids").Value != ""
	value := r.memberValue(o, m, key.field)
	switch {
	case isPart && (key.field == SKU || key.field == Name), key.field == SKU && len(value) < shortestID-1:
	case key.field == Price && (m.Key == "amount" || m.Key == "value" || m.Key == "gross") && !holdsAmount:
	case m.Key == "unitprice" && o.Get("price").Value != "":
		// Beside a price, it may be the price of a kilo.
	default:
		r.claims.add(key.field, claim{source: fromScript, value: value, weight: key.weight * trust, origin: originOf(o, m)})
	}
}

// memberValue reads a member as a field's value. A price may be in cents, which its key,
// the object's shape, the same price written out, or the page's text gives away.
func (r *reading) memberValue(o *markup.Object, m markup.Member, field string) string {
	value := r.clean(field, m.Value)
	switch {
	case field == GTIN && !isGTIN(value):
		return ""
	case field == Availability:
		return cmp.Or(value, map[string]string{"true": inStock, "false": outOfStock}[m.Value])
	case !isPriceField(field) || value == "" || !isNumeric(m.Value) || r.prices.Shows(value):
		return value
	}
	if decimals, isStated := statedDecimals(o, m); isStated {
		return number.FromMinorUnits(value, decimals)
	}
	units := number.FromCents(value)
	isWrittenOut := slices.ContainsFunc(o.Members, func(other markup.Member) bool {
		return strings.Contains(strings.ReplaceAll(other.Value, ",", "."), units)
	})
	isCents := len(value) > 2 && o.Get("handle", "publictitle", "option1").Key != ""
	if isCents || isWrittenOut || r.prices.Shows(units) {
		return units
	}
	return value
}

// statedDecimals returns how many of a whole number's digits are decimals, if its key or its object says so.
func statedDecimals(o *markup.Object, m markup.Member) (decimals int, isStated bool) {
	if divisor := o.Get("divisor").Value; strings.TrimRight(divisor, "0") == "1" {
		return len(divisor) - 1, true
	}
	stated := o.Get("currencyminorunit").Value
	switch {
	case strings.Contains(m.Key, "cent"):
		stated = cmp.Or(o.Get("fractiondigits").Value, "2")
	case m.Key == "amount":
		stated = cmp.Or(stated, o.Get("precision").Value)
	}
	if len(stated) != 1 || !isNumeric(stated) {
		return 0, false
	}
	return int(stated[0] - '0'), true
}

// claimAttributes reads the data attributes and hidden inputs near the title or the buy button.
func (r *reading) claimAttributes() {
	for _, e := range r.page.Elements {
		if e.Foreign || e.Tag() == "meta" {
			continue
		}
		for _, a := range e.Node.Attr {
			if name, ok := strings.CutPrefix(a.Key, "data-"); ok && a.Val != "" && len(a.Val) <= maxID {
				r.claimAttribute(e, name, a.Val, a.Key)
			}
		}
		if e.Tag() == "input" && e.Attr("type") == "hidden" {
			name := cmp.Or(e.Attr("name"), e.Attr("id"))
			r.claimAttribute(e, name, e.Attr("value"), "name="+outline.Clip(name, maxKey))
		}
	}
}

func (r *reading) claimAttribute(e *element, name, text, selector string) {
	key, known := attributeKeys[markup.Bare(name)]
	if !known {
		// A long number that is both in the URL and on an element is the product's, whatever it is called.
		const shortest, longest = 6, 20
		if len(text) < shortest || len(text) > longest || !isNumeric(text) || !r.address.mentions(text) || strings.Contains(markup.Bare(name), "cat") {
			return
		}
		key = meaning{field: SKU, weight: faintWeight}
	}
	value := r.memberValue(&markup.Object{}, markup.Member{Value: text}, key.field)
	if key.field == SKU && (len(value) < 2 || strings.ContainsAny(value, "{[,;")) {
		return
	}
	near := max(nearness(e, r.title), r.nearButton(e))
	if key.field == SKU && r.address.mentions(value) || e.Contains(r.title) {
		near = 1
	}
	weight := key.weight * min(farAttributeShare+near*attributeNearnessShare, nearAttributeShare)
	r.claims.add(key.field, claim{source: fromAttribute, value: value, weight: weight, origin: "attribute: " + e.Tag() + "[" + selector + "]"})
}

func originOf(o *markup.Object, m markup.Member) string {
	return "embedded JSON: " + strings.TrimPrefix(outline.Clip(o.Key, maxKey)+"."+m.Name, ".")
}
