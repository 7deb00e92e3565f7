package expression

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

const functionNames = "abs, all, any, ceil, concat, count, decimal, filter, first, floor, hasPrefix, hasSuffix, int, join, " +
	"last, len, lower, map, max, min, none, replace, round, split, string, sum, trim, trimPrefix, trimSuffix and upper"

func count(n int) number { return decimal.NewFromInt(int64(n)) }

// clamp converts a number to an int from -limit to limit.
func clamp(n number, limit int) int {
	return int(decimal.Max(count(-limit), decimal.Min(n, count(limit))).IntPart())
}

func numberForms(name string) []form {
	switch name {
	case "abs":
		return []form{of1(number.Abs)}
	case "ceil":
		return []form{of1(number.Ceil)}
	case "floor":
		return []form{of1(number.Floor)}
	case "round":
		return []form{
			of1(func(n number) number { return n.Round(0) }),
			of2(func(n, places number) number { return n.Round(int32(clamp(places, quotientPlaces))) }),
		}
	case "int":
		return conversion(func(n number) number { return n.Truncate(0) })
	case "decimal", "float":
		return conversion(func(n number) number { return n })
	case "min":
		return fold(func(a, b number) number { return decimal.Min(a, b) }, nil)
	case "max":
		return fold(func(a, b number) number { return decimal.Max(a, b) }, nil)
	case "sum":
		return fold(number.Add, decimal.Zero)
	}
	return nil
}

// conversion takes a number, or text that spells one plainly.
func conversion(convert func(number) number) []form {
	return []form{of1(convert), {takes: []Kind{Text}, gives: Number, apply: func(e *evaluation, args []any) any {
		n, ok := parseNumber(strings.TrimSpace(args[0].(string)))
		if !ok {
			return e.fail("%.40q is not a plain number such as 1299.50", args[0])
		}
		return convert(n)
	}}}
}

// fold combines two or three numbers, or those of a list. An empty list gives empty.
func fold(combine func(a, b number) number, empty any) []form {
	apply := func(e *evaluation, values []any) any {
		result := empty
		for _, value := range values {
			n, ok := value.(number)
			switch {
			case value == nil:
				return nil
			case !ok:
				return e.fail("the list holds %s, not only numbers", kindOfValue(value))
			case result == nil:
				result = n
			default:
				result = combine(result.(number), n)
			}
		}
		return result
	}
	return []form{
		{takes: []Kind{Number, Number}, gives: Number, apply: apply},
		{takes: []Kind{Number, Number, Number}, gives: Number, apply: apply},
		{takes: []Kind{List}, gives: Number, apply: func(e *evaluation, args []any) any { return apply(e, args[0].([]any)) }},
	}
}

func textForms(name string) []form {
	switch name {
	case "len":
		return []form{of1(func(s string) number { return count(utf8.RuneCountInString(s)) })}
	case "string":
		return []form{of1(spell)}
	case "lower":
		return []form{of1(strings.ToLower)}
	case "upper":
		return []form{of1(strings.ToUpper)}
	case "trim":
		return []form{of1(strings.TrimSpace), of2(strings.Trim)}
	case "trimPrefix":
		return []form{of2(strings.TrimPrefix)}
	case "trimSuffix":
		return []form{of2(strings.TrimSuffix)}
	case "contains":
		return []form{of2(strings.Contains)}
	case "startsWith", "hasPrefix":
		return []form{of2(strings.HasPrefix)}
	case "endsWith", "hasSuffix":
		return []form{of2(strings.HasSuffix)}
	case "split":
		return []form{{takes: []Kind{Text, Text}, gives: List, apply: split}}
	case "replace":
		return []form{{takes: []Kind{Text, Text, Text}, gives: Text, apply: replace}}
	case "[ : ]":
		return []form{{takes: []Kind{Text, Number, Number}, gives: Text, apply: func(_ *evaluation, args []any) any {
			return string(slice([]rune(args[0].(string)), args[1].(number), args[2].(number)))
		}}}
	}
	return nil
}

// spell returns text as it is, and any other value as JSON.
func spell(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := encode(value) // Every value came from JSON, or is a number.
	return string(encoded)
}

// split, replace and join can make far more than they read, so they count their result first.

func split(e *evaluation, args []any) any {
	text, separator := args[0].(string), args[1].(string)
	if !e.spend(stepCost * strings.Count(text, separator)) {
		return nil
	}
	parts := []any{}
	for part := range strings.SplitSeq(text, separator) {
		parts = append(parts, part)
	}
	return parts
}

func replace(e *evaluation, args []any) any {
	text, old, replacement := args[0].(string), args[1].(string), args[2].(string)
	if !e.spend(strings.Count(text, old) * len(replacement)) {
		return nil
	}
	return strings.ReplaceAll(text, old, replacement)
}

func join(e *evaluation, args []any) any {
	values, separator := args[0].([]any), args[1].(string)
	if slices.Contains(values, nil) || !e.spend(len(values)*len(separator)) {
		return nil
	}
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = spell(value)
	}
	return strings.Join(parts, separator)
}

func listForms(name string) []form {
	switch name {
	case "len":
		return []form{of1(func(values []any) number { return count(len(values)) })}
	case "in":
		return []form{of2(func(value any, values []any) bool { return has(values, value) })}
	case "contains":
		return []form{of2(has)}
	case "join":
		return []form{{takes: []Kind{List, Text}, gives: Text, apply: join}}
	case "concat":
		return []form{of2(func(a, b []any) []any { return slices.Concat(a, b) })}
	case "first":
		return []form{of1(func(values []any) any { return element(values, count(0)) })}
	case "last":
		return []form{of1(func(values []any) any { return element(values, count(-1)) })}
	case "[ ]":
		return []form{of2(element), of2(func(members map[string]any, name string) any { return members[name] })}
	case "[ : ]":
		return []form{{takes: []Kind{List, Number, Number}, gives: List, apply: func(_ *evaluation, args []any) any {
			return slice(args[0].([]any), args[1].(number), args[2].(number))
		}}}
	}
	return nil
}

func has(values []any, wanted any) bool {
	return slices.ContainsFunc(values, func(value any) bool { return equal(value, wanted) })
}

// element counts a negative index from the end. It is absent past either end.
func element(values []any, index number) any {
	i := clamp(index, len(values)+1)
	if i < 0 {
		i += len(values)
	}
	if i < 0 || i >= len(values) {
		return nil
	}
	return values[i]
}

func slice[T any](values []T, from, to number) []T {
	position := func(n number) int {
		i := clamp(n, len(values))
		if i < 0 {
			return i + len(values)
		}
		return i
	}
	return values[position(from):max(position(from), position(to))]
}

// combiner returns how a function makes its result from a list's elements and what its
// body gave for each. It returns nil for a function that takes no body.
func combiner(name string) (Kind, func(elements, results []any) any) {
	chosen := func(elements, results []any) []any {
		kept := []any{}
		for i, result := range results {
			if result == true {
				kept = append(kept, elements[i])
			}
		}
		return kept
	}
	switch name {
	case "map":
		return List, func(_, results []any) any { return results }
	case "filter":
		return List, func(elements, results []any) any { return chosen(elements, results) }
	case "count":
		return Number, func(elements, results []any) any { return count(len(chosen(elements, results))) }
	case "any":
		return Boolean, func(elements, results []any) any { return len(chosen(elements, results)) > 0 }
	case "none":
		return Boolean, func(elements, results []any) any { return len(chosen(elements, results)) == 0 }
	case "all":
		return Boolean, func(elements, results []any) any { return len(chosen(elements, results)) == len(elements) }
	}
	return Unknown, nil
}
