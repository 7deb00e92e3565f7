package expression

import (
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"
)

// term is a compiled part of an expression.
type term struct {
	kind Kind
	run  func(*evaluation) any
	// name is set if the term only reads a name.
	name *Name
}

// compiler turns a parsed tree into terms. It keeps the first fault and goes on with absent values.
type compiler struct {
	source []rune
	names  []Name
	needs  []string
	err    error
}

func constant(kind Kind, value any) term {
	return term{kind: kind, run: func(*evaluation) any { return value }}
}

func (c *compiler) fail(format string, args ...any) term {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return constant(Unknown, nil)
}

func (c *compiler) compile(node ast.Node) term {
	if isNil(node) {
		return constant(Unknown, nil)
	}
	switch node := node.(type) {
	case *ast.BoolNode:
		return constant(Boolean, node.Value)
	case *ast.StringNode:
		return constant(Text, node.Value)
	case *ast.IntegerNode:
		return constant(Number, decimal.NewFromInt(int64(node.Value)))
	case *ast.FloatNode:
		return c.decimal(node)
	case *ast.ArrayNode:
		return list(c.compileAll(node.Nodes))
	case *ast.IdentifierNode:
		return c.name(node.Value)
	case *ast.ChainNode:
		return c.compile(node.Node)
	case *ast.MemberNode:
		return c.member(node)
	case *ast.SliceNode:
		return c.slice(node)
	case *ast.UnaryNode:
		return c.call(node.Operator, c.compile(node.Node))
	case *ast.BinaryNode:
		return c.binary(node)
	case *ast.ConditionalNode:
		return c.choice(node)
	case *ast.BuiltinNode:
		return c.function(node.Name, node.Arguments)
	case *ast.CallNode:
		return c.function(node.Callee.String(), node.Arguments)
	case *ast.PointerNode:
		if node.Name == "" {
			return term{run: func(e *evaluation) any { return e.element }}
		}
	}
	return c.fail("%s is not part of the language", node)
}

func (c *compiler) compileAll(nodes []ast.Node) []term {
	terms := make([]term, len(nodes))
	for i, node := range nodes {
		terms[i] = c.compile(node)
	}
	return terms
}

// decimal reads a number from the source, since the parser has rounded it to a float64.
func (c *compiler) decimal(node *ast.FloatNode) term {
	written := string(c.source[node.Location().From:node.Location().To])
	n, ok := parseNumber(strings.ReplaceAll(written, "_", ""))
	if !ok {
		return c.fail("%s has more than %d digits", written, maxDigits)
	}
	return constant(Number, n)
}

func list(elements []term) term {
	return term{kind: List, run: func(e *evaluation) any {
		values := make([]any, len(elements))
		for i, element := range elements {
			values[i] = element.run(e)
		}
		if !e.spend(size(values)) {
			return nil
		}
		return values
	}}
}

func (c *compiler) name(name string) term {
	i := slices.IndexFunc(c.names, func(n Name) bool { return n.Name == name })
	if len(c.names) == 0 {
		return c.fail("unknown name %q; there is no field to read", name)
	}
	if i < 0 {
		return c.fail("unknown name %q; use %s", name, strings.Join(c.namesLike(name), ", "))
	}
	if !slices.Contains(c.needs, name) {
		c.needs = append(c.needs, name)
	}
	return term{kind: c.names[i].Kind, name: &c.names[i], run: func(e *evaluation) any { return e.read(name) }}
}

// namesLike lists what may have been meant: "new.price" for "price", the other fields of "new" for
// "new.prise", and otherwise every name.
func (c *compiler) namesLike(name string) []string {
	group, _, _ := strings.Cut(name, ".")
	var all, near []string
	for _, known := range c.names {
		all = append(all, known.Name)
		if strings.HasSuffix(known.Name, "."+name) || strings.HasPrefix(known.Name, group+".") {
			near = append(near, known.Name)
		}
	}
	if near == nil {
		return all
	}
	return near
}

// member compiles a.b and a[b]. Names that are no identifiers are written new["list price"] or $env["list price"].
func (c *compiler) member(node *ast.MemberNode) term {
	group, isName := node.Node.(*ast.IdentifierNode)
	field, isText := node.Property.(*ast.StringNode)
	switch {
	case isName && isText && group.Value == "$env":
		return c.name(field.Value)
	case isName && isText && !slices.ContainsFunc(c.names, func(n Name) bool { return n.Name == group.Value }):
		return c.name(group.Value + "." + field.Value)
	}
	return c.call("[ ]", c.compile(node.Node), c.compile(node.Property))
}

func (c *compiler) slice(node *ast.SliceNode) term {
	from, to := constant(Number, decimal.Zero), constant(Number, decimal.NewFromInt(maxWork))
	if node.From != nil {
		from = c.compile(node.From)
	}
	if node.To != nil {
		to = c.compile(node.To)
	}
	return c.call("[ : ]", c.compile(node.Node), from, to)
}

func (c *compiler) choice(node *ast.ConditionalNode) term {
	condition, yes, no := c.condition("? :", node.Cond), c.compile(node.Exp1), c.compile(node.Exp2)
	return term{kind: commonKind(yes, no), run: func(e *evaluation) any {
		switch condition.run(e) {
		case true:
			return yes.run(e)
		case false:
			return no.run(e)
		}
		return nil
	}}
}

func commonKind(a, b term) Kind {
	if a.kind == b.kind {
		return a.kind
	}
	return Unknown
}

// condition compiles an operand that must be true, false or absent.
func (c *compiler) condition(operator string, node ast.Node) term {
	same := form{takes: []Kind{Boolean}, gives: Boolean, apply: func(_ *evaluation, args []any) any { return args[0] }}
	return c.apply(operator, []form{same}, []term{c.compile(node)})
}

func (c *compiler) function(name string, args []ast.Node) term {
	if len(args) == 2 {
		if predicate, ok := args[1].(*ast.PredicateNode); ok {
			return c.overList(name, c.compile(args[0]), predicate.Node)
		}
	}
	return c.call(name, c.compileAll(args)...)
}

// overList compiles a function such as any(list, # > 5), which evaluates its body for each element.
func (c *compiler) overList(name string, elements term, body ast.Node) term {
	var each term
	if name == "map" {
		each = c.compile(body)
	} else {
		each = c.condition(name, body)
	}
	gives, combine := combiner(name)
	if combine == nil {
		return c.unknownFunction(name + " with #")
	}
	apply := func(e *evaluation, args []any) any {
		values, outer := args[0].([]any), e.element
		results := make([]any, len(values))
		for i, value := range values {
			e.element = value
			results[i] = each.run(e)
			if !e.spend(size(results[i])) {
				return nil
			}
		}
		e.element = outer
		return combine(values, results)
	}
	return c.apply(name, []form{{takes: []Kind{List}, gives: gives, apply: apply}}, []term{elements})
}
