package main

import (
	"context"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
)

func (a *cli) pauseCommand() *cobra.Command {
	return a.onFile(&cobra.Command{
		Use:     "pause FILE",
		Short:   "Stop every worker's requests until resume",
		Example: "  trawl pause shoes.yaml --aws",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		s, err := a.open(ctx, c, backend.Operating)
		if err != nil {
			return err
		}
		if err := s.Control.SetPaused(ctx, true); err != nil {
			return err
		}
		a.say("%s is paused; requests in flight are still stored", c.Name)
		return nil
	})
}

func (a *cli) resumeCommand() *cobra.Command {
	return a.onFile(&cobra.Command{
		Use:     "resume FILE",
		Short:   "Let a paused crawl go on, and try its resting accounts again",
		Example: "  trawl resume shoes.yaml --aws",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		s, err := a.open(ctx, c, backend.Operating)
		if err != nil {
			return err
		}
		if err := s.Control.SetPaused(ctx, false); err != nil {
			return err
		}
		for _, shard := range s.Shards {
			if len(c.Pools[shard.Spec.Pool].Accounts) == 0 {
				continue
			}
			p, _, err := s.AtOwner(ctx, shard)
			if err == nil {
				err = p.Sessions.EndRests(ctx)
			}
			if err != nil {
				return err
			}
		}
		a.say("%s is resumed", c.Name)
		return nil
	})
}
