package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestAMaintenancePageIsReportedAndTheNextVisitIsRight(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 3)
		p := place(shop.project(t, everyPeriod+"retries: {attempts: 1}\n"))
		p.run()
		before := watched(p.records(), "title")
		closed := reply(200, "<title>Down for maintenance</title>", "Last-Modified", "Fri, 01 Jan 2100 00:00:00 GMT")
		for _, route := range []string{"/", "/p/0", "/p/1", "/p/2"} {
			shop.handle(route, closed)
		}
		shop.nextDay()
		p.do("run").exits(1).says("maintenance page (4)")
		equal(t, "records", watched(p.records(), "title"), before)

		shop.tagged("/", linking("Home", "/p/0", "/p/1", "/p/2"))
		for i := range 3 {
			shop.sell(i, "1")
		}
		shop.nextDay()
		p.run()
		equal(t, "pages", p.status().Pages, pageCounts{Done: 4})
		equal(t, "validators", shop.asked("/p/0")[0].Header.Get("If-Modified-Since"), "")
	})
}

func TestAChallengeIsNotShownToTheBrowser(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	shop.handle("/p/0", reply(http.StatusAccepted, `<script>fetch("/token")</script>`, "X-Amzn-Waf-Action", "challenge"))
	p := shop.project(t, rendering+boutiqueRules)
	p.run().says("blocked (1)")
	equal(t, "requests", shop.targets(), []string{"/", "/p/0"})
}

func TestReextractAppliesCorrectedRulesToPagesThatAreHeld(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 4)
	file := everyPeriod + archiving + "retries: {attempts: 1}" + boutiqueRules
	p := shop.project(t, file)
	p.run()
	for i := range 4 {
		shop.tagged(fmt.Sprint("/p/", i), strings.Replace(boutiquePage(i, "8"), "class=sku", "class=code", 1))
	}
	shop.nextDay()
	p.run().says("fields lost (4)")
	shop.edit(p, strings.Replace(file, ".sku", ".code", 1))
	p.do("reextract").exits(0)
	equal(t, "records", watched(p.records(), "price"), map[string]string{"S0": "v2 8", "S1": "v2 8", "S2": "v2 8", "S3": "v2 8"})
	shop.nextDay()
	p.run()
	equal(t, "pages", p.status().Pages, pageCounts{Done: 5})
}

func TestARedesignThatHoldsEveryPageStillMissesItsExpect(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 3)
	p := newProject(t, "seeds: [%[1]s/p/0, %[1]s/p/1, %[1]s/p/2]\n%s", shop.URL, everyPeriod+"retries: {attempts: 1}"+boutiqueRules+expectPrice)
	p.run()
	for i := range 3 {
		shop.tagged(fmt.Sprint("/p/", i), strings.ReplaceAll(boutiquePage(i, "8"), "class=", "id="))
	}
	shop.nextDay()
	p.do("run").exits(4).says("fields lost (3)", "expect missed")
}

func TestAProductPagesItemStaysWithinOneWriteUnit(t *testing.T) {
	t.Parallel()
	const pages = 100
	shop, long := newBoutique(t, 0), "/p/"+strings.Repeat("stoneware-", 8)
	var links []string
	for i := range pages {
		links = append(links, fmt.Sprint(long, i))
		shop.tagged(links[i], boutiquePage(i, "1"), "Last-Modified", "Tue, 01 Dec 2026 06:00:00 GMT")
	}
	shop.tagged("/", linking("Home", links...))
	p := shop.project(t, everyPeriod+archiving+boutiqueRules)
	wire := p.onWire()
	p.run()
	shop.nextDay()
	wire.Reset()
	p.run()
	// One unit is for the page and one for its record. A larger item would make that three.
	if each := float64(wire.Writes()) / pages; each >= 3 {
		t.Errorf("%.2f write units a page: %v", each, wire.ByTable())
	}
}
