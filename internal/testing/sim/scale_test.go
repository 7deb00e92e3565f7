package sim

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
)

var (
	scaleHosts   = flag.Int("hosts", 300, "hosts in the crawl of many hosts")
	scaleWorkers = flag.Int("workers", 30, "fetch invocations at once in it, and as many of store")
)

// heat is the most write units that one partition key took in any second, and
// on average over any ten, by kind of partition.
type heat struct {
	seconds map[[2]string]map[int64]int
	// attempts and refusals count the writes to contended items, by kind.
	attempts, refusals map[string]int
}

func (h *heat) add(kind, key string, units int) {
	if h.seconds[[2]string{kind, key}] == nil {
		h.seconds[[2]string{kind, key}] = map[int64]int{}
	}
	h.seconds[[2]string{kind, key}][time.Now().Unix()] += units
}

func (h *heat) watch(e written) {
	kind := string(e.table)
	switch {
	case strings.HasSuffix(e.PK, "$budget"):
		kind = "budget counter"
	case e.SK == "admitted":
		kind = "max_pages counter"
	case strings.HasPrefix(e.SK, "lane#"):
		kind = "lanes"
	case e.table == table.Frontier:
		kind = "a host's URLs"
	}
	h.attempts[kind]++
	if e.refused {
		h.refusals[kind]++
	}
	if e.table != table.Records {
		h.add(kind, e.PK, e.units)
	}
	for _, it := range []table.Item{e.old, e.new} {
		if it.Stripe != "" && e.indexUnits() > 0 {
			h.add("due index", it.Stripe, 1)
		}
	}
}

func (h *heat) peak(kind string, span int64) (peak int) {
	for key, seconds := range h.seconds {
		for start := range seconds {
			sum := 0
			for s := start; s < start+span && key[0] == kind; s++ {
				sum += seconds[s]
			}
			peak = max(peak, sum/int(span))
		}
	}
	return peak
}

// Each host has a home page and two full leases. Run it with -v for the figures.
func TestManyWorkersKeepEveryPartitionUnderItsLimit(t *testing.T) {
	crawlWide(t, *scaleWorkers, *scaleHosts, 91)
}

// Short leases cost the lanes' partition as much as full ones, and end at once.
func TestHostsThatFallDueTogetherAreLeasedAtAPace(t *testing.T) { crawlWide(t, 100, 5000, 1) }

// crawlWide crawls hosts at one request a second each, through the functions.
func crawlWide(t *testing.T, workers, hosts, pagesPerHost int) {
	const partitionLimit = 1000
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1)
		defer w.stop()
		w.slots, w.pack, w.site = workers, hosts/workers, newSite()
		var homes []frontier.Request
		for i := range hosts {
			home := w.site.add(fmt.Sprintf("h%d.test", i))
			for range pagesPerHost - 1 {
				home.links = append(home.links, w.site.add(home.host))
			}
			homes = append(homes, frontier.Request{URL: home.url()})
		}
		text := plan{rate: 1, budget: 2_000_000_000, revisit: "never", shards: []string{shard("us", "")}}.String()
		w.deploy(strings.Replace(text, "scope: {", "scope: {max_pages: 100000000, ", 1))
		r := w.addRegion("us-east-1")
		if _, err := r.view().Shards[0].Begin(frontier.LeaseRef{}).Admit(w.ctx, homes); err != nil {
			t.Fatal(err)
		}
		h := &heat{seconds: map[[2]string]map[int64]int{}, attempts: map[string]int{}, refusals: map[string]int{}}
		w.watch = h.watch
		r.runFunctions()
		view := r.view()
		w.await(time.Hour, func() string {
			status, err := report.Read(w.ctx, view, report.Options{})
			if err != nil || status.Pages.Done < len(w.site.pages) {
				return fmt.Sprint(status, err)
			}
			return ""
		})
		w.checkRate()

		w.mu.Lock()
		defer w.mu.Unlock()
		t.Logf("%d pages from %d hosts, by %d processes", len(w.site.pages), hosts, r.processes)
		if pagesPerHost > 2 {
			t.Logf("%.0f%% of the hosts' rate, and %.0f%% after robots.txt and the home page", 100*w.site.pace(0), 100*w.site.pace(2))
		}
		if w.outraced > 0 {
			t.Errorf("%d invocations gave up on a contended item", w.outraced)
		}
		for _, kind := range []string{"lanes", "due index", "a host's URLs", "budget counter", "max_pages counter"} {
			t.Logf("%-18s peak %5d units in one second, %4d a second over ten; %d of %d writes refused",
				kind, h.peak(kind, 1), h.peak(kind, 10), h.refusals[kind], h.attempts[kind])
			if h.peak(kind, 10) > partitionLimit {
				t.Errorf("a partition of %s is over DynamoDB's limit", kind)
			}
		}
	})
}

// pace is the mean requests a second to a host, leaving out its first few.
func (s *site) pace(skip int) (mean float64) {
	for _, byGeo := range s.visits {
		for _, times := range byGeo {
			times = times[skip:]
			mean += float64(len(times)-1) / times[len(times)-1].Sub(times[0]).Seconds() / float64(len(s.hosts))
		}
	}
	return mean
}
