// Package bill is the model of what AWS charges for a crawl. `trawl cost` prices a month
// with it, and a budget in dollars prices each day's counts, so that the two agree.
package bill

import (
	"cmp"
	"fmt"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/state/budget"
	"trawl/internal/state/regions"
)

// What a Line's amount is based on.
const (
	// Counted is a count for each page, multiplied up.
	Counted = "counted"
	// Modelled also rests on assumptions.
	Modelled = "modelled"
)

// Line is one part of a bill.
type Line struct {
	Service, Item, Basis string
	Dollars              float64
}

// Total adds up lines.
func Total(lines []Line) (dollars float64) {
	for _, line := range lines {
		dollars += line.Dollars
	}
	return dollars
}

// Tariff is what the prices of a crawl's work depend on, if it is deployed alone.
type Tariff struct {
	Crawl *crawl.Crawl
	// Home is the region of shards that name none.
	Home string
	// Regions run the functions. Replicas hold the tables, and may be more.
	Regions  []string
	Replicas int
	Memory   Memory
}

// TariffOf takes the deployment's home region and replicas. They are empty and zero for a crawl that is not deployed.
func TariffOf(c *crawl.Crawl, home string, replicas int) Tariff {
	if home == "" || home == regions.Local {
		home = likelyHome(c)
	}
	all := regions.Of(c, home)
	return Tariff{Crawl: c, Home: home, Regions: all, Replicas: max(replicas, len(all)), Memory: MemoryOf(c)}
}

// likelyHome is the stack's default, unless every shard names a region: nobody would pay for a home that crawls nothing.
func likelyHome(c *crawl.Crawl) string {
	if len(c.Shards) == 0 || slices.ContainsFunc(c.Shards, func(s crawl.Shard) bool { return s.Region == "" }) {
		return PricesRegion
	}
	return c.Shards[0].Region
}

// FixedPerDay is what a day costs if nothing is fetched.
func (t Tariff) FixedPerDay() float64 { return Total(t.Idle()) / DaysPerMonth }

// CheckBudget refuses a budget in dollars that leaves nothing for pages.
func (t Tariff) CheckBudget() error {
	limit, fixed := t.Crawl.DollarsPerDay, t.FixedPerDay()
	if limit == 0 || limit > fixed {
		return nil
	}
	return fmt.Errorf("%s is %s, and the fixed cost of this crawl on AWS is %s a day before any page is fetched, so none ever would be; raise it, or use %s",
		budget.DollarsKey, Dollars(limit), Dollars(fixed), budget.WritesKey)
}

// Budget returns one of some equal parts of the crawl's budget in dollars, for a meter that counts each write so many times.
// It is nil if the crawl has none.
func (t Tariff) Budget(parts, replicas int) *budget.Dollars {
	if t.Crawl.DollarsPerDay == 0 {
		return nil
	}
	return &budget.Dollars{
		Share: max(0, t.Crawl.DollarsPerDay-t.FixedPerDay()) / float64(parts),
		Unit:  Total(t.Lines(Work{Writes: 1})) / float64(cmp.Or(replicas, 1)),
		Usage: func(u budget.Usage) float64 { return Total(t.Lines(WorkOf(u))) },
	}
}

// Spent prices one day's counters, with the day's fixed cost.
func (t Tariff) Spent(counters []budget.Counter) float64 {
	dollars := t.FixedPerDay()
	for _, c := range counters {
		work := WorkOf(c.Usage)
		work.Writes = float64(c.Writes) / float64(max(c.Replicas, 1))
		dollars += Total(t.Lines(work))
	}
	return dollars
}

// Dollars spells an amount. One under a dollar gets a tenth of a cent, since a day's fixed cost is about 20 cents.
func Dollars(amount float64) string {
	switch {
	case amount >= 1:
		return fmt.Sprintf("$%.2f", amount)
	case amount >= 0.001 || amount == 0:
		return fmt.Sprintf("$%.3f", amount)
	}
	return "under $0.001"
}
