package sim

import (
	"fmt"
	"testing"
	"time"

	"trawl/internal/web/download"
	"trawl/shared"
)

func TestFilteredPagesEndNoCountAndMissNoExpect(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		pages := map[string]string{
			"/api?page=1": `cb([{"id": 1, "cents": 1999, "qty": 1}, {"id": 2, "cents": 5, "qty": 0}]);`,
			"/api?page=2": `cb([{"id": 3, "cents": 0}, {"id": 4}]);`,
			"/api?page=3": `cb([{"id": 5, "cents": 30, "qty": 3}]);`,
			"/api?page=4": `cb([]);`,
		}
		w.script = func(request download.Request) (*download.Response, error) {
			return reply(200, pages[request.URL.Target()], "Content-Type", "application/javascript")
		}
		w.deploy(`name: sim
seeds: ['http://shop.test/api?page=1']
follow: [{param: page, step: 1, paginate: true}]
records:
  - {type: a, each: {json: '$[*]'}, id: key, where: cents > 0, expect: {unit: 60%}, fields: {key: {expr: 'shop + string(n)'}, shop: {value: s, keep: false},
     n: {json: $.id, keep: false}, cents: {json: $.cents, keep: false}, qty: {json: $.qty, keep: false}, unit: {expr: cents / qty / 100}}}
  - {type: b, each: {json: '$[*]'}, id: n, where: n > 9, expect: {n: 100%}, fields: {n: {json: $.id}}}
`)
		start()
		w.sleep(5 * time.Minute)
		r.wantRecords("with a unit price", func(record shared.Record) bool {
			return string(record.Fields) == `{"key":"s1","unit":19.99}` || string(record.Fields) == `{"key":"s5","unit":0.1}`
		}, 2)
		status := r.status()
		want := map[string]int{"a: dropped by where": 2, "a: expr of unit failed": 1, "b: dropped by where": 5}
		if fmt.Sprint(status.Problems) != fmt.Sprint(want) || status.Pages.Done != 4 || !status.Health.OK {
			w.t.Errorf("the problems are %v, the pages %+v and the health %+v", status.Problems, status.Pages, status.Health)
		}
	})
}

func TestPagesThatAllStopMeetingWhereAreBelievedAndRevisited(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		price := 5
		w.script = func(request download.Request) (*download.Response, error) {
			if n, ok := numberAfter(request, "/p/"); ok {
				return reply(200, fmt.Sprintf("<h1>Shoe %d</h1><b>%d</b>", n, price))
			}
			return reply(200, each(`<a href="/p/%d">shoe</a>`, 0, 8))
		}
		w.deploy(`name: sim
seeds: [http://shop.test/]
revisit: 10m
records: [{type: deal, match: '^/p/', where: price < 10, expect: {price: 100%}, fields: {name: h1, price: {css: b, type: decimal}}}]
`)
		r.runFunctions()
		w.sleep(5 * time.Minute)
		w.change(func() { price = 50 })
		for range 6 {
			w.takeAsked()
			w.sleep(10 * time.Minute)
			if asked, status := countAsked(w.takeAsked(), "/p/"), r.status(); asked != 8 || status.Pages.Done != 9 || !status.Health.OK {
				w.t.Fatalf("a period took %d requests, with the pages %+v and the health %+v", asked, status.Pages, status.Health)
			}
		}
		w.change(func() { price = 7 })
		w.sleep(10 * time.Minute)
		r.wantRecords("on offer again", func(record shared.Record) bool { return record.Version == 2 && record.State == shared.Live }, 8)
	})
}
