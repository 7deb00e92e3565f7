package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/download"
	"trawl/shared"
)

// catalogItems makes two parts that overflow, and the page's own.
const catalogItems = 7_600

const catalogURL = "http://shop.test/feed.csv"

// csvCatalog is a CSV feed. Its last rows disagree with an item of each kind of part, and so cost those two.
type csvCatalog struct{ cents, removed int }

func (c *csvCatalog) serve(download.Request) (*download.Response, error) {
	rows := each("S%[1]d,"+fmt.Sprint(c.cents)+"\n", 0, catalogItems)
	rows = strings.Replace(rows, fmt.Sprintf("\nS%d,%d\n", c.removed, c.cents), "\n", 1)
	return reply(200, "sku,cents\n"+rows+"S1,1\nS6000,1\n", "Content-Type", "text/csv")
}

const csvCatalogFile = `name: sim
seeds: [` + catalogURL + `]
follow: []
records:
  - {type: product, each: {csv: true}, id: sku, unlisted: gone,
     fields: {sku: {column: sku}, cents: {column: cents, type: integer, keep: false}, price: {expr: cents / 100}}}
`

// tallyCatalog counts the records by their state, version and price, and by the times that they were last seen.
func (r *region) tallyCatalog() (kinds map[string]int, times map[string]bool) {
	kinds, times = map[string]int{}, map[string]bool{}
	err := r.view().Records.Each(r.world.ctx, records.Filter{}, func(record shared.Record) error {
		_, price, _ := strings.Cut(strings.TrimSuffix(string(record.Fields), "}"), `"price":`)
		kinds[fmt.Sprintf("%s v%d %s", record.State, record.Version, price)]++
		times[record.LastSeen] = true
		return nil
	})
	if err != nil {
		r.world.t.Fatal(err)
	}
	return kinds, times
}

// awaitCatalog waits until the feed is done with an answer from after a time, and then wants all its records at once.
func (r *region) awaitCatalog(after time.Time, want map[string]int) {
	r.world.t.Helper()
	for began := time.Now(); ; r.world.sleep(time.Second) {
		if page := r.lookUp(catalogURL); page.State == frontier.Done && page.Fetched.Std().After(after) {
			break
		}
		if time.Since(began) > 3*24*time.Hour {
			r.world.t.Fatalf("the feed is still %+v", r.lookUp(catalogURL))
		}
	}
	if got, _ := r.tallyCatalog(); fmt.Sprint(got) != fmt.Sprint(want) {
		r.world.t.Fatalf("the feed is done with the records %v, want %v", got, want)
	}
}

func TestALongFeedIsDownloadedOnceAVisitAndStoredInParts(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		feed := &csvCatalog{cents: 1999, removed: -1}
		w.script = feed.serve
		w.deploy(csvCatalogFile + "revisit: 10m\n")
		start()
		r.awaitCatalog(time.Now(), map[string]int{"live v1 19.99": catalogItems - 2})
		if _, times := r.tallyCatalog(); len(times) != 1 || r.status().Problems["product: conflicting id"] != 4 {
			w.t.Errorf("the records were seen at %v, with the problems %v", times, r.status().Problems)
		}
		w.change(func() { feed.cents, feed.removed = 1850, 7000 })
		r.awaitCatalog(time.Now(), map[string]int{"live v2 18.5": catalogItems - 3, "live v1 19.99": 1})
		r.awaitCatalog(time.Now(), map[string]int{"live v2 18.5": catalogItems - 3, "gone v2 19.99": 1})
		if downloads := countAsked(w.takeAsked(), "/feed.csv"); downloads != 3 {
			w.t.Errorf("three visits took %d downloads", downloads)
		}
	})
}

func TestALongFeedSurvivesCrashesAndTheLossOfItsParts(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = (&csvCatalog{cents: 5, removed: -1}).serve
		w.deploy(csvCatalogFile)
		w.setFaults(faults{crash: 0.0002, unconfirmed: 0.001, duplicate: 0.3, delay: 0.1})
		began := time.Now()
		r.runFunctions()
		for r.lookUp(catalogURL).NextPart == nil && time.Since(began) < 24*time.Hour {
			w.sleep(20 * time.Millisecond)
		}
		if lost, _ := r.blobs.Remove(w.ctx, "spill/feeds/sim/default/default/", func(string) bool { return true }); lost == 0 {
			w.t.Fatal("no part was waiting")
		}
		r.awaitCatalog(began, map[string]int{"live v1 0.05": catalogItems - 2})
	})
}

func TestALongFeedGoesOnWhenTheBudgetRenews(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = (&csvCatalog{cents: 5, removed: -1}).serve
		w.deploy(csvCatalogFile + "budget: {writes_per_day: 8000}\n")
		for day := 0; day < 3 && r.lookUp(catalogURL).State != frontier.Done; day++ {
			r.runOnce(false)
			w.sleep(24 * time.Hour)
		}
		r.awaitCatalog(time.Time{}, map[string]int{"live v1 0.05": catalogItems - 2})
		if downloads := countAsked(w.takeAsked(), "/feed.csv"); downloads != 1 || len(w.bills) < 2 {
			w.t.Errorf("it took %d downloads, and the bills are %v", downloads, w.bills)
		}
	})
}
