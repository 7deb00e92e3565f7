package jsonld

import (
	"encoding/json"
	"strings"
	"testing"
)

func written(t *testing.T, value any) string {
	t.Helper()
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(out.String())
}

func parsed(t *testing.T, script string) []any {
	t.Helper()
	block, err := Parse([]byte(script))
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return []any{block}
}

// lookup returns every value at a path, with its references resolved.
func lookup(t *testing.T, blocks []any, text string) (values []any) {
	t.Helper()
	path, err := Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	g := NewGraph(blocks)
	for _, item := range g.All(path, nil) {
		values = append(values, g.Resolved(item.Value))
	}
	return values
}

var damaged = map[string]string{
	"{\"a\":\"x\ny\"}": `{"a":"x\ny"}`,
	"{/* c */\"a\":\"http://x\", // d\n\"b\":[1,],};":         `{"a":"http://x","b":[1]}`,
	"//<![CDATA[\n{\"a\":1}\n//]]>":                           `{"a":1}`,
	`/*<![CDATA[*/{"a":1}/*]]>*/`:                             `{"a":1}`,
	`<!-- {"a":12.50} -->`:                                    `{"a":12.50}`,
	`{"a":1}{"a":2},{"a":3}}`:                                 `[{"a":1},{"a":2},{"a":3}]`,
	`{"a":"24" screen, "big" too","b":1}`:                     `{"a":"24\" screen, \"big\" too","b":1}`,
	"{\"a\":\"x\"\n\"b\":,\"c\":00123}":                       `{"a":"x","c":"00123"}`,
	`{a:'it\'s \ud83d\ude00 C:\d'}`:                           `{"a":"it's 😀 C:\\d"}`,
	`{&quot;a&quot;:1}`:                                       `{"a":1}`,
	`["Nuts &amp; bolts","/p?a=1&copy=2","&copyleft;&#233;"]`: `["Nuts & bolts","/p?a=1&copy=2","&copyleft;é"]`,
}

func TestDamageIsRepaired(t *testing.T) {
	for script, want := range damaged {
		if got := written(t, parsed(t, script)[0]); got != want {
			t.Errorf("%s gives %s, want %s", script, got, want)
		}
	}
}

func TestRepairInventsNothing(t *testing.T) {
	for _, script := range []string{"", "hello", `{"price":12`, `{"price":12,50}`, `{"a":"x`, strings.Repeat("[", 600_000)} {
		if value, err := Parse([]byte(script)); err == nil {
			t.Errorf("%.20s gives %v", script, value)
		}
	}
}

func TestEveryProductIsFoundInOrder(t *testing.T) {
	blocks := parsed(t, `[{"@type":"Product","name":"1"},
		{"@graph":[false,{"@type":["Thing","Product"],"name":"2"},{"@type":"https://schema.org/Product","name":"3"}]},
		{"@type":"WebPage","about":{"@type":"schema:Product","name":"6"},
		 "mainEntity":{"@type":"ProductGroup","name":"4","hasVariant":[{"@type":"Product","name":"5"}]}}]`)
	names := ""
	for _, node := range lookup(t, blocks, "Product") {
		names += node.(map[string]any)["name"].(string)
	}
	if names != "123456" {
		t.Errorf("found %s", names)
	}
}

func TestReferencesResolveWithoutLooping(t *testing.T) {
	blocks := parsed(t, `[{"@id":"p","@type":"Product","offers":{"@id":"o"}},{"@id":"o","price":1,"itemOffered":{"@id":"p"}}]`)
	want := `[{"@id":"p","@type":"Product","offers":{"@id":"o","itemOffered":{"@id":"p"},"price":1}}]`
	if got := written(t, lookup(t, blocks, "Product")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestPathsCrossListsAndWrappers(t *testing.T) {
	blocks := parsed(t, `{"@type":"Product","schema:name":{"@value":"Mug"},"image":["a","b"],"offers":[{"price":1},{"price":"2"}]}`)
	for path, want := range map[string]string{
		"Product.offers.price": `[1,"2"]`, "Product.offers[1].price": `["2"]`, "Offer.price": `[1,"2"]`, "Product.image.0": `["a"]`,
		"Product.name": `["Mug"]`, "name": `["Mug"]`, "Product.@type": `["Product"]`, "Event.name": `null`,
	} {
		if got := written(t, lookup(t, blocks, path)); got != want {
			t.Errorf("%s gives %s, want %s", path, got, want)
		}
	}
}

func FuzzParseGivesJSON(f *testing.F) {
	for script, repaired := range damaged {
		f.Add(script)
		f.Add(repaired)
	}
	f.Add(`[{"@id":"p","@type":"Product","offers":{"@id":"p"}}]`)
	f.Fuzz(func(t *testing.T, script string) {
		if block, err := Parse([]byte(script)); err == nil {
			written(t, []any{block, lookup(t, []any{block}, "Product"), lookup(t, []any{block}, "Product.offers")})
		}
	})
}
