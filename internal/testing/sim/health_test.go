package sim

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/state/regions"
	"trawl/internal/web/download"
)

const (
	shopFile    = "name: sim\nseeds: [http://shop.test/]\n"
	productRule = "records: [{type: product, match: '^/p/', id: sku, fields: {sku: b, price: i}}]\n"
)

// shopOf serves a home page that links to n products, each as product answers.
func shopOf(n int, product func(n int) (*download.Response, error)) script {
	return func(request download.Request) (*download.Response, error) {
		if i, ok := numberAfter(request, "/p/"); ok {
			return product(i)
		}
		if request.URL.Path() == "/robots.txt" {
			return reply(404, "")
		}
		return reply(200, each(`<a href="/p/%d">x</a>`, 0, n))
	}
}

func wellProduct(n int) (*download.Response, error) {
	return reply(200, fmt.Sprintf("<b>S%d</b><i>%d</i>", n, 10+n))
}

func answering(status int, body string) script {
	return func(request download.Request) (*download.Response, error) {
		if request.URL.Path() == "/robots.txt" {
			return reply(404, "")
		}
		return reply(status, body)
	}
}

// wantVerdicts checks that status and the metrics of claim's next tick agree on the verdicts,
// and returns the findings' text.
func (r *region) wantVerdicts(d *deployment, want ...report.Verdict) (text string) {
	w := r.world
	w.t.Helper()
	w.change(func() { clear(d.metrics) })
	w.sleep(3 * time.Minute)
	status, err := report.Read(w.ctx, r.view(), report.Options{Detail: true})
	if err != nil {
		w.t.Fatal(err)
	}
	var found, alarmed []report.Verdict
	for _, finding := range status.Health.Findings {
		found, text = append(found, finding.Verdict), text+finding.Message+"\n"
	}
	for _, v := range report.Verdicts(w.crawl) {
		value, reported := d.metric(v.Metric()).(float64)
		if value > 0 {
			alarmed = append(alarmed, v)
		} else if reported && v != report.BudgetSpent && v != report.ExpectMissed {
			w.t.Errorf("%s is reported, and so billed, though it does not hold", v.Metric())
		}
	}
	if !slices.Equal(slices.Compact(found), want) || !slices.Equal(alarmed, want) || status.Health.OK != (len(want) == 0) {
		w.t.Errorf("status finds %v and the metrics show %v, want %v\n%s", found, alarmed, want, text)
	}
	return text
}

func TestEachKindOfTroubleGetsItsVerdictAndItsMetric(t *testing.T) {
	well := shopOf(20, wellProduct)
	mostly := func(status int) script {
		return shopOf(20, func(n int) (*download.Response, error) {
			if n%5 == 0 {
				return wellProduct(n)
			}
			return reply(status, "")
		})
	}
	for name, c := range map[string]struct {
		file    string
		site    script
		verdict report.Verdict
		says    string
	}{
		"a well crawl":        {productRule + "revisit: 10m", well, "", ""},
		"most pages are gone": {productRule, mostly(410), "", ""},
		"a few pages are refused": {productRule, shopOf(20, func(n int) (*download.Response, error) {
			if n%7 == 0 {
				return reply(403, "")
			}
			return wellProduct(n)
		}), "", ""},
		"most pages report an error": {productRule, shopOf(20, func(n int) (*download.Response, error) {
			if n%5 == 0 {
				return wellProduct(n)
			}
			return reply(200, `{"error":"busy"}`, "Content-Type", "application/json")
		}), report.Doubted, "error page on 16 pages"},
		"403 everywhere":  {productRule, answering(403, ""), report.Blocked, "shop.test (default/default): HTTP 403 on 1 of 1 page"},
		"401 on most":     {productRule, mostly(401), report.Blocked, "HTTP 401 on 16 of 21 pages"},
		"429 everywhere":  {productRule, answering(429, ""), report.Blocked, "HTTP 429"},
		"400 on most":     {productRule, mostly(400), report.HostFailing, "HTTP 400 on 16 of 21 pages"},
		"500 everywhere":  {productRule, answering(500, ""), report.HostFailing, "HTTP 500"},
		"no answer":       {productRule, func(download.Request) (*download.Response, error) { return nil, nil }, report.HostFailing, "shop.test"},
		"the seed is 404": {productRule, answering(404, ""), report.NothingFetched, "HTTP 404"},
		"robots.txt forbids all": {productRule, func(download.Request) (*download.Response, error) {
			return reply(200, "User-agent: *\nDisallow: /", "Content-Type", "text/plain")
		}, report.NothingFetched, "skipped (robots.txt)"},
		"match fits no page":     {strings.Replace(productRule, "/p/", "/item/", 1), well, report.NoRecords, "^/item/, that fits the path of none of the 21 pages"},
		"selectors find nothing": {"records: [{type: product, match: '^/p/', fields: {sku: u}}]", well, report.NoRecords, "no value for any field in 20 items"},
		"each finds nothing":     {"records: [{type: row, each: tr, id: sku, fields: {sku: td}}]", well, report.NoRecords, "rule row finds nothing"},
		"the preset finds none":  {"records: [{type: product, preset: product}]", well, report.NoRecords, "rule product finds nothing"},
		"the id has no value":    {strings.Replace(productRule, "sku: b", "sku: u", 1), well, report.NoRecords, "needs sku"},
		"a field is empty":       {strings.Replace(productRule, "price: i}", "price: u}, expect: {price: 90%}", 1), well, report.ExpectMissed, "product.price is filled in 0%"},
		"all give one id": {productRule, shopOf(200, func(n int) (*download.Response, error) {
			return reply(200, fmt.Sprintf("<b>same</b><i>%d</i>", n))
		}), report.IDCollision, "overwrite one record"},
		"a small budget": {productRule + "budget: {writes_per_day: 300}", shopOf(200, wellProduct), report.BudgetSpent, "00:00 UTC"},
		"a huge page": {"budget: {writes_per_day: 1000}\nrecords: [{type: item, match: '^/list/', each: li, id: sku, fields: {sku: b}}]",
			listingsOf(10, 2000), report.PageOverBudget, "1 page"},
		"too slow a rate": {productRule + "revisit: 2m\npoliteness: {rate: 0.2}", shopOf(100, wellProduct), report.RevisitsBehind, "more than a period"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world, r *region) {
				w.script = c.site
				w.deploy(shopFile + c.file)
				d := r.runFunctions()
				w.sleep(30 * time.Minute)
				want := slices.DeleteFunc([]report.Verdict{c.verdict}, func(v report.Verdict) bool { return v == "" })
				if text := r.wantVerdicts(d, want...); !strings.Contains(text, c.says) {
					w.t.Errorf("the findings do not say %q:\n%s", c.says, text)
				}
			})
		})
	}
}

func TestAVerdictComesWithTheTroubleAndGoesWithIt(t *testing.T) {
	for verdict, trouble := range map[report.Verdict]script{
		report.Blocked:     answering(403, ""),
		report.HostFailing: answering(500, ""),
		report.Doubted:     answering(200, "<title>Down for maintenance</title><h1>Down for maintenance</h1>"),
	} {
		t.Run(string(verdict), func(t *testing.T) {
			inWorld(t, func(w *world, r *region) {
				w.script = shopOf(20, wellProduct)
				w.deploy(shopFile + productRule + "revisit: 1h")
				d := r.runFunctions()
				w.sleep(30 * time.Minute)
				r.wantVerdicts(d)
				w.change(func() { w.script = trouble })
				w.sleep(time.Hour)
				r.wantVerdicts(d, verdict)
				w.change(func() { w.script = shopOf(20, wellProduct) })
				w.sleep(2 * time.Hour)
				r.wantVerdicts(d)
			})
		})
	}
}

func TestTheFunctionsLeaveAHalfDeletedShardAloneAndSaySo(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = shopOf(5, wellProduct)
		w.deploy(shopFile + productRule + "revisit: 10m")
		d := r.runFunctions()
		w.sleep(5 * time.Minute)
		shard := []regions.ShardName{{Geo: w.crawl.Shards[0].Geo, Pool: w.crawl.Shards[0].Pool}}
		if err := r.view().Control.NoteDeletion(w.ctx, shard, true); err != nil {
			w.t.Fatal(err)
		}
		w.takeAsked()
		w.sleep(30 * time.Minute)
		if text := r.wantVerdicts(d, report.HalfDeleted); len(w.takeAsked()) > 0 || !strings.Contains(text, "`trawl delete FILE --aws`") {
			w.t.Errorf("the shard was crawled, or the way out is missing: %s", text)
		}
		if err := r.view().Control.EndDeletion(w.ctx, shard); err != nil {
			w.t.Fatal(err)
		}
		w.sleep(10 * time.Minute)
		r.wantVerdicts(d)
	})
}
