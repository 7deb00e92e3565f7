package sim

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"trawl/internal/state/regions"
)

var (
	seeds   = flag.Uint64("seeds", 200, "how many seeds to run")
	oneSeed = flag.Uint64("seed", 0, "run only this seed, with a trace")
)

// The scenarios of the feed and the outputs are slow, so they run one seed for every deliveryShare of the others.
const deliveryShare = 5

// Those of last_seen are slower still, since they last for hours.
const quietShare = 10

func eachSeed(t *testing.T, scenario func(*world)) { eachSeedOf(t, *seeds, scenario) }

func eachSeedOf(t *testing.T, count uint64, scenario func(*world)) {
	// One thread and seeded IDs make a run repeat, but for the order of events that tie.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	// A world is small and makes much garbage, so it is collected seldom.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	first, last := uint64(1), count
	if *oneSeed != 0 {
		first, last = *oneSeed, *oneSeed
	}
	for seed, failures := first, 0; seed <= last && failures < 5; seed++ {
		passed := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed)
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, seed)
				w.tracing = *oneSeed != 0
				w.quiet = seed%2 == 0
				defer w.stop()
				scenario(w)
			})
		})
		if !passed {
			failures++
		}
	}
}

// plan is a crawl file.
type plan struct {
	rate    float64
	budget  int
	revisit string
	shards  []string
}

const ample = 10_000_000

func (p plan) String() string {
	return fmt.Sprintf(`name: sim
seeds: [http://h0.test/p/0]
scope: {hosts: ['*.test']}
politeness: {rate: %g, concurrency: 4}
retries: {attempts: 4, backoff: 2s}
budget: {writes_per_day: %d}
revisit: %s
shards: [%s]
records:
  - {type: product, id: sku, fields: {sku: h1, price: p}}
`, p.rate, p.budget, p.revisit, strings.Join(p.shards, ", "))
}

func shard(geo, more string) string {
	return fmt.Sprintf("{geo: %s, headers: {X-Geo: %[1]s}%s}", geo, more)
}

// randomFaults leaves some kinds out, so that the others get deep into a crawl.
func (w *world) randomFaults(scale float64) faults {
	some := func(most float64) float64 { return most * scale * float64(w.intN(4)) / 3 }
	return faults{
		crash: some(0.03), unconfirmed: some(0.1), throttle: some(0.1), stall: some(0.01),
		duplicate: some(0.3), delay: some(0.15), deadLetter: some(0.08),
	}
}

// await polls until lack has nothing to say.
func (w *world) await(limit time.Duration, lack func() string) {
	for end, step := time.Now().Add(limit), 20*time.Second; lack() != ""; step = min(2*step, 5*time.Minute) {
		if time.Now().After(end) {
			w.t.Fatalf("the crawl has not finished after %s: %s", limit, lack())
		}
		w.sleep(step)
	}
}

func always(*page, string) bool { return true }

func TestOneRegionKeepsItsPromisesUnderFaults(t *testing.T) {
	eachSeed(t, func(w *world) {
		// Start shortly before midnight, so that the budget's day turns in mid-crawl.
		w.sleep(24*time.Hour - w.between(time.Minute, 30*time.Minute))
		r := w.addRegion("us-east-1")
		p := plan{rate: []float64{0.2, 1, 20}[w.intN(3)], budget: ample, revisit: "never", shards: []string{shard("us", "")}}
		if w.chance(0.4) {
			p.shards = append(p.shards, shard("de", ""))
		}
		tight, revisits, pages := w.chance(0.25), w.chance(0.35), 8+w.intN(25)
		if tight {
			p.budget = 150 + w.intN(400)
		}
		w.grow(1+w.intN(3), pages, w.chance(0.2))
		if revisits && len(w.site.delays) == 0 {
			p.revisit = []string{"8m", "{min: 2m, max: 8m}"}[w.seed%2]
		}
		w.deploy(p.String())
		w.watch, w.faults = w.checkOrder, w.randomFaults(1)
		workers := w.intN(8) - 4
		for range workers {
			r.runWorker()
		}
		if workers <= 1 {
			r.runFunctions()
		}

		for range 3 {
			w.sleep(w.between(time.Minute, 7*time.Minute))
			if p.revisit != "never" {
				w.changePrices()
			}
		}
		w.setFaults(faults{})
		if tight {
			w.sleep(15 * time.Minute)
			w.checkBudget()
			p.budget = ample
			w.deploy(p.String())
		}
		// A healthy page that three crashes condemned is tried again three hours later.
		w.await(8*time.Hour, func() string { return r.unfinished(always) })
		if p.revisit == "never" {
			w.await(time.Hour, r.stillPending)
		}
		w.checkRate()
	})
}

// regional is a crawl over two or three regions, each of which can take over any shard.
func (w *world) regional() plan {
	names := []string{"us-east-1", "eu-central-1", "us-west-2"}[:2+w.intN(2)]
	p := plan{rate: []float64{0.1, 0.3}[w.intN(2)], budget: ample, revisit: "never"}
	for i, name := range names {
		w.addRegion(name)
		if i == 0 || i == 1 && w.chance(0.4) {
			others := strings.Join(append(append([]string{}, names[i+1:]...), names[:i]...), ", ")
			p.shards = append(p.shards, shard([]string{"us", "de"}[i], fmt.Sprintf(", region: %s, failover: [%s]", name, others)))
		}
	}
	w.grow(1+w.intN(2), 12+w.intN(20), false)
	clear(w.site.delays)
	return p
}

// handOver is `trawl failover`, typed in a region that is up.
func (w *world) handOver(from, to *region) {
	w.trace("failover to %s, typed in %s", to.name, from.name)
	for done := false; !done; {
		p := from.newProcess("failover")
		done = p.Control.Failover(p.ctx, &p.Crawl.Shards[0], to.name) == nil
	}
}

// unheard names a region that has none of this one's heartbeats, or is empty.
func (r *region) unheard() string {
	for _, other := range r.world.regions {
		if view, err := other.view().Control.View(r.world.ctx); err != nil || view.Heartbeats[r.name].At == 0 {
			return other.name + " has not heard " + r.name
		}
	}
	return ""
}

func TestLostRegionsLoseNoWork(t *testing.T) {
	eachSeed(t, func(w *world) {
		p := w.regional()
		tight := w.chance(0.2)
		if tight {
			p.budget = (200 + w.intN(300)) * len(w.regions) * len(w.regions)
		} else if w.chance(0.25) {
			p.revisit = []string{"15m", "{min: 8m, max: 15m}"}[w.seed%2]
		}
		w.deploy(p.String())
		w.faults = w.randomFaults(0.2)
		for _, r := range w.regions {
			r.runFunctions()
		}
		anyRegion := func() *region { return w.regions[w.intN(len(w.regions))] }

		partitioned, fresh := false, always
		var lost *region
		w.sleep(w.between(30*time.Second, 4*time.Minute))
		for events := 1 + w.intN(2); events > 0 && lost == nil; events-- {
			victim := []*region{w.regions[0], anyRegion()}[w.intN(2)]
			switch w.intN(4) {
			case 0:
				w.handOver(anyRegion(), anyRegion())
			case 1:
				// A region that is lost before anyone hears it looks like one that is not deployed yet, and is waited for.
				w.await(time.Hour, victim.unheard)
				victim.isolate(true)
				lost = victim
			case 2:
				victim.isolate(true)
				w.sleep(w.between(20*time.Second, 15*time.Minute))
				victim.rejoin()
			case 3:
				victim.isolate(false)
				w.sleep(w.between(20*time.Second, 3*time.Minute))
				if !partitioned && victim == w.regions[0] && len(p.shards) == 1 {
					// Without revisits, only a page that was asked for after the change can know of it.
					changed := time.Now()
					fresh = func(page *page, geo string) bool { return p.revisit != "never" || page.lastAsked[geo].After(changed) }
					w.changePrices()
				}
				w.sleep(w.between(7*time.Minute, 14*time.Minute))
				victim.rejoin()
				partitioned = true
			}
			w.sleep(w.between(time.Second, 8*time.Minute))
		}
		w.setFaults(faults{})
		w.sleep(regions.Silence + 2*regions.Handover)
		if tight {
			w.checkBudget()
			p.budget = ample
			w.deploy(p.String())
		}
		whole := func() string {
			for _, r := range w.regions {
				if r == lost {
					continue
				}
				if lack := r.unfinished(fresh); lack != "" {
					return r.name + ": " + lack
				}
			}
			return ""
		}
		w.await(8*time.Hour, whole)
		if lost != nil {
			// Its old writes arrive now, and may undo newer ones.
			lost.rejoin()
			lost = nil
			w.sleep(regions.Silence + regions.Handover)
			w.await(8*time.Hour, whole)
		}
		if !partitioned {
			w.checkRate()
		}
	})
}
