package main

import (
	"context"
	"regexp"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
)

func (a *cli) recrawlCommand() *cobra.Command {
	var match, geo string
	var failed bool
	command := a.onFile(&cobra.Command{
		Use:     "recrawl FILE",
		Short:   "Queue known pages to be downloaded again, whole",
		Example: "  trawl recrawl shoes.yaml --match '^/p/' --geo de\n  trawl recrawl shoes.yaml --failed && trawl run shoes.yaml",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		pattern, err := regexp.Compile(match)
		if err != nil {
			return usageError("--match: %v", err)
		}
		s, err := a.openExisting(ctx, c, backend.Operating)
		if err != nil {
			return err
		}
		shards, err := inGeo(s.Shards, geo)
		if err != nil {
			return err
		}
		for _, shard := range shards {
			_, owned, err := s.AtOwner(ctx, shard)
			if err != nil {
				return err
			}
			n, err := owned.Recrawl(ctx, func(p *frontier.Page, u weburl.URL) bool {
				return (!failed || p.State == frontier.Failed) && (crawl.NewPattern(pattern).Matches(u.Target()) || pattern.MatchString(p.URL))
			})
			if err != nil {
				return err
			}
			a.say("%s: queued %s", shard, plural(n, "page"))
		}
		return nil
	})
	command.Flags().StringVar(&match, "match", "", "only URLs whose path and query match this `regexp`")
	command.Flags().StringVar(&geo, "geo", "", "only this geo")
	command.Flags().BoolVar(&failed, "failed", false, "only pages that failed")
	return command
}
