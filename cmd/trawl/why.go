package main

import (
	"context"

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
	out.section(e.Title())
	for _, line := range e.Lines() {
		out.row("", line.Label, line.Text)
	}
}
