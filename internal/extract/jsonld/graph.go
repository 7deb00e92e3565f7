package jsonld

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// maxHops is how many references in a row Resolved follows.
	maxHops = 4
	// maxCopies bounds the values that references may add to a page's results.
	maxCopies = 200_000
)

// Graph is the JSON-LD of one page. It is not safe for concurrent use.
type Graph struct {
	nodes  []*Item
	byID   map[string]map[string]any
	byType map[string][]*Item
	shared map[[2]string][]*Item
	copies int
}

// Item is a value and the way to it.
type Item struct {
	Value    any
	parent   *Item
	property string
	// aside is set within a related product or a list's entry, which the page is not about.
	aside bool
}

// NewGraph indexes parsed blocks.
func NewGraph(blocks []any) *Graph {
	g := &Graph{byID: map[string]map[string]any{}, byType: map[string][]*Item{}, shared: map[[2]string][]*Item{}}
	g.add(nil, "", blocks)
	return g
}

// Nodes returns every node of a type or of a common subtype, wherever it is:
// blocks and lists in their order, a node before those inside it. References by
// @id are replaced with copies, so the results hold no cycle.
func Nodes(blocks []any, typeName string) []map[string]any {
	g := NewGraph(blocks)
	var nodes []map[string]any
	for _, item := range g.ofType(typeName) {
		if node, ok := g.Resolved(item.Value).(map[string]any); ok {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (g *Graph) add(parent *Item, property string, value any) {
	for _, v := range flatten(nil, value) {
		node, ok := v.(map[string]any)
		if !ok || reference(node) != "" {
			continue
		}
		item := parent.child(property, node)
		g.nodes = append(g.nodes, item)
		if id, ok := node["@id"].(string); ok && g.byID[id] == nil {
			g.byID[id] = node
		}
		for _, key := range orderedKeys(node) {
			g.add(item, key, node[key])
		}
	}
}

func (it *Item) child(property string, value any) *Item {
	child := &Item{Value: value, parent: it, property: property, aside: it != nil && it.aside}
	switch property {
	case "isRelatedTo", "isSimilarTo", "isAccessoryOrSparePartFor", "isConsumableFor", "itemListElement", "addOn":
		child.aside = true
	}
	return child
}

// is also accepts a node without a type where its property implies one.
func (it *Item) is(typeName string) bool {
	node, ok := it.Value.(map[string]any)
	return ok && (Is(node, typeName) || node["@type"] == nil && impliedTypes[it.property] == typeName)
}

// orderedKeys stands in for the order that a map loses: what the node is about comes first.
func orderedKeys(node map[string]any) []string {
	rank := func(key string) int {
		if key == "@graph" || key == "mainEntity" {
			return 0
		}
		return 1
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(node)), func(key string) bool { return key == "@context" })
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
	return keys
}

// reference returns the @id of a node that says nothing else but its type.
func reference(node map[string]any) string {
	id, _ := node["@id"].(string)
	if len(node) == 1 || len(node) == 2 && node["@type"] != nil {
		return id
	}
	return ""
}

func (g *Graph) target(value any) any {
	if node, ok := value.(map[string]any); ok {
		if id := reference(node); id != "" && g.byID[id] != nil {
			return g.byID[id]
		}
	}
	return value
}

func (g *Graph) ofType(typeName string) []*Item {
	items, ok := g.byType[typeName]
	if !ok {
		for _, item := range g.nodes {
			if item.is(typeName) {
				items = append(items, item)
			}
		}
		g.byType[typeName] = items
	}
	return items
}

// Resolved returns a value with copies in place of its references. One that
// leads back, or too far, stays a reference.
func (g *Graph) Resolved(value any) any {
	return g.resolve(value, nil, 0)
}

func (g *Graph) resolve(value any, within []string, hops int) any {
	if g.copies++; g.copies > maxCopies {
		return value
	}
	switch v := value.(type) {
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = g.resolve(v[i], within, hops)
		}
		return list
	case map[string]any:
		if id := reference(v); id != "" && g.byID[id] != nil && hops < maxHops && !slices.Contains(within, id) {
			v, hops = g.byID[id], hops+1
		}
		if id, ok := v["@id"].(string); ok {
			within = append(within, id)
		}
		node := maps.Clone(v)
		for _, key := range orderedKeys(v) {
			node[key] = g.resolve(v[key], within, hops)
		}
		return node
	}
	return value
}
