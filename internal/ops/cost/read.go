package cost

import (
	"cmp"
	"context"
	"time"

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
	// Shifts is how many shards work the host in shifts, or zero, and Shift is this one's number among them.
	Shift, Shifts int
}

// Read takes the Input from a crawl's state.
func Read(ctx context.Context, p *state.State) (in Input, err error) {
	in = Input{Tariff: p.Tariff()}
	shifts := regions.WantsShifts(p.Crawl, in.Home)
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
			lane := Lane{
				Host: l.Host, Region: cmp.Or(shard.Spec.Region, in.Home), Delay: shard.Delay(l.Host, l.Health),
				Finished: max(0, l.Counts[frontier.Done]+l.Counts[frontier.Failed]), Pending: max(0, l.Counts[frontier.Pending]),
			}
			if place, among := shard.Share(l.Host); shifts && regions.SuitsShifts(among, lane.Delay/time.Duration(among)) {
				lane.Shift, lane.Shifts = place, among
			}
			in.Lanes = append(in.Lanes, lane)
		}
	}
	in.Load, err = report.RevisitLoad(ctx, p)
	return in, err
}
