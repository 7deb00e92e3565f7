package records

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"trawl/internal/port/table"
)

const preset = "records: [{preset: product}]"

// product is a page of a site on which the preset found a product, with the ID that the crawl file proposes.
func (f *fixture) product(at int, site, id string) *Observation {
	sighting := f.Sighting(Found{ID: id, Items: 1, Fields: map[string]json.RawMessage{"name": quote(site)}}, "/p")
	url := "https://www." + site + "/p/" + table.Digest(id[len(id)-2:])
	page := f.page(at, "", sighting)
	page.Requested, page.URL, page.Refs = url, url, []Ref{sighting.Ref}
	return page
}

func (f *fixture) wantsIDs(want ...string) {
	f.t.Helper()
	var got []string
	for _, r := range f.all(Filter{History: true}) {
		got = append(got, r.ID)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		f.t.Fatalf("got %v, want %v", got, want)
	}
}

// forgetSites leaves the tables as version 0.1.0 would have.
func (f *fixture) forgetSites() {
	f.asReleased()
	f.must(f.ForgetSites(f.t.(*testing.T).Context()))
}

func TestTheFirstSiteKeepsItsIDsWhenASecondJoinsAndWhenItLeaves(t *testing.T) {
	for _, released := range []bool{false, true} {
		f := newFixture(t, preset)
		f.store(f.product(1, "a.example", "A1"))
		if released {
			f.forgetSites()
		}
		again := f.product(3, "a.example", "a.example/A1")
		f.store(f.product(2, "b.example", "b.example/A1"), again, f.product(4, "a.example", "a.example/A2"))
		f.wantsIDs("A1", "A2", "b.example/A1")
		if again.Refs[0].ID != "A1" {
			t.Errorf("the page would remember the record %s", again.Refs[0].ID)
		}
		// With the second site alone, the crawl file proposes plain IDs again.
		f.store(f.product(5, "b.example", "A1"), f.product(6, "b.example", "A2"), f.product(7, "b.example", "B3"))
		f.wantsIDs("A1", "A2", "b.example/A1", "b.example/A2", "b.example/B3")
	}
}

func TestAReleasedCrawlOfSeveralSitesKeepsItsIDsWhenOneIsLeft(t *testing.T) {
	f := newFixture(t, preset)
	f.store(f.product(1, "a.example", "a.example/A1"), f.product(1, "b.example", "b.example/A1"))
	f.forgetSites()
	f.store(f.product(2, "a.example", "A1"), f.product(3, "a.example", "A2"))
	f.wantsIDs("a.example/A1", "a.example/A2", "b.example/A1")
}

func TestOfTwoRecordsThatTheReleaseMadeTheOneItKeptUpGoesOn(t *testing.T) {
	f := newFixture(t, "records: [{preset: product, id: name}]")
	f.store(f.product(1, "a.example", "A1"), f.product(2, "a.example", "a.example/A1"))
	f.forgetSites()
	f.edit(preset)
	page := f.product(3, "a.example", "A1")
	f.store(page)
	if page.Refs[0].ID != "a.example/A1" {
		t.Errorf("the page went to %s", page.Refs[0].ID)
	}
}

func TestASiteThatMovesToAnotherHostKeepsItsRecords(t *testing.T) {
	f := newFixture(t, preset)
	f.store(f.product(1, "a.example", "A1"), f.product(2, "new.example", "A1"))
	f.wantsState("live v2")
}

func TestPagesThatOverwriteOneIDAreReportedAndPagesThatShareAProductAreNot(t *testing.T) {
	const listing = `records: [{type: product, each: li, id: sku, fields: {sku: b, name: i, price: u, rank: s}}]`
	for _, c := range []struct {
		name, file, address string
		fields              func(n int) string
		pages               int
		want                Problem
	}{
		{"two hosts", oneRule, "https://shop%d.example/p/1", func(n int) string { return fmt.Sprintf(`{"price":%d}`, n) }, 2, SharedByHosts},
		{"a mirror", oneRule, "https://shop%d.example/p/1", func(int) string { return `{"price":1}` }, 2, ""},
		{"one number on every page", oneRule, "https://shop.example/p/%d", func(n int) string { return fmt.Sprintf(`{"name":"N%d","price":1}`, n) }, 40, SharedByPages},
		{"a product at many addresses", oneRule, "https://shop.example/p/%d", func(n int) string { return fmt.Sprintf(`{"price":%d}`, n/20) }, 40, ""},
		{"a product in a few categories", oneRule, "https://shop.example/p/%d", func(n int) string { return fmt.Sprintf(`{"note":"%d"}`, n) }, 5, ""},
		{"a position as the id", listing, "https://shop.example/list/%d", func(n int) string { return fmt.Sprintf(`{"name":"N%d","rank":1}`, n) }, 40, SharedByPages},
		{"a product on many listings", listing, "https://shop.example/list/%d", func(n int) string { return fmt.Sprintf(`{"name":"Mug","rank":%d}`, n) }, 40, ""},
	} {
		f := newFixture(t, c.file)
		got := map[string]bool{}
		for visit := range 3 * c.pages {
			n := visit % c.pages
			page := f.seen(1+visit, "/", 0, c.fields(n))
			page.Requested = fmt.Sprintf(c.address, n)
			page.URL = page.Requested
			for _, name := range f.batch(page)[page] {
				got[name] = true
			}
		}
		if c.want == "" && len(got) > 0 || c.want != "" && (len(got) != 1 || !got[c.want.For("product")]) {
			t.Errorf("%s: got %v, want %q", c.name, got, c.want)
		}
	}
}

func TestVersionsAreCountedByKindAndOnce(t *testing.T) {
	f := newFixture(t, oneRule)
	first, second := f.seen(1, "/p/1", 0, `{"price":1}`), f.seen(3, "/p/1", 0, `{"price":2}`)
	f.store(first, first, f.again(2, first, Unchanged), second, f.again(4, second, Vanished), f.seen(5, "/p/1", 0, `{"price":2}`), f.seen(6, "/p/1", 0, `{"price":3}`))
	if got, want := f.Stored(), (Counts{New: 1, Changed: 2, Gone: 1, Back: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
