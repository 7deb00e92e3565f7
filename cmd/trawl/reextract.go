package main

import (
	"context"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/fetcher"
	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/stage"
	"trawl/internal/stage/fetch"
)

func (a *cli) reextractCommand() *cobra.Command {
	var geo string
	var asJSON bool
	command := a.onFile(&cobra.Command{
		Use:   "reextract FILE",
		Short: "Apply changed rules to the archive, with no request to the site",
		Long: `Read each page's latest archived response with the crawl file's present rules, and
store what it yields. No record's last_seen moves, and no link is followed.`,
		Example: "  trawl reextract shoes.yaml",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		s, err := a.openExisting(ctx, c, backend.Operating)
		if err != nil {
			return err
		}
		total, err := reextract(ctx, s, geo)
		if err != nil {
			return err
		}
		a.sayReread(c, total)
		if asJSON {
			if err := a.printJSON(total); err != nil {
				return err
			}
		}
		if total.Read == 0 && total != (fetch.Reread{}) {
			return &exitError{status: exitFailed}
		}
		return a.stillMissed(ctx, s)
	})
	command.Flags().StringVar(&geo, "geo", "", "only this geo")
	command.Flags().BoolVar(&asJSON, "json", false, "also print the counts as a JSON object")
	return command
}

func (a *cli) sayReread(c *crawl.Crawl, total fetch.Reread) {
	a.say("%s: read %s from the archive", c.Name, plural(total.Read, "page"))
	if total.NeverCollected > 0 {
		a.say("never collected: %s, fetched without `archive: true`, or before a rule wanted the file; with it set, `trawl recrawl` collects them", plural(total.NeverCollected, "page"))
	}
	if total.Expired > 0 {
		a.say("expired: %s, no longer in the archive; `trawl recrawl` fetches them again", plural(total.Expired, "page"))
	}
	if total.Unreadable > 0 {
		a.say("unreadable: %s, damaged or over a limit", plural(total.Unreadable, "page"))
	}
}

// stillMissed says whether the changed rules have cured what expect complained of.
func (a *cli) stillMissed(ctx context.Context, s *backend.Opened) error {
	status, err := report.Read(ctx, s.State, report.Options{})
	if err != nil || len(status.Missed()) == 0 {
		return err
	}
	for _, f := range status.Missed() {
		a.say("expect still missed: %s.%s has a value in %s of %s, under the %s expected",
			f.Rule, f.Field, percent(f.Rate), plural(f.Items, "item"), percent(f.Expect))
	}
	return &exitError{status: exitExpect}
}

func reextract(ctx context.Context, s *backend.Opened, geo string) (total fetch.Reread, err error) {
	shards, err := inGeo(s.Shards, geo)
	if err != nil {
		return total, err
	}
	for _, shard := range shards {
		p, owned, err := s.AtOwner(ctx, shard)
		if err != nil {
			return total, err
		}
		stage, err := fetcher.New(p, fetch.Config{Platform: stage.Laptop(nil)})
		if err == nil {
			err = stage.Reextract(ctx, owned, &total)
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}
