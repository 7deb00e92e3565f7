package jsonld

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxReach bounds the nodes searched below one item, whose references may span the page.
const maxReach = 500

// maxSelected bounds a path's results, which references can multiply at each step.
const maxSelected = 200_000

var segment = regexp.MustCompile(`^([@\pL_][\pL\pN_:@-]*|\d+)(?:\[(\d+|\*)?\])?$`)

// Path is a compiled path such as "Product.offers.price" or "image[0]".
type Path struct {
	// typeName is empty in a path that starts with a property.
	typeName string
	steps    []step
}

// step reads a property. If property is empty, it picks the value at index instead.
type step struct {
	property string
	index    int
}

// Compile reads a path: properties joined by points, each with an optional
// index from zero. A first name with a capital letter is a type.
func Compile(text string) (Path, error) {
	var p Path
	for i, part := range strings.Split(strings.TrimSpace(text), ".") {
		m := segment.FindStringSubmatch(part)
		if m == nil {
			return Path{}, fmt.Errorf("%q is not a type or a property; write a path such as Product.offers.price", part)
		}
		name, position := m[1], m[2]
		local := localName(name)
		switch {
		case '0' <= name[0] && name[0] <= '9':
			position = name
		case i == 0 && local != "" && 'A' <= local[0] && local[0] <= 'Z':
			p.typeName = local
		default:
			p.steps = append(p.steps, step{property: name})
		}
		if index, err := strconv.Atoi(position); err == nil {
			p.steps = append(p.steps, step{index: index})
		}
	}
	return p, nil
}

// All returns the values at a path, lists flattened, starting from an item or, with nil, from the page.
func (g *Graph) All(p Path, from *Item) []*Item { return g.find(p, from, false) }

// Main is All without related products and list entries, when the page has
// another node of the type. A product with no price must not borrow its neighbour's.
func (g *Graph) Main(p Path, from *Item) []*Item { return g.find(p, from, true) }

// pathFrom identifies a path and its starting nodes, by the first of each and by the number of nodes.
type pathFrom struct {
	step     *step
	node     *Item
	nodes    int
	mainOnly bool
}

func (g *Graph) find(p Path, from *Item, mainOnly bool) []*Item {
	start := g.start(p, from)
	if len(start) == 0 {
		return nil
	}
	key := pathFrom{node: start[0], nodes: len(start), mainOnly: mainOnly}
	if len(p.steps) > 0 {
		key.step = &p.steps[0]
	}
	found, known := g.followed[key]
	if known {
		return found
	}
	isAside := func(it *Item) bool { return mainOnly && it.aside }
	if main := slices.DeleteFunc(slices.Clone(start), isAside); len(main) > 0 {
		start = main
	}
	found = g.follow(start, p.steps)
	if key.step != nil && from != nil && key.node != from && key.node.parent != from {
		g.followed[key] = found
	}
	return found
}

// start returns the nodes that a path's steps begin at. From an item, a type means the
// nearest such node: the item, one around it, one inside it, or else the page's.
func (g *Graph) start(p Path, from *Item) []*Item {
	switch {
	case from == nil && p.typeName == "":
		return slices.DeleteFunc(slices.Clone(g.nodes), func(it *Item) bool { return it.parent != nil && it.property != "@graph" })
	case from == nil:
		return g.ofType(p.typeName)
	case p.typeName == "":
		return []*Item{from}
	}
	for it := from; it != nil; it = it.parent {
		if it.is(p.typeName) {
			return []*Item{it}
		}
	}
	if inside := g.below(from, p.typeName); len(inside) > 0 {
		return inside
	}
	return g.pageWide(p.typeName, from)
}

// below returns the nearest nodes of a type that an item holds or refers to.
func (g *Graph) below(from *Item, typeName string) []*Item {
	level := []*Item{from}
	for seen := 0; len(level) > 0 && seen < maxReach; seen += len(level) {
		var next, found []*Item
		for _, it := range level {
			node, _ := it.Value.(map[string]any)
			for _, key := range orderedKeys(node) {
				next = g.children(next, it, key, node[key])
			}
		}
		next = slices.DeleteFunc(next, func(it *Item) bool {
			_, isNode := it.Value.(map[string]any)
			return !isNode || it.aside && !from.aside
		})
		for _, it := range next {
			if it.is(typeName) {
				found = append(found, it)
			}
		}
		if len(found) > 0 {
			return found
		}
		level = next
	}
	return nil
}

// pageWide returns the page's nodes of a type, for an item that has none of its own.
// It returns none if other items of the same type do have their own: a product
// without an offer must not be given the offer of the product beside it.
func (g *Graph) pageWide(typeName string, from *Item) []*Item {
	node, _ := from.Value.(map[string]any)
	kind := impliedTypes[from.property]
	if types := typesOf(node); len(types) > 0 {
		kind = types[0]
	}
	key := [2]string{typeName, kind}
	items, ok := g.shared[key]
	if !ok {
		hasOwn := func(peer *Item) bool { return len(g.below(peer, typeName)) > 0 }
		if kind == "" || !slices.ContainsFunc(g.ofType(kind), hasOwn) {
			items = g.ofType(typeName)
		}
		g.shared[key] = items
	}
	return items
}

func (g *Graph) follow(items []*Item, steps []step) []*Item {
	for _, s := range steps {
		var next []*Item
		if s.property == "" {
			next = nth(items, s.index)
		} else {
			for _, it := range items {
				node, _ := it.Value.(map[string]any)
				next = g.children(next, it, s.property, property(node, s.property))
			}
		}
		items = next
	}
	return items
}

// nth picks by position among the values of each property, or among the nodes of a type.
func nth(items []*Item, index int) []*Item {
	var picked []*Item
	position := 0
	for i, it := range items {
		if i > 0 && it.parent != items[i-1].parent && it.property != "@graph" && it.property != "" {
			position = 0
		}
		if position == index {
			picked = append(picked, it)
		}
		position++
	}
	return picked
}

func (g *Graph) children(out []*Item, parent *Item, name string, value any) []*Item {
	if len(out) >= maxSelected {
		return out
	}
	for _, v := range flatten(nil, value) {
		out = append(out, parent.child(name, g.target(v)))
	}
	return out
}

// property returns a node's value for a name. For "name", it also finds "schema:name", "http://schema.org/name" and "Name".
func property(node map[string]any, name string) any {
	if value, ok := node[name]; ok {
		return value
	}
	best := ""
	for key := range node {
		if strings.EqualFold(localName(key), name) && (best == "" || key < best) {
			best = key
		}
	}
	if best == "" {
		return nil
	}
	return node[best]
}
