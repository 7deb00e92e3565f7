package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"testing"
	"time"

	"trawl/internal/port/table"
	"trawl/internal/state/feed"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/shared"
)

// versionName tells apart every version that any region makes.
func versionName(geo, id string, number int, lastChanged string) string {
	return fmt.Sprintf("%s %s version %d of %s", geo, id, number, lastChanged)
}

// ledger is P9's truth: each version that reached a table, with the prices that it replaced and brought.
// The world's lock guards it.
type ledger map[string]*madeVersion

type madeVersion struct {
	// replaced has several prices if two regions made the version from different ones.
	replaced map[string]bool
	price    string
	eventID  string
}

func (l ledger) note(e written) {
	if e.refused || e.table != table.Records {
		return
	}
	was, is := readRecord(e.old), readRecord(e.new)
	if is.Version == was.Version {
		return
	}
	geo, _ := records.ShardOf(e.Key)
	name := versionName(geo, is.Fields.SKU, is.Version, is.LastChanged)
	if l[name] == nil {
		l[name] = &madeVersion{replaced: map[string]bool{}, price: is.Fields.Price}
	}
	l[name].replaced[was.Fields.Price] = true
}

// listener reads one region's feed in small pages, through faulty ports, and keeps its cursor across its own deaths.
type listener struct {
	region *region
	made   ledger
	// told counts the events of each version.
	told map[string]int
}

func (r *region) listen(made ledger) *listener {
	w, l := r.world, &listener{region: r, made: made, told: map[string]int{}}
	w.running.Go(func() {
		var cursor feed.Cursor
		for p := r.newProcess("listener"); w.sleep(w.between(time.Second, 40*time.Second)); {
			if p.dead() {
				p = r.newProcess("listener")
			}
			for more := true; more; {
				page, err := p.Feed.Read(p.ctx, feed.Query{After: cursor, Limit: 1 + w.intN(20)})
				if err != nil {
					break
				}
				cursor, more = page.Next, page.More
				if n := len(page.Events); n > 0 && w.chance(0.3) {
					// The receiver takes only some, and the rest are read again from an event's cursor.
					page.Events = page.Events[:1+w.intN(n)]
					cursor, more = feed.Cursor(page.Events[len(page.Events)-1].Cursor), true
				}
				l.hear(page)
			}
		}
	})
	return l
}

// hear checks that no event is invented.
func (l *listener) hear(page feed.Page) {
	w := l.region.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if page.Gap != "" {
		w.t.Errorf("P9: %s was told of a gap: %s", l.region.name, page.Gap)
	}
	for _, e := range page.Events {
		name := versionName(e.Record.Geo, e.Record.ID, e.Record.Version, e.Record.LastChanged)
		w.trace("%s hears of %s", l.region.name, name)
		l.told[name]++
		made := l.made[name]
		if made == nil {
			w.t.Errorf("P9: %s heard of %s, which no one made", l.region.name, name)
			continue
		}
		var old, now string
		change, compared := e.Changes["price"]
		_, _ = json.Unmarshal(change.Old, &old), json.Unmarshal(change.New, &now)
		// Only a region that was lost can leave a version without the one before it.
		if compared && (!made.replaced[old] || now != made.price) || !compared && len(w.regions) == 1 {
			w.t.Errorf("P9: %s was told as %q to %q, and made as %+v", name, old, now, made)
		}
		if made.eventID != "" && made.eventID != e.ID || e.Kind == shared.New != (e.Record.Version == 1) {
			w.t.Errorf("P9: %s is %s with the ID %s, and had the ID %s", name, e.Kind, e.ID, made.eventID)
		}
		made.eventID = e.ID
	}
}

// untold names a version in the region's replica that it has not heard of, among the geos that wanted picks.
func (l *listener) untold(wanted func(geo string) bool) func() string {
	return func() (lack string) {
		w := l.region.world
		view := l.region.view()
		w.mu.Lock()
		defer w.mu.Unlock()
		err := view.Records.Each(w.ctx, records.Filter{History: true}, func(r shared.Record) error {
			if name := versionName(r.Geo, r.ID, r.Version, r.LastChanged); wanted(r.Geo) && l.told[name] == 0 {
				lack = fmt.Sprintf("P9: %s has not heard of %s", l.region.name, name)
			}
			return nil
		})
		if err != nil {
			return err.Error()
		}
		return lack
	}
}

func anyGeo(string) bool { return true }

func TestEveryVersionIsToldExactlyOnceInOneRegionUnderFaults(t *testing.T) {
	eachSeedOf(t, max(1, *seeds/deliveryShare), func(w *world) {
		r := w.addRegion("us-east-1")
		p := plan{rate: 20, budget: ample, revisit: "4m", shards: []string{shard("us", ""), shard("de", "")}[:1+w.intN(2)]}
		if w.chance(0.25) {
			p.budget = 150 + w.intN(400)
		}
		w.grow(1+w.intN(2), 6+w.intN(15), false)
		clear(w.site.delays)
		w.deploy(p.String())
		made := ledger{}
		w.watch, w.faults = made.note, w.randomFaults(1)
		if w.chance(0.5) {
			r.runWorker()
		} else {
			r.runFunctions()
		}
		l := r.listen(made)
		for range 4 {
			w.sleep(w.between(time.Minute, 6*time.Minute))
			w.changePrices()
		}
		w.setFaults(faults{})
		w.sleep(5 * time.Minute)
		w.await(15*time.Minute, l.untold(anyGeo))
		w.mu.Lock()
		defer w.mu.Unlock()
		for name, n := range l.told {
			if n != 1 {
				w.t.Errorf("P9: %s was told %d times, with no repair", name, n)
			}
		}
	})
}

func TestEveryVersionIsToldAcrossFailover(t *testing.T) {
	eachSeedOf(t, max(1, *seeds/deliveryShare), func(w *world) {
		p := w.regional()
		p.revisit = "10m"
		w.deploy(p.String())
		made := ledger{}
		w.watch, w.faults = made.note, w.randomFaults(0.2)
		listeners := map[*region]*listener{}
		for _, r := range w.regions {
			r.runFunctions()
			listeners[r] = r.listen(made)
		}
		w.changePrices()
		w.sleep(w.between(30*time.Second, 13*time.Minute))
		victim := w.regions[0]
		if w.chance(0.2) {
			w.handOver(w.regions[1], w.regions[1])
			w.sleep(w.between(time.Second, 5*time.Minute))
		}
		victim.isolate(w.chance(0.6))
		w.changePrices()
		w.sleep(w.between(20*time.Second, 4*time.Minute))
		if w.chance(0.7) {
			w.setFaults(faults{})
			w.sleep(regions.Silence + 2*regions.Handover)
			// While the region is lost, each shard's owner must hear of all that it has.
			others := maps.Clone(listeners)
			delete(others, victim)
			for r, l := range others {
				w.await(time.Hour, l.untold(r.owns()))
			}
		}
		victim.rejoin()
		w.changePrices()
		w.setFaults(faults{})
		w.sleep(regions.Silence + regions.Handover)
		for _, l := range listeners {
			w.await(time.Hour, l.untold(anyGeo))
		}
	})
}

// owns picks the geos whose shards the region takes for its own.
func (r *region) owns() func(geo string) bool {
	state := r.view()
	view, err := state.Control.View(r.world.ctx)
	if err != nil {
		r.world.t.Fatal(err)
	}
	owned := map[string]bool{}
	for _, shard := range state.Shards {
		owned[shard.Spec.Geo] = view.Owner(shard.Spec) == r.name
	}
	return func(geo string) bool { return owned[geo] }
}
