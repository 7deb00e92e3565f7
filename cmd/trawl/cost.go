package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/cost"
)

func (a *cli) costCommand() *cobra.Command {
	var asJSON bool
	command := a.onFile(&cobra.Command{
		Use:   "cost FILE",
		Short: "Estimate the AWS bill from what the crawl has counted",
		Long: `Turn a crawl's counted writes, reads, messages, function time and storage into dollars
for a million pages and for a month, in the file's regions and at its revisit.
A local run is enough, even one that was stopped early.`,
		Example: "  trawl cost shoes.yaml\n  trawl cost shoes.yaml --aws --json | jq .per_month",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		s, err := a.openExisting(ctx, c, backend.Reading)
		if err != nil {
			return err
		}
		input, err := cost.Read(ctx, s.State)
		if err != nil {
			return err
		}
		estimate, err := cost.Of(input)
		switch {
		case errors.Is(err, cost.ErrNoCounts):
			return fmt.Errorf("crawl %s has counted no pages yet in this file's shards, so there is nothing to price; let `trawl run %s` fetch some", c.Name, c.Path)
		case err != nil:
			return err
		case asJSON:
			return a.printJSON(estimate)
		}
		return a.printCost(estimate)
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (a *cli) printCost(e *cost.Estimate) error {
	out, pages := newSheet(a.stdout), float64(e.Counted.Pages)
	out.section(e.Crawl)
	out.row("", "regions", strings.Join(e.Regions, ", ")+", with "+plural(e.Replicas, "replica"))
	out.row("", "counted", fmt.Sprintf("%s (%s answered 304), at %.2f write units and %.2f read units each",
		plural(e.Counted.Pages, "page"), count(e.Counted.Unchanged), e.Counted.Writes/pages, e.Counted.Reads/pages))
	if e.Page.Basis != cost.AllPages {
		out.row("", "a revisit", fmt.Sprintf("%.2f write units and %.2f read units", e.Page.Writes, e.Page.Reads))
	}
	out.row("", "a month", describeMonth(e.Month))
	if slices.Contains(e.Month.CappedBy, cost.CapRate) {
		out.row("", "capped", "a host can't be crawled that fast at its rate")
	}
	if slices.Contains(e.Month.CappedBy, cost.CapBudget) {
		out.row("", "capped", "a region's share of budget.writes_per_day runs out each day")
	}
	if slices.Contains(e.Month.CappedBy, cost.CapDollars) {
		out.row("", "capped", "budget.dollars_per_day runs out each day")
	}

	out.section("Cost")
	amounts := func(perMillion, perMonth string) string { return fmt.Sprintf("%15s  %10s", perMillion, perMonth) }
	out.row("", "", "", amounts("a million pages", "a month"), "")
	for _, line := range e.ByService() {
		perMillion := ""
		if line.PerMillionPages != nil {
			perMillion = money(*line.PerMillionPages)
		}
		out.row("", line.Service, line.Item, amounts(perMillion, money(line.PerMonth)), line.Basis)
	}
	out.row("", "Total", "", amounts(money(e.PerMillionPages), money(e.PerMonth)), "")

	out.section("Assumptions")
	for _, assumption := range e.Assumptions {
		printBullet(out, assumption)
	}
	return out.print()
}

func describeMonth(m cost.Month) string {
	pages, asked := int64(math.Round(m.Pages)), int64(math.Round(m.Asked))
	switch capped := len(m.CappedBy) > 0; {
	case m.Revisits && capped:
		return fmt.Sprintf("%s of the %s that the file asks for", count(pages), plural(asked, "revisit"))
	case m.Revisits:
		return plural(pages, "revisit")
	case capped:
		return fmt.Sprintf("%s of one pass over %s, as nothing is revisited", count(pages), plural(asked, "known page"))
	}
	return "one pass over " + plural(pages, "known page") + ", as nothing is revisited"
}

func money(dollars float64) string {
	cents := int64(math.Round(100 * dollars))
	if cents == 0 && dollars > 0 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%s.%02d", count(cents/100), cents%100)
}

// printBullet wraps a list's item between words.
func printBullet(out *sheet, text string) {
	const width = 96
	line := "-"
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > width {
			out.row("", line)
			line = " "
		}
		line += " " + word
	}
	out.row("", line)
}
