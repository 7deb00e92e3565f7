package cost

import (
	"cmp"
	"fmt"

	"trawl/internal/ops/deploy"
	"trawl/internal/stage"
)

// Under fewPages, a crawl's fixed costs and small first batches distort the cost of a page.
const fewPages = 1000

func (m *model) assumptions() []string {
	all := []string{
		fmt.Sprintf("Prices are on demand, for %s in %s, with no free tier. Most other regions cost more.", PricesRegion, PricesAsOf),
		"Every page costs the average of those counted, under the settings of that time. An unchanged revisit writes less than a new page, " +
			"and a cold function reads more than a warm one.",
		"Each shard runs in its own region, and each write is billed in every replica. A home region that runs no shard is one more replica, " +
			"which only --aws can see. Transfer takes each write unit as a full kilobyte.",
		m.slowHost(),
		fmt.Sprintf("A region's hosts are crawled at the same time. The first %d take a fetch invocation each (fetchConcurrency); "+
			"more hosts share those, up to %d in each, so the cost of a page falls. A page takes its polite wait, or its counted time if that is longer.",
			m.fetchSlots(), stage.LambdaLanes),
		fmt.Sprintf("claim, fetch and store have %d, %d and %d MB. store takes its counted time, and at least %.0f ms for each round trip to DynamoDB.",
			deploy.ClaimMemoryMB, deploy.FetchMemoryMB, deploy.StoreMemoryMB, 1000*roundTripSeconds),
		"The tables' size is that of the items created on the counted days, deleted ones included; history grows no further. An archive is kept for a month.",
		"The idle cost is for a deployment of this crawl alone. Proxies and a remote browser are not included.",
	}
	if len(m.in.Crawl.Outputs) > 0 {
		all = append(all, "deliver is priced for its ticks, for its wait on the feed while pages are stored, and for a postgres output's daily scan. "+
			"What it does for each change, and what the receivers cost, are not included.")
	}
	if m.counts.Pages < fewPages {
		all = append(all, fmt.Sprintf("Under %d pages were counted. Their batches were small, so a larger crawl costs less for each page.", fewPages))
	}
	return all
}

// slowHost prices the waiting of one lane that never runs out of pages.
func (m *model) slowHost() string {
	rate := cmp.Or(m.in.Crawl.Politeness.Rate, 1)
	second := functionTime(1, deploy.FetchMemoryMB) + functionTime(claimOverlap, deploy.ClaimMemoryMB)
	return fmt.Sprintf("Lambda bills a polite wait, and claim polls while anything is in flight. One host alone at a rate of %.3g a second "+
		"costs $%.2f of function time a million pages, or $%.2f a month if it never rests.", rate, second/rate*1e6, second*monthSeconds)
}
