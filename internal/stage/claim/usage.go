package claim

import (
	"context"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/budget"
)

// countTime counts the time since the crawl's last round, if the claim function would have been up for it.
func (s *Stage) countTime(ctx context.Context, r *crawlRound) {
	now := stamp.Now()
	if last := s.awake[r.crawl]; last != 0 {
		r.crawl.Meter.Count(budget.Usage{ClaimMillis: now.Sub(last).Milliseconds()})
		r.crawl.Meter.Settle(ctx)
	}
	s.awake[r.crawl] = 0
	if r.Wanted(now.Add(Horizon)) {
		s.awake[r.crawl] = now
	}
}

// counting returns the context for a look at a crawl. Looking at an idle crawl is part of the fixed
// cost, so those reads are not counted as its pages' too.
func (s *Stage) counting(ctx context.Context, crawl *state.State) context.Context {
	if s.awake[crawl] == 0 {
		return budget.FreeReads(ctx)
	}
	return ctx
}
