package sim

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/download"
	"trawl/shared"
)

// visit is the revisit period of these crawls. It leaves room for every retry, even at a slow pace.
const visit = 3 * time.Hour

const (
	// skuRules identify a product by its page's content. urlRules do not, so an error page yields a record too.
	skuRules = "records: [{type: product, match: '^/p/', id: sku, fields: {sku: .sku, name: h1, price: {css: .price, type: decimal}}}]\n"
	urlRules = "records: [{type: product, match: '^/p/', fields: {name: h1, price: {css: .price, type: decimal}}}]\n"
	fastPace = "politeness: {rate: 10}\n"
	// slowPace leaves a lease time for one request.
	slowPace = "politeness: {rate: 36/h}\n"
)

// boutique is a home page that links to /p/0 and on. instead, if set, is asked first, and may return nil to pass.
type boutique struct {
	products, price int
	instead         script
}

func productName(n int) string { return strings.Repeat("Mug ", n+1) + "deluxe" }

func (b *boutique) page(n int) string {
	return fmt.Sprintf(`<title>%s</title><h1>%[1]s</h1><i class=sku>S%d</i><b class=price>%d</b>`, productName(n), n, b.price)
}

func (b *boutique) serve(request download.Request) (*download.Response, error) {
	if b.instead != nil {
		if response, err := b.instead(request); response != nil {
			return response, err
		}
	}
	if n, ok := numberAfter(request, "/p/"); ok {
		return tagged(request, b.page(n))
	}
	if request.URL.Path() == "/" {
		return tagged(request, "<title>Shop</title>"+each(`<a href="/p/%d">x</a>`, 0, b.products))
	}
	return reply(http.StatusNotFound, "")
}

// open crawls the boutique once, and returns halfway to the next visit.
func (b *boutique) open(w *world, start func(), more string) {
	w.script = b.serve
	if !strings.Contains(more, "seeds:") {
		more += "seeds: [http://shop.test/]\n"
	}
	w.deploy("name: sim\nrevisit: 3h\nretries: {attempts: 2}\n" + more)
	start()
	w.sleep(visit * 9 / 10)
	w.takeAsked()
}

// answers lets one visit pass, in which instead answers.
func (b *boutique) answers(w *world, instead script) {
	w.change(func() { b.instead = instead })
	w.sleep(visit)
}

// onProducts answers for the products from first up to end.
func onProducts(first, end int, answer func(n int) (*download.Response, error)) script {
	return func(request download.Request) (*download.Response, error) {
		if n, ok := numberAfter(request, "/p/"); ok && first <= n && n < end {
			return answer(n)
		}
		return nil, nil
	}
}

func notFound(int) (*download.Response, error) { return reply(http.StatusNotFound, "") }

// countRecords returns how many current records a condition holds for.
func (r *region) countRecords(holds func(shared.Record) bool) (n int) {
	err := r.view().Records.Each(r.world.ctx, records.Filter{}, func(record shared.Record) error {
		if holds(record) {
			n++
		}
		return nil
	})
	if err != nil {
		r.world.t.Fatal(err)
	}
	return n
}

func isGone(r shared.Record) bool     { return r.State == shared.Gone }
func hasChanged(r shared.Record) bool { return r.Version > 1 }
func anyRecord(shared.Record) bool    { return true }

func holding(text string) func(shared.Record) bool {
	return func(r shared.Record) bool { return strings.Contains(string(r.Fields), text) && !isGone(r) }
}

func (r *region) wantRecords(what string, holds func(shared.Record) bool, want int) {
	r.world.t.Helper()
	if n := r.countRecords(holds); n != want {
		r.world.t.Errorf("%d records %s, want %d; failures: %v", n, what, want, r.status().Failures)
	}
}

// sticky serves a body with a late Last-Modified, which makes a naive site answer 304 ever after.
func sticky(body string) (*download.Response, error) {
	return reply(http.StatusOK, body, "Last-Modified", "Fri, 01 Jan 2100 00:00:00 GMT")
}

func outages() map[string]script {
	return map[string]script{
		"maintenance page": func(download.Request) (*download.Response, error) {
			return sticky("<title>Down for maintenance</title><h1>Down for maintenance</h1>")
		},
		"one page in no known words": func(download.Request) (*download.Response, error) {
			return sticky(fmt.Sprintf("<title>Hups</title><h1>Palaamme pian</h1><p>Request %d", time.Now().UnixNano()))
		},
		"404": func(download.Request) (*download.Response, error) { return notFound(0) },
		"redirect": func(request download.Request) (*download.Response, error) {
			if request.URL.Path() == "/sorry" {
				return sticky("<h1>Sorry</h1>")
			}
			return reply(http.StatusFound, "", "Location", "/sorry?from="+request.URL.Path())
		},
		"redirect home": func(request download.Request) (*download.Response, error) {
			if request.URL.Path() == "/" {
				return nil, nil
			}
			return reply(http.StatusFound, "", "Location", "/")
		},
		"challenge": func(download.Request) (*download.Response, error) {
			return reply(http.StatusAccepted, "<title>Hm</title><h1>JavaScript is disabled</h1>", "X-Amzn-Waf-Action", "challenge")
		},
		"403": func(download.Request) (*download.Response, error) { return reply(http.StatusForbidden, "<h1>No</h1>") },
	}
}

func TestAnOutageChangesNoRecordAndTheNextVisitIsRight(t *testing.T) {
	crawls := map[string]string{"sku": skuRules + fastPace, "url": urlRules + fastPace, "no rules": fastPace, "one page a lease": urlRules + slowPace}
	for outage, answer := range outages() {
		for name, file := range crawls {
			t.Run(outage+"/"+name, func(t *testing.T) {
				eachSlowRunner(t, func(w *world, r *region, start func()) {
					b := &boutique{products: 6, price: 10}
					b.open(w, start, file)
					known := r.countRecords(anyRecord)
					b.answers(w, answer)
					r.wantRecords("changed in the outage", hasChanged, 0)
					r.wantRecords("exist", anyRecord, known)
					page := r.lookUp("http://shop.test/p/0")
					if page.State != frontier.Failed || !page.Reason.Doubted() && !page.Reason.Blocked() || page.Validators != (frontier.Validators{}) {
						w.t.Errorf("after the outage a page is %+v", page)
					}
					w.change(func() { b.price = 11 })
					b.answers(w, nil)
					if pages := r.status().Pages; pages.Done != 1+b.products {
						w.t.Errorf("one visit later the pages are %+v", pages)
					}
					if name != "no rules" {
						r.wantRecords("have the new price", holding(`"price":11`), b.products)
					}
				})
			})
		}
	}
}

func TestAnOutageThatBeginsWithinABatchChangesNoRecord(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		b, served := &boutique{products: 100, price: 10}, 0
		b.open(w, start, urlRules+fastPace)
		b.answers(w, func(download.Request) (*download.Response, error) {
			served++
			if served < 60 {
				return nil, nil
			}
			return notFound(0)
		})
		r.wantRecords("are gone", isGone, 0)
	})
}

func TestAnErrorPageDoesNotReplaceTheOnlyPageOfACrawl(t *testing.T) {
	for _, outage := range []string{"maintenance page", "one page in no known words"} {
		t.Run(outage, func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				b := &boutique{price: 10}
				b.open(w, start, "seeds: [http://shop.test/p/0]\n"+urlRules)
				b.answers(w, outages()[outage])
				r.wantRecords("changed", hasChanged, 0)
				b.answers(w, onProducts(0, 1, notFound))
				r.wantRecords("are gone after a 404", isGone, 1)
			})
		})
	}
}

func TestOnePagesOwnNewsGetsThroughAtOnce(t *testing.T) {
	for name, pace := range map[string]string{"fast": fastPace, "one page a lease": slowPace} {
		t.Run(name, func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				b := &boutique{products: 6, price: 10}
				b.open(w, start, urlRules+pace)
				b.answers(w, onProducts(0, 3, func(n int) (*download.Response, error) {
					switch n {
					case 0:
						return notFound(n)
					case 1:
						return reply(http.StatusOK, strings.Replace(b.page(n), "class=price", "class=sold-out", 1))
					}
					return reply(http.StatusOK, strings.ReplaceAll(b.page(n), "Mug", "Cup"))
				}))
				r.wantRecords("are gone", isGone, 1)
				r.wantRecords("changed", hasChanged, 3)
				if failures := r.status().Failures; len(failures) != 1 || failures["HTTP 404"] != 1 {
					w.t.Errorf("the failures are %v", failures)
				}
			})
		})
	}
}

func TestAChangedSiteIsBelievedAtTheThirdVisit(t *testing.T) {
	for reason, answer := range map[frontier.Reason]func(*boutique, int) (*download.Response, error){
		frontier.ReasonFieldsLost: func(b *boutique, n int) (*download.Response, error) {
			return reply(http.StatusOK, strings.Replace(b.page(n), "class=price", "class=cost", 1))
		},
		frontier.ReasonAllMissing: func(_ *boutique, n int) (*download.Response, error) { return notFound(n) },
	} {
		t.Run(string(reason), func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				b := &boutique{products: 40, price: 10}
				b.open(w, start, urlRules+fastPace)
				for _, changed := range []int{0, 0, b.products} {
					b.answers(w, onProducts(0, b.products, func(n int) (*download.Response, error) { return answer(b, n) }))
					r.wantRecords("changed", hasChanged, changed)
					if held := r.status().Failures[string(reason)]; held != b.products-changed {
						w.t.Errorf("%d pages are reported as held", held)
					}
				}
			})
		})
	}
}

func TestMostPagesLosingTheirFieldsIsEnoughToHoldThem(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		b := &boutique{products: 25, price: 10}
		b.open(w, start, urlRules+fastPace)
		b.answers(w, onProducts(0, b.products, func(n int) (*download.Response, error) {
			if n%5 == 0 {
				return nil, nil
			}
			return reply(http.StatusOK, "<title>"+productName(n)+"</title><h1>"+productName(n)+"</h1>")
		}))
		r.wantRecords("changed", hasChanged, 0)
	})
}

func TestAClosedSiteIsBelievedAfterAWeek(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		b := &boutique{products: 3, price: 10}
		w.script = b.serve
		w.deploy("name: sim\nseeds: [http://shop.test/]\nrevisit: 1d\n" + skuRules + fastPace)
		for day := range 10 {
			r.runOnce(false)
			w.change(func() { b.instead = outages()["404"] })
			if gone := r.countRecords(isGone); day < 8 && gone > 0 || day == 9 && gone != b.products {
				w.t.Errorf("on day %d, %d records are gone", day, gone)
			}
			w.sleep(24 * time.Hour)
		}
	})
}

func TestAProductThatFadesIsGoneAtItsFirst404(t *testing.T) {
	for name, fade := range map[string]func(int) (*download.Response, error){
		"200 without it": func(int) (*download.Response, error) { return sticky("<h1>See our other mugs</h1>") },
		"302 home":       func(int) (*download.Response, error) { return reply(http.StatusFound, "", "Location", "/") },
		"301 home":       func(int) (*download.Response, error) { return reply(http.StatusMovedPermanently, "", "Location", "/") },
	} {
		t.Run(name, func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				b := &boutique{products: 3, price: 10}
				b.open(w, start, skuRules+fastPace)
				for range 4 {
					b.answers(w, onProducts(0, 1, fade))
				}
				r.wantRecords("changed", hasChanged, 0)
				b.answers(w, onProducts(0, 1, notFound))
				r.wantRecords("are gone", isGone, 1)
			})
		})
	}
}

func TestAPageOfAJSONChainThatAnswersSomethingElseIsRetriedOrReported(t *testing.T) {
	for name, body := range map[string]string{
		"HTML": "<h1>Oops</h1><a href=/>Home</a>", "nothing": "", "an error": `{"error":"busy"}`, "half": `{"items":[{"id"`,
		"a message": `{"message":"API rate limit exceeded"}`, "a flag": `{"success":false}`,
		"a status": `{"statusCode":503,"items":[]}`, "a code": `{"errorCode":"E17"}`,
	} {
		for failures, want := range map[int]int{1: 3, 100: 1} {
			t.Run(fmt.Sprint(name, "/", failures), func(t *testing.T) {
				eachSlowRunner(t, func(w *world, r *region, start func()) {
					left := failures
					w.script = func(request download.Request) (*download.Response, error) {
						n, _ := numberAfter(request, "/items?page=")
						if n == 1 && left > 0 {
							left--
							return reply(http.StatusOK, body, "Content-Type", "application/json")
						}
						return reply(http.StatusOK, fmt.Sprintf(`{"items":[{"id":%d}],"next":%s}`, n, []string{"1", "2", "null"}[n]), "Content-Type", "application/json")
					}
					w.deploy(`name: sim
seeds: [http://api.test/items]
follow: [{json: $.next, param: page}]
records: [{type: item, each: {json: '$.items[*]'}, id: id, fields: {id: {json: $.id}}}]`)
					start()
					w.sleep(10 * time.Minute)
					r.wantRecords("exist", anyRecord, want)
					if failed := r.status().Pages.Failed; (failed == 1) != (want == 1) {
						w.t.Errorf("%d pages are reported as failed", failed)
					}
				})
			})
		}
	}
}

func TestShardsShareAHostEvenlyAtAnyPace(t *testing.T) {
	for _, c := range []struct {
		geos       int
		crawlDelay time.Duration
	}{{12, time.Second}, {3, 5 * time.Second}, {4, 100 * time.Second}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				w.slots = c.geos
				b := &boutique{products: 4, instead: func(request download.Request) (*download.Response, error) {
					if request.URL.Path() != "/robots.txt" {
						return nil, nil
					}
					return reply(http.StatusOK, fmt.Sprintf("User-agent: *\nCrawl-delay: %.0f\n", c.crawlDelay.Seconds()))
				}}
				w.script = b.serve
				w.deploy("name: sim\nseeds: [http://shop.test/]\nshards: [" + each("{geo: g%d},", 0, c.geos) + "]\n")
				start()
				w.sleep(5*time.Minute + 8*time.Duration(c.geos)*c.crawlDelay)
				// A shard learns the delay from robots.txt, so that request can't keep to it.
				pages := slices.DeleteFunc(w.takeAsked(), func(a asked) bool { return a.path == "/robots.txt" })
				for i := 1; i < len(pages); i++ {
					if gap := pages[i].at.Sub(pages[i-1].at); gap < c.crawlDelay*3/4 {
						w.t.Fatalf("requests %d and %d are %s apart", i-1, i, gap)
					}
				}
				if done := r.status().Pages.Done; done != c.geos*(1+b.products) {
					w.t.Errorf("%d pages are done", done)
				}
			})
		})
	}
}

func TestAnOutageDoesNotLiftRobotsRules(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		b := &boutique{products: 2, instead: func(request download.Request) (*download.Response, error) {
			if request.URL.Path() != "/robots.txt" {
				return nil, nil
			}
			return reply(http.StatusOK, "User-agent: *\nDisallow: /p/1\n")
		}}
		w.script = b.serve
		w.deploy("name: sim\nseeds: [http://shop.test/]\nrevisit: 1d\n")
		for day := range 6 {
			r.runOnce(false)
			if asked := countAsked(w.takeAsked(), "/p/1") > 0; day < 3 && asked || day == 5 && !asked {
				w.t.Errorf("on day %d, the forbidden page was requested: %t", day, asked)
			}
			w.change(func() { b.instead = nil })
			w.sleep(25 * time.Hour)
		}
	})
}
