package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const outletRule = `
	records:
	- {type: product, match: '^/outlet/', id: sku, fields: {sku: .code, name: h2}}`

// fillOf returns the items that each rule's first field was counted over.
func (p *project) fillOf() map[string]int {
	type fills struct {
		Fill []struct {
			Rule  string
			Items int
		}
	}
	items := map[string]int{}
	for _, f := range jsonLines[fills](p.do("status", "--json").exits(0))[0].Fill {
		items[f.Rule] = f.Items
	}
	return items
}

func TestARuleInsertedAboveAnotherLeavesItsRecordsAndFillRatesAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 2)
		p := place(shop.project(t, everyPeriod+boutiqueRules))
		p.run()
		shop.tagged("/p/1", "<p class=sold>Sold out")
		shop.nextDay()
		p.run()
		shop.edit(p, everyPeriod+outletRule+strings.Replace(boutiqueRules, "records:", "", 1))
		equal(t, "items before the next visit", p.fillOf(), map[string]int{"product": 0, "product#2": 1})
		shop.sell(1, "10.50")
		p.do("recrawl").exits(0)
		p.run()
		equal(t, "records", watched(p.records(), "price"), map[string]string{"S0": "v1 10.50", "S1": "v3 10.50"})
		equal(t, "items", p.fillOf(), map[string]int{"product": 0, "product#2": 2})
	})
}

func presetPage(sku, name string) string {
	return fmt.Sprintf(`<script type="application/ld+json">{"@type":"Product","sku":%q,"name":%q,"offers":{"price":"5","priceCurrency":"EUR"}}</script>`, sku, name)
}

func TestASecondSiteJoinsAPresetCrawlAndTheFirstKeepsItsIDs(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		first, second := newSite(t), newSite(t)
		first.page("/p/1", presetPage("A1", "Mug"))
		second.page("/p/1", presetPage("A1", "Shoe"))
		const file = "seeds: [%s]\nrecords: [{preset: product}]"
		p := place(newProject(t, file, first.URL+"/p/1"))
		p.run()
		want := map[string]string{"A1": "v1 Mug", strings.TrimPrefix(second.URL, "http://") + "/A1": "v1 Shoe"}
		for _, seeds := range []string{first.URL + "/p/1, " + second.URL + "/p/1", second.URL + "/p/1"} {
			p.crawl(file, seeds)
			p.do("recrawl").exits(0)
			if said := p.run().stderr; strings.Contains(said, "warning") {
				t.Errorf("a false alarm: %s", said)
			}
			equal(t, "records", watched(p.records(), "name"), want)
		}
		p.do("why", first.URL+"/p/1").exits(0).prints("product A1")
	})
}

func TestAChangedIDIsReportedBeforeAndAfterThePagesAreReadAgain(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	p := shop.project(t, boutiqueRules)
	p.run()
	shop.edit(p, strings.Replace(boutiqueRules, "id: sku", "id: name", 1))
	p.do("status").exits(0).prints("the id of product has changed")
	p.do("recrawl").exits(0)
	p.run().says("the id of product has changed")
	equal(t, "problems", p.status().Problems, map[string]int{"product: id changed": 2})
}

func TestPagesAndHostsThatOverwriteOneIDAreReportedWithTheWayOut(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop, other := newBoutique(t, 20), newSite(t)
		other.page("/p/0", boutiquePage(0, "99"))
		const file = "seeds: [%s/, %s/p/0]\nrecords: [{type: product, match: '^/p/', id: %s, fields: {sku: .sku, title: title, price: .price, site: {from_url: '//([^/]+)'}}}]"
		p := place(newProject(t, file, shop.URL, other.URL, "sku"))
		p.run().says("1 page gave a product ID that another host gave", "from_url")

		p.do("delete", "--yes").exits(0)
		p.crawl(file, shop.URL, other.URL, "[site, title]")
		p.run().says("a product ID that many other pages gave", "leave id out")

		p.do("delete", "--yes").exits(0)
		p.crawl(file, shop.URL, other.URL, "[site, sku]")
		p.run()
		equal(t, "problems", p.status().Problems, map[string]int{})
		equal(t, "records", len(p.records()), 21)
	})
}
