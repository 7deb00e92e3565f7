package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/cost"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/state/bill"
)

func (a *cli) checkCommand() *cobra.Command {
	return a.onFile(&cobra.Command{
		Use:   "check FILE",
		Short: "Validate a crawl file, and warn if it can't keep up with revisit",
		Long: `Validate a crawl file without any request. With revisit, it also checks the rate and
the budget against the pages that are known: those in the state, or else the seeds.
It refuses a budget in dollars that is under the fixed cost.`,
		Example: "  trawl check shoes.yaml",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		a.warn(c)
		s, err := a.open(ctx, c, backend.Reading)
		if err != nil {
			return err
		}
		if err := s.Tariff().CheckBudget(); err != nil {
			return usageError("%s: %v", c.Path, err)
		}
		input, err := cost.Read(ctx, s.State)
		if err != nil {
			return err
		}
		load := input.Load
		for _, warning := range slices.Concat(keepingUp(c, load), overDollars(input), deploy.MovesAbroad(c, a.knownHome(s))) {
			a.say("warning: %s", warning)
		}
		if load.Adaptive > 0 {
			a.say("adaptive revisits: %s need about %s a day over the next month; from %s at max to %s if each changed all the time",
				load.Basis, count(int64(math.Ceil(load.Adaptive))), count(int64(math.Ceil(load.Least))), count(int64(math.Ceil(load.Most))))
		}
		seeds := 0
		for i := range c.Shards {
			seeds = max(seeds, c.Shards[i].Seeds.Len())
		}
		_, err = fmt.Fprintf(a.stdout, "%s: ok; %s, %s, records of type %s\n",
			c.Path, plural(len(c.Shards), "shard"), plural(seeds, "seed"), strings.Join(c.Types(), ", "))
		return err
	})
}

// knownHome is the deployment's home region, or empty for a state without regions.
func (a *cli) knownHome(s *backend.Opened) string {
	if !a.backend.Traits().Regional {
		return ""
	}
	return s.Home
}

func keepingUp(c *crawl.Crawl, load report.Load) (warnings []string) {
	if rate := c.Politeness.Rate; rate > 0 && load.HostPerDay > rate*86400 {
		warnings = append(warnings, fmt.Sprintf(
			"the rate can't keep up with revisit: %s on %s need %.3g requests a second, and politeness.rate allows %.3g; revisit less often, or raise it",
			load.Basis, load.Host, load.HostPerDay/86400, rate))
	}
	limit, where := c.WritesPerDay, ""
	if limit == 0 {
		limit, where = crawl.DefaultAWSBudget, " on AWS"
	}
	if load.WritesPerDay > float64(limit) {
		warnings = append(warnings, fmt.Sprintf(
			"the budget can't keep up with revisit%s: %s need about %s writes a day, and budget.writes_per_day is %s; revisit less often, or raise it",
			where, load.Basis, count(int64(load.WritesPerDay)), count(limit)))
	}
	return warnings
}

// overDollars warns if the pages that have been counted show the budget in dollars to be too small.
func overDollars(input cost.Input) []string {
	estimate, err := cost.Of(input)
	if err != nil || !estimate.Month.Revisits || !slices.Contains(estimate.Month.CappedBy, cost.CapDollars) {
		// Without counts there is nothing to price.
		return nil
	}
	return []string{fmt.Sprintf(
		"the budget can't keep up with revisit: budget.dollars_per_day, %s, pays for about %s of the revisits; revisit less often, or raise it (`trawl cost` has the bill)",
		bill.Dollars(input.Crawl.DollarsPerDay), percent(estimate.Month.Pages/estimate.Month.Asked))}
}
