package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"trawl/bench/internal/site"
)

// entrant is one crawler, with what each of its runs took.
type entrant struct {
	name string
	shop *shop
	// crawl starts from nothing, and checks the records.
	crawl func(*shop) resources

	speeds, peaks []float64
	cpus          []time.Duration
	downloads     int
}

func speed(flags *flag.FlagSet) func(*bench) {
	pages := positiveFlag(flags, "pages", 5000, "pages for trawl, wget2 and Colly")
	scrapyPages := positiveFlag(flags, "scrapy-pages", 1000, "pages for Scrapy")
	rounds := positiveFlag(flags, "rounds", 3, "runs of each crawler")
	return func(b *bench) {
		s := b.shop(site.Config{Hosts: 1, Pages: *pages})
		var exports []time.Duration
		binary := b.trawlBinary()
		trawl := &entrant{name: "trawl", shop: s, crawl: func(s *shop) resources {
			c := b.crawl(binary, site.CrawlFile("speed", s.seeds(), unlimited))
			took := c.run()
			exports = append(exports, c.check(s, s.Pages).wall)
			return took
		}}
		colly := &entrant{name: "Colly", shop: s, crawl: b.colly()}
		wget := &entrant{name: "wget2", shop: s, crawl: b.wget2}
		entrants := []*entrant{trawl, wget, colly}
		_, noScrapy := exec.LookPath("scrapy")
		if noScrapy == nil {
			entrants = append(entrants, &entrant{name: "Scrapy", shop: b.shop(site.Config{Hosts: 1, Pages: *scrapyPages}), crawl: b.scrapy})
		}
		for range *rounds {
			for _, e := range entrants {
				e.runOnce(b)
			}
		}

		heading("One host, 16 requests in flight: the median of %d alternating runs", *rounds)
		columns("Crawler", "Pages", "Most downloads", "Pages a second", "Range", "CPU a page", "Peak memory")
		for _, e := range entrants {
			e.print()
		}
		ratio := median(trawl.speeds) / median(colly.speeds)
		targets()
		judged("trawl's pages a second over Colly's", fmt.Sprintf("%.2fx", ratio), "2x, toward 4x", ratio >= 2)
		ratio = median(trawl.speeds) / median(wget.speeds)
		judged("trawl's pages a second over wget2's", fmt.Sprintf("%.2fx", ratio), "1x", ratio >= 1)
		// Colly can download a page twice. If that were common, its figure would be of another job.
		reported("Colly's downloads a page, in its worst run", fmt.Sprintf("%.3f", float64(colly.downloads)/float64(s.Pages)))
		note("Each time is that of the whole process. trawl's ends with its records and frontier on disk, and `export` then took %s; "+
			"Colly and Scrapy keep their state in memory and write JSON lines. wget2 only follows links, and saves nothing.", seconds(median(exports)))
		if noScrapy != nil {
			note("Scrapy did not run: `scrapy` is not on PATH.")
		}
	}
}

func (e *entrant) runOnce(b *bench) {
	e.shop.takeLogs()
	took := e.crawl(e.shop)
	downloads, _ := e.shop.served()
	e.downloads = max(e.downloads, downloads)
	e.speeds = append(e.speeds, float64(e.shop.Pages)/took.wall.Seconds())
	e.cpus, e.peaks = append(e.cpus, took.cpu), append(e.peaks, took.peakMB)
	b.say("%s: %d pages in %s", e.name, e.shop.Pages, seconds(took.wall))
}

func (e *entrant) print() {
	row(e.name, strconv.Itoa(e.shop.Pages), strconv.Itoa(e.downloads), fmt.Sprintf("%.0f", median(e.speeds)),
		fmt.Sprintf("%.0f to %.0f", slices.Min(e.speeds), slices.Max(e.speeds)),
		fmt.Sprintf("%.2f ms", 1000*median(e.cpus).Seconds()/float64(e.shop.Pages)), megabytes(median(e.peaks)))
}

func (b *bench) colly() func(*shop) resources {
	binary := b.build(b.path("bench", "colly"), nil)
	return func(s *shop) resources {
		out, err := os.Create(filepath.Join(b.TempDir(), "records.jsonl"))
		b.must(err)
		defer out.Close()
		cmd := exec.CommandContext(b.ctx, binary, s.seeds()[0])
		cmd.Stdout = out
		took := b.measure(cmd)
		s.check("Colly", out.Name(), s.Pages)
		return took
	}
}

func (b *bench) wget2(s *shop) resources {
	cmd := exec.CommandContext(b.ctx, "wget2", "--no-config", "--no-proxy", "--no-hsts", "--quiet", "--recursive", "--level=0",
		"--max-threads=16", "--ignore-tags=img", "--delete-after", s.seeds()[0])
	cmd.Dir = b.TempDir()
	took := b.measure(cmd)
	if downloads, _ := s.served(); downloads < s.Pages {
		b.Fatalf("wget2 downloaded %d pages of %d", downloads, s.Pages)
	}
	return took
}

func (b *bench) scrapy(s *shop) resources {
	out := filepath.Join(b.TempDir(), "records.jsonl")
	cmd := exec.CommandContext(b.ctx, "scrapy", "runspider", b.path("bench", "scrapy", "spider.py"), "-a", "seed="+s.seeds()[0], "-O", out)
	cmd.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "no_proxy=127.0.0.1")
	took := b.measure(cmd)
	s.check("Scrapy", out, s.Pages)
	return took
}
