package expression

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func testNames() []Name {
	return []Name{
		{Name: "cents", Kind: Number}, {Name: "title", Kind: Text}, {Name: "tags", Kind: List}, {Name: "size"},
		{Name: "missing"}, {Name: "long", Kind: Text}, {Name: "list price"}, {Name: "count", Kind: Number},
		{Name: "new.price", Kind: Number}, {Name: "old.price", Kind: Number},
		{Name: "event", Kind: Text, Words: []string{"new", "changed"}},
	}
}

func testValues(name string) json.RawMessage {
	if name == "long" {
		return json.RawMessage(`"` + strings.Repeat("a ", 150_000) + `"`)
	}
	return json.RawMessage(map[string]string{
		"cents": "1999", "title": `" Café <Mug> "`, "tags": `["sale","new"]`, "size": `{"width":2.50}`, "list price": "3",
		"count": "0", "new.price": "9.90", "event": `"new"`,
	}[name])
}

func evaluate(text string) (string, error) {
	p, err := Compile(text, testNames())
	if err != nil {
		return "", err
	}
	value, err := p.Value(testValues)
	return string(value), err
}

func expectValues(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got, err := evaluate(text); got != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestMoneyStaysExact(t *testing.T) {
	expectValues(t, map[string]string{
		"cents / 100": "19.99", "19.99 * 100": "1999", "0.1 + 0.2 == 0.3": "true", "new.price == 9.9": "true",
		"1 / 3": "0.333333333333333333", "round(2.675, 2)": "2.68", "cents / 10 ** 2": "19.99", "7 % 4": "3", "-new.price": "-9.9",
		`"é" == "é" ? 12345678901234567890.123456789 : 0`: "12345678901234567890.123456789", "1_000.5 + .5 + 1e2": "1101",
		"cents / 2 / 2 / 2 / 2 / 2 / 2 / 2 * 128": "1999", "1 < 2 < 3": "true",
	})
}

func TestWhatNeedsAnAbsentValueIsAbsent(t *testing.T) {
	expectValues(t, map[string]string{
		"old.price * 2": "", "new.price != old.price": "", "!(old.price > 5)": "", "lower(missing)": "", "missing ? 1 : 2": "",
		"old.price > 5 || event == 'new'": "true", "old.price > 5 && event == 'changed'": "false", "old.price > 5 || false": "",
		"old.price == nil": "true", "new.price != nil": "true", "old.price ?? 0": "0", "tags[5]": "", "size.height": "",
		"max([1, missing])": "", "count != 0 && 1 / count > 1": "false",
	})
	p, _ := CompileCondition("new.price != old.price", testNames())
	if holds, err := p.Holds(testValues); holds || err != nil {
		t.Errorf("an absent condition gave %v, %v", holds, err)
	}
	if !slices.Equal(p.Needs(), []string{"new.price", "old.price"}) {
		t.Errorf("it needs %v", p.Needs())
	}
}

func TestTextAndListFunctions(t *testing.T) {
	expectValues(t, map[string]string{
		"upper(trim(title))": `"CAFÉ <MUG>"`, "len(title)": "12", "title[1:5]": `"Café"`, `title contains "Mug"`: "true",
		`title matches "(?i)mug"`: "true", `title not matches "x"`: "true", `replace("a-b", "-", "")`: `"ab"`,
		`split("a/b", "/")[-1]`: `"b"`, `join(tags, "+")`: `"sale+new"`, `"sale" in tags`: "true", `tags contains "x"`: "false",
		`any(tags, # startsWith "s")`: "true", `filter([1, 5, 9], # > 2)`: "[5,9]", `map([1, 2], # * 0.5)`: "[0.5,1]",
		`count(tags, len(#) == 3)`: "1", "sum([1.10, 2.20])": "3.3", "min(3, 2)": "2", "size.width": "2.5", "first([])": "",
		`"#" + string(cents)`: `"#1999"`, `decimal("1.50") + int(2.9)`: "3.5", `$env["list price"]`: "3", `new["price"]`: "9.9",
		`title | trim() | lower()`: `"café <mug>"`, `tags[1:]`: `["new"]`,
	})
}

func TestEveryListedFunctionExists(t *testing.T) {
	for _, name := range regexp.MustCompile(`, | and `).Split(functionNames, -1) {
		_, combine := combiner(name)
		if combine == nil && slices.Concat(numberForms(name), textForms(name), listForms(name)) == nil {
			t.Errorf("%s is listed and does not exist", name)
		}
	}
}

func TestMistakesAreRefusedBeforeAnyValueIsSeen(t *testing.T) {
	for text, want := range map[string]string{
		"new.prise < 5":                   `unknown name "new.prise"; use new.price`,
		"price < 5":                       "use new.price, old.price",
		"false && nope":                   `unknown name "nope"`,
		"event = 'new'":                   "write == to compare",
		"cents >":                         "at character 7",
		"event in ['new', 'chnaged']":     `event is never "chnaged"; use new, changed`,
		"title * 2 > 1":                   "if title is a number, give its field type: decimal",
		"title < long":                    "as text",
		"cents == '5'":                    "not a number and text",
		"cents":                           "a condition must be true or false",
		"cents && true":                   "&& takes true or false, not a number",
		"now() > 1":                       "now is not part of the language",
		"title.Close()":                   "is not part of the language",
		"len(1..1000000000) > 0":          ".. is not part of the language",
		"let a = 1; a > 0":                "is not part of the language",
		`title matches "("`:               "missing closing )",
		"1e-200 > 0":                      "more than 100 digits",
		strings.Repeat("(", 20_000) + "1": "longer than 10,000 characters",
	} {
		if _, err := CompileCondition(text, testNames()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
}

func TestFailuresAndRunawayWorkAreErrors(t *testing.T) {
	for text, want := range map[string]string{
		"cents / count":           "division by zero",
		"size * 2":                "not an object and a number",
		"decimal(title)":          "is not a plain number",
		"(cents ** 30) ** 100":    "more than 100 digits",
		`replace(long, "", long)`: "too much work",
		`map(split(long, " "), map(split(long, " "), # + "x"))`: "too much work",
		`map(split(long, " "), long)`:                           "too much work",
	} {
		if _, err := evaluate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzNoExpressionPanics(f *testing.F) {
	for _, text := range []string{"cents / 1.5e1", `any(tags, # == "é") ? title[1:-1] : size?.width ?? 0.5`, "tags | map(#) | first()", "size == size && size in [size]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := evaluate(text); err == nil && value != "" && !json.Valid([]byte(value)) {
			t.Errorf("%s gave %s, which is not JSON", text, value)
		}
	})
}
