package xpath

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"trawl/internal/extract/regex"
)

// function is one of XPath 1.0's, or one of the few later ones that crawl files use.
type function struct {
	result kind
	// least and most count its arguments. If it takes none or one, the default is the context node.
	least, most int
	// takesNodes is set when its first argument must be nodes.
	takesNodes bool
	eval       func(f focus, args []*expr) any
}

var functions = map[string]function{
	"true":    {boolKind, 0, 0, false, func(focus, []*expr) any { return true }},
	"false":   {boolKind, 0, 0, false, func(focus, []*expr) any { return false }},
	"boolean": {boolKind, 0, 1, false, func(f focus, a []*expr) any { return a[0].truth(f) }},
	"not":     {boolKind, 1, 1, false, func(f focus, a []*expr) any { return !a[0].truth(f) }},

	"last":    {numberKind, 0, 0, false, func(f focus, _ []*expr) any { return float64(f.size) }},
	"number":  {numberKind, 0, 1, false, func(f focus, a []*expr) any { return a[0].number(f) }},
	"floor":   {numberKind, 1, 1, false, func(f focus, a []*expr) any { return math.Floor(a[0].number(f)) }},
	"ceiling": {numberKind, 1, 1, false, func(f focus, a []*expr) any { return math.Ceil(a[0].number(f)) }},
	"round":   {numberKind, 1, 1, false, func(f focus, a []*expr) any { return round(a[0].number(f)) }},
	"count":   {numberKind, 1, 1, true, func(f focus, a []*expr) any { return float64(len(a[0].nodes(f))) }},
	"sum":     {numberKind, 1, 1, false, sum},

	"reverse":       {nodesKind, 1, 1, true, func(f focus, a []*expr) any { return a[0].nodes(f) }},
	"name":          ofName(asIs),
	"local-name":    ofName(func(name string) string { _, local := splitName(name); return local }),
	"namespace-uri": ofName(func(name string) string { prefix, _ := splitName(name); return prefix }),

	"string":           ofText(stringKind, 0, 1, func(s []string) any { return s[0] }),
	"string-length":    ofText(numberKind, 0, 1, func(s []string) any { return float64(utf8.RuneCountInString(s[0])) }),
	"normalize-space":  ofText(stringKind, 0, 1, func(s []string) any { return strings.Join(strings.Fields(s[0]), " ") }),
	"lower-case":       ofText(stringKind, 1, 1, func(s []string) any { return strings.ToLower(s[0]) }),
	"concat":           ofText(stringKind, 2, maxTokens, func(s []string) any { return strings.Join(s, "") }),
	"contains":         ofText(boolKind, 2, 2, func(s []string) any { return strings.Contains(s[0], s[1]) }),
	"starts-with":      ofText(boolKind, 2, 2, func(s []string) any { return strings.HasPrefix(s[0], s[1]) }),
	"ends-with":        ofText(boolKind, 2, 2, func(s []string) any { return strings.HasSuffix(s[0], s[1]) }),
	"substring-before": ofText(stringKind, 2, 2, func(s []string) any { return s[0][:max(strings.Index(s[0], s[1]), 0)] }),
	"substring-after":  ofText(stringKind, 2, 2, func(s []string) any { _, after, _ := strings.Cut(s[0], s[1]); return after }),
	"translate":        ofText(stringKind, 3, 3, translate),
	"substring":        {stringKind, 2, 3, false, substring},
	"string-join":      {stringKind, 2, 2, false, stringJoin},

	// These two get their eval from withRegex.
	"matches": {result: boolKind, least: 2, most: 2},
	"replace": {result: stringKind, least: 3, most: 3},
}

func position() *expr {
	return &expr{kind: numberKind, uses: usesPosition, isPosition: true, eval: func(f focus) any { return float64(f.position) }}
}

// call compiles a call of a function.
func call(name string, args []*expr) (*expr, error) {
	fn, known := functions[name]
	if len(args) == 0 && fn.least == 0 && fn.most == 1 {
		args = []*expr{contextNode()}
	}
	switch {
	case !known && name != "position":
		return nil, fmt.Errorf("there is no function %s()", name)
	case len(args) < fn.least || len(args) > fn.most:
		return nil, fmt.Errorf("%s() has the wrong number of arguments: %d", name, len(args))
	case fn.takesNodes && args[0].kind != nodesKind:
		return nil, fmt.Errorf("%s() needs nodes, not a string, a number or a boolean", name)
	}
	e := &expr{kind: fn.result, eval: func(f focus) any { return fn.eval(f, args) }}
	for _, arg := range args {
		e.uses |= arg.uses
	}
	switch name {
	case "position":
		return position(), nil
	case "last":
		e.uses = usesSize
	case "reverse":
		e.stream = func(f focus) iter.Seq[id] {
			nodes := slices.Collect(args[0].each(f))
			slices.Reverse(nodes)
			return slices.Values(nodes)
		}
	case "matches", "replace":
		return e, withRegex(e, name, args)
	}
	return e, nil
}

// ofText makes a function whose arguments are all strings.
func ofText(result kind, least, most int, eval func([]string) any) function {
	return function{result, least, most, false, func(f focus, args []*expr) any {
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = arg.text(f)
		}
		return eval(texts)
	}}
}

// ofName makes a function that returns a part of a node's name.
func ofName(part func(name string) string) function {
	return function{stringKind, 0, 1, true, func(f focus, args []*expr) any {
		if n, ok := args[0].first(f); ok {
			return part(f.doc.name(n))
		}
		return ""
	}}
}

// round takes a half upwards, also below zero.
func round(number float64) float64 {
	whole := math.Floor(number)
	return whole + oneIf(number-whole >= 0.5)
}

// sum passes over what is not a number, such as an empty cell.
func sum(f focus, args []*expr) any {
	total := 0.0
	for number := range operands(args[0], f, args[0].number, parseNumber) {
		if !math.IsNaN(number) {
			total += number
		}
	}
	return total
}

func stringJoin(f focus, args []*expr) any {
	return strings.Join(slices.Collect(operands(args[0], f, args[0].text, asIs)), args[1].text(f))
}

func substring(f focus, args []*expr) any {
	runes := []rune(args[0].text(f))
	first, last := round(args[1].number(f)), math.Inf(1)
	if len(args) == 3 {
		last = first + round(args[2].number(f)) - 1
	}
	return string(positions(runes, first, last, false))
}

func translate(s []string) any {
	replacements, to := map[rune]rune{}, []rune(s[2])
	// Going backwards lets the first mention of a character win.
	for i, c := range slices.Backward([]rune(s[1])) {
		replacements[c] = -1
		if i < len(to) {
			replacements[c] = to[i]
		}
	}
	return strings.Map(func(c rune) rune {
		if replacement, ok := replacements[c]; ok {
			return replacement
		}
		return c
	}, s[0])
}

// groupReference matches "$1", which Go would read together with the letters after it.
var groupReference = regexp.MustCompile(`\$(\d)`)

// withRegex completes a call of matches() or replace(). A pattern in quotes is compiled once, and must be valid.
// One that comes from the page is compiled each time, and matches nothing if it is invalid.
func withRegex(e *expr, name string, args []*expr) error {
	compile := func(f focus) (*regex.Regex, error) { return regex.Compile(args[1].text(f)) }
	if args[1].isConstant {
		once := sync.OnceValues(func() (*regex.Regex, error) { return regex.Compile(args[1].text(focus{})) })
		if _, err := once(); err != nil {
			return fmt.Errorf("%s(): %w", name, err)
		}
		compile = func(focus) (*regex.Regex, error) { return once() }
	}
	e.eval = func(f focus) any {
		text := args[0].text(f)
		re, err := compile(f)
		switch {
		case name == "matches":
			return err == nil && re.First(f.doc.ctx, text) != nil
		case err != nil:
			return text
		}
		template := groupReference.ReplaceAllString(args[2].text(f), `$${$1}`)
		var out []byte
		done := 0
		for span := range re.All(f.doc.ctx, text) {
			out = re.ExpandString(append(out, text[done:span[0]]...), template, text, span)
			done = span[1]
		}
		return string(out) + text[done:]
	}
	return nil
}
