package main

import (
	"flag"
	"fmt"
	"time"

	"trawl/bench/internal/site"
	"trawl/internal/testing/emulator"
)

const (
	// coldPages is one lease at the default rate: the least that a new worker does.
	coldPages    = 45
	revisitAfter = 5 * time.Second
	// ampleBudget keeps the default on AWS from stopping a large run.
	ampleBudget = "budget: {writes_per_day: 1000000000}"
	quietBudget = "budget: {writes_per_day: 1000000000, rewrite_unchanged: 30d}"
)

// bill is what one run cost on the wire, and what trawl's own meter counted.
type bill struct {
	name            string
	pages           int
	writes, metered int64
	reads           float64
	byTable         map[string]emulator.Bill
}

func (b bill) writesEach() float64 { return float64(b.writes) / float64(b.pages) }

func (b bill) readsEach() float64 { return b.reads / float64(b.pages) }

// biller runs crawls on one dynalite, behind a proxy that prices each call.
type biller struct {
	*bench
	binary string
	wire   *emulator.Wire
}

func units(flags *flag.FlagSet) func(*bench) {
	pages := positiveFlag(flags, "pages", 1500, "pages of the crawls of one host")
	hosts := positiveFlag(flags, "hosts", 3000, "hosts of the crawl of one page each")
	listings := positiveFlag(flags, "listings", 200, "pages of the crawl of listings")
	return func(b *bench) {
		r := biller{b, b.trawlBinary(), emulator.NewWire(b, emulator.Dynalite(b))}
		warm, cold := r.newPages(*pages)
		scheduled, revisit := r.revisits(*pages)
		quiet := r.quietRevisits(*pages, *listings)
		bills := []bill{warm, cold, scheduled, revisit, quiet.first, quiet.notModified, quiet.whole, quiet.listings, r.manyHosts(*hosts)}

		heading("DynamoDB units in one replica, counted on the wire during `run --aws`")
		columns("Run", "Pages", "Write units a page", "Read units a page", "Write units", "By the meter")
		lowest, highest := 2.0, 0.0
		for _, bill := range bills {
			row(bill.name, fmt.Sprint(bill.pages), fmt.Sprintf("%.2f", bill.writesEach()), fmt.Sprintf("%.2f", bill.readsEach()),
				fmt.Sprint(bill.writes), fmt.Sprint(bill.metered))
			ratio := float64(bill.metered) / float64(bill.writes)
			lowest, highest = min(lowest, ratio), max(highest, ratio)
		}
		targets()
		atMost("Write units a new page", max(warm.writesEach(), scheduled.writesEach(), quiet.first.writesEach()), 3.4)
		atMost("Write units an unchanged revisit", revisit.writesEach(), 2.4)
		atMost("Write units a quiet revisit", max(quiet.notModified.writesEach(), quiet.whole.writesEach()), 0.25)
		atMost("Write units a quiet revisit of a listing", quiet.listings.writesEach(), 0.8)
		atMost("Read units a quiet revisit", max(quiet.notModified.readsEach(), quiet.whole.readsEach()), 1.5)
		atMost("Read units a new page, in a warm worker", warm.readsEach(), 6)
		judged("The meter over the wire", percent(lowest)+" to "+percent(highest), "100% to 110%", lowest >= 1 && highest <= 1.1)
		note("The cold worker is a new process that fetches %d added pages, whose links are all in the tables and none in its cache.", coldPages)
		if lowest < 1 {
			b.Fatalf("the meter counted fewer write units than the wire, so the budget is no ceiling")
		}
	}
}

func atMost(measure string, figure, target float64) {
	judged(measure, fmt.Sprintf("%.2f", figure), fmt.Sprint("at most ", target), figure <= target)
}

func (r biller) start(name string, s *shop, settings ...string) *crawl {
	return r.crawl(r.binary, site.CrawlFile(name, s.seeds(), append(settings, unlimited, ampleBudget)...)).onEmulator(r.wire.URL)
}

// bill prices the commands that work runs.
func (r biller) bill(name string, c *crawl, pages int, work func() resources) bill {
	r.say("%s: %d pages", name, pages)
	before, _ := c.status()
	r.wire.Reset()
	day := time.Now().UTC().YearDay()
	work()
	b := bill{name: name, pages: pages, writes: r.wire.Writes(), reads: r.wire.Reads(), byTable: r.wire.ByTable()}
	after, _ := c.status()
	if time.Now().UTC().YearDay() != day {
		r.Fatalf("the meter began a new day at 00:00 UTC; run this again")
	}
	b.metered = after.Budget.WritesToday - before.Budget.WritesToday
	return b
}

func (r biller) newPages(pages int) (warm, cold bill) {
	s := r.shop(site.Config{Hosts: 1, Pages: pages, Unlinked: coldPages})
	c := r.start("new", s)
	warm = r.bill("New pages", c, pages, c.run)
	cold = r.bill("New pages, cold worker", c, coldPages, func() resources {
		c.do(nil, "add", site.Seeds(s.urls, pages, pages+coldPages)...)
		return c.run()
	})
	c.check(s, pages+coldPages)
	return warm, cold
}

func (r biller) revisits(pages int) (first, again bill) {
	s := r.shop(site.Config{Hosts: 1, Pages: pages})
	c := r.start("revisits", s, fmt.Sprint("revisit: ", revisitAfter))
	first = r.bill("New pages, with `revisit`", c, pages, c.run)
	again = r.revisit("Unchanged revisits", c, s, pages, 0)
	c.check(s, pages)
	return first, again
}

// revisit prices the next visit to a crawl's pages, of which the site must send just so many whole.
func (r biller) revisit(name string, c *crawl, s *shop, pages, sentWhole int) bill {
	s.takeLogs()
	// The extra second allows for due times that were rounded up.
	time.Sleep(revisitAfter + time.Second)
	b := r.bill(name, c, pages, c.run)
	if whole, unchanged := s.served(); whole != sentWhole || whole+unchanged != pages {
		r.Fatalf("revisiting %d pages, the site answered %d with 304 and %d whole", pages, unchanged, whole)
	}
	return b
}

// quietBills are those of crawls under rewrite_unchanged.
type quietBills struct{ first, notModified, whole, listings bill }

func (r biller) quietRevisits(pages, listings int) (bills quietBills) {
	s := r.shop(site.Config{Hosts: 1, Pages: pages, Listings: listings})
	settings := fmt.Sprintf("revisit: %s\n%s\n%s", revisitAfter, unlimited, quietBudget)
	start := func(file string) *crawl { return r.crawl(r.binary, file).onEmulator(r.wire.URL) }
	c := start(site.CrawlFile("quiet", s.seeds(), settings))
	bills.first = r.bill("New pages, with `rewrite_unchanged`", c, pages, c.run)
	bills.notModified = r.revisit("Quiet revisits, by 304", c, s, pages, 0)
	c.check(s, pages)

	c = start(site.CrawlFile("quiet-whole", s.seeds(), settings, "conditional: false"))
	c.run()
	bills.whole = r.revisit("Quiet revisits, by 200", c, s, pages, pages)
	c.check(s, pages)

	c = start(site.ListingsFile("quiet-listings", s.urls[0], listings, settings))
	c.run()
	bills.listings = r.revisit(fmt.Sprintf("Quiet revisits of listings of %d", site.ListingSize), c, s, listings, 0)
	c.check(s, listings*site.ListingSize)
	return bills
}

func (r biller) manyHosts(hosts int) bill {
	s := r.shop(site.Config{Hosts: hosts, Pages: 1})
	c := r.start("hosts", s)
	b := r.bill("Hosts of one page each", c, hosts, c.run)
	c.check(s, 1)
	return b
}
