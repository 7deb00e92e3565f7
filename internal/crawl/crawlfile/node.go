package crawlfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// maxAliased bounds the values that aliases may stand for, which nesting multiplies.
const maxAliased = 1_000_000

// hashValue matches a line whose value, such as the selector #main, YAML took for a comment.
var hashValue = regexp.MustCompile(`^\s*(-|(- +)?[^\s#:]+:)\s+#[\pL_]`)

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

// node is a YAML value with its aliases and merges resolved. A scalar stays text, because only its key tells whether "no" means
// false or Norway. A nil node is absent.
type node struct {
	kind kind
	line int
	// key is the key that it stands under, directly or in a list.
	key  string
	text string
	// quoted is set for a scalar that can only be text.
	quoted bool
	// cut is set for a scalar or a null that a "#word" follows, which YAML took for a comment.
	cut bool
	// bare is set for the null of a key that has no value written after it, as in {name}.
	bare bool
	// items are a list's entries or a mapping's values.
	items []*node
	// keyLine is the line of its key, for a mapping's value.
	keyLine int
	// size counts it and everything in it.
	size int
}

func (n *node) absent() bool { return n == nil || n.kind == null }

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

// get returns a mapping's value, or nil.
func (n *node) get(key string) *node {
	if n.is(mapping) {
		for _, item := range n.items {
			if item.key == key {
				return item
			}
		}
	}
	return nil
}

// has reports whether a mapping gives the key a value.
func (n *node) has(key string) bool { return !n.get(key).absent() }

// builder turns the parser's tree into nodes.
type builder struct {
	*reader
	lines   []string
	anchors map[string]*node
	aliased int
}

func (b *builder) build(source ast.Node) *node {
	n := &node{line: source.GetToken().Position.Line, size: 1}
	switch source := source.(type) {
	case *ast.MappingNode:
		b.mapping(n, source.Values)
	case *ast.MappingValueNode:
		b.mapping(n, []*ast.MappingValueNode{source})
	case *ast.SequenceNode:
		n.kind = list
		for _, value := range source.Values {
			n.add(b.build(value))
		}
	case *ast.MappingKeyNode:
		return b.build(source.Value)
	case *ast.AnchorNode:
		n = b.build(source.Value)
		b.anchors[source.Name.GetToken().Value] = n
	case *ast.AliasNode:
		return b.alias(n, source.Value.GetToken().Value)
	case *ast.TagNode:
		return b.tagged(n, source)
	case *ast.LiteralNode:
		n.kind, n.text, n.quoted = scalar, source.Value.Value, true
	case *ast.NullNode:
		n.cut = hashValue.MatchString(b.line(n.line))
		n.bare = source.GetToken().Type == token.ImplicitNullType
	default:
		b.scalar(n, source.GetToken())
	}
	return n
}

func (n *node) add(item *node) {
	n.items = append(n.items, item)
	n.size += item.size
}

func (b *builder) line(number int) string {
	return b.lines[min(max(number, 1), len(b.lines))-1]
}

func (b *builder) scalar(n *node, t *token.Token) {
	n.kind, n.text = scalar, t.Value
	n.quoted = t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
	if n.quoted {
		return
	}
	// The lexer drops a tab between two words.
	if written := strings.TrimSpace(t.Origin); strings.ReplaceAll(written, "\t", "") == t.Value {
		n.text = written
	}
	if next := t.Next; next != nil && next.Type == token.CommentType && next.Position.Line == t.Position.Line {
		n.cut = next.Value != "" && !strings.ContainsAny(strings.TrimRight(next.Value, " "), " #")
	}
}

func (b *builder) alias(n *node, name string) *node {
	target, ok := b.anchors[name]
	switch {
	case !ok && strings.HasPrefix(name, "."):
		// An unquoted *.example.com is a host, whatever YAML makes of it.
		n.kind, n.text = scalar, "*"+name
		return n
	case !ok:
		b.fail(n, "*%s names no anchor above it; if it is text, put it in quotes", name)
		return n
	}
	b.aliased += target.size
	if b.aliased > maxAliased {
		b.fail(n, "aliases expand to more than 1,000,000 values")
		return n
	}
	clone := *target
	return &clone
}

func (b *builder) tagged(n *node, source *ast.TagNode) *node {
	tag := source.Start.Value
	if source.Value == nil || !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, tag) {
		b.fail(n, "YAML reads a value that starts with ! as a tag, and trawl knows no such tag; if it is text, put it in quotes")
		return n
	}
	n = b.build(source.Value)
	n.quoted = n.quoted || tag == "!!str"
	return n
}

func (b *builder) mapping(n *node, pairs []*ast.MappingValueNode) {
	n.kind = mapping
	seen := map[string]int{}
	var merged []*node
	for _, pair := range pairs {
		value := b.build(pair.Value)
		if pair.Key.IsMergeKey() {
			merged = append(merged, b.mergedValues(value)...)
			continue
		}
		key := b.build(pair.Key)
		if key.kind == null {
			key.text = pair.Key.GetToken().Value
		} else if key.kind != scalar {
			b.fail(key, "a key must be text; put a value that starts with { or [ in quotes")
		}
		if first, ok := seen[key.text]; ok {
			b.fail(key, "%q is already set on line %d; keep one of them%s", key.text, first, commaHint(key.text, value))
		}
		seen[key.text] = key.line
		value.key, value.keyLine = key.text, key.line
		if value.kind == null {
			value.line = key.line
		}
		n.add(value)
	}
	// A mapping's own keys win over merged ones, and earlier merges over later.
	own := n.items
	n.items = nil
	for _, value := range merged {
		if _, ok := seen[value.key]; !ok {
			seen[value.key] = value.keyLine
			n.add(value)
		}
	}
	n.items = append(n.items, own...)
}

func (b *builder) mergedValues(n *node) []*node {
	sources := []*node{n}
	if n.kind == list {
		sources = n.items
	}
	var values []*node
	for _, source := range sources {
		if source.kind != mapping {
			b.fail(n, "<< merges a mapping, such as *name, or a list of mappings")
			return nil
		}
		values = append(values, source.items...)
	}
	return values
}

// commaHint explains the key without a value that {css: h1, h2} and {n: 1,000} give.
func commaHint(key string, value *node) string {
	if value.kind != null || key == "" {
		return ""
	}
	return " (inside { }, a value that holds a comma needs quotes)"
}
