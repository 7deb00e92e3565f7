// Package markup reads what a page says to machines: schema.org items in JSON-LD, microdata
// and RDFa, meta tags, and the objects in scripts. It leaves open which of them to believe.
package markup

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/jsonld"
	"trawl/internal/extract/product/outline"
)

// MaxItems bounds the declared products of a page, and the variants of one.
const MaxItems = 1000

// Node is a schema.org thing in the shape of JSON-LD, whichever syntax it came in.
type Node map[string]any

// Item is a product that the page's markup declares.
type Item struct {
	Node Node
	// Syntax is "JSON-LD", "microdata" or "RDFa".
	Syntax string
	// Element is the item's place in the page, or nil for JSON-LD.
	Element *outline.Element
}

// Values returns a property as a list. Shops are careless with the case of names.
func (n Node) Values(name string) []any {
	value, ok := n[name]
	if !ok {
		found := ""
		for key := range n {
			if len(key) >= len(name) && strings.EqualFold(ShortName(key), name) && key > found {
				found, value = key, n[key]
			}
		}
	}
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// Nodes returns those of a property's values that are things themselves.
func (n Node) Nodes(name string) []Node {
	var all []Node
	for _, value := range n.Values(name) {
		// Some templates wrap a list in another.
		inner, nested := value.([]any)
		if !nested {
			inner = []any{value}
		}
		for _, v := range inner {
			if child, ok := v.(map[string]any); ok && len(all) < MaxItems {
				all = append(all, child)
			}
		}
	}
	return all
}

// Text returns a property's first value that is text or has a name.
func (n Node) Text(name string) string {
	for _, value := range n.Values(name) {
		text := scalar(value)
		if child, ok := value.(map[string]any); ok {
			for _, key := range []string{"@value", "name", "@id"} {
				if values := Node(child).Values(key); text == "" && len(values) > 0 {
					text = scalar(values[0])
				}
			}
		}
		if text != "" {
			return text
		}
	}
	return ""
}

func scalar(value any) string {
	switch v := value.(type) {
	case string:
		return strings.TrimSpace(v)
	case ShownText:
		return string(v)
	case json.Number:
		return v.String()
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

// Name returns the thing's name, or "".
func (n Node) Name() string { return n.Text("name") }

// Is reports whether the thing has one of the types, which are given in lower case.
func (n Node) Is(types ...string) bool {
	for _, value := range n.Values("@type") {
		if slices.Contains(types, strings.ToLower(ShortName(scalar(value)))) {
			return true
		}
	}
	return false
}

// isProduct accepts some types only if they are offered: shops mark a listing's grid as SomeProducts.
func (n Node) isProduct() bool {
	return n.Is("product", "productgroup", "productmodel", "individualproduct", "vehicle", "car", "motorcycle") ||
		n.Is("someproducts", "book", "videogame", "softwareapplication", "musicalbum", "drug", "dietarysupplement") && len(n.Nodes("offers")) > 0
}

// leadsAway reports whether a property holds things other than the page's subject.
func leadsAway(property string) bool {
	switch strings.ToLower(ShortName(property)) {
	case "itemlistelement", "isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "isconsumablefor",
		"hasoffercatalog", "makesoffer", "mentions", "itemreviewed", "ordereditem":
		return true
	}
	return false
}

// JSONLDBlocks returns the page's JSON-LD blocks that can be read.
func JSONLDBlocks(page *outline.Page) []any {
	var blocks []any
	for _, script := range page.Scripts {
		if !isJSONLD(script) {
			continue
		}
		// One bad block spares the rest.
		if block, err := jsonld.Parse([]byte(outline.RawText(script))); err == nil {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func isJSONLD(script *html.Node) bool {
	return strings.Contains(strings.ToLower(outline.Attr(script, "type")), "ld+json")
}

// JSONLDItems returns the products in JSON-LD blocks, without those that are only related to one.
func JSONLDItems(blocks []any) []*Item {
	var items []*Item
	graph := jsonld.NewGraph(blocks)
	for _, n := range subjects(blocks, nil) {
		if resolved, ok := graph.Resolved(map[string]any(n)).(map[string]any); ok {
			n = resolved
		}
		if product := asProduct(n); product != nil {
			items = append(items, &Item{Node: product, Syntax: "JSON-LD"})
		}
	}
	return items
}

// subjects collects the outermost products and offers.
func subjects(value any, found []Node) []Node {
	switch v := value.(type) {
	case []any:
		for _, child := range v {
			found = subjects(child, found)
		}
	case map[string]any:
		if len(found) >= MaxItems {
			return found
		}
		if n := Node(v); n.isProduct() || n.Is("offer") && len(n.Nodes("itemOffered")) > 0 {
			return append(found, n)
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !leadsAway(key) {
				found = subjects(v[key], found)
			}
		}
	}
	return found
}

// asProduct turns an offer of a product into a product with an offer.
func asProduct(n Node) Node {
	if n.isProduct() {
		return n
	}
	offered := n.Nodes("itemOffered")
	if len(offered) == 0 || !offered[0].isProduct() {
		return nil
	}
	product := maps.Clone(offered[0])
	product["offers"] = map[string]any(n)
	return product
}

// Link is the address that a product or its first offer gives.
func (n Node) Link() string {
	if offers := n.Nodes("offers"); len(offers) > 0 && n.Text("url") == "" {
		return offers[0].Text("url")
	}
	return n.Text("url")
}

// Offers lists a product's offers, with those inside an AggregateOffer in its place. Members' offers
// are left out, and those for used items or for traders come last.
func (n Node) Offers() []Node {
	var all []Node
	for _, offer := range n.Nodes("offers") {
		if inner := offer.Nodes("offers"); len(inner) > 0 {
			all = append(all, inner...)
		} else {
			all = append(all, offer)
		}
	}
	all = slices.DeleteFunc(all[:min(len(all), MaxItems)], Node.IsConditional)
	SortLast(all, func(offer Node) bool {
		return slices.Contains([]string{"UsedCondition", "RefurbishedCondition", "DamagedCondition"}, ShortName(offer.Text("itemCondition"))) ||
			slices.Contains([]string{"Business", "Reseller"}, ShortName(offer.Text("eligibleCustomerType")))
	})
	return all
}

// IsConditional reports whether an offer or a price is for members or a subscription, or a price for buying several.
// An offer with a least quantity is not, since a wholesaler has no other.
func (n Node) IsConditional() bool {
	isBulk := slices.ContainsFunc(n.Nodes("eligibleQuantity"), func(quantity Node) bool {
		least, _ := strconv.ParseFloat(quantity.Text("minValue"), 64)
		return least > 1
	})
	return isBulk && !n.Is("offer", "aggregateoffer") ||
		len(n.Values("validForMemberTier"))+len(n.Values("billingDuration"))+len(n.Values("priceComponentType")) > 0
}

// SortLast moves some nodes to the end, and otherwise keeps their order.
func SortLast(nodes []Node, isLast func(Node) bool) {
	rank := map[bool]int{true: 1}
	slices.SortStableFunc(nodes, func(a, b Node) int { return rank[isLast(a)] - rank[isLast(b)] })
}

// Group identifies the group of variants that a product is or belongs to, or is "".
func (n Node) Group() string {
	for _, parent := range n.Nodes("isVariantOf") {
		if id := cmp.Or(parent.Text("productGroupID"), parent.Text("@id"), parent.Name()); id != "" {
			return id
		}
	}
	return cmp.Or(n.Text("inProductGroupWithID"), n.Text("productGroupID"))
}

// Origin names the item for people.
func (it Item) Origin() string {
	if it.Node.Is("productgroup") {
		return it.Syntax + " ProductGroup"
	}
	return it.Syntax + " Product"
}

// ShortName drops the vocabulary from "https://schema.org/Product" and "schema:Product".
func ShortName(term string) string {
	term = strings.TrimRight(term, "/ ")
	return term[strings.LastIndexAny(term, "/:#")+1:]
}
