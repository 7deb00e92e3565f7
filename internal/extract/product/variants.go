package product

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/markup"
	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
)

const (
	// maxOptionName is the length below which a variant's name is only its options: "Blue / M".
	maxOptionName = 40
	// maxIDSuffix bounds what tells apart the IDs of variants that share an SKU.
	maxIDSuffix = 100
)

// variant is one of the forms in which a product is sold.
type variant struct {
	Product
	// link is its own address, and number the shop's ID for it. Either may be empty.
	link, number string
	// label tells it from its siblings when nothing else does: "Blue / M".
	label string
}

// family is a product's variants, of which there are none or several.
type family struct {
	variants []variant
	// group is set when the variants' parent is declared as not for sale itself.
	group bool
}

func (r *reading) findVariants(declared []*markup.Item, objects []*markup.Object) family {
	for _, from := range []source{fromJSONLD, fromMicrodata} {
		items := slices.DeleteFunc(slices.Clone(declared), func(it *markup.Item) bool { return sourceOf(it) != from })
		if f := r.declaredVariants(items); len(f.variants) > 0 {
			return f
		}
	}
	return family{variants: r.embeddedVariants(objects)}
}

func (r *reading) declaredVariants(items []*markup.Item) family {
	var members, siblings, offers []variant
	for _, it := range items {
		for _, n := range it.Node.Nodes("hasVariant") {
			members = append(members, r.productVariant(n, it.Origin()+".hasVariant"))
		}
		if !it.Node.Is("productgroup") {
			siblings = append(siblings, r.productVariant(it.Node, it.Origin()))
		}
		for _, offer := range it.Node.Offers() {
			offers = append(offers, r.offerVariant(offer, it.Origin()+".offers"))
		}
	}
	// A group may list the variants of other pages by their address alone.
	members = slices.DeleteFunc(members, func(v variant) bool { return len(v.Values) == 0 })
	if len(members) > 0 {
		return family{variants: distinct(members), group: true}
	}
	// Several sellers' offers, or a reviews widget's copy of the product, are no variants.
	offers = slices.DeleteFunc(offers, func(v variant) bool {
		return v.code() == "" && (!strings.Contains(v.link, "?") || !r.address.isHere(v.link))
	})
	siblings = slices.DeleteFunc(siblings, func(v variant) bool { return v.code() == "" || v.Values[Price] == "" })
	for _, variants := range [][]variant{offers, siblings} {
		variants = distinct(variants)
		if len(variants) > 1 {
			return family{variants: variants, group: slices.ContainsFunc(items, func(it *markup.Item) bool { return it.Node.Is("productgroup") })}
		}
	}
	return family{}
}

func (r *reading) productVariant(n markup.Node, origin string) variant {
	label := strings.TrimSpace(n.Text("color") + " " + n.Text("size"))
	return variant{Product: r.describeItem(n, origin), link: n.Link(), label: label}
}

func (r *reading) offerVariant(offer markup.Node, origin string) variant {
	v := variant{Product: newProduct(), link: offer.Text("url")}
	for _, offered := range offer.Nodes("itemOffered") {
		r.describeProduct(v.Product, offered, origin+".itemOffered")
		v.link = cmp.Or(v.link, offered.Text("url"))
	}
	r.describeProduct(v.Product, offer, origin)
	r.describeOffer(v.Product, offer, origin)
	if !strings.Contains(v.link, "?") {
		v.link = ""
	}
	return v
}

// embeddedVariants reads the first list of variants that belongs to the page's product.
func (r *reading) embeddedVariants(objects []*markup.Object) []variant {
	var variants []variant
	var owner *markup.Object
	var inCents bool
	for _, o := range objects {
		if !o.InList || len(variants) >= markup.MaxItems || owner != nil && o.Parent != owner {
			continue
		}
		// A form's list of variations stands in no object that names the product.
		isInForm := o.Get("variationid").Value != ""
		if !isInForm && (o.Key != "variants" && o.Key != "variations" || o.Get("sku", "option1").Key == "" || owner == nil && r.trust(o.Parent, nil) < placedTrust) {
			continue
		}
		v := variant{Product: newProduct(), number: o.Get("variationid", "id").Value, label: o.Get("publictitle", "title", "name").Value}
		for field, keys := range map[string][]string{
			SKU: {"sku"}, GTIN: {"gtin", "ean", "barcode"}, Name: {"name", "title"}, Availability: {"available", "isinstock", "instock"},
			Price: {"saleprice", "displayprice", "price"}, ListPrice: {"compareatprice", "displayregularprice", "listprice"},
		} {
			m := o.Get(keys...)
			value := r.clean(field, m.Value)
			if field == Availability {
				value = r.memberValue(o, m, field)
			}
			inCents = inCents || field == Price && !isInForm && value != r.memberValue(o, m, field)
			v.fill(field, value, originOf(o, m))
		}
		if v.Values[Price] != "" {
			owner, variants = o.Parent, append(variants, v)
		}
	}
	for _, v := range variants {
		// The page shows one variant's price, and the list has them all in the same unit.
		for _, field := range []string{Price, ListPrice} {
			if inCents && v.Values[field] != "" && isNumeric(v.Values[field]) {
				v.Values[field] = number.FromCents(v.Values[field])
			}
		}
	}
	variants = distinct(variants)
	if len(variants) == 1 {
		// The one variant of a simple product is the product.
		r.claims.add(SKU, claim{source: fromScript, value: variants[0].Values[SKU], weight: jsonLDWeight, origin: variants[0].Origins[SKU]})
		return nil
	}
	return variants
}

func (v variant) code() string { return cmp.Or(v.Values[SKU], v.Values[GTIN]) }

// distinct drops the repeats of a variant.
func distinct(variants []variant) []variant {
	seen := map[[4]string]bool{}
	return slices.DeleteFunc(variants, func(v variant) bool {
		key := [4]string{v.code(), v.link, v.number, v.label}
		if v.code() == "" {
			key[0] = v.Values[Name]
		}
		repeat := seen[key]
		seen[key] = true
		return repeat
	})
}

// records turns the main product and its variants into records, the main or selected one first.
func (r *reading) records(main Product, overruled []string, f family) []Product {
	main.ID = cmp.Or(main.Values[SKU], main.Values[GTIN], r.address.id())
	if len(f.variants) == 0 {
		return []Product{main}
	}
	r.identify(f.variants)
	first, isMain := r.selected(main, f)
	var all []Product
	for i, v := range f.variants {
		if i == first && isMain {
			v.drop(overruled...)
			v.Doubt = main.Doubt
			// The page's price and stock are those of the variant that it shows.
			v.inherit(main, Price, UnitPrice, Availability)
		}
		v.complete(main)
		all = append(all, v.Product)
	}
	if !isMain {
		// The parent's offer may have been one variant's.
		if slices.ContainsFunc(all, func(v Product) bool { return v.Values[GTIN] == main.Values[GTIN] }) {
			main.drop(GTIN)
		}
		// A product is in stock while any of its variants is.
		if i := slices.IndexFunc(all, func(v Product) bool { return v.Values[Availability] == inStock }); i >= 0 && !slices.Contains(overruled, Availability) {
			main.drop(Availability)
			main.inherit(all[i], Availability)
		}
		if main.Doubt == nil {
			main.inherit(all[first], Price, Currency, Availability)
		}
		return append([]Product{main}, all...)
	}
	chosen := all[first]
	return slices.Insert(slices.Delete(all, first, first+1), 0, chosen)
}

// identify gives each variant an ID that does not depend on which of them the page shows.
func (r *reading) identify(variants []variant) {
	uses := map[string]int{}
	for _, v := range variants {
		uses[v.Values[SKU]]++
		uses["gtin "+v.Values[GTIN]]++
		uses["link "+v.link]++
	}
	taken := map[string]bool{}
	for i := range variants {
		v := &variants[i]
		link, linked := r.address.resolve(v.link)
		switch sku, gtin := v.Values[SKU], v.Values[GTIN]; {
		case sku != "" && uses[sku] == 1:
			v.ID = sku
		case gtin != "" && uses["gtin "+gtin] == 1:
			v.ID = gtin
		case linked && uses["link "+v.link] == 1:
			v.ID = link.Key()
		default:
			v.ID = cmp.Or(sku, r.address.id()) + "#" + outline.Clip(cmp.Or(v.number, v.label, v.Values[Name], strconv.Itoa(i+1)), maxIDSuffix)
		}
		for taken[v.ID] {
			v.ID += "#" + strconv.Itoa(i+1)
		}
		taken[v.ID] = true
	}
}

// selected finds the variant that the URL or the page shows. The second result
// is false when the main product is a record of its own, with its own SKU.
func (r *reading) selected(main Product, f family) (int, bool) {
	only := func(is func(variant) bool) int {
		if i := slices.IndexFunc(f.variants, is); i >= 0 && !slices.ContainsFunc(f.variants[i+1:], is) {
			return i
		}
		return -1
	}
	shown := map[string]bool{}
	for _, t := range r.claims.tallies(SKU) {
		shown[canonical(SKU, t.best.value)] = t.has(fromText)
	}
	shared := slices.ContainsFunc(f.variants, func(v variant) bool { return canonical(SKU, v.Values[SKU]) == canonical(SKU, main.Values[SKU]) })
	for _, is := range []func(variant) bool{
		func(v variant) bool { return r.address.selects(v.number) || r.address.selects(v.code()) },
		func(v variant) bool {
			link, ok := r.address.resolve(v.link)
			return ok && r.address.isHere(v.link) && hasParams(r.address.page.Query(), link.Query())
		},
		func(v variant) bool { return r.address.mentions(v.Values[SKU]) },
		func(v variant) bool { return shown[canonical(SKU, v.Values[SKU])] },
		func(v variant) bool { return v.code() == main.ID },
	} {
		if i := only(is); i >= 0 {
			return i, true
		}
	}
	priced := slices.IndexFunc(f.variants, func(v variant) bool {
		return main.Values[Price] != "" && money.Float(v.Values[Price]) == money.Float(main.Values[Price])
	})
	// A number that only a script or a form knows does not outrank the variants' SKUs.
	sku := r.chooseSKU()
	weak := sku.value == "" || sku.source != fromText && sku.weight < jsonLDWeight && f.variants[0].Values[SKU] != ""
	taken := slices.ContainsFunc(f.variants, func(v variant) bool { return v.ID == main.ID })
	return max(priced, 0), f.group || shared || weak || taken
}

// complete gives a variant what it shares with the product.
func (v variant) complete(main Product) {
	if name, parent := v.Values[Name], main.Values[Name]; name != "" && parent != "" && wordsOf(parent).overlap(wordsOf(name)) < relatedName && len(name) < maxOptionName {
		v.Values[Name] = parent + " - " + name
	}
	v.inherit(main, Name, Brand, Currency, Image)
	if money.Float(v.Values[Price]) == money.Float(main.Values[Price]) {
		v.inherit(main, ListPrice)
	}
	if !isListPrice(v.Values[ListPrice], v.Values[Price]) {
		v.drop(ListPrice)
	}
}
