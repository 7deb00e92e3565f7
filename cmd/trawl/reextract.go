package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"trawl/internal/crawl"
	"trawl/internal/fetch"
	"trawl/internal/wire/fetcher"
)

func (a *app) reextractCommand() *cobra.Command {
	var geo string
	var asJSON bool
	command := a.onFile(&cobra.Command{
		Use:   "reextract FILE",
		Short: "Apply changed rules to the archive, with no request to the site",
		Long: `Read each page's latest archived response with the crawl file's present rules, and
store what it yields. No record's last_seen moves, and no link is followed.`,
		Example: "  trawl reextract shoes.yaml",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		total, err := a.reextract(ctx, c, geo)
		if err != nil {
			return err
		}
		a.say("%s: read %s from the archive", c.Name, plural(total.Read, "page"))
		if total.NeverCollected > 0 {
			a.say("never collected: %s, fetched without `archive: true`; `trawl recrawl` fetches them again", plural(total.NeverCollected, "page"))
		}
		if total.Expired > 0 {
			a.say("expired: %s, whose archive files are no longer there; `trawl recrawl` fetches them again", plural(total.Expired, "page"))
		}
		if total.Unreadable > 0 {
			a.say("unreadable: %s, damaged or over a limit", plural(total.Unreadable, "page"))
		}
		if asJSON {
			err = a.printJSON(total)
		}
		if total.Read == 0 && total != (fetch.Reread{}) {
			return errors.Join(err, &exitError{status: exitFailed})
		}
		return err
	})
	command.Flags().StringVar(&geo, "geo", "", "only this geo")
	command.Flags().BoolVar(&asJSON, "json", false, "also print the counts as a JSON object")
	return command
}

func (a *app) reextract(ctx context.Context, c *crawl.Crawl, geo string) (total fetch.Reread, err error) {
	s, err := a.openExisting(ctx, c, operating)
	if err != nil {
		return total, err
	}
	shards, err := inGeo(s.Shards, geo)
	if err != nil {
		return total, err
	}
	for _, shard := range shards {
		p, owned, err := s.atOwner(ctx, shard)
		if err != nil {
			return total, err
		}
		stage, err := fetcher.New(p, true, fetch.Config{})
		if err == nil {
			err = stage.Reextract(ctx, owned, &total)
		}
		if err != nil {
			return total, err
		}
	}
	return total, nil
}
