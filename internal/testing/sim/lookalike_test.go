package sim

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"trawl/internal/web/download"
)

func TestPagesThatWereAlwaysAlikeMayChangeTogether(t *testing.T) {
	saying := func(text string) script {
		return onProducts(0, 4, func(int) (*download.Response, error) {
			return reply(http.StatusOK, "<title>Mug</title><h1>Mug</h1><b class=price>"+text+"</b>")
		})
	}
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		b := &boutique{products: 4, instead: saying("10 EUR")}
		b.open(w, start, "records: [{type: product, match: '^/p/', fields: {name: h1, price: .price}}]\n"+fastPace)
		b.answers(w, saying("12 USD"))
		r.wantRecords("have the new price", holding("12 USD"), b.products)
	})
}

func TestJSONPagesMayComeToHoldTheSameValue(t *testing.T) {
	stock := func(left func(n int) int) script {
		return onProducts(0, 6, func(n int) (*download.Response, error) {
			return reply(http.StatusOK, fmt.Sprintf(`{"stock":"%d left"}`, left(n)), "Content-Type", "application/json")
		})
	}
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		b := &boutique{products: 6, instead: stock(func(n int) int { return n + 1 })}
		b.open(w, start, "records: [{type: stock, match: '^/p/', fields: {stock: {json: $.stock}}}]\n"+fastPace)
		b.answers(w, stock(func(int) int { return 0 }))
		r.wantRecords("are sold out", holding("0 left"), b.products)
	})
}

func TestAnArticleOnMaintenanceIsReadWhenItsLinksAreNotFollowed(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		b := &boutique{instead: func(download.Request) (*download.Response, error) {
			return reply(http.StatusOK, "<title>Maintenance mode</title>"+each(`<a href="/docs/%d">x</a>`, 0, 20))
		}}
		b.open(w, start, "follow: []\n"+fastPace)
		r.wantRecords("hold the article", holding("Maintenance mode"), 1)
	})
}

func TestAKnownPageThatTurnsIntoAMaintenanceNoticeIsHeld(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		b := &boutique{}
		b.open(w, start, fastPace)
		b.answers(w, func(download.Request) (*download.Response, error) {
			return sticky("<title>Scheduled maintenance</title>")
		})
		r.wantRecords("changed", hasChanged, 0)
	})
}

func TestAnAPIPageThatIsLinkedByItsURLIsRetriedWhenItIsNotJSON(t *testing.T) {
	const items = "records: [{type: item, each: {json: '$.items[*]'}, id: id, fields: {id: {json: $.id}}}]\n"
	crawls := map[string]string{
		"JSON alone":            "follow: [{json: $.next}]\n" + items,
		"beside a CSS rule":     "follow: [{json: $.next}, a.more]\n" + items,
		"records on HTML pages": "follow: [{json: $.next}, {json: '$.items[*].url'}]\n" + skuRules,
	}
	for name, file := range crawls {
		for _, body := range []string{"<h1>Oops</h1>", "Try again later"} {
			t.Run(name+"/"+body, func(t *testing.T) {
				eachSlowRunner(t, func(w *world, r *region, start func()) {
					failed := false
					b := &boutique{instead: func(request download.Request) (*download.Response, error) {
						n, isAPI := numberAfter(request, "/items?page=")
						switch {
						case !isAPI:
							return nil, nil
						case n == 1 && !failed:
							failed = true
							return reply(http.StatusOK, body)
						}
						page := fmt.Sprintf(`{"items":[{"id":%d,"url":"/p/%[1]d"}],"next":"/items?page=%d"}`, n, min(n+1, 2))
						return reply(http.StatusOK, page, "Content-Type", "application/json")
					}}
					w.script = b.serve
					w.deploy("name: sim\nseeds: ['http://shop.test/items?page=0']\n" + file)
					start()
					w.sleep(10 * time.Minute)
					r.wantRecords("exist", anyRecord, 3)
				})
			})
		}
	}
}
