package cost

import (
	"cmp"
	"fmt"
	"slices"

	"trawl/internal/ops/report"
	"trawl/internal/stage"
	"trawl/internal/state/bill"
)

// Under fewPages, a crawl's fixed costs and small first batches distort the cost of a page.
const fewPages = 1000

func (m *model) assumptions() []string {
	c, memory := m.in.Crawl, m.in.Memory
	all := []string{
		fmt.Sprintf("Prices are on demand, for %s in %s, with no free tier. Most other regions cost more.", bill.PricesRegion, bill.PricesAsOf),
		m.pageBasis(),
		"Each shard runs in its own region, and each write is billed in every replica. A home region that runs no shard is one more replica, " +
			"which only --aws can see. Transfer takes each write unit as a full kilobyte.",
		m.slowHost(),
		fmt.Sprintf("A region's hosts are crawled at the same time, and share a fetch invocation up to %d hosts or %d requests a second, "+
			"with %d invocations at most (fetchConcurrency). A page takes its polite wait, or its counted time if that is longer.",
			stage.LambdaLanes, stage.LambdaRate, m.fetchSlots()),
		fmt.Sprintf("claim, fetch and store have %d, %d and %d MB. store takes its counted time, and at least %.0f ms for each round trip to DynamoDB.",
			memory.Claim, memory.Fetch, memory.Store, 1000*bill.RoundTripSeconds),
		m.history(),
		"The idle cost is for a deployment of this crawl alone. Proxies, a NAT gateway and a remote browser's own fee are not included.",
	}
	if m.page.Basis == CountedRevisits && m.rewritesUncounted() {
		all = append(all, fmt.Sprintf("Each page and its records are written again every %s (rewrite_unchanged). "+
			"That has not been counted yet, and is added at a write unit for each.", report.Span(c.RewriteUnchanged)))
	}
	if c.Adapts() {
		all = append(all, "A page with an adaptive period goes on changing as it has so far. One that has not changed yet is taken to stay so, "+
			"and is visited less each month.")
	}
	if slices.ContainsFunc(m.in.Lanes, func(l Lane) bool { return l.Shifts > 0 }) {
		all = append(all, "Shards that share a host work in shifts, so that each is billed for its own requests only.")
	}
	if len(c.Outputs) > 0 {
		all = append(all, "Every change goes to every output, and a postgres output scans the records daily. What the receivers cost is not included.")
	}
	if m.counts.Pages < fewPages {
		all = append(all, fmt.Sprintf("Under %d pages were counted. Their batches were small, so a larger crawl costs less for each page.", fewPages))
	}
	return all
}

func (m *model) pageBasis() string {
	switch {
	case m.page.Basis == CountedRevisits:
		return fmt.Sprintf("Every revisit costs the average of the %d that were counted, under the settings of that time.", m.counts.Revisits.Pages)
	case m.month.Revisits:
		return "No revisit has been counted yet, so each is priced as a first visit, which costs more, and one in ten finds a change."
	}
	return "Every page costs the average of those counted, under the settings of that time. A cold function reads more than a warm one."
}

func (m *model) history() string {
	if m.in.Crawl.KeepHistory != 0 || !m.month.Revisits {
		return "History is priced at the size where history.keep holds it. An archive is kept for a month."
	}
	return fmt.Sprintf("History is kept for ever, and is priced for its first month: each later one costs $%.2f more than the one before, "+
		"unless history.keep is set. An archive is kept for a month.", m.in.Storage(m.historyGrowth()))
}

// slowHost prices the waiting of one lane that never runs out of pages.
func (m *model) slowHost() string {
	rate := cmp.Or(m.in.Crawl.Politeness.Rate, 1)
	second := m.in.Waiting(1, claimOverlap)
	return fmt.Sprintf("Lambda bills a polite wait, and claim polls while anything is in flight. One host alone at a rate of %.3g a second "+
		"costs $%.2f of function time a million pages, or $%.2f a month if it never rests.", rate, second/rate*1e6, second*monthSeconds)
}
