package main

import (
	"flag"
	"fmt"
	"sync"
	"time"

	"trawl/bench/internal/site"
	"trawl/internal/port/table"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/testing/emulator"
	"trawl/internal/testing/emulator/lambdas"
)

const severalWorkers = 4

// storeRun is what one crawl of a new store took.
type storeRun struct {
	pages           int
	wall, workerCPU time.Duration
	// used is what the store counted during the crawl.
	used storeUsage
}

func (r storeRun) perSecond() float64 { return float64(r.pages) / r.wall.Seconds() }

func (r storeRun) cpu() time.Duration { return r.workerCPU + r.used.cpu }

func (r storeRun) each(total float64) float64 { return total / float64(r.pages) }

// storeResult is the runs of one store and number of workers, on two sites.
type storeResult struct {
	name         string
	workers      int
	small, large storeRun
}

func stores(flags *flag.FlagSet) func(*bench) {
	hosts := positiveFlag(flags, "hosts", 20, "hosts")
	pages := positiveFlag(flags, "pages", 75, "pages on each host of the smaller crawl")
	return func(b *bench) {
		binary := b.trawlBinary()
		small, large := b.shop(site.Config{Hosts: *hosts, Pages: *pages}), b.shop(site.Config{Hosts: *hosts, Pages: 10 * *pages})
		var results []storeResult
		for _, kind := range storeKinds() {
			for _, workers := range kind.workers {
				b.say("crawling on %s, workers: %d", kind.name, workers)
				results = append(results, storeResult{kind.name, workers, b.crawlOn(kind, binary, small, workers), b.crawlOn(kind, binary, large, workers)})
			}
		}
		b.say("crawling on the DynamoDB emulator")
		dynamoBytes := b.dynamoBytes(binary, small)

		heading("%d pages on %d hosts, in each store", results[0].large.pages, *hosts)
		printStores(results)
		row("DynamoDB", "", "", "", "", "", "", "", "", fmt.Sprintf("%.0f", dynamoBytes))
		note("The workers, the servers and the site share this machine. PostgreSQL syncs each commit, and Redis its log every second. " +
			"DynamoDB's bytes are those of the smaller crawl's items, to which AWS adds 100 for each.")
		judgeStores(results)
	}
}

// crawlOn crawls a site into a new store, checks the records, and stops the store's servers.
func (b *bench) crawlOn(kind storeKind, binary string, s *shop, workers int) (run storeRun) {
	b.must(withBench(b.ctx, func(b *bench) {
		c := b.crawl(binary, site.CrawlFile("stores", s.seeds(), unlimited))
		usage := kind.start(b, c)
		before := usage()
		run = storeRun{pages: s.Hosts * s.Pages}
		run.wall, run.workerCPU = c.runTogether(workers)
		run.used = usage().minus(before)
		c.check(s, s.Pages)
		s.takeLogs()
	}))
	return run
}

// runTogether starts several workers at once, and returns the time until the last has ended and their CPU time.
func (c *crawl) runTogether(workers int) (wall, cpu time.Duration) {
	took, failures := make([]resources, workers), make([]error, workers)
	var group sync.WaitGroup
	began := time.Now()
	for i := range workers {
		group.Go(func() { failures[i] = withBench(c.b.ctx, func(*bench) { took[i] = c.run() }) })
	}
	group.Wait()
	wall = time.Since(began)
	for i := range workers {
		c.b.must(failures[i])
		cpu += took[i].cpu
	}
	return wall, cpu
}

// dynamoBytes is the size of a crawl's items for each URL. The emulator's speed says nothing of DynamoDB's.
func (b *bench) dynamoBytes(binary string, s *shop) float64 {
	endpoint := emulator.Dynalite(b)
	c := b.crawl(binary, site.CrawlFile("stores", s.seeds(), unlimited, ampleBudget)).onEmulator(endpoint)
	c.run()
	c.check(s, s.Pages)
	tables, bytes := dynamo.New(emulator.Config(endpoint, lambdas.Home), "trawl"), 0
	for _, name := range table.Names() {
		b.must(table.ScanAll(b.ctx, tables, name, "", func(items []table.Item) error {
			for _, it := range items {
				bytes += it.Size()
			}
			return nil
		}))
	}
	return float64(bytes) / float64(s.Hosts*s.Pages)
}

// printStores takes the first result for SQLite's.
func printStores(results []storeResult) {
	columns("Store", "Workers", "Pages a second", "Of SQLite's", "Workers' CPU a page", "Servers' CPU a page", "Calls a page", "Time over a tenth's", "CPU over a tenth's", "Bytes a URL")
	for _, r := range results {
		l := r.large
		perPage := func(cpu time.Duration) string { return fmt.Sprintf("%.2f ms", l.each(cpu.Seconds()*1000)) }
		serverCPU, calls := "", ""
		if l.used.calls > 0 {
			serverCPU, calls = perPage(l.used.cpu), fmt.Sprintf("%.2f", l.each(float64(l.used.calls)))
		}
		row(r.name, fmt.Sprint(r.workers), fmt.Sprintf("%.0f", l.perSecond()), percent(l.perSecond()/results[0].large.perSecond()),
			perPage(l.workerCPU), serverCPU, calls, fmt.Sprintf("%.1fx", r.growth()), fmt.Sprintf("%.1fx", l.cpu().Seconds()/r.small.cpu().Seconds()),
			fmt.Sprintf("%.0f", l.each(float64(l.used.bytes))))
	}
}

// growth is the time of ten times the pages over that of the smaller crawl.
func (r storeResult) growth() float64 { return r.large.wall.Seconds() / r.small.wall.Seconds() }

func judgeStores(results []storeResult) {
	slowest, steepest := results[1], results[0]
	for _, r := range results[1:] {
		if r.large.wall > slowest.large.wall {
			slowest = r
		}
		if r.growth() > steepest.growth() {
			steepest = r
		}
	}
	share := slowest.large.perSecond() / results[0].large.perSecond()
	targets()
	judged(fmt.Sprintf("The least share of SQLite's pages a second (%s, %d)", slowest.name, slowest.workers), percent(share), "50%", share >= 0.5)
	judged(fmt.Sprintf("The most time for ten times the pages (%s, %d)", steepest.name, steepest.workers), fmt.Sprintf("%.1fx", steepest.growth()), "at most 13x", steepest.growth() <= 13)
}
