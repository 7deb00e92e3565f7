package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/app/fetcher"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/fetch"
	"trawl/internal/stage/message"
	"trawl/internal/stage/store"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// scripted is a fault-free region whose site is a home page with links to n more.
func scripted(t *testing.T, p plan, n int, test func(*world, *region)) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1)
		defer w.stop()
		w.site = newSite()
		home := w.site.add("h0.test")
		for range n {
			home.links = append(home.links, w.site.add(home.host))
		}
		w.deploy(p.String())
		test(w, w.addRegion("us-east-1"))
	})
}

func simple() plan {
	return plan{rate: 1, budget: ample, revisit: "never", shards: []string{shard("us", "")}}
}

func (w *world) requests() (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, byGeo := range w.site.visits {
		for _, times := range byGeo {
			n += len(times)
		}
	}
	return n
}

func TestRule2NoRequestIsSentAfterTheDeadline(t *testing.T) {
	scripted(t, simple(), 40, func(w *world, r *region) {
		p := r.newProcess("all")
		var lease frontier.Lease
		claimer := &claim.Stage{Platform: stage.Lambda(), Slots: 1, Holder: "test", Send: func(_ context.Context, b *message.Pack) error {
			lease = b.Leases[0]
			return nil
		}}
		stage, err := fetcher.New(p.State, fetch.Config{Platform: stage.Lambda(), Client: p.client, Send: store.New(p.State, stage.Lambda()).Apply})
		for _, queued := range []time.Duration{0, 80 * time.Second} {
			w.sleep(5 * time.Second)
			claimer.Round(w.ctx, []*state.State{p.State})
			w.sleep(queued)
			if err == nil {
				err = stage.Run(w.ctx, &lease)
			}
		}
		visits := w.site.visits["h0.test"]["us"]
		if last := visits[len(visits)-1]; err != nil || len(visits) < 10 || last.After(lease.Deadline.Std()) {
			w.t.Errorf("%d requests, the last at %s; the deadline was %s (%v)", len(visits), last, lease.Deadline, err)
		}
	})
}

func TestRule8A304DoesNotPreserveAWrongRecord(t *testing.T) {
	p := simple()
	p.revisit = "10m"
	scripted(t, p, 0, func(w *world, r *region) {
		r.runFunctions()
		w.await(time.Hour, func() string { return r.unfinished(always) })
		// Another page, or a lost region's late write, gives the record another value.
		view := r.view()
		wrong := view.Records.Sighting(records.Found{ID: "S0", Fields: map[string]json.RawMessage{"sku": []byte(`"S0"`), "price": []byte(`"us-9"`)}}, "/")
		_, err := view.Records.Merge(w.ctx, view.Shards[0].Spec, []*records.Observation{{At: stamp.Now(), Sightings: []records.Sighting{wrong}}})
		if err != nil || r.unfinished(always) == "" {
			w.t.Fatal("the record was not spoilt", err)
		}
		w.await(time.Hour, func() string { return r.unfinished(always) })
	})
}

func TestClaimHoldsNoMoreLeasesThanFetchHasRoomFor(t *testing.T) {
	scripted(t, simple(), 0, func(w *world, r *region) {
		for i := range 30 {
			w.site.pages[0].links = append(w.site.pages[0].links, w.site.add(fmt.Sprintf("h%d.test", i+1)))
		}
		held, most := 0, 0
		w.watch = func(e written) {
			leased := func(it table.Item) int { return strings.Count(it.Slot, "leased#") }
			if !e.refused {
				held += leased(e.new) - leased(e.old)
				most = max(most, held)
			}
		}
		r.runFunctions()
		w.await(time.Hour, func() string { return r.unfinished(always) })
		if room := w.slots * w.pack; most != room {
			w.t.Errorf("at most %d lanes were leased, want the %d that fit", most, room)
		}
	})
}

func TestAnIdlePausedOrSpentTickOnlyWritesItsHeartbeat(t *testing.T) {
	for _, state := range []string{"idle", "paused", "spent"} {
		p := simple()
		if state == "spent" {
			p.budget = 200
		}
		scripted(t, p, 100, func(w *world, r *region) {
			if err := r.view().Control.SetPaused(w.ctx, state == "paused"); err != nil {
				w.t.Fatal(err)
			}
			d := r.runFunctions()
			w.sleep(20 * time.Minute)
			requests := w.requests()
			w.mu.Lock()
			w.watch = func(e written) {
				if !strings.HasPrefix(e.SK, "heartbeat#") {
					w.t.Errorf("%s: wrote %s %s", state, e.PK, e.SK)
				}
			}
			w.mu.Unlock()
			began := time.Now()
			if err := d.claim.invoke(nil); err != nil || time.Since(began) > time.Second {
				w.t.Errorf("%s: a tick took %s of simulated time (%v)", state, time.Since(began), err)
			}
			w.sleep(time.Hour)
			if w.requests() != requests || (d.metric(report.BudgetSpent.Metric()) == 1.0) != (state == "spent") {
				w.t.Errorf("%s: %d more requests, BudgetSpent=%v", state, w.requests()-requests, d.metric(report.BudgetSpent.Metric()))
			}
		})
	}
}

func TestACrawlOverItsBudgetGoesOnEachDayUntilItIsWhole(t *testing.T) {
	p := simple()
	p.budget = 300
	scripted(t, p, 150, func(w *world, r *region) {
		r.runFunctions()
		w.await(4*24*time.Hour, func() string { return r.unfinished(always) })
		w.checkBudget()
		if len(w.bills) < 2 {
			w.t.Errorf("it took %d day", len(w.bills))
		}
	})
}

func TestAShardMovesWhenTheCrawlFileNamesAnotherRegion(t *testing.T) {
	p := simple()
	p.rate, p.shards = 0.2, []string{shard("us", ", region: us-east-1")}
	scripted(t, p, 80, func(w *world, first *region) {
		second := w.addRegion("eu-central-1")
		first.runFunctions()
		second.runFunctions()
		w.sleep(3 * time.Minute)
		p.shards = []string{shard("us", ", region: eu-central-1")}
		w.deploy(p.String())
		w.await(time.Hour, func() string { return second.unfinished(always) })
		w.checkRate()
		if view, err := first.view().Control.View(w.ctx); err != nil || view.Owner(&w.crawl.Shards[0]) != second.name {
			w.t.Errorf("the old region does not know of the move (%v)", err)
		}
	})
}
