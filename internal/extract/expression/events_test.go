package expression

import (
	"encoding/json"
	"strings"
	"testing"

	"trawl/internal/crawl"
	"trawl/shared"
)

func shop() *crawl.Crawl {
	return &crawl.Crawl{Rules: []crawl.Rule{
		{Type: "product", Fields: []crawl.Field{{Name: "price", Type: crawl.Decimal}, {Name: "availability", Type: crawl.Text}}},
		{Type: "review", Fields: []crawl.Field{{Name: "stars", Type: crawl.Integer}}},
	}}
}

func TestConditionsPickTheirEvents(t *testing.T) {
	events := map[string]string{
		"first":   `{"event":"new","record":{"geo":"de","fields":{"price":10,"availability":"InStock"}}}`,
		"drop":    `{"event":"changed","record":{"fields":{"price":9.49,"availability":"InStock"}},"changes":{"price":{"old":10.00,"new":9.49}}}`,
		"exactly": `{"event":"changed","record":{"fields":{"price":9.50}},"changes":{"price":{"old":10.00,"new":9.50}}}`,
		"restock": `{"event":"changed","record":{"fields":{"price":5,"availability":"InStock"}},"changes":{"availability":{"old":"OutOfStock","new":"InStock"}}}`,
		"lost":    `{"event":"changed","record":{"fields":{}},"changes":{"price":{"old":5,"new":null}}}`,
	}
	for condition, want := range map[string]string{
		`event == "changed" && new.price < old.price * 0.95`: "drop",
		`new.availability != old.availability`:               "restock",
		`event == "new" && geo == "de"`:                      "first",
		`old.price != nil && new.price == nil`:               "lost",
		`new.price == null`:                                  "lost",
		`"price" in changes`:                                 "drop exactly lost",
		``:                                                   "first drop exactly restock lost",
	} {
		when, err := CompileWhen(condition, shop(), "")
		if err != nil {
			t.Fatal(err)
		}
		for name, text := range events {
			var e shared.Event
			if err := json.Unmarshal([]byte(text), &e); err != nil {
				t.Fatal(err)
			}
			if holds, err := when.Holds(e); holds != strings.Contains(want, name) || err != nil {
				t.Errorf("%s on %s: %v, %v", condition, name, holds, err)
			}
		}
	}
}

func TestConditionSeesOnlyTheFieldsOfItsType(t *testing.T) {
	if err := CheckWhen("new.stars > 3", shop(), "product"); err == nil || !strings.Contains(err.Error(), "use new.availability, new.price") {
		t.Errorf("got %v", err)
	}
}

func TestMisspeltFieldAmongTheChangesIsRefused(t *testing.T) {
	if err := CheckWhen(`"prise" in changes`, shop(), "product"); err == nil || err.Error() != `changes never holds "prise"; use availability, price` {
		t.Errorf("got %v", err)
	}
}
