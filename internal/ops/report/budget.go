package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

// smallestBatch is a little more than the write units, in one replica, below which claim leases nothing.
const smallestBatch = 40

// Budget is today's spending, in billed write units and in dollars.
type Budget struct {
	WritesToday int64 `json:"writes_today"`
	// WritesPerDay is null when there is no budget.
	WritesPerDay *int64           `json:"writes_per_day"`
	Regions      map[string]int64 `json:"regions"`
	// DollarsToday is the day's modelled bill so far, with the whole day's fixed cost. DollarsPerDay is left out when nothing limits it.
	DollarsToday  float64  `json:"dollars_today"`
	DollarsPerDay *float64 `json:"dollars_per_day,omitempty"`
	// Spent is the key of the budget for which pages wait, or empty.
	Spent string `json:"-"`
}

func readBudget(ctx context.Context, p *state.State, now stamp.Time) (Budget, error) {
	b := Budget{Regions: map[string]int64{}}
	if limit := p.Budget(); limit > 0 {
		b.WritesPerDay = &limit
	}
	counters, err := budget.Counters(ctx, p.Unmetered, p.Crawl.Name, now.Day())
	// What a copied crawl spent in its former place does not count against the budget here.
	counters = slices.DeleteFunc(counters, func(c budget.Counter) bool { return !regions.Together(c.Region, p.Region) })
	for _, c := range counters {
		b.WritesToday += c.Writes
		b.Regions[c.Region] = c.Writes
	}
	b.DollarsToday = p.Tariff().Spent(counters)
	if limit := p.Crawl.DollarsPerDay; limit > 0 {
		b.DollarsPerDay = &limit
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

// outOfBudget names the budget of which a region has less left today than a due lane needs. It is empty if there is none.
func outOfBudget(ctx context.Context, s *state.State, region string, need int64) (key string, err error) {
	if need == 0 || s.Budget() == 0 && s.Crawl.DollarsPerDay == 0 {
		return "", nil
	}
	ports := s.Ports
	ports.Region, ports.Allowance = region, 0
	meter := state.New(s.Crawl, ports).Meter
	remaining, err := meter.Remaining(ctx)
	if err != nil || remaining >= need*int64(s.Replicas) {
		return "", err
	}
	key, _ = meter.Tightest(ctx)
	return key, nil
}

// spentMessage says which budget some shards wait for.
func spentMessage(s *state.State, key string, shards []string) string {
	if err := s.Tariff().CheckBudget(); err != nil {
		return err.Error()
	}
	name := "write budget"
	if key == budget.DollarsKey {
		name = "budget of " + bill.Dollars(s.Crawl.DollarsPerDay)
	}
	return fmt.Sprintf("today's %s is spent, and pages wait in %s; it renews at 00:00 UTC, or raise %s", name, strings.Join(shards, ", "), key)
}
