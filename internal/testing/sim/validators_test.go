package sim

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
)

const longAgo = "Mon, 01 Jan 1990 00:00:00 GMT"

// lying answers 304 to every conditional request for a product. headers gives a full answer's.
func (b *boutique) lying(headers func() []string) script {
	return func(request download.Request) (*download.Response, error) {
		n, ok := numberAfter(request, "/p/")
		switch {
		case !ok:
			return nil, nil
		case request.Header.Get("If-Modified-Since")+request.Header.Get("If-None-Match") != "":
			return reply(http.StatusNotModified, "")
		}
		return reply(http.StatusOK, b.page(n), headers()...)
	}
}

func TestNoValidatorIsSentForANoStorePageOrUnderConditionalFalse(t *testing.T) {
	for more, control := range map[string]string{"": "private, No-Store", "conditional: false\n": "public"} {
		t.Run(control, func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				b := &boutique{products: 2, price: 10}
				b.instead = b.lying(func() []string { return []string{"Last-Modified", longAgo, "Cache-Control", control} })
				b.open(w, start, more+skuRules+fastPace)
				w.change(func() { b.price = 11 })
				w.sleep(visit)
				r.wantRecords("have the new price", holding(`"price":11`), b.products)
			})
		})
	}
}

func TestAHostWhose304sLieLosesItsValidators(t *testing.T) {
	for name, headers := range map[string]func(*boutique) []string{
		"a fixed date":            func(*boutique) []string { return []string{"Last-Modified", longAgo} },
		"an ETag that it ignores": func(b *boutique) []string { return []string{"Etag", strconv.Quote(strconv.Itoa(b.price))} },
	} {
		t.Run(name, func(t *testing.T) {
			eachSlowRunner(t, func(w *world, r *region, start func()) {
				b := &boutique{products: 30, price: 10}
				b.instead = b.lying(func() []string { return headers(b) })
				b.open(w, start, skuRules+fastPace)
				// The first checks come at the sixth revisit, and speak for all the host's pages.
				for price := 11; price < 20; price++ {
					w.change(func() { b.price = price })
					w.sleep(visit)
					if price >= 17 {
						r.wantRecords("have the latest price", holding(`"price":`+strconv.Itoa(price)), b.products)
					}
				}
			})
		})
	}
}

func TestAnHonestHostsPagesAreCheckedInFullNowAndThen(t *testing.T) {
	eachSlowRunner(t, func(w *world, _ *region, start func()) {
		b, full := &boutique{products: 100, price: 10}, 0
		b.open(w, start, skuRules+fastPace)
		var checks []int
		total := 0
		for range 16 {
			b.answers(w, func(request download.Request) (*download.Response, error) {
				if _, ok := numberAfter(request, "/p/"); ok && request.Header.Get("If-None-Match") == "" {
					full++
				}
				return nil, nil
			})
			w.change(func() { checks, total, full = append(checks, full), total+full, 0 })
			if last := checks[len(checks)-1]; last > b.products/2 {
				w.t.Fatalf("the checks fall together: %v", checks)
			}
		}
		if checks[0] != 0 || total < b.products || total > 2*b.products {
			w.t.Errorf("the full reads of each visit are %v", checks)
		}
	})
}

func TestAChangeOfWhoAsksVoidsTheValidators(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		b := &boutique{products: 1}
		b.instead = b.lying(func() []string { return []string{"Last-Modified", longAgo} })
		w.script = b.serve
		for price, edit := range []func(){
			func() {},
			func() { w.crawl.Shards[0].CookiesFile = "shop.test\tFALSE\t/\tFALSE\t0\tcurrency\tUSD\n" },
			func() { w.crawl.UserAgent = "other/1" },
		} {
			w.deploy("name: sim\nseeds: [http://shop.test/]\nrevisit: 1h\n" + skuRules)
			w.change(edit)
			w.change(func() { b.price = price })
			r.runOnce(false)
			r.wantRecords("have the new price", holding(`"price":`+strconv.Itoa(price)), 1)
			w.sleep(time.Hour)
		}
	})
}

func TestA304ForAnOlderPageThanWasStoredIsNotBelieved(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		// The first visit has nothing to compare the error page with.
		b := &boutique{instead: func(download.Request) (*download.Response, error) { return sticky("<title>Hups</title>") }}
		b.open(w, start, "seeds: [http://shop.test/p/0]\n")
		b.answers(w, func(request download.Request) (*download.Response, error) {
			if request.Header.Get("If-Modified-Since") == "" {
				return nil, nil
			}
			return reply(http.StatusNotModified, "", "Last-Modified", longAgo)
		})
		r.wantRecords("have the real title", holding(productName(0)), 1)
		if page := r.lookUp("http://shop.test/p/0"); page.State != frontier.Done {
			w.t.Errorf("the page is %+v", page)
		}
	})
}
