package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
)

func TestRevisitsThatOutrunTheRateLeaveRoomForNewPages(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = func(request download.Request) (*download.Response, error) {
			if n, ok := numberAfter(request, "/list/"); ok {
				return reply(200, fmt.Sprintf(`<title>List %d</title><a href="/p/%[1]d">x</a>`, n))
			}
			return reply(200, "<title>"+request.URL.Path()+"</title>")
		}
		w.deploy("name: sim\npoliteness: {rate: 2}\nrevisit: [{match: '^/list/', every: 10s}]\nseeds: [" + each("http://shop.test/list/%d,", 0, 300) + "]")
		start()
		w.sleep(15 * time.Minute)
		if requests := w.takeAsked(); countAsked(requests, "/p/") != 300 || countAsked(requests, "/list/") < 900 {
			w.t.Errorf("%d products and %d listings were fetched", countAsked(requests, "/p/"), countAsked(requests, "/list/"))
		}
	})
}

func TestPagesStartAtOnceAndSitemapsStopAtMaxPages(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = func(request download.Request) (*download.Response, error) {
			if n, ok := numberAfter(request, "/map/"); ok {
				return reply(200, each("http://shop.test/p/%d\n", 3*n, 3*n+3), "Content-Type", "text/plain")
			}
			if request.URL.Path() == "/index.xml" {
				return reply(200, "<sitemapindex>"+each("<sitemap><loc>http://shop.test/map/%d</loc></sitemap>", 0, 1000)+"</sitemapindex>", "Content-Type", "text/xml")
			}
			return reply(200, "<title>"+request.URL.Path()+"</title>")
		}
		const file = "name: sim\nsitemaps: [http://shop.test/index.xml]\npoliteness: {rate: 10}\nscope: {max_pages: 50}"
		w.deploy(file)
		start()
		w.sleep(10 * time.Minute)
		requests := w.takeAsked()
		first := slices.IndexFunc(requests, func(r asked) bool { return strings.HasPrefix(r.path, "/p/") })
		if first > 20 || countAsked(requests, "/p/") != 50 || countAsked(requests, "/map/") > 30 {
			w.t.Errorf("the first of %d pages was request %d, and %d sitemaps were read", countAsked(requests, "/p/"), first+1, countAsked(requests, "/map/"))
		}
		if status := r.status(); status.Pages.Pending+status.Sitemaps[frontier.Pending] > 0 {
			w.t.Errorf("work is left: %+v, sitemaps %v", status.Pages, status.Sitemaps)
		}
	})
}

func TestSilentHostsDoNotHoldUpHealthyOnes(t *testing.T) {
	// At first a deployment can't tell them apart, and each host waits for its turn once.
	limits := map[string]time.Duration{"watch": 25 * time.Second, "functions": 200 * time.Second}
	for name, run := range runners() {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world, r *region) {
				w.script = func(request download.Request) (*download.Response, error) {
					if strings.HasPrefix(request.URL.Host(), "dead") {
						return nil, nil
					}
					n, _ := numberAfter(request, "/p/")
					return reply(200, fmt.Sprintf(`<title>%d</title><a href="/p/%d">x</a>`, n, min(n+1, 9)))
				}
				w.deploy("name: sim\npoliteness: {rate: 10}\nseeds: [" + each("http://dead%d.test/,", 0, 600) + each("http://well%d.test/p/0,", 0, 20) + "]")
				run(r)
				w.sleep(limits[name])
				if done := r.status().Pages.Done; done != 200 {
					w.t.Errorf("%d of the healthy hosts' 200 pages are done after %s", done, limits[name])
				}
			})
		})
	}
}

// pagesOf serves a home page that links to n others.
func pagesOf(n int) script {
	return func(request download.Request) (*download.Response, error) {
		if request.URL.Path() == "/" {
			return tagged(request, each(`<a href="/p/%d">x</a>`, 0, n))
		}
		return tagged(request, "<title>"+request.URL.Path()+"</title>")
	}
}

func TestEveryRunOfADailyCronJobRevisitsEveryPage(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		// At this rate a run takes nearly three hours.
		w.script = pagesOf(40)
		w.deploy("name: sim\nseeds: [http://shop.test/]\npoliteness: {rate: 0.004}\nrevisit: 24h")
		first := time.Now()
		for n, offset := range []time.Duration{0, -time.Second, time.Minute, -time.Hour, time.Hour, 3 * time.Hour, 0} {
			w.sleep(time.Until(first.Add(time.Duration(n)*day + offset)))
			r.runOnce(false)
			if pages := countAsked(w.takeAsked(), "/p/"); pages != 40 {
				w.t.Errorf("run %d fetched %d of 40 pages", n+1, pages)
			}
			r.runOnce(false)
			if again := countAsked(w.takeAsked(), "/p/"); again > 0 {
				w.t.Errorf("a run straight after run %d fetched %d pages again", n+1, again)
			}
		}
	})
}

func TestPeriodsDoNotDrift(t *testing.T) {
	eachRunner(t, func(w *world, _ *region, start func()) {
		w.script = pagesOf(40)
		w.deploy("name: sim\nseeds: [http://shop.test/]\nrevisit: 10m")
		start()
		w.sleep(10*time.Hour + 5*time.Minute)
		if visits := countAsked(w.takeAsked(), "/p/"); visits != 40*61 {
			w.t.Errorf("in ten hours 40 pages had %d visits, and a period of ten minutes asks for %d", visits, 40*61)
		}
	})
}

func TestACronJobThatTakesNearlyItsPeriodStillRevisitsEveryPage(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = pagesOf(112)
		w.deploy("name: sim\nseeds: [http://shop.test/]\nrevisit: 2m")
		first := time.Now()
		for n := range 6 {
			w.sleep(time.Until(first.Add(time.Duration(n) * 2 * time.Minute)))
			r.runOnce(false)
			if pages := countAsked(w.takeAsked(), "/p/"); pages != 112 {
				w.t.Errorf("run %d fetched %d of 112 pages", n+1, pages)
			}
		}
	})
}
