package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// catalog is a site that logs when it showed each record. Its items have pages of their own, and its
// listings overlap. A page with an odd number has no validators, and another body each time.
type catalog struct {
	prices []int
	// listings holds the items of each listing. Those from len(prices)-unlinked on have no page of their own.
	listings [][]int
	unlinked int
	// missing holds the items whose pages answer 404.
	missing map[int]bool
	// shown holds the times at which each item was in an answer, and asked when each path was last requested.
	shown map[string][]stamp.Time
	asked map[string]stamp.Time
	// repeats holds the times of requests that soon followed another for the same page. They may be probes, which are not stored.
	repeats map[stamp.Time]bool
}

const catalogRules = `records:
  - {type: item, match: '^/list/', each: li, id: sku, fields: {sku: b, price: i}%s}
  - {type: item, match: '^/p/', id: sku, fields: {sku: h1, price: p, text: div}}
`

func newCatalog(items, unlinked int, listings ...[]int) *catalog {
	return &catalog{
		prices: make([]int, items), unlinked: unlinked, listings: listings, missing: map[int]bool{},
		shown: map[string][]stamp.Time{}, asked: map[string]stamp.Time{}, repeats: map[stamp.Time]bool{},
	}
}

func numbers(first, end int) (all []int) {
	for n := first; n < end; n++ {
		all = append(all, n)
	}
	return all
}

func sku(item int) string { return fmt.Sprint("S", item) }

func (c *catalog) serve(request download.Request) (*download.Response, error) {
	now, path := stamp.Now(), request.URL.Target()
	c.repeats[now], c.asked[path] = now < c.asked[path].Add(20*time.Second), now
	var body strings.Builder
	var items []int
	n, isListing := numberAfter(request, "/list/")
	if isListing {
		items = c.listings[n]
		for _, item := range items {
			fmt.Fprintf(&body, "<li><b>%s</b><i>%d</i></li>", sku(item), c.prices[item])
		}
	} else if item, ok := numberAfter(request, "/p/"); ok && !c.missing[item] {
		n, items = item, []int{item}
		fmt.Fprintf(&body, "<h1>%s</h1><p>%d</p><div>About it</div>", sku(item), c.prices[item])
	} else if path == "/" {
		body.WriteString(each(`<a href="/list/%d">x</a>`, 0, len(c.listings)) + each(`<a href="/p/%d">x</a>`, 0, len(c.prices)-c.unlinked))
	} else {
		return reply(http.StatusNotFound, "")
	}
	for _, item := range items {
		c.shown[sku(item)] = append(c.shown[sku(item)], now)
	}
	if n%2 == 1 {
		return reply(http.StatusOK, fmt.Sprintf("%s<!-- %d -->", body.String(), now))
	}
	return tagged(request, body.String())
}

// catalogFile is a crawl of a catalog.
type catalogFile struct {
	revisit, rewrite string
	// shards and listingRule are added to the file and to its first rule.
	shards, listingRule string
}

func (f catalogFile) String() string {
	return fmt.Sprintf(`name: sim
seeds: [http://shop.test/]
politeness: {rate: 1}
retries: {attempts: 4, backoff: 2s}
budget: {writes_per_day: %d, rewrite_unchanged: %s}
revisit: %s
%s
`+catalogRules, ample, f.rewrite, f.revisit, f.shards, f.listingRule)
}

type exportedItem struct {
	shared.Record
	seen  stamp.Time
	price string
}

// items returns the current records as the region exports them.
func (r *region) items() map[string]exportedItem {
	items := map[string]exportedItem{}
	err := r.view().Records.Each(r.world.ctx, records.Filter{}, func(record shared.Record) error {
		var fields product
		it := exportedItem{Record: record}
		if err := it.seen.UnmarshalText([]byte(record.LastSeen)); err != nil {
			return err
		}
		err := json.Unmarshal(record.Fields, &fields)
		it.price = fields.Price
		items[record.ID] = it
		return err
	})
	if err != nil {
		r.world.t.Errorf("export: %v", err)
	}
	return items
}

// inexact names a record whose last_seen is not the last time that the site showed it, or that lacks its
// price. A record that was last shown before a time need only have one of the times at which it was.
func (c *catalog) inexact(r *region, storedSince stamp.Time) (fault string) {
	r.world.change(func() {
		items := r.items()
		for item, price := range c.prices {
			it, shown := items[sku(item)], c.shown[sku(item)]
			stored := slices.DeleteFunc(slices.Clone(shown), func(at stamp.Time) bool { return c.repeats[at] || at < storedSince })
			switch {
			case it.seen != 0 && !slices.Contains(shown, it.seen):
				fault = fmt.Sprintf("%s was last seen at %s, when the site did not show it", sku(item), it.seen)
			case len(stored) > 0 && it.seen < slices.Max(stored):
				fault = fmt.Sprintf("%s was last seen at %s, and the site showed it at %s", sku(item), it.seen, slices.Max(stored))
			case len(stored) > 0 && c.isShown(item) && it.price != fmt.Sprint(price):
				fault = fmt.Sprintf("%s costs %d, and its record says %s", sku(item), price, it.price)
			}
		}
	})
	return fault
}

func (c *catalog) isShown(item int) bool {
	listed := slices.ContainsFunc(c.listings, func(items []int) bool { return slices.Contains(items, item) })
	return item < len(c.prices)-c.unlinked && !c.missing[item] || item >= len(c.prices)-c.unlinked && listed
}

// checkExact waits until nothing is on its way to the replica, and fails unless every last_seen is then exact.
func (c *catalog) checkExact(r *region, storedSince stamp.Time) {
	w := r.world
	w.t.Helper()
	idle := func() (ok bool) {
		w.change(func() { ok = time.Since(w.asked[len(w.asked)-1].at) > regions.MaxLag+10*time.Second })
		return ok
	}
	for end := time.Now().Add(3 * time.Hour); !idle(); w.sleep(10 * time.Second) {
		if time.Now().After(end) {
			w.t.Fatal("the crawl never rests")
		}
	}
	if fault := c.inexact(r, storedSince); fault != "" {
		w.t.Fatalf("in %s, %s", r.name, fault)
	}
}

// shuffle moves a few prices, and takes items off the listings or puts them back.
func (c *catalog) shuffle(w *world) {
	w.trace("the catalog changes")
	w.change(func() {
		for item := range c.prices {
			if w.random.IntN(6) == 0 {
				// A price can return to what it was, and so can a page's validators.
				c.prices[item] = w.random.IntN(2)
			}
		}
		for n, items := range c.listings {
			item := w.random.IntN(len(c.prices))
			if i := slices.Index(items, item); i < 0 {
				c.listings[n] = append(items, item)
			} else if len(items) > 3 {
				c.listings[n] = slices.Delete(items, i, i+1)
			}
		}
	})
}

// watchLastSeen fails the test if a write ever takes an exported last_seen back, or to a time when the site did not show the record.
func (c *catalog) watchLastSeen(r *region) {
	latest := map[string]stamp.Time{}
	r.world.watch = func(e written) {
		if e.refused || !e.holdsTimes() {
			return
		}
		for id, it := range r.items() {
			if it.seen < latest[id] || !slices.Contains(c.shown[id], it.seen) {
				r.world.t.Errorf("P2: writing %s took the last_seen of %s from %s to %s", e.PK, id, latest[id], it.seen)
			}
			latest[id] = it.seen
		}
	}
}

func (w *world) randomCatalog() (*catalog, catalogFile) {
	c := newCatalog(12, 6, numbers(2, 9), numbers(7, 12), []int{0, 6, 8, 11})
	w.script = c.serve
	return c, catalogFile{revisit: []string{"10m", "10m", "{min: 5m, max: 10m}"}[w.intN(3)], rewrite: []string{"30d", "45m"}[w.intN(2)]}
}

func (r *region) recrawl() {
	p := r.newProcess("recrawl")
	// It may crash half way, like any process.
	_, _ = p.Shards[0].Recrawl(p.ctx, func(*frontier.Page, weburl.URL) bool { return true })
}

func TestLastSeenIsExactThroughFaultsAndEdits(t *testing.T) {
	eachSeedOf(t, max(1, *seeds/quietShare), func(w *world) {
		r := w.addRegion("us-east-1")
		c, file := w.randomCatalog()
		w.deploy(file.String())
		c.watchLastSeen(r)
		r.runFunctions()
		for range 2 {
			w.setFaults(w.randomFaults(2))
			for range 4 {
				w.sleep(w.between(3*time.Minute, 15*time.Minute))
				c.shuffle(w)
				switch edited := file; w.intN(10) {
				case 0:
					edited.rewrite = "always"
					w.deploy(edited.String())
				case 1:
					edited.revisit = "7m"
					w.deploy(edited.String())
				case 2:
					r.recrawl()
				}
			}
			w.setFaults(faults{})
			w.deploy(file.String())
			// By then the last lease has expired and the last late message has come.
			w.sleep(15 * time.Minute)
			calm := stamp.Now()
			c.shuffle(w)
			w.sleep(25 * time.Minute)
			c.checkExact(r, calm)
		}
	})
}

func TestLastSeenIsExactAfterAFailover(t *testing.T) {
	eachSeedOf(t, max(1, *seeds/quietShare), func(w *world) {
		home, standby := w.addRegion("us-east-1"), w.addRegion("eu-central-1")
		c, file := w.randomCatalog()
		file.shards = "shards: [{geo: us, region: us-east-1, failover: [eu-central-1]}]"
		w.deploy(file.String())
		home.runFunctions()
		standby.runFunctions()
		w.sleep(15 * time.Minute)
		w.setFaults(w.randomFaults(0.5))
		c.shuffle(w)
		// The region is lost while a batch's writes are on their way.
		lost := make(chan struct{}, 1)
		w.change(func() {
			w.watch = func(e written) {
				if e.holdsTimes() && len(lost) == 0 {
					lost <- struct{}{}
				}
			}
		})
		<-lost
		w.change(func() { w.watch = nil })
		w.sleep(w.between(time.Millisecond, 2*time.Second))
		home.isolate(w.chance(0.7))
		w.sleep(w.between(10*time.Minute, 20*time.Minute))
		c.shuffle(w)
		w.sleep(w.between(time.Minute, 15*time.Minute))
		home.rejoin()
		w.setFaults(faults{})
		w.sleep(regions.Silence + 2*regions.Handover + 5*time.Minute)
		calm := stamp.Now()
		c.shuffle(w)
		w.sleep(25 * time.Minute)
		c.checkExact(home, calm)
		c.checkExact(standby, calm)
	})
}
