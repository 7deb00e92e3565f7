package report

import (
	"cmp"
	"context"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

// smallestBatch is a little more than the write units, in one replica, below which claim leases nothing.
const smallestBatch = 40

// Budget is today's spending, in billed write units.
type Budget struct {
	WritesToday int64 `json:"writes_today"`
	// WritesPerDay is null when there is no budget.
	WritesPerDay *int64           `json:"writes_per_day"`
	Regions      map[string]int64 `json:"regions"`
}

func readBudget(ctx context.Context, p *state.State, now stamp.Time) (Budget, error) {
	b := Budget{Regions: map[string]int64{}}
	if limit := p.Budget(); limit > 0 {
		b.WritesPerDay = &limit
	}
	counters, err := budget.Counters(ctx, p.Unmetered, p.Crawl.Name, now.Day())
	for _, c := range counters {
		b.WritesToday += c.Writes
		b.Regions[c.Region] = c.Writes
	}
	return b, err
}

// cheapest returns the lesser of need and what the lane needs for its next page, if it is due. Zero is none.
func cheapest(need int64, l *frontier.Lane, now stamp.Time) int64 {
	if due := l.Due(frontier.Forever); due == 0 || due > now {
		return need
	}
	own := smallestBatch + int64(l.Price.Next)
	return min(cmp.Or(need, own), own)
}

// outOfBudget reports whether a region has less left of today's share than a due lane needs.
func outOfBudget(ctx context.Context, s *state.State, region string, need int64) (bool, error) {
	if need == 0 || s.Budget() == 0 {
		return false, nil
	}
	ports := s.Ports
	ports.Region, ports.Allowance = region, 0
	remaining, err := state.New(s.Crawl, ports).Meter.Remaining(ctx)
	return remaining < need*int64(s.Replicas), err
}
