package markup

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/tree"
)

// ShownText is a property's value as people read it, in the page's locale.
type ShownText string

// MicrodataItems reads microdata and RDFa, which differ only in their attributes' names.
// It passes over lists and related products, unless they hold the page's title.
func MicrodataItems(page *outline.Page, title *outline.Element) []*Item {
	var items []*Item
	for i := 0; i < len(page.Elements) && len(items) < MaxItems; i++ {
		e := page.Elements[i]
		if !opensScope(e) {
			continue
		}
		switch kind := typeOf(e); {
		case (leadsAway(property(e)) || kind.Is("itemlist")) && !e.Contains(title):
			i = e.Last
		case kind.isProduct() || kind.Is("book", "someproducts"):
			it := &Item{Node: scope(e), Syntax: "microdata", Element: e}
			if e.Attr("typeof") != "" {
				it.Syntax = "RDFa"
			}
			if it.Node.isProduct() {
				items = append(items, it)
			}
			i = e.Last
		}
	}
	return items
}

func opensScope(e *outline.Element) bool {
	return slices.ContainsFunc(e.Node.Attr, func(a html.Attribute) bool { return a.Key == "itemscope" || a.Key == "itemtype" || a.Key == "typeof" })
}

// typeOf returns a node that has only the types of an element's item.
func typeOf(e *outline.Element) Node {
	var types []any
	for name := range strings.FieldsSeq(e.Attr("itemtype") + " " + e.Attr("typeof")) {
		types = append(types, name)
	}
	return Node{"@type": types}
}

func property(e *outline.Element) string {
	// OpenGraph uses RDFa's attribute, and is read apart.
	if name := e.Attr("property"); !strings.HasPrefix(name, "og:") && !strings.HasPrefix(name, "product:") {
		return cmp.Or(e.Attr("itemprop"), name)
	}
	return e.Attr("itemprop")
}

// scope reads the properties of the item that an element opens.
func scope(owner *outline.Element) Node {
	n, inside := typeOf(owner), owner.Subtree()
	for i := 1; i < len(inside); i++ {
		e := inside[i]
		names, opens := property(e), opensScope(e)
		if names == "" && opens && (typeOf(e).Is("offer", "aggregateoffer") || e.Parent.Attr("rel") == "schema:offers") {
			names = "offers"
		}
		if opens {
			i += e.Last - e.Index
		}
		if names == "" || e.Foreign != owner.Foreign || IsStruckPrice(e) {
			continue
		}
		value := PropertyValue(e)
		if opens {
			// An item without properties, as a brand often is, goes by its text.
			if inner := scope(e); len(inner) > 1 {
				value = map[string]any(inner)
			}
		}
		for name := range strings.FieldsSeq(names) {
			list, _ := n[ShortName(name)].([]any)
			n[ShortName(name)] = append(list, value)
		}
	}
	return n
}

// IsStruckPrice reports whether an element gives an old price as the property "price".
func IsStruckPrice(e *outline.Element) bool {
	if property(e) != "price" || e.Attr("content") != "" {
		return false
	}
	inside := e.Subtree()
	return e.NearHints().Has(outline.Old) || len(inside) > 1 && inside[1].Size() == e.Size() && inside[1].Hints.Has(outline.Old)
}

// PropertyValue returns the value of an element's property: a string or a ShownText.
func PropertyValue(e *outline.Element) any {
	if value := cmp.Or(e.Attr("content"), e.Attr("value"), e.Attr("resource"), tree.ImageSource(e.Node)); value != "" {
		return value
	}
	if href := e.Attr("href"); href != "" && (e.Size() == 0 || property(e) == "url" || property(e) == "image" || strings.Contains(href, "schema.org")) {
		return href
	}
	return ShownText(e.Text())
}
