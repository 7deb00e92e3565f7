package expression

import (
	"fmt"
	"slices"
	"strings"
)

// form is one way to call an operator or a function: + has a form for numbers and another for text.
type form struct {
	takes []Kind
	gives Kind
	// apply gets values of those kinds, none of them absent.
	apply func(e *evaluation, args []any) any
}

func (f form) accepts(kinds []Kind) bool { return slices.EqualFunc(f.takes, kinds, Kind.mayBe) }

// call compiles an operator or a function whose result is absent if any argument is.
func (c *compiler) call(name string, args ...term) term {
	forms := slices.Concat(operatorForms(name), numberForms(name), textForms(name), listForms(name))
	if forms == nil {
		return c.unknownFunction(name)
	}
	return c.apply(name, forms, args)
}

func (c *compiler) unknownFunction(name string) term {
	return c.fail("%s is not part of the language, whose functions are %s", name, functionNames)
}

// apply refuses arguments that can suit no form. Which form suits is settled by their values.
func (c *compiler) apply(name string, forms []form, args []term) term {
	known := make([]Kind, len(args))
	for i, arg := range args {
		known[i] = arg.kind
	}
	possible := slices.DeleteFunc(slices.Clone(forms), func(f form) bool { return !f.accepts(known) })
	if len(possible) == 0 {
		return c.fail("%s%s", mismatch(name, forms, known), typeHint(args))
	}
	gives := possible[0].gives
	if slices.ContainsFunc(possible, func(f form) bool { return f.gives != gives }) {
		gives = Unknown
	}
	return term{kind: gives, run: func(e *evaluation) any {
		values, kinds := make([]any, len(args)), make([]Kind, len(args))
		for i, arg := range args {
			values[i] = arg.run(e)
			if values[i] == nil || !e.spend(size(values[i])) {
				return nil
			}
			kinds[i] = kindOfValue(values[i])
		}
		i := slices.IndexFunc(possible, func(f form) bool { return f.accepts(kinds) })
		if i < 0 {
			return e.fail("%s", mismatch(name, forms, kinds))
		}
		result := possible[i].apply(e, values)
		if n, ok := result.(number); ok && !withinBounds(n) {
			return e.fail("%s gives a number of more than %d digits", name, maxDigits)
		}
		return result
	}}
}

func mismatch(name string, forms []form, given []Kind) string {
	var wanted []string
	for _, f := range forms {
		wanted = append(wanted, spellKinds(f.takes))
	}
	return fmt.Sprintf("%s takes %s, not %s", name, strings.Join(wanted, ", or "), spellKinds(given))
}

func spellKinds(kinds []Kind) string {
	if len(kinds) == 0 {
		return "nothing"
	}
	words := make([]string, len(kinds))
	for i, k := range kinds {
		words[i] = string(k)
		if k == Unknown {
			words[i] = "a value"
		}
	}
	return strings.Join(words, " and ")
}

// typeHint explains the commonest mistake: a price that was extracted without a type is text.
func typeHint(args []term) string {
	for _, arg := range args {
		if arg.name != nil && arg.kind == Text {
			return fmt.Sprintf("; if %s is a number, give its field type: decimal", arg.name.Name)
		}
	}
	return ""
}

// of1 makes a form from a Go function of one argument.
func of1[A, R any](f func(A) R) form {
	return form{takes: []Kind{kindFor[A]()}, gives: kindFor[R](), apply: func(_ *evaluation, args []any) any { return f(args[0].(A)) }}
}

// of2 makes a form from a Go function of two arguments.
func of2[A, B, R any](f func(A, B) R) form {
	return form{takes: []Kind{kindFor[A](), kindFor[B]()}, gives: kindFor[R](), apply: func(_ *evaluation, args []any) any {
		return f(args[0].(A), args[1].(B))
	}}
}

// kindFor returns the kind of a Go type's values, which for an interface is Unknown.
func kindFor[T any]() Kind {
	var zero T
	if any(zero) == nil {
		return Unknown
	}
	return kindOfValue(zero)
}
