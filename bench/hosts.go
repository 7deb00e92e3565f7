package main

import (
	"flag"
	"fmt"
	"time"

	"trawl/bench/internal/site"
)

// jitter is how many requests a host may see early: a busy machine can hold one
// back on its way, so that it arrives together with the next.
const jitter = 1

func hosts(flags *flag.FlagSet) func(*bench) {
	count := positiveFlag(flags, "hosts", 100, "hosts")
	pages := positiveFlag(flags, "pages", 100, "pages on each host")
	rate := positiveFlag(flags, "rate", 2, "requests a second to each host")
	latency := flags.Duration("latency", 100*time.Millisecond, "each host's wait before it answers")
	return func(b *bench) {
		s := b.shop(site.Config{Hosts: *count, Pages: *pages, Latency: *latency})
		c := b.crawl(b.trawlBinary(), site.CrawlFile("hosts", s.seeds(), fmt.Sprintf("politeness: {rate: %d}", *rate)))
		took := c.run()
		c.check(s, s.Pages)

		heading("%d hosts of %d pages, with %v latency and %d requests a second each", *count, *pages, *latency, *rate)
		targets()
		reported("Time", seconds(took.wall))
		reported("CPU", seconds(took.cpu))
		reported("Peak memory", megabytes(took.peakMB))
		b.judgeRate(s.takeLogs(), float64(*rate))
	}
}

// judgeRate prints the last rows of a table of targets. Too slow a crawl only misses a target; too fast a one fails the run.
func (b *bench) judgeRate(logs []site.Log, rate float64) {
	share, excess := site.Share(logs, rate), 0.0
	for _, log := range logs {
		excess = max(excess, log.Excess(rate))
	}
	judged("Share of the rate", percent(share), "90%", share >= 0.9)
	judged("Most requests that a host got ahead of its rate", fmt.Sprintf("%.2f", excess), fmt.Sprintf("at most %d, for jitter", jitter), excess <= jitter)
	note("The site counts every request, robots.txt included, from the first to the last.")
	if excess > jitter {
		b.Fatalf("a host got %.2f requests more than its rate allows", excess)
	}
}
