package localstack_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator/lambdas"
	"trawl/shared"
)

func TestRevisitVersionsWhatMovedAndAsksConditionallyForTheRest(t *testing.T) {
	t.Parallel()
	shop := demo.NewShop()
	var bodies atomic.Int64
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		shop.ServeHTTP(answer, r)
		if answer.Code == http.StatusOK && strings.HasPrefix(r.URL.Path, "/p/") {
			bodies.Add(1)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	r := newRig(t, string(demo.CrawlFile(site))+onLoopback+"revisit: [{match: '^/p/', every: 10s}]\n", lambdas.Setup{})
	r.start()

	var records []shared.Record
	rightPrices := func() bool {
		records = r.records()
		return len(wrongPrices(t, shop, records)) == 0
	}
	r.await("the first day's prices", rightPrices)
	before := map[string]shared.Record{}
	for _, record := range records {
		before[record.Geo+record.ID] = record
	}
	shop.NextDay()
	r.await("every record to be seen again", func() bool {
		return rightPrices() && !slices.ContainsFunc(records, func(now shared.Record) bool { return now.LastSeen <= before[now.Geo+now.ID].LastSeen })
	})

	history, moved := r.records("--history"), 0
	for _, now := range records {
		old := before[now.Geo+now.ID]
		if field(t, old, "price") == field(t, now, "price") {
			if now.Version != 1 || now.LastChanged != old.LastChanged {
				t.Errorf("%s in %s kept its price, yet is %+v", now.ID, now.Geo, now)
			}
			continue
		}
		moved++
		kept := slices.ContainsFunc(history, func(h shared.Record) bool {
			return h.ID == now.ID && h.Geo == now.Geo && h.Version == 1 && field(t, h, "price") == field(t, old, "price")
		})
		if now.Version != 2 || !kept {
			t.Errorf("%s in %s moved: version %d, old price in history: %v", now.ID, now.Geo, now.Version, kept)
		}
	}
	if whole := int(bodies.Load()); moved != len(records)/10 || whole != len(records)+moved {
		t.Errorf("%d of %d records moved, and %d pages were sent whole; want a tenth, and 304 for all other revisits", moved, len(records), whole)
	}
}

func TestEachPassOfCursorsTakesThePlacesOfTheLast(t *testing.T) {
	t.Parallel()
	var pass, expired atomic.Int64
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/items" {
			http.NotFound(w, r)
			return
		}
		var of, step int64
		if _, err := fmt.Sscanf(r.URL.Query().Get("cursor"), "%d-%d", &of, &step); err != nil {
			of = pass.Add(1)
		} else if of != pass.Load() {
			expired.Add(1)
		}
		next := "null"
		if step < 2 {
			next = fmt.Sprintf(`"%d-%d"`, of, step+1)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"id":"I%d","pass":%d,"next":%s}`, step, of, next)
	}))
	r := newRig(t, fmt.Sprintf(`name: cursors
seeds: [%s/items]
scope: {max_pages: 3, allow_networks: [127.0.0.0/8]}
politeness: {rate: unlimited}
revisit: 15s
follow: [{json: $.next, param: cursor, paginate: true}]
records: [{type: item, id: id, fields: {id: {json: $.id}, pass: {json: $.pass}}}]
`, site), lambdas.Setup{})
	r.start()
	r.await("a second pass to reach every record, with no more pages than one has", func() bool {
		records := r.records()
		return len(records) == 3 && !slices.ContainsFunc(records, func(record shared.Record) bool { return record.Version < 2 }) &&
			r.pages() == pages{Done: 3}
	})
	if n := expired.Load(); n > 0 {
		t.Errorf("%d requests had the cursor of an earlier pass", n)
	}
}
