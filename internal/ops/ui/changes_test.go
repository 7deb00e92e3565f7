package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// withChanges has a fall, a larger one on another host, a rise in another geo, and a product that came and went long ago.
func withChanges(t *testing.T) *fixture {
	f := newFixture(t)
	lamp := func(day int, price string) sighting {
		s := product(de, day, "L3", "Lamp", price)
		s.url = "https://www.other.example/lamp"
		return s
	}
	gone := product(de, 2, "G4", "Vase", "7")
	gone.fields = ""
	f.merge(product(de, 1, "A1", "Mug", "10.50"), product(fr, 1, "B2", "Cup", "4"), lamp(1, "80"), product(de, 1, "G4", "Vase", "7"), gone)
	f.merge(product(de, 0, "A1", "Mug", "9.90"), product(fr, 0, "B2", "Cup", "5"), lamp(0, "40"))
	return f
}

func TestChangesComeFirstWithTheirMovesAndFilters(t *testing.T) {
	b := openTab(withChanges(t), "/")
	b.showsOnly("#falls tr", "Lamp L3 de 80 → 40 EUR −50.0% | Mug A1 de 10.50 → 9.90 EUR −5.7%")
	b.showsOnly("#rises tr", "Cup B2 fr 4 → 5 EUR +25.0%")
	b.shows("#events tr", "changed Mug A1 de price 10.50 → 9.90 EUR −5.7% | 2020-01-02 00:00 gone Vase G4 de price 7 EUR")

	b.press("[name=geo]", kb.ArrowDown+kb.ArrowDown+"\t\r")
	b.await(`location.search`, "?geo=fr")
	b.showsOnly("#events .name", "Cup | Cup")
	b.travel(-1, "/")
	b.shows("#events", "Lamp")
	b.await(`document.querySelector("[name=geo]").value`, "")
	b.travel(1, "/?geo=fr")
	b.showsOnly("#falls h3", "No fall")
	b.follow("#rises .name")
	b.showsOnly(".title", "Cup product B2")
}

func TestEachFilterNarrowsThePageAndItsDownload(t *testing.T) {
	f := withChanges(t)
	for query, want := range map[string]string{
		"since=1h":                    "Cup Lamp Mug",
		"since=2020-01-02&before=24h": "Vase",
		"kind=gone":                   "Vase",
		"kind=new&geo=fr":             "Cup",
		"host=Other.example":          "Lamp Lamp",
		"host=https://www.other.example/&kind=changed": "Lamp",
		"host=her.example": "",
		"type=review":      "",
	} {
		page := f.page("/?" + query)
		if got := strings.Join(slices.Sorted(slices.Values(page.texts("#events .name"))), " "); got != want {
			t.Errorf("%s lists %q, want %q", query, got, want)
		}
		nameOfEvent := map[string]string{}
		for _, row := range f.csv(page.link(".csv"))[1:] {
			cells := strings.Split(row, ",")
			nameOfEvent[cells[9]] = cells[7]
		}
		if got := strings.Join(slices.Sorted(maps.Values(nameOfEvent)), " "); got != want {
			t.Errorf("%s downloads %q, want %q", query, got, want)
		}
	}
	if rows := f.csv("/changes.csv?since=1h&geo=fr"); !strings.HasSuffix(rows[1], ",price,4,5,25.00") {
		t.Errorf("rows %q", rows)
	}
}

func TestPagesOfChangesListEachOnceNewestFirst(t *testing.T) {
	f := newFixture(t)
	var want []string
	for range 4 {
		var sightings []sighting
		for range 33 {
			id := fmt.Sprint("P", len(want))
			sightings, want = append(sightings, product(de, 1+len(want), id, "Mug", "1")), append(want, id)
		}
		f.mergeBatch(sightings...)
	}
	slices.Reverse(want)
	if got := f.allPages("/", "#events .id"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLateAndRemovedTextIsVisibleAndEveryGeoHasItsRow(t *testing.T) {
	f := newFixture(t)
	filler := strings.Repeat("All sales are final. ", 30)
	terms := func(day int, rest string) sighting {
		return sighting{de, day, "A1", "https://shop.example/terms", `{"name":"Terms",` + rest + `}`}
	}
	f.merge(product(fr, 1, "A1", "Terms", "3"))
	for day := range maxRows + 5 {
		f.merge(priced(us, day+2, "1.00", "USD"))
	}
	f.merge(terms(300, `"price":5,"note":"`+filler+`The fee is 6.50 euros. `+filler+`"`), terms(301, `"note":"`+filler+`The fee is 6.75 euros. `+filler+`"`))

	b := openTab(f, "/?geo=de")
	b.showsOnly("#events del, #events ins", "6.50 | 6.75")
	b.shows("#events", "price 5 → (none)")
	b.follow("#events .name")
	b.showsOnly(".versions del, .versions ins", "6.50 | 6.75")
	b.shows(".versions tr", "de 2 live (none) price 5 → (none)")
	b.shows(".versions tr:last-child", "fr 1 live 3 EUR first seen")
	b.shows(".geos tr", "price (none) 3 EUR 1.00 USD")
	b.follow(".versions a")
	b.shows("#diff", "version 1 (2020-10-26 00:00) → version 2")
	b.showsOnly("#diff del, #diff ins", "6.50 | 6.75")
}

func TestValuesThatLookAlikeAreToldApart(t *testing.T) {
	f := newFixture(t)
	note := func(id string, day int, value string) sighting {
		return sighting{de, day, id, "https://shop.example/", `{"name":"Mug","note":` + value + `}`}
	}
	token := strings.Repeat("a", 1000)
	f.merge(note("T", 1, `5`), note("T", 2, `"5"`), note("S", 1, `"a b"`), note("S", 2, `"a\u00a0b"`), note("L", 1, `"`+token+`X"`), note("L", 2, `"`+token+`Y"`))
	page := f.page("/?kind=changed")
	page.wantText(".change", `note 5 → "5"`)
	page.wantText(".change", `note "a b" → "a\u00a0b"`)
	page.wantText("del, ins", "X | Y")
}
