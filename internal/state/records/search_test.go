package records

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"trawl/internal/port/table"
	"trawl/internal/port/table/sqlite"
)

func (f *fixture) named(id, name, path string) *Observation {
	fields := map[string]json.RawMessage{"sku": quote(id), "name": json.RawMessage(name), "note": quote(`"name":"hidden" mug`)}
	return f.page(1, path, f.Sighting(Found{ID: id, Items: 1, Fields: fields}, path))
}

// found returns the IDs on all pages of a search.
func (f *fixture) found(t *testing.T, search Search) (ids []string) {
	for {
		matches, err := f.Search(t.Context(), search)
		f.must(err)
		found, _, err := f.List(t.Context(), matches.Keys)
		f.must(err)
		for _, r := range found {
			ids = append(ids, r.ID)
		}
		if matches.Next == (table.Key{}) {
			return ids
		}
		search.After = matches.Next
	}
}

func TestSearchLooksInNamesIDsAndURLsInAnyCase(t *testing.T) {
	f := newFixture(t, oneRule)
	f.batch(f.named("A1", `"Salt \u0026 Stone \"Mug\\"`, "/p/1"), f.named("b2", `"ΟΔΟΣ Чайник"`, "/caf%C3%A9/"), f.named("C3", `"20%de Straße"`, "/p/3?b=2&a=1"))
	for text, want := range map[string]string{
		"": "[A1 C3 b2]", "a1": "[A1]", "B": "[C3 b2]", "stone & SALT": "[A1]", `"mug\`: "[A1]", "mug": "[A1]",
		"οδος чайн": "[b2]", "STRASSE 20%": "[C3]", "CAFÉ": "[b2]", "/p/": "[A1 C3]",
		"http://www.shop.example/p/3/?a=1&utm_source=x&b=2": "[C3]",
		"hidden": "[]", "version": "[]", "salt straße": "[]",
	} {
		if got := fmt.Sprint(f.found(t, Search{Text: text, Limit: 2})); got != want {
			t.Errorf("%q finds %s, want %s", text, got, want)
		}
	}
}

func TestSiftingAndBoundedScansFindWhatAWholeScanDoes(t *testing.T) {
	db, err := sqlite.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	f := newFixture(t, oneRule)
	f.tables = db
	f.edit(oneRule)
	var pages []*Observation
	var want []string
	for i := range 5000 {
		id, name := fmt.Sprintf("P%04d", i*7%5000), `"Cup"`
		if i%900 == 0 {
			name, want = `"Rare"`, append(want, id)
		}
		pages = append(pages, f.named(id, name, "/p/"+id))
	}
	f.batch(pages...)
	slices.Sort(want)
	for name, search := range map[string]Search{
		"scan":          {Limit: 4},
		"sift":          {Limit: 2, Sifter: db},
		"scan and sift": {Limit: 6, Sifter: db, After: table.Key{PK: "test#", SK: "a"}},
		"bounded":       {Limit: 4, Enough: func(int) bool { return true }},
	} {
		search.Text = "rare"
		if got := f.found(t, search); !slices.Equal(got, want) {
			t.Errorf("%s finds %s, want %s", name, got, want)
		}
	}
	for geo, want := range map[string]int{"us": len(want), "de": 0} {
		if first, err := f.Search(t.Context(), Search{Text: "rare", Geo: geo, Limit: 1, Sifter: db}); err != nil || first.Total != want {
			t.Errorf("in %s the total is %d, want %d; %v", geo, first.Total, want, err)
		}
	}
}
