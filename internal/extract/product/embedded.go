package product

import (
	"cmp"
	"slices"
	"strings"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/outline"
)

// claimEmbedded reads the objects that are about the page's product: they have
// its name or its number, or stand where a page keeps its one product.
func (r *reading) claimEmbedded(objects []*object) {
	knownSKUs := map[string]bool{}
	for _, t := range r.claims.tallies(SKU) {
		knownSKUs[strings.ToLower(t.best.value)] = t.weight >= quorum(SKU) && len(t.best.value) >= shortestID
	}
	trust := map[*object]float64{}
	for _, o := range objects {
		switch parent := trust[o.parent]; {
		case parent > 0 && o.key == "brand":
			r.claims.add(Brand, claim{source: fromScript, value: r.clean(Brand, o.get("name").value), weight: possibleWeight * parent, origin: "embedded JSON: brand.name"})
			continue
		case parent > 0 && slices.Contains(partKeys, o.key):
			trust[o] = parent
		case len(o.members) > 0 || slices.Contains(ownKeys, o.key):
			trust[o] = r.trust(o, knownSKUs)
		}
		for _, m := range o.members {
			r.claimMember(o, m, trust[o])
		}
	}
}

// trust says how surely an object describes the page's product, from 0 to 1.
func (r *reading) trust(o *object, knownSKUs map[string]bool) float64 {
	const levels = 4
	for up, at := 0, o; at != nil && up < levels; up, at = up+1, at.parent {
		if slices.ContainsFunc(foreignKeys, func(part string) bool { return strings.Contains(at.key, part) }) {
			return 0
		}
	}
	isMisnamed, isTracking := false, false
	for _, m := range o.members {
		switch memberKeys[m.key].field {
		case SKU:
			if knownSKUs[strings.ToLower(m.value)] || r.address.mentions(m.value) {
				return namedTrust
			}
		case Name:
			like := r.likenessToPage(m.value)
			if like >= sameName {
				return namedTrust
			}
			isMisnamed = isMisnamed || like < unlikeName
		}
		isTracking = isTracking || strings.HasPrefix(m.key, "product") || strings.HasPrefix(m.key, "ecomm") || m.key == "contentids"
	}
	switch {
	case isMisnamed:
		return 0
	case slices.Contains(ownKeys, o.key) && !o.inList, o.key == "products" && o.parent != nil && o.parent.key == "detail":
		return placedTrust
	case isTracking && !o.inList && (o.parent == nil || o.parent.parent == nil):
		return trackingTrust
	}
	return 0
}

func (r *reading) claimMember(o *object, m member, trust float64) {
	key := memberKeys[m.key]
	if key.field == Currency && !o.inList {
		trust = max(trust, pageTrust)
	}
	if key.field == "" || trust == 0 {
		return
	}
	isPart := slices.Contains(partKeys, o.key) && o.key != "selectedvariant" && (o.key != "value" || o.get("sku", "name").key == "")
	holdsAmount := isPart && o.key != "stock" && o.key != "inventory" || o.get("contentids").value != ""
	value := r.memberValue(o, m, key.field)
	switch {
	case isPart && (key.field == SKU || key.field == Name), key.field == SKU && len(value) < shortestID-1:
	case key.field == Price && (m.key == "amount" || m.key == "value") && !holdsAmount:
	default:
		r.claims.add(key.field, claim{source: fromScript, value: value, weight: key.weight * trust, origin: o.origin(m)})
	}
}

// memberValue reads a member as a field's value. A price may be in cents, which its key,
// the object's shape, the same price written out, or the page's text gives away.
func (r *reading) memberValue(o *object, m member, field string) string {
	value := r.clean(field, m.value)
	switch {
	case field == GTIN && !isGTIN(value):
		return ""
	case field == Availability:
		return cmp.Or(value, map[string]string{"true": inStock, "false": outOfStock}[m.value])
	case !isPriceField(field) || value == "" || !isNumeric(m.value) || r.shows(value):
		return value
	}
	units := number.FromCents(value)
	isWrittenOut := slices.ContainsFunc(o.members, func(other member) bool { return strings.Contains(strings.ReplaceAll(other.value, ",", "."), units) })
	isCents := strings.Contains(m.key, "cent") && o.get("fractiondigits").value != "0" || len(value) > 2 && o.get("handle", "publictitle", "option1").key != ""
	if isCents || isWrittenOut || r.shows(units) {
		return units
	}
	return value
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
	key, known := attributeKeys[bare(name)]
	if !known {
		// A long number that is both in the URL and on an element is the product's, whatever it is called.
		const shortest, longest = 6, 20
		if len(text) < shortest || len(text) > longest || !isNumeric(text) || !r.address.mentions(text) || strings.Contains(bare(name), "cat") {
			return
		}
		key = meaning{field: SKU, weight: faintWeight}
	}
	value := r.memberValue(&object{}, member{value: text}, key.field)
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
