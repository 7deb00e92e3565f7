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
	// nodes holds every node: blocks and lists in their order, and a node before those inside it.
	nodes []*Item
	byID  map[string]map[string]any
	// byType and shared remember the answers of ofType and pageWide.
	byType map[string][]*Item
	shared map[[2]string][]*Item
	// followed remembers the results of paths that start outside their item, which many items share.
	followed map[pathFrom][]*Item
	// copies counts towards maxCopies.
	copies int
}

// Item is a value in the graph, with the node and the property that hold it.
type Item struct {
	Value    any
	parent   *Item
	property string
	// aside is set within a related product or a list's entry, which the page is not about.
	aside bool
}

// Parent returns the node that holds the item, or nil.
func (it *Item) Parent() *Item { return it.parent }

// NewGraph indexes parsed blocks.
func NewGraph(blocks []any) *Graph {
	g := &Graph{byID: map[string]map[string]any{}, byType: map[string][]*Item{}, shared: map[[2]string][]*Item{}, followed: map[pathFrom][]*Item{}}
	g.add(nil, "", blocks)
	return g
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

// is reports whether the item is a node of a type. A node that names no type has the one that its property implies.
func (it *Item) is(typeName string) bool {
	node, ok := it.Value.(map[string]any)
	return ok && (hasType(node, typeName) || node["@type"] == nil && impliedTypes[it.property] == typeName)
}

// orderedKeys returns a node's properties in a fixed order, since a map has lost the page's:
// first those that hold the main content, then the rest by name.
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

// target returns the node that a reference points to, and any other value as it is.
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

// Resolved returns a value with each reference replaced by a copy of its node. A reference
// stays as it is if it would make a cycle, or is more than maxHops away.
func (g *Graph) Resolved(value any) any {
	return g.resolve(value, nil, 0)
}

// resolve is given the IDs of the nodes around the value, and how many references led to it.
func (g *Graph) resolve(value any, within []string, hops int) any {
	g.copies++
	if g.copies > maxCopies {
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
