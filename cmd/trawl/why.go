package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/ops/report"
)

func (a *cli) whyCommand() *cobra.Command {
	var asJSON bool
	var geo string
	command := a.onFile(&cobra.Command{
		Use:     "why FILE URL",
		Short:   "Explain a URL's state, or the rule that keeps it out",
		Example: "  trawl why shoes.yaml https://shop.example/p/1",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error {
		u, err := seedfile.ParseURL(args[0])
		if err != nil {
			return usageError("%v", err)
		}
		s, err := a.open(ctx, c, backend.Reading)
		if err != nil {
			return err
		}
		if s.Missing {
			a.say("%s", a.noState(c))
		}
		shards, err := inGeo(s.Shards, geo)
		if err != nil {
			return err
		}
		out := newSheet(a.stdout)
		for _, shard := range shards {
			explanations, err := report.Why(ctx, shard, u)
			for i := 0; i < len(explanations) && err == nil; i++ {
				if asJSON {
					err = a.printJSON(explanations[i])
				} else {
					printExplanation(out, &explanations[i])
				}
			}
			if err != nil {
				return err
			}
		}
		return out.print()
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print a JSON object for each shard, one a line")
	command.Flags().StringVar(&geo, "geo", "", "only this geo")
	return command
}

func printExplanation(out *sheet, e *report.Explanation) {
	line := func(name, text string) {
		if text != "" {
			out.row("", name, text)
		}
	}
	out.section(strings.TrimSpace(fmt.Sprintf("%s %s in %s/%s", e.Method, e.URL, e.Geo, e.Pool)))
	line("body", e.Body)
	line("state", e.State)
	line("reason", strings.Trim(e.Reason+": "+e.Detail, ": "))
	if e.State == report.Unknown {
		return
	}
	line("waits for", e.Waits)
	if e.Status != 0 {
		line("status", fmt.Sprintf("HTTP %d", e.Status))
	}
	line("attempts", count(e.Attempts))
	line("last tried", e.Observed.String())
	line("due", e.Due.String())
	line("depth", count(e.Depth))
	if e.Seed {
		line("found as", "a seed")
	} else if len(e.FoundOn) == 0 {
		line("found as", "a URL given to the crawl")
	}
	label := "found on"
	for _, url := range e.FoundOn {
		line(label, url)
		label = "  from"
	}
	for _, name := range slices.Sorted(maps.Keys(e.Carry)) {
		line("carries", name+" = "+e.Carry[name])
	}
	if len(e.Records) > 5 {
		e.Records = append(e.Records[:5], fmt.Sprintf("and %d more", len(e.Records)-5))
	}
	line("records", strings.Join(e.Records, ", "))
	line("links cut by", strings.Join(largestFirst(e.Cuts), ", "))
	line("archived in", e.Archive)
}
