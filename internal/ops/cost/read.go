package cost

import (
	"cmp"
	"context"
	"slices"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

// Lane is one host in one shard.
type Lane struct {
	Host, Region string
	// Finished counts its pages that are done or have failed.
	Finished, Pending int
	// Delay is the time between its requests.
	Delay time.Duration
}

// Read takes the Input from a crawl's state.
func Read(ctx context.Context, p *state.State) (in Input, err error) {
	home := cmp.Or(p.Home, likelyHome(p.Crawl))
	in = Input{Crawl: p.Crawl, Regions: regions.Of(p.Crawl, home)}
	in.Replicas = max(p.Replicas, len(in.Regions))
	in.Counters, err = budget.Counters(ctx, p.Unmetered, p.Crawl.Name, "")
	if err != nil {
		return in, err
	}
	for _, shard := range p.Shards {
		lanes, err := shard.Lanes(ctx)
		if err != nil {
			return in, err
		}
		for i := range lanes {
			l := &lanes[i]
			in.Lanes = append(in.Lanes, Lane{
				Host: l.Host, Region: cmp.Or(shard.Spec.Region, home), Delay: shard.Delay(l.Host, l.Health),
				Finished: max(0, l.Counts[frontier.Done]+l.Counts[frontier.Failed]), Pending: max(0, l.Counts[frontier.Pending]),
			})
		}
	}
	in.Load, err = report.RevisitLoad(ctx, p)
	return in, err
}

// likelyHome guesses the home region of a crawl that is not deployed. It is the stack's default,
// unless every shard names a region: nobody would pay for a home that crawls nothing.
func likelyHome(c *crawl.Crawl) string {
	if slices.ContainsFunc(c.Shards, func(s crawl.Shard) bool { return s.Region == "" }) {
		return PricesRegion
	}
	return c.Shards[0].Region
}
