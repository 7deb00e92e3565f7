package crawlfile

import (
	"strings"
	"testing"
)

func TestWrongLogicIsRefusedOnItsLine(t *testing.T) {
	const rule = "records:\n- type: p\n  fields:\n    name: h1\n    cents: {css: b, type: integer, keep: false}\n"
	const rows = "records:\n- type: p\n  each: {csv: true}\n  fields:\n"
	// Each fault is on the last line of its text.
	for text, want := range map[string]string{
		rule + "    a: {expr: 'cents /'}":                      "expr of field a: unexpected token",
		rule + "    a: {expr: 'cent / 100'}":                   `unknown name "cent"; use name, a, cents`,
		rule + "    a: {expr: 'name * 2'}":                     "give its field type: decimal",
		rule + "    a: {expr: 'a + 1'}":                        "cycle: a needs a;",
		rule + "    a: {expr: b}\n    b: {expr: 'a + 1'}":      "cycle: b needs a, which needs b;",
		rule + "    b: {expr: 'cents > 1'}\n    a: {expr: -b}": "not true or false",
		rule + "    a:\n    - css: i\n    - expr: nothing":     `unknown name "nothing"`,
		rule + "  where: cents = 1":                            "write == to compare",
		rule + "  where: cents + 1":                            "a condition must be true or false",
		rule + "  where:":                                      "where has no value",
		rule + "  expect: {cents: 90%}":                        "has keep: false",
		rule + "    a: {css: i, expr: cents}":                  "a field of its own",
		rule + "    a: {css: i, value: 1}":                     "cannot be combined",
		rule + "    a: {value: {secret: env:A}}":               "a secret cannot be",
		rule + "    a: {css: i, map: [a]}":                     "must be a mapping",
		rule + "    a: {css: i, map: {a, b}}":                  "write null",
		rule + "    a: {css: i, from: parent}":                 "add each",
		rule + "    a: {css: i, from: child}":                  "use parent or page",
		rule + "    a: {header: Date, from: page}":             "does not go with header",
		rule + "    a:\n      css: i\n      exclude: 'a['":     "in exclude",
		rule + "    a: {column: a}":                            "each: {csv: true}",
		rows + "    a: price":                                  "write {column: NAME}",
		"follow:\n- {css: a, carry: {n: {expr: '1'}}}":         "compute from them there",
	} {
		wantFault(t, smallest+text, strings.Count(smallest+text, "\n")+1, want)
	}
}
