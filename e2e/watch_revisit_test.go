package e2e

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"
)

const everyPeriod = "revisit: 200ms\n"

func TestDayTwoVersionsExactlyWhatMoved(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 50)
		p := place(shop.project(t, everyPeriod+boutiqueRules))
		p.run()
		dayOne := p.records()
		want := watched(dayOne, "price")
		shop.nextDay()
		since := time.Now().UTC().Format(time.RFC3339Nano)
		for i := 0; i < 50; i += 10 {
			shop.sell(i, "9.90")
			want[fmt.Sprint("S", i)] = "v2 9.90"
		}
		p.run()

		dayTwo, before := p.records(), watchedLastSeen(dayOne)
		equal(t, "records", watched(dayTwo, "price"), want)
		equal(t, "requests", len(shop.targets()), 51)
		equal(t, "304s, the home page's among them", shop.notModified.Load(), 46)
		for id, at := range watchedLastSeen(dayTwo) {
			if at <= before[id] {
				t.Errorf("last_seen of %s stayed at %s", id, at)
			}
		}
		equal(t, "changed since", ids(p.records("--since", since)), []string{"S0", "S10", "S20", "S30", "S40"})
		equal(t, "versions", len(p.records("--history")), 55)
		p.do("get", "S10").exits(0).prints("product S10 in default/default", "version 2", "price: 10.50 → 9.90", "first seen")
		equal(t, "versions of one ID", len(jsonLines[record](p.do("get", "S10", "--json").exits(0))), 2)
		p.do("get", "S99").exits(1).says(`no record with the ID "S99"`)
	})
}

func TestAnUnchangedPageCostsAtMostTwoAndAHalfWriteUnits(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 200)
	p := shop.project(t, everyPeriod+boutiqueRules)
	wire := p.onWire()
	p.run()
	shop.nextDay()
	wire.Reset()
	p.run()
	equal(t, "304s", shop.notModified.Load(), 201)
	each := float64(wire.Writes()) / 201
	t.Logf("%.2f write units a page: %v", each, wire.ByTable())
	if each > 2.5 {
		t.Fail()
	}
}

func TestLastModifiedAloneMakesARequestConditional(t *testing.T) {
	t.Parallel()
	const date = "Tue, 01 Dec 2026 06:00:00 GMT"
	shop := newBoutique(t, 1)
	shop.handle("/p/0", reply(200, boutiquePage(0, "1"), "Last-Modified", date))
	p := shop.project(t, everyPeriod+boutiqueRules)
	p.run()
	shop.nextDay()
	p.run()
	equal(t, "If-Modified-Since", shop.asked("/p/0")[0].Header.Get("If-Modified-Since"), date)
	equal(t, "records", watched(p.records(), "price"), map[string]string{"S0": "v1 1"})
}

func TestEachPatternHasItsOwnRevisitAndSitemapsAreReadAgain(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 3)
	shop.tagged("/map.txt", shop.URL+"/p/0\n"+shop.URL+"/p/1\n", "Content-Type", "text/plain")
	p := newProject(t, "sitemaps: [%s/map.txt]\nrevisit: [{match: '^/p/0', every: 200ms}, {every: 7d}]"+boutiqueRules, shop.URL)
	p.run()
	shop.nextDay()
	p.run()
	equal(t, "day two", shop.targets(), []string{"/map.txt", "/p/0"})
	shop.tagged("/map.txt", shop.URL+"/p/1\n"+shop.URL+"/p/2\n", "Content-Type", "text/plain")
	shop.nextDay()
	p.run()
	equal(t, "day three", shop.targets(), []string{"/map.txt", "/p/0", "/p/2"})
}

func TestWatchMakesRevisitsAsTheyFallDue(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, everyPeriod+boutiqueRules)
	watch := p.start("run", "--watch")
	eventually(t, "a revisit", func() bool { return shop.notModified.Load() > 2 })
	shop.sell(0, "2")
	eventually(t, "the new price", func() bool { return watched(p.records(), "price")["S0"] == "v2 2" })
	watch.signal(os.Interrupt).exits(130)
}

const listingRules = `
	records:
	- {type: product, each: li, id: sku, fields: {sku: {attr: id}, rank: {attr: value}}, gone_when: .sold}
	- {type: product, match: '^/p/', id: sku, fields: {sku: .sku, price: .price}}
	`

func TestAnUnchangedListingKeepsItsRecordsAndItsProductIsStillRevisited(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	shop.tagged("/", `<li id=S0 value=1><a href=/p/0>Mug</a><li id=S1 value=2>`)
	p := shop.project(t, everyPeriod+listingRules)
	p.run()
	before := watchedLastSeen(p.records())
	shop.sell(0, "7")
	shop.nextDay()
	p.run()
	records := p.records()
	equal(t, "304s", shop.notModified.Load(), 1)
	equal(t, "fields", records[0].Fields, map[string]any{"sku": "S0", "rank": "1", "price": "7"})
	if watchedLastSeen(records)["default/S1"] <= before["default/S1"] {
		t.Error("the listing's 304 did not move last_seen")
	}
}

func TestARevisitRestartsCursorsAtTheFirstPage(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 0)
	serve := func(target, item, next string) {
		shop.tagged(target, fmt.Sprintf(`{"items":[%s],"next":%s}`, item, next), "Content-Type", "application/json")
	}
	serve("/", `{"id":"A","n":1}`, `"monday"`)
	serve("/?cursor=monday", `{"id":"B","n":1}`, `"end"`)
	serve("/?cursor=end", `{"id":"C","n":1}`, `null`)
	p := shop.project(t, everyPeriod+`
		follow: [{json: $.next, param: cursor, paginate: true}]
		records: [{type: item, each: {json: '$.items[*]'}, id: id, fields: {id: {json: $.id}, n: {json: $.n}}}]`)
	p.run()
	serve("/", `{"id":"A","n":1}`, `"tuesday"`)
	serve("/?cursor=tuesday", `{"id":"B","n":2}`, `"end"`)
	serve("/?cursor=end", `{"id":"C","n":2}`, `null`)
	for range 2 {
		shop.nextDay()
		p.run()
		equal(t, "requests", shop.targets(), []string{"/", "/?cursor=end", "/?cursor=tuesday"})
		equal(t, "records", watched(p.records(), "n"), map[string]string{"A": "v1 1", "B": "v2 2", "C": "v2 2"})
	}
}

func TestAChangedCarriedValueReachesAnUnchangedPage(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	shop.tagged("/", `<li><a href=/p/0>Mugs</a>`)
	p := shop.project(t, everyPeriod+`
		follow: [{each: li, css: a, carry: {shelf: a}}]
		records: [{type: product, match: '^/p/', id: sku, fields: {sku: .sku, shelf: {seed: shelf}}}]`)
	p.run()
	shop.tagged("/", `<li><a href=/p/0>Sale</a>`)
	shop.nextDay()
	p.run()
	equal(t, "records", watched(p.records(), "shelf"), map[string]string{"S0": "v2 Sale"})
}

func TestA304DoesNotPreserveWhatAnotherPageWrote(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, everyPeriod+boutiqueRules)
	p.run()
	shop.tagged("/p/teaser", boutiquePage(0, "1"))
	shop.edit(p, "revisit: 1h"+boutiqueRules)
	p.do("add", shop.URL+"/p/teaser").exits(0)
	p.run()
	equal(t, "with the teaser", watched(p.records(), "price"), map[string]string{"S0": "v2 1"})
	shop.handle("/p/teaser", http.NotFound)
	shop.edit(p, everyPeriod+boutiqueRules)
	shop.nextDay()
	p.run()
	if r := p.records()[0]; r.State == "gone" || fmt.Sprint(r.Fields["price"]) != "10.50" {
		t.Errorf("without the teaser: %+v", r)
	}
}

func TestRecordsAreGoneOnTheirOwnPagesWordAndComeBack(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 7)
		p := place(shop.project(t, everyPeriod+"retries: {attempts: 1}"+boutiqueRules))
		p.run()
		shop.handle("/p/0", reply(404, ""))
		shop.handle("/p/1", reply(410, ""))
		shop.tagged("/p/2", boutiquePage(2, "0")+"<p class=sold>Sold")
		shop.tagged("/p/3", "<p class=sold>No longer for sale")
		shop.handle("/p/4", reply(500, boutiquePage(4, "0")))
		shop.handle("/p/5", reply(403, boutiquePage(5, "0")))
		shop.handle("/p/6", reply(200, boutiquePage(6, "0"), "Content-Length", "9000"))
		for _, state := range []string{"v2 10.50 gone", "v2 10.50 gone", "v3 10.50"} {
			for i := 0; i < 7 && state == "v3 10.50"; i++ {
				shop.sell(i, "10.50")
			}
			shop.nextDay()
			p.run()
			equal(t, "records", watched(p.records(), "price"), map[string]string{
				"S0": state, "S1": state, "S2": state, "S3": state, "S4": "v1 10.50", "S5": "v1 10.50", "S6": "v1 10.50",
			})
		}
		p.do("get", "S0").exits(0).prints("gone", "back")
	})
}

func TestGoneWhenOnAPageOfVariantsEndsThemAll(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 0)
	shop.tagged("/", `<li id=S value=1><li id=M value=2>`)
	p := shop.project(t, everyPeriod+listingRules)
	p.run()
	shop.tagged("/", `<p class=sold>No longer for sale`)
	shop.nextDay()
	p.run()
	equal(t, "records", watched(p.records(), "rank"), map[string]string{"S": "v2 1 gone", "M": "v2 2 gone"})
}

func TestAListingsLossMakesItsItemsStaleAndNotGone(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 0)
	shop.tagged("/", linking("Home", "/mugs", "/mugs?page=2"))
	shop.tagged("/mugs", `<li id=A value=1><li id=B value=2>`)
	shop.tagged("/mugs?page=2", `<li id=C value=3>`)
	p := shop.project(t, everyPeriod+listingRules)
	p.run()
	shop.handle("/mugs", http.NotFound)
	shop.handle("/mugs?page=2", http.NotFound)
	shop.nextDay()
	shop.nextDay()
	p.run()
	for revisit, want := range map[string]string{"200ms": "stale", "1h": "live"} {
		shop.edit(p, "revisit: "+revisit+listingRules)
		var states []string
		for _, r := range p.records() {
			states = append(states, r.State)
		}
		equal(t, "states", states, []string{want, want, want})
	}
}

func TestHistoryOlderThanItsRetentionIsDropped(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, everyPeriod+"history: {keep: 1s}"+boutiqueRules)
	p.run()
	shop.sell(0, "2")
	shop.nextDay()
	p.run()
	eventually(t, "version 1 to expire", func() bool { return len(p.records("--history")) == 1 })
	p.do("get", "S0").exits(0).prints("version 2", "the oldest kept")
}

func TestCursorsOfEarlierPassesCountForNothing(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 0)
		pass := func(name, field string) {
			for i, target := range []string{"/", "/?cursor=" + name + "1", "/?cursor=" + name + "2"} {
				next := []string{`"` + name + `1"`, `"` + name + `2"`, "null"}[i]
				shop.tagged(target, fmt.Sprintf(`{"items":[{"id":"I%d","%s":1}],"next":%s}`, i, field, next), "Content-Type", "application/json")
			}
		}
		p := place(shop.project(t, everyPeriod+`
			scope: {max_pages: 3}
			follow: [{json: $.next, param: cursor, paginate: true}]
			records: [{type: item, each: {json: '$.items[*]'}, id: id, fields: {id: {json: $.id}, n: {json: $.n}}, expect: {n: 60%}}]`))
		whole := func(name string) {
			t.Helper()
			equal(t, "requests", shop.targets(), []string{"/", "/?cursor=" + name + "1", "/?cursor=" + name + "2"})
			equal(t, "pages", p.status().Pages.Done+p.status().Pages.Skipped, 3)
		}
		for _, day := range []struct {
			name, field string
			exit        int
		}{{"a", "n", 0}, {"a", "n", 0}, {"b", "n", 0}, {"c", "renamed", 4}, {"d", "n", 0}} {
			shop.nextDay()
			pass(day.name, day.field)
			p.do("run").exits(day.exit)
			whole(day.name)
		}
		shop.forget()
		pass("e", "n")
		p.do("recrawl").exits(0).says("queued 1 page")
		p.run()
		whole("e")
		equal(t, "an old cursor", p.why(shop.URL+"/?cursor=b1").Reason, "cursor of an earlier pass")
	})
}
