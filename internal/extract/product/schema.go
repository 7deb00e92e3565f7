package product

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"trawl/internal/extract/jsonld"
	"trawl/internal/extract/product/outline"
)

// maxItems bounds the declared products of a page, and the variants of one.
const maxItems = 1000

// node is a schema.org thing in the shape of JSON-LD, whichever syntax it came in.
type node map[string]any

// item is a product that the page's markup declares.
type item struct {
	node   node
	source source
	// syntax names the markup for origins.
	syntax string
	// element is the item's place in the page, or nil for JSON-LD.
	element *element
	// place tells the items of one source apart.
	place int
}

// values returns a property as a list. Shops are careless with the case of names.
func (n node) values(name string) []any {
	value, ok := n[name]
	if !ok {
		found := ""
		for key := range n {
			if len(key) >= len(name) && strings.EqualFold(shortName(key), name) && key > found {
				found, value = key, n[key]
			}
		}
	}
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func (n node) nodes(name string) []node {
	var all []node
	for _, value := range n.values(name) {
		// Some templates wrap a list in another.
		inner, nested := value.([]any)
		if !nested {
			inner = []any{value}
		}
		for _, v := range inner {
			if child, ok := v.(map[string]any); ok && len(all) < maxItems {
				all = append(all, child)
			}
		}
	}
	return all
}

// text returns a property's first value that is text or has a name.
func (n node) text(name string) string {
	for _, value := range n.values(name) {
		text := scalar(value)
		if child, ok := value.(map[string]any); ok {
			for _, key := range []string{"@value", "name", "@id"} {
				if values := node(child).values(key); text == "" && len(values) > 0 {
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
	case shownText:
		return string(v)
	case json.Number:
		return v.String()
	}
	return ""
}

func (n node) name() string { return n.text("name") }

func (n node) is(types ...string) bool {
	for _, value := range n.values("@type") {
		if slices.Contains(types, strings.ToLower(shortName(scalar(value)))) {
			return true
		}
	}
	return false
}

func (n node) isProduct() bool {
	return n.is("product", "productgroup", "productmodel", "individualproduct", "someproducts", "vehicle", "car", "motorcycle") ||
		n.is("book", "videogame", "softwareapplication", "musicalbum", "drug", "dietarysupplement") && len(n.nodes("offers")) > 0
}

// leadsAway reports whether a property holds things other than the page's subject.
func leadsAway(property string) bool {
	switch strings.ToLower(shortName(property)) {
	case "itemlistelement", "isrelatedto", "issimilarto", "isaccessoryorsparepartfor", "isconsumablefor",
		"hasoffercatalog", "makesoffer", "mentions", "itemreviewed", "ordereditem":
		return true
	}
	return false
}

func jsonLDBlocks(page *outline.Page) []any {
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

func jsonLDItems(blocks []any) []item {
	var items []item
	graph := jsonld.NewGraph(blocks)
	for _, n := range subjects(blocks, nil) {
		if resolved, ok := graph.Resolved(map[string]any(n)).(map[string]any); ok {
			n = resolved
		}
		if product := asProduct(n); product != nil {
			items = append(items, item{node: product, source: fromJSONLD, syntax: "JSON-LD", place: len(items)})
		}
	}
	return items
}

// subjects collects the outermost products and offers.
func subjects(value any, found []node) []node {
	switch v := value.(type) {
	case []any:
		for _, child := range v {
			found = subjects(child, found)
		}
	case map[string]any:
		if len(found) >= maxItems {
			return found
		}
		if n := node(v); n.isProduct() || n.is("offer") && len(n.nodes("itemOffered")) > 0 {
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
func asProduct(n node) node {
	if n.isProduct() {
		return n
	}
	offered := n.nodes("itemOffered")
	if len(offered) == 0 || !offered[0].isProduct() {
		return nil
	}
	product := maps.Clone(offered[0])
	product["offers"] = map[string]any(n)
	return product
}
