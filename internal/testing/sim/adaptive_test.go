package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/records"
	"trawl/internal/web/download"
	"trawl/shared"
)

const adaptiveFile = `name: sim
politeness: {rate: 10}
records: [{type: product, match: '^/p/', id: sku, fields: {sku: h1, price: p}}]
`

// noisyProduct is a page whose bytes and links differ each time, and whose record does only with its price.
func noisyProduct(n, price int) (*download.Response, error) {
	return reply(200, fmt.Sprintf(`<h1>S%d</h1><p>%d</p><a href="/p/%d">related</a><!-- %d -->`, n, price, time.Now().Unix()%3, time.Now().UnixNano()))
}

// waitsOf returns the times between the requests for a path.
func waitsOf(requests []asked, path string) (waits []time.Duration) {
	var last time.Time
	for _, r := range requests {
		if r.path != path {
			continue
		}
		if !last.IsZero() {
			waits = append(waits, r.at.Sub(last).Round(time.Minute))
		}
		last = r.at
	}
	return waits
}

func (r *region) statesOfRecords() map[string]string {
	states := map[string]string{}
	err := r.view().Records.Each(r.world.ctx, records.Filter{}, func(record shared.Record) error {
		states[record.ID] = record.State
		return nil
	})
	if err != nil {
		r.world.t.Fatal(err)
	}
	return states
}

func TestPeriodFollowsChangesOfRecordsAndOfAListingsLinks(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		woken := false
		w.script = func(request download.Request) (*download.Response, error) {
			minute := int(time.Now().Unix() / 60)
			switch n, ok := numberAfter(request, "/p/"); {
			case ok && (n == 0 || n == 2 && woken):
				return noisyProduct(n, minute)
			case ok:
				return noisyProduct(n, 1)
			case request.URL.Path() == "/new":
				return reply(200, fmt.Sprintf(`<title>New</title><a href="/other/%d">x</a>`, minute))
			}
			return reply(200, fmt.Sprintf(`<title>All</title>%s<a href="http://ads.example/%d">ad</a>`, each(`<a href="/p/%d">x</a>`, 0, 3), minute))
		}
		w.deploy(adaptiveFile + "seeds: [http://shop.test/all, http://shop.test/new]\nrevisit: [{match: '^/other', every: never}, {min: 4m, max: 20m}]")
		start()
		w.sleep(3 * time.Hour)
		requests := w.takeAsked()
		for path, want := range map[string]time.Duration{"/p/0": 4 * time.Minute, "/new": 4 * time.Minute, "/p/1": 20 * time.Minute, "/all": 20 * time.Minute} {
			waits := waitsOf(requests, path)
			for _, wait := range waits {
				if wait < 3*time.Minute || wait > want {
					w.t.Errorf("%s waited outside its bounds: %v", path, waits)
					break
				}
			}
			if len(waits) < 9 || waits[len(waits)-1] != want {
				w.t.Errorf("%s waited %v, and should end at %s", path, waits, want)
			}
		}

		w.change(func() { woken = true })
		w.sleep(70 * time.Minute)
		if waits := waitsOf(w.takeAsked(), "/p/2"); waits[len(waits)-1] != 4*time.Minute {
			w.t.Errorf("a page that began to change waited %v", waits)
		}

		// Each record goes stale by its own page's period.
		w.change(func() { w.script = func(download.Request) (*download.Response, error) { return reply(500, "") } })
		w.sleep(10 * time.Minute)
		if states := r.statesOfRecords(); states["S0"] != shared.Stale || states["S1"] != shared.Live {
			w.t.Errorf("after ten minutes without an answer: %v", states)
		}
	})
}

func TestEditOfTheRulesIsNoChangeAndEditOfTheBoundsApplies(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = func(request download.Request) (*download.Response, error) {
			n, _ := numberAfter(request, "/p/")
			return noisyProduct(n, 1)
		}
		const seeds = "seeds: [http://shop.test/p/1]\nfollow: []\n"
		w.deploy(adaptiveFile + seeds + "revisit: {min: 4m, max: 20m}")
		r.runFunctions()
		w.sleep(time.Hour)
		edited := strings.Replace(adaptiveFile, "price: p", "cost: p", 1) + seeds
		w.deploy(edited + "revisit: {min: 4m, max: 20m}")
		w.sleep(30 * time.Minute)
		if page := r.lookUp("http://shop.test/p/1"); page.Changes.Gap != 0 || page.Period.Std() != 20*time.Minute {
			w.t.Errorf("after an edit of a rule: %+v, period %s", page.Changes, page.Period.Std())
		}
		w.deploy(edited + "revisit: {min: 4m, max: 5m}")
		w.takeAsked()
		w.sleep(22 * time.Minute)
		if waits := waitsOf(w.takeAsked(), "/p/1"); len(waits) < 3 || waits[len(waits)-1] != 5*time.Minute {
			w.t.Errorf("after max was lowered, the page waited %v", waits)
		}
	})
}

// mappedShop has a sitemap of eight products, whose lastmod is what a scenario makes it.
type mappedShop struct {
	prices  [8]int
	changed [8]time.Time
	lastmod func(changed time.Time) time.Time
}

func newMappedShop(w *world, bounds string, lastmod func(changed time.Time) time.Time) *mappedShop {
	s := &mappedShop{lastmod: lastmod}
	for i := range s.changed {
		s.changed[i] = time.Now().Add(-day)
	}
	w.script = func(request download.Request) (*download.Response, error) {
		if n, ok := numberAfter(request, "/p/"); ok {
			return noisyProduct(n, s.prices[n])
		}
		var entries strings.Builder
		for n, at := range s.changed {
			fmt.Fprintf(&entries, "<url><loc>http://shop.test/p/%d</loc><lastmod>%s</lastmod></url>", n, s.lastmod(at).Format(time.RFC3339))
		}
		return reply(200, "<urlset>"+entries.String()+"</urlset>", "Content-Type", "text/xml")
	}
	w.deploy(adaptiveFile + "sitemaps: [http://shop.test/map.xml]\nrevisit: " + bounds)
	return s
}

func (s *mappedShop) reprice(w *world, products ...int) {
	w.change(func() {
		for _, n := range products {
			s.prices[n], s.changed[n] = s.prices[n]+1, time.Now()
		}
	})
}

func truthful(changed time.Time) time.Time { return changed }

func TestTrueLastmodBringsVisitsForwardAndThenPutsThemOff(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		shop := newMappedShop(w, "{min: 2m, max: 90m}", truthful)
		start()
		w.sleep(70 * time.Minute)
		if page := r.lookUp("http://shop.test/p/7"); page.Period.Std() != 16*time.Minute {
			w.t.Errorf("before any proof, an unchanged page has the period %s", page.Period.Std())
		}
		w.takeAsked()
		shop.reprice(w, 0, 1, 2)
		w.sleep(4 * time.Minute)
		if n := countAsked(w.takeAsked(), "/p/"); n < 3 || r.lookUp("http://shop.test/p/2").Changes.Gap == 0 {
			w.t.Errorf("four minutes after lastmod moved for 3 pages, %d were requested", n)
		}
		w.sleep(40 * time.Minute)
		w.takeAsked()
		w.sleep(90 * time.Minute)
		if n := countAsked(w.takeAsked(), "/p/"); n != 8 {
			w.t.Errorf("once lastmod had proved true, 8 pages had %d visits in their longest period", n)
		}

		// The sitemap freezes. max still finds the change, which ends the trust.
		w.change(func() { shop.prices[3]++ })
		w.sleep(185 * time.Minute)
		for _, url := range []string{"http://shop.test/p/3", "http://shop.test/p/7"} {
			if page := r.lookUp(url); page.Changes.Sitemap.PutOff {
				w.t.Errorf("%s is still put off after lastmod missed a change: %+v", url, page.Changes)
			}
		}
	})
}

func TestLastmodThatAlwaysMovesCostsAFewVisitsAndPutsNothingOff(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		shop := newMappedShop(w, "{min: 2m, max: 90m}", func(time.Time) time.Time { return time.Now() })
		start()
		w.sleep(time.Minute)
		shop.reprice(w, 0, 1, 2, 3)
		w.sleep(70 * time.Minute)
		w.takeAsked()
		w.sleep(32 * time.Minute)
		if n := countAsked(w.takeAsked(), "/p/"); n != 2*8 {
			w.t.Errorf("8 pages had %d visits in two of their own periods: %+v", n, r.lookUp("http://shop.test/p/0").Changes)
		}
	})
}

func TestRunThatReadsAMovedLastmodAlsoFetchesItsPage(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		shop := newMappedShop(w, "{min: 1h, max: 30d}", truthful)
		for range 6 {
			r.runOnce(false)
			w.sleep(30 * day)
		}
		r.runOnce(false)
		w.sleep(day)
		shop.reprice(w, 5)
		w.takeAsked()
		r.runOnce(false)
		if requests := w.takeAsked(); countAsked(requests, "/p/") != 1 || countAsked(requests, "/p/5") != 1 {
			w.t.Errorf("the run asked for %v", requests)
		}
	})
}
