package main

import (
	"flag"
	"fmt"
	"time"

	"trawl/bench/internal/site"
)

const memoryTargetMB = 200

// scaled is the resources that the three commands took on a crawl of one size.
type scaled struct{ run, export, status resources }

func scale(flags *flag.FlagSet) func(*bench) {
	pages := positiveFlag(flags, "pages", 3000, "pages of the smaller crawl; 100000 makes the larger a million")
	return func(b *bench) {
		binary := b.trawlBinary()
		small, large := b.crawlOf(binary, *pages), b.crawlOf(binary, 10**pages)

		heading("Ten times the pages")
		columns("Pages", "run", "CPU", "Peak memory", "export", "Peak memory", "status")
		small.print(*pages)
		large.print(10 * *pages)
		ratio := large.run.cpu.Seconds() / small.run.cpu.Seconds()
		targets()
		judged("CPU of the larger over the smaller", fmt.Sprintf("%.1fx", ratio), "at most 13x", ratio <= 13)
		judgeMemory("Peak memory of `run`", max(small.run.peakMB, large.run.peakMB))
		judgeMemory("Peak memory of `export`", max(small.export.peakMB, large.export.peakMB))
		judged("`status` on the larger", seconds(large.status.wall), "under 1 s", large.status.wall < time.Second)
	}
}

func (b *bench) crawlOf(binary string, pages int) (took scaled) {
	b.say("crawling %d pages", pages)
	s := b.shop(site.Config{Hosts: 1, Pages: pages})
	c := b.crawl(binary, site.CrawlFile("scale", s.seeds(), unlimited, maxPagesFor(pages)))
	took.run = c.run()
	took.export = c.check(s, pages)
	var counted status
	counted, took.status = c.status()
	if counted.Pages.Done != pages {
		b.Fatalf("status shows %d pages done of %d", counted.Pages.Done, pages)
	}
	return took
}

// maxPagesFor returns a setting that raises max_pages, only where the default would cut the crawl short.
func maxPagesFor(pages int) string {
	if pages <= 1_000_000 {
		return ""
	}
	return fmt.Sprintf("scope: {max_pages: %d}", pages)
}

func (s scaled) print(pages int) {
	row(fmt.Sprint(pages), seconds(s.run.wall), seconds(s.run.cpu), megabytes(s.run.peakMB),
		seconds(s.export.wall), megabytes(s.export.peakMB), seconds(s.status.wall))
}

func judgeMemory(measure string, mb float64) {
	if mb == 0 {
		reported(measure, megabytes(mb))
		return
	}
	judged(measure, megabytes(mb), fmt.Sprintf("under %d MB", memoryTargetMB), mb < memoryTargetMB)
}
