package expression

import (
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"
)

func (c *compiler) binary(node *ast.BinaryNode) term {
	switch node.Operator {
	case "&&", "and":
		return logical(false, c.condition(node.Operator, node.Left), c.condition(node.Operator, node.Right))
	case "||", "or":
		return logical(true, c.condition(node.Operator, node.Left), c.condition(node.Operator, node.Right))
	}
	left, right := c.compile(node.Left), c.compile(node.Right)
	switch node.Operator {
	case "??":
		return fallback(left, right)
	case "matches":
		return c.matches(left, node.Right)
	case "==", "!=", "in":
		c.checkWords(left, node.Right)
		c.checkWords(right, node.Left)
		if node.Operator != "in" && (isNil(node.Left) || isNil(node.Right)) {
			return presence(fallback(left, right), node.Operator == "!=")
		}
	case "<", "<=", ">", ">=":
		// In the order of text, "10.00" comes before "9.00".
		if left.name != nil && right.name != nil && left.kind == Text && right.kind == Text {
			return c.fail("%s would compare %s and %s as text; give their fields type: decimal or type: date", node.Operator, left.name.Name, right.name.Name)
		}
	}
	return c.call(node.Operator, left, right)
}

// isNil also takes null, which is how an event spells an absent value.
func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	name, isName := node.(*ast.IdentifierNode)
	return ok || isName && name.Value == "null"
}

// logical is || if decisive is true, and && if it is false. Either operand can settle the
// result, even where the other is absent.
func logical(decisive bool, left, right term) term {
	return term{kind: Boolean, run: func(e *evaluation) any {
		first := left.run(e)
		if first == decisive {
			return first
		}
		second := right.run(e)
		if first == nil && second != decisive {
			return nil
		}
		return second
	}}
}

func fallback(first, otherwise term) term {
	return term{kind: commonKind(first, otherwise), run: func(e *evaluation) any {
		if value := first.run(e); value != nil {
			return value
		}
		return otherwise.run(e)
	}}
}

// presence is x == nil and x != nil, the only comparisons that an absent value can take part in.
func presence(operand term, wanted bool) term {
	return term{kind: Boolean, run: func(e *evaluation) any { return (operand.run(e) != nil) == wanted }}
}

// checkWords refuses event == "chnaged", which would be false for ever without a sign.
func (c *compiler) checkWords(operand term, other ast.Node) {
	if operand.name == nil || operand.name.Words == nil {
		return
	}
	switch other := other.(type) {
	case *ast.ArrayNode:
		for _, element := range other.Nodes {
			c.checkWords(operand, element)
		}
	case *ast.StringNode:
		never := "is never"
		if operand.kind == List {
			never = "never holds"
		}
		if !slices.Contains(operand.name.Words, other.Value) {
			c.fail("%s %s %q; use %s", operand.name.Name, never, other.Value, strings.Join(operand.name.Words, ", "))
		}
	}
}

func (c *compiler) matches(text term, pattern ast.Node) term {
	written, ok := pattern.(*ast.StringNode)
	if !ok {
		return c.fail("matches takes a regular expression in quotes")
	}
	re, err := regexp.Compile(written.Value)
	if err != nil {
		return c.fail("%w", err)
	}
	match := form{takes: []Kind{Text}, gives: Boolean, apply: func(e *evaluation, args []any) any {
		return e.spend(size(args[0])*len(written.Value)/8) && re.MatchString(args[0].(string))
	}}
	return c.apply("matches", []form{match}, []term{text})
}

func operatorForms(name string) []form {
	switch name {
	case "!", "not":
		return []form{of1(func(b bool) bool { return !b })}
	case "+":
		return []form{of2(number.Add), of2(func(a, b string) string { return a + b })}
	case "-":
		return []form{of2(number.Sub), of1(number.Neg)}
	case "*":
		return []form{of2(number.Mul)}
	case "/":
		return []form{division(divide)}
	case "%":
		return []form{division(number.Mod)}
	case "**", "^":
		return []form{{takes: []Kind{Number, Number}, gives: Number, apply: power}}
	case "==":
		return equality(true)
	case "!=":
		return equality(false)
	case "<":
		return ordering(-1)
	case "<=":
		return ordering(-1, 0)
	case ">":
		return ordering(1)
	case ">=":
		return ordering(0, 1)
	}
	return nil
}

// divide drops the zeros that DivRound pads with, so that they do not count towards maxDigits.
func divide(a, b number) number {
	return decimal.RequireFromString(a.DivRound(b, quotientPlaces).String())
}

func division(operate func(a, b number) number) form {
	return form{takes: []Kind{Number, Number}, gives: Number, apply: func(e *evaluation, args []any) any {
		if args[1].(number).IsZero() {
			return e.fail("division by zero")
		}
		return operate(args[0].(number), args[1].(number))
	}}
}

func power(e *evaluation, args []any) any {
	base, exponent := args[0].(number), args[1].(number)
	if !exponent.IsInteger() || exponent.IsNegative() || exponent.GreaterThan(decimal.NewFromInt(maxDigits)) {
		return e.fail("a power must be a whole number from 0 to %d, not %s", maxDigits, exponent)
	}
	result := decimal.NewFromInt(1)
	for range exponent.IntPart() {
		if e.spend(result.NumDigits()) {
			result = result.Mul(base)
		}
	}
	return result
}

// equality has a form for each kind, so that comparing a number with text is an error and not quietly false.
func equality(wanted bool) []form {
	var forms []form
	for _, k := range []Kind{Number, Text, Boolean, List, object} {
		forms = append(forms, form{takes: []Kind{k, k}, gives: Boolean, apply: func(_ *evaluation, args []any) any {
			return equal(args[0], args[1]) == wanted
		}})
	}
	return forms
}

// ordering is true where comparing the operands gives one of these signs.
func ordering(signs ...int) []form {
	return []form{
		of2(func(a, b number) bool { return slices.Contains(signs, a.Cmp(b)) }),
		of2(func(a, b string) bool { return slices.Contains(signs, strings.Compare(a, b)) }),
	}
}
