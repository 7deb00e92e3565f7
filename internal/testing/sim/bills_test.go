package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/cost"
	"trawl/internal/state/bill"
	"trawl/internal/web/download"
)

// The benchmark `bills` sets these. Without them the test takes a sample that is too small to price.
var (
	billsPath = flag.String("bills", "", "a file for the two crawls' estimates, as JSON")
	billDays  = flag.Int("bill-days", 2, "days of revisits in the two crawls")
	billPages = flag.Int("bill-pages", 90, "pages that are crawled on each of their hosts")
	billHosts = flag.Int("bill-hosts", 5, "the most hosts that are crawled in each")
)

// pricedCrawl is a crawl whose bill the manual gives. Each page is revisited daily, and one in ten has then changed.
type pricedCrawl struct {
	name         string
	hosts, pages int
	// shards is a line of the crawl file, and regions are those that it adds to the first.
	shards  string
	regions []string
}

func pricedCrawls() []pricedCrawl {
	return []pricedCrawl{
		{name: "small", hosts: 5, pages: 4000, shards: twoGeos, regions: []string{"eu-central-1"}},
		{name: "large", hosts: 2000, pages: 2500},
	}
}

const productPrefix = "/products/linen-and-copper-travel-kettle-"

func (p pricedCrawl) file(hosts int) string {
	return "name: sim\nseeds: [" + each("https://www.shop%d.test"+productPrefix+"0,", 0, hosts) + "]\n" + p.shards + `
revisit: 24h
budget: {writes_per_day: 100000000, rewrite_unchanged: 30d}
records: [{type: product, id: sku, fields: {sku: .sku, name: h1, price: {css: .price, type: decimal}}}]
`
}

// dailyShop has as many product pages on every host, of 45 KB and with an ETag. Each links to four more.
type dailyShop struct {
	pages int
	// changes counts the changes of each page's price so far.
	changes map[string]int
	filler  string
}

func (s *dailyShop) serve(request download.Request) (*download.Response, error) {
	n, isProduct := numberAfter(request, productPrefix)
	if !isProduct {
		return reply(http.StatusNotFound, "")
	}
	changes := s.changes[request.URL.String()]
	etag := strconv.Quote(fmt.Sprintf("%032x", changes))
	if request.Header.Get("If-None-Match") == etag {
		return reply(http.StatusNotModified, "")
	}
	links := each(`<a href="`+productPrefix+`%d">more</a>`, min(4*n+1, s.pages), min(4*n+5, s.pages))
	body := fmt.Sprintf(`<h1>Linen and copper travel kettle %[1]d</h1><p class=sku>%[2]s-%[1]d</p><p class=price>$%[3]d.95</p>%[4]s<!--%[5]s-->`,
		n, strings.Split(request.URL.Host(), ".")[1], 20+changes, links, s.filler)
	return reply(http.StatusOK, body, "Etag", etag)
}

// count crawls a sample through the functions, and returns what `trawl cost` reads afterwards.
func (p pricedCrawl) count(w *world, home *region) cost.Input {
	hosts := min(p.hosts, *billHosts)
	shop := &dailyShop{pages: *billPages, changes: map[string]int{}, filler: strings.Repeat("-x", 45<<9)}
	w.script = shop.serve
	for _, name := range p.regions {
		w.addRegion(name)
	}
	w.deploy(p.file(hosts))
	w.sleep(3 * time.Hour)
	for _, r := range w.regions {
		r.runFunctions()
	}
	w.sleep(12 * time.Hour)
	for today := 1; today <= *billDays; today++ {
		w.takeAsked()
		for host := range hosts {
			for page := range shop.pages {
				if w.chance(0.1) {
					w.change(func() { shop.changes[fmt.Sprintf("https://www.shop%d.test%s%d", host, productPrefix, page)]++ })
				}
			}
		}
		w.sleep(day)
		// A page that has changed on the day of its check can take a second request, which tests its old validators.
		if visits, want := countAsked(w.takeAsked(), productPrefix), hosts*shop.pages*len(w.crawl.Shards); visits < want || visits > want+want/20 {
			w.t.Fatalf("day %d had %d visits for %d pages", today, visits, want)
		}
	}
	input, err := cost.Read(w.ctx, home.view())
	if err != nil {
		w.t.Fatal(err)
	}
	return input
}

// atFullSize keeps a sample's counts, and gives it all the hosts and pages of the crawl.
func (p pricedCrawl) atFullSize(w *world, sample cost.Input) cost.Input {
	w.deploy(p.file(p.hosts))
	full := cost.Input{Tariff: bill.TariffOf(w.crawl, sample.Home, sample.Replicas), Counters: sample.Counters, Load: sample.Load}
	for _, lane := range sample.Lanes {
		for host := 0; host < p.hosts && lane.Host == sample.Load.Host; host++ {
			added := lane
			added.Host, added.Finished = strconv.Itoa(host), p.pages
			full.Lanes = append(full.Lanes, added)
		}
	}
	times := float64(len(full.Lanes)*p.pages) / sample.Load.PerDay
	full.Load.PerDay, full.Load.Rewrites, full.Load.Host, full.Load.HostPerDay = times*sample.Load.PerDay, times*sample.Load.Rewrites, "", 0
	return full
}

func TestTheTwoBillsRestOnCountsThatTheTablesConfirm(t *testing.T) {
	estimates := map[string]*cost.Estimate{}
	for _, p := range pricedCrawls() {
		inWorld(t, func(w *world, home *region) {
			e, err := cost.Of(p.atFullSize(w, p.count(w, home)))
			if err != nil {
				w.t.Fatal(err)
			}
			estimates[p.name] = e
			asked := float64(p.hosts*p.pages*len(w.crawl.Shards)) * bill.DaysPerMonth
			if e.Page.Basis != cost.CountedRevisits || e.Month.Pages < 0.999*asked || e.Month.Pages > 1.001*asked {
				w.t.Errorf("the %s bill is for %+v of %+v; want %.0f counted revisits", p.name, e.Month, e.Page, asked)
			}
			var billed int64
			w.change(func() {
				for _, units := range w.bills {
					billed += units
				}
			})
			// The count includes the blocks that functions have reserved and not spent: up to a third more, in so small a sample.
			if counted := e.Counted.Writes * float64(e.Replicas); counted < float64(billed) || counted > 1.6*float64(billed) {
				w.t.Errorf("the %s crawl counted %.0f write units, and its tables billed %d", p.name, counted, billed)
			}
		})
	}
	if *billsPath == "" || t.Failed() {
		return
	}
	text, err := json.Marshal(estimates)
	if err == nil {
		err = os.WriteFile(*billsPath, text, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
