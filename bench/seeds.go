package main

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"trawl/bench/internal/site"
)

const seedsTargetMB = 150

func seedLists(flags *flag.FlagSet) func(*bench) {
	seeds := positiveFlag(flags, "seeds", 1_000_000, "lines in each list")
	return func(b *bench) {
		// The pages that are fetched. The site has no others, and max_pages keeps the rest of the seeds out.
		const pages = 20_000
		binary, s := b.trawlBinary(), b.shop(site.Config{Hosts: 1, Pages: pages})
		heading("%d seeds", *seeds)
		columns("List", "check", "Peak memory", "run, of its first "+strconv.Itoa(pages)+" pages", "Peak memory")
		var peak float64
		for _, list := range []struct{ name, header, values string }{
			{"One URL a line", "", ""},
			{"A table, with three values of its own in each row", "url,code,title,aisle\n", ",C%[3]d,The product with the number %[3]d,%[3]x"},
		} {
			c := b.crawl(binary, site.CrawlFile("seeds", s.seeds(), unlimited, "seeds_file: seeds.csv", "follow: []", fmt.Sprintf("scope: {max_pages: %d}", pages)))
			b.writeLines(filepath.Join(filepath.Dir(c.file), "seeds.csv"), list.header, *seeds, func(i int) string {
				return fmt.Sprintf("%[1]s%[2]s"+list.values, s.urls[0], site.Path(i), i)
			})
			checked, ran := c.do(nil, "check"), c.run()
			c.check(s, min(pages, *seeds))
			row(list.name, seconds(checked.wall), megabytes(checked.peakMB), seconds(ran.wall), megabytes(ran.peakMB))
			peak = max(peak, checked.peakMB, ran.peakMB)
		}
		targets()
		judged("Peak memory", megabytes(peak), megabytes(seedsTargetMB), peak > 0 && peak <= seedsTargetMB)
	}
}

func (b *bench) writeLines(path, header string, lines int, line func(int) string) {
	file, err := os.Create(path)
	b.must(err)
	out := bufio.NewWriter(file)
	fmt.Fprint(out, header)
	for i := range lines {
		fmt.Fprintln(out, line(i))
	}
	b.must(out.Flush())
	b.must(file.Close())
}
