package bill

import (
	"time"

	"trawl/internal/crawl"
)

// What a page with one record takes at a polite rate, in write units and in each replica. These are for
// estimates that are made before anything is counted.
const (
	NewPageUnits = 3.5
	// rewriteUnits is for an unchanged revisit that writes the page and its record, and quietUnits for one that writes neither.
	rewriteUnits, quietUnits = 2.4, 0.5
)

// RewriteShare is the part of a page's unchanged revisits that write its item and its records, if they are a period apart.
func RewriteShare(c *crawl.Crawl, period time.Duration) float64 {
	if c.RewriteUnchanged == 0 || period == 0 {
		return 1
	}
	return min(1, float64(period)/float64(c.RewriteUnchanged))
}

// RevisitUnits is the write units of such a page's average unchanged revisit.
func RevisitUnits(c *crawl.Crawl, period time.Duration) float64 {
	share := RewriteShare(c, period)
	return share*rewriteUnits + (1-share)*quietUnits
}
