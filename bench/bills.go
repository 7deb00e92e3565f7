package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"trawl/internal/ops/cost"
)

// bills takes its counts from the simulation, because only a fake clock can give
// the real functions a month of daily revisits, at a polite rate.
func bills(flags *flag.FlagSet) func(*bench) {
	days := positiveFlag(flags, "days", 31, "days of revisits")
	pages := positiveFlag(flags, "pages", 450, "pages that are crawled on each host")
	hosts := positiveFlag(flags, "hosts", 32, "hosts that are crawled, of the large crawl's 2,000")
	return func(b *bench) {
		b.say("simulating %d days of two crawls", *days)
		path := filepath.Join(b.TempDir(), "bills.json")
		cmd := exec.CommandContext(b.ctx, "go", "test", "./internal/testing/sim", "-count=1", "-timeout=0", "-run=TheTwoBills", "-bills", path,
			"-bill-days", strconv.Itoa(*days), "-bill-pages", strconv.Itoa(*pages), "-bill-hosts", strconv.Itoa(*hosts))
		cmd.Dir = b.path()
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("the simulation: %w\n%s", err, output)
		}
		text, err := os.ReadFile(path)
		b.must(err)
		var estimates struct{ Small, Large cost.Estimate }
		b.must(json.Unmarshal(text, &estimates))
		small, large := &estimates.Small, &estimates.Large

		heading("A month of daily revisits by `trawl cost`, with one page in ten changing")
		columns("", "Small: 20,000 URLs on 5 hosts, in 2 geos and 2 regions", "Large: 5,000,000 URLs on 2,000 hosts")
		both := func(name, format string, a, b any) { row(name, fmt.Sprintf(format, a), fmt.Sprintf(format, b)) }
		both("Revisits that were counted", "%d", small.Counted.Revisits.Pages, large.Counted.Revisits.Pages)
		both("Write units a revisit", "%.2f", small.Page.Writes, large.Page.Writes)
		both("Read units a revisit", "%.2f", small.Page.Reads, large.Page.Reads)
		// Neither crawl has outputs, secrets or render, so their bills have the same lines.
		largeLines := large.ByService()
		for i, line := range small.ByService() {
			both(line.Service+": "+line.Item, "$%.2f", line.PerMonth, largeLines[i].PerMonth)
		}
		targets()
		atMost("The small bill, in dollars", small.PerMonth, 15)
		atMost("The large bill, in dollars", large.PerMonth, 180)
		note("The counts are of %d days through the real handlers on a fake clock, with %d pages on each of up to %d hosts.", *days, *pages, *hosts)
	}
}
