package template

import (
	"encoding/json"
	"testing"

	"trawl/internal/web/weburl"
)

func only(value any) Values { return func(string) any { return value } }

func TestAValueIsEscapedForItsPlaceInAURL(t *testing.T) {
	page, _ := weburl.Parse("https://shop.example/list/all")
	for _, c := range []struct {
		template string
		value    any
		want     string
	}{
		{"/p/{id}?q={id}", "a b/c&d=é+", "https://shop.example/p/a%20b%2Fc%26d%3D%C3%A9%2B?q=a%20b%2Fc%26d%3D%C3%A9%2B"},
		{"{id}.json", "https://evil.example/", "https://shop.example/list/https%3A%2F%2Fevil.example%2F.json"},
		{"/{id}/x", `\evil.example`, "https://shop.example/%5Cevil.example/x"},
		{"/p/{id}", json.Number("12345678901234567890"), "https://shop.example/p/12345678901234567890"},
		{"/p?id={id}", "..", "https://shop.example/p?id=.."},
		{"/p/{id}", "%2e%2e", "https://shop.example/p/%252e%252e"},
		{"/p/{id}", "..", "{id} is only dots"},
		{"/{id}/evil.example", "", "no value for {id}"},
		{"/p/{id}", []any{"a"}, "{id} is a list or an object"},
	} {
		template, err := ParseURL(c.template)
		if err != nil {
			t.Fatal(err)
		}
		u, err := template.Fill(page, only(c.value))
		if err == nil && u.String() != c.want || err != nil && err.Error() != c.want {
			t.Errorf("%s with %v: got %s, %v; want %s", c.template, c.value, u, err, c.want)
		}
	}
}

func TestAValueIsEscapedForItsPlaceInABody(t *testing.T) {
	for _, c := range []struct {
		template, contentType string
		value                 any
		want                  string
	}{
		{`{"b":"{id}","a":["x{id}",1.10]}`, JSONType, json.Number("7"), `{"a":["x7",1.10],"b":7}`},
		{`{"a":"{id}"}`, JSONType, `","admin":"{id}`, `{"a":"\",\"admin\":\"{id}"}`},
		{`{"q":"{ job(id: {id}) { a b{{title}} }}"}`, JSONType, "7", `{"q":"{ job(id: 7) { a b{title} }}"}`},
		{"b=%7Bid%7D&a=1&a=2", FormType, "x&y=z", "b=x%26y%3Dz&a=1&a=2"},
	} {
		template, err := ParseBody(c.template, c.contentType)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := template.Fill(only(c.value)); got != c.want || err != nil {
			t.Errorf("%s with %v: got %s, %v; want %s", c.template, c.value, got, err, c.want)
		}
	}
}
