package claim

import (
	"context"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/regions"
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

// counting returns the context for a look at a crawl. An idle local run looks each second, where a deployment
// does once a minute as part of its fixed cost, so those reads are not counted.
func (s *Stage) counting(ctx context.Context, crawl *state.State) context.Context {
	if crawl.Region == regions.Local && s.awake[crawl] == 0 {
		return budget.FreeReads(ctx)
	}
	return ctx
}
