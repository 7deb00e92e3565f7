package records

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"trawl/shared"
)

const day = 24 * time.Hour

func TestARecordIsGoneWithItsOwnPageAndComesBack(t *testing.T) {
	f := newFixture(t, oneRule)
	page := f.seen(1, "/p/1", 0, `{"price":5}`)
	f.store(page, f.again(2, page, Vanished), f.again(3, page, Vanished), f.again(4, page, Unchanged))
	f.wants(`gone v2 {"sku":"A1","price":5}`)
	f.wantsLastSeen(1)
	f.store(f.seen(5, "/p/1", 0, `{"price":5}`))
	f.wants(`live v3 {"sku":"A1","price":5}`)
}

func TestGoneWhenKeepsTheLastFields(t *testing.T) {
	f := newFixture(t, oneRule)
	f.store(f.seen(1, "/p/1", 0, `{"price":5}`), f.page(2, "/p/1", f.Sighting(Found{ID: "A1", Items: 1, Gone: true}, "/p/1")))
	f.wants(`gone v2 {"sku":"A1","price":5}`)
}

func TestARecordThatMovedIsNotGoneWithItsOldPage(t *testing.T) {
	f := newFixture(t, oneRule)
	old := f.seen(1, "/p/old", 0, `{"price":5}`)
	f.store(old, f.seen(2, "/p/new", 0, `{"price":5}`), f.again(3, old, Vanished))
	f.wants(`live v1 {"sku":"A1","price":5}`)
}

func TestAListingDoesNotReviveWhatItsOwnPageCallsGone(t *testing.T) {
	f := newFixture(t, twoRules)
	own := f.seen(1, "/p/1", 1, `{"price":5}`)
	f.store(own, f.again(2, own, Vanished), f.seen(3, "/list", 0, `{"price":5}`))
	f.wants(`gone v2 {"sku":"A1","price":5}`)
}

func TestARemovedRuleDoesNotKeepARecordGone(t *testing.T) {
	f := newFixture(t, twoRules)
	own := f.seen(1, "/p/1", 1, `{"price":5}`)
	f.store(own, f.again(2, own, Vanished))
	f.edit(oneRule)
	f.store(f.seen(3, "/p/1", 0, `{"price":5}`))
	f.wants(`live v3 {"sku":"A1","price":5}`)
}

func TestOnlyARecordsOwnPageSpeaksForIt(t *testing.T) {
	for _, c := range []struct {
		rule, target string
		items        int
		own          bool
	}{
		{"match: .", "/anything", 1, true},
		{"each: {jsonld: Product.offers}", "/mug", 3, true},
		{"each: article", "/p/1", 1, true},
		{"each: article", "/shop/SKU-1.html", 1, true},
		{"each: article, gone_when: .sold", "/mug", 1, true},
		{"each: article", "/mugs", 1, false},
		{"each: article", "/p/1", 2, false},
		{"each: article", "/products/mugs?page=9", 1, false},
		{"each: article, gone_when: .sold", "/mugs", 20, false},
		{"each: article, gone_when: .sold", "/list/9", 1, false},
	} {
		f := newFixture(t, "records: [{type: product, id: sku, fields: {sku: .sku}, "+c.rule+"}]")
		if got := f.Sighting(Found{ID: "SKU-1", Items: c.items}, c.target).Own; got != c.own {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestARecordIsStaleAfterTwoOfItsOwnRevisitPeriods(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, oneRule+"\nrevisit: [{match: '^/list', every: 1h}, {every: 1d}]")
		page := f.seen(0, "/p/1", 0, `{"price":5}`)
		f.store(page)
		time.Sleep(2 * day)
		f.wants(`live v1 {"sku":"A1","price":5}`)
		time.Sleep(time.Second)
		f.wants(`stale v1 {"sku":"A1","price":5}`)
		f.edit(oneRule)
		f.wants(`live v1 {"sku":"A1","price":5}`)
		f.edit(oneRule + "\nrevisit: 1d")
		f.store(f.again(int(day.Milliseconds()), page, Unchanged))
		f.wants(`live v1 {"sku":"A1","price":5}`)
	})
}

func describe(records []shared.Record) (list []string) {
	for _, r := range records {
		list = append(list, fmt.Sprint(r.Geo, r.Version))
	}
	return list
}

func TestHistoryIsKeptFromWhenAVersionWasReplaced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, oneRule+"\nhistory: {keep: 10d}")
		for i, at := range []time.Duration{0, 20 * day, 25 * day} {
			f.store(f.seen(int(at.Milliseconds()), "/p/1", 0, fmt.Sprintf(`{"price":%d}`, i)))
		}
		time.Sleep(24 * day)
		for _, want := range [][]string{{"us1", "us2", "us3"}, {"us2", "us3"}, {"us3"}} {
			time.Sleep(4 * day)
			versions, err := f.Versions(t.Context(), "A1")
			f.must(err)
			if got := describe(f.all(Filter{History: true})); !slices.Equal(got, want) || !slices.Equal(describe(versions), want) {
				t.Fatalf("export has %v and get %v, want %v", got, describe(versions), want)
			}
		}
	})
}

func TestFiltersPickByGeoTypeAndTimeOfChange(t *testing.T) {
	f := newFixture(t, oneRule)
	f.store(f.seen(1, "/p/1", 0, `{"price":1}`), f.seen(5, "/p/1", 0, `{"price":2}`))
	_, err := f.Merge(t.Context(), &f.crawl.Shards[1], []*Observation{f.seen(2, "/p/1", 0, `{"price":3}`), f.seen(9, "/p/1", 0, `{"price":3}`)})
	f.must(err)
	for filter, want := range map[Filter][]string{
		{}:                         {"de1", "us2"},
		{Geo: "de"}:                {"de1"},
		{Geo: "us", History: true}: {"us1", "us2"},
		{Type: "prod"}:             nil,
		{Since: f.start + 10}:      nil,
		{Since: f.start + 5, Geo: "us", History: true}: {"us2"},
	} {
		if got := slices.Sorted(slices.Values(describe(f.all(filter)))); !slices.Equal(got, want) {
			t.Errorf("%+v: got %v, want %v", filter, got, want)
		}
	}
}
