package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
)

func (a *cli) repairCommand() *cobra.Command {
	var since string
	command := a.onFile(&cobra.Command{
		Use:   "repair FILE",
		Short: "Rebuild the queue and the counts from the URLs' own items",
		Long: `Give every pending or scheduled URL an entry in the queue, wake every lane, and
recount. It is safe at any time, and goes on where it stopped if it is interrupted.

After a restore from backup, pass --since with the earliest time that a table was
restored to: pages stored from then on are fetched again, since their records may be missing.`,
		Example: "  trawl repair shoes.yaml\n  trawl repair shoes.yaml --aws --since 2026-12-24T06:00:00Z",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		from, err := parseSince(since)
		if err != nil {
			return err
		}
		s, err := a.openExisting(ctx, c, backend.Operating)
		if err != nil {
			return err
		}
		if err := s.Control.CheckWhole(ctx); err != nil {
			return err
		}
		if err := s.Control.RequestRepair(ctx, from); err != nil {
			return err
		}
		for _, shard := range s.Shards {
			if err := a.repair(ctx, s.State, shard); err != nil {
				return err
			}
		}
		return catchUpFeed(ctx, s.State)
	})
	command.Flags().StringVar(&since, "since", "", "also fetch again what was stored since a `time`: 24h, 2026-12-01 or RFC 3339")
	return command
}

// catchUpFeed tells the change feed of the versions that it lacks, in the shards that this region owns.
func catchUpFeed(ctx context.Context, s *state.State) error {
	for {
		view, err := s.Control.View(ctx)
		if err != nil {
			return err
		}
		unfinished, err := s.Feed.CatchUp(ctx, view)
		if err != nil || !unfinished {
			return err
		}
		// A worker may be taking the next step.
		if err := stamp.Sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
}

// repair does at once what the shard's owner would otherwise do on its next tick.
func (a *cli) repair(ctx context.Context, p *state.State, shard *frontier.Shard) error {
	view, err := p.Control.View(ctx)
	if err != nil {
		return err
	}
	if barred := view.Barred(shard.Spec); barred != "" {
		a.say("%s: its owner will repair it; %s", shard, barred)
		return nil
	}
	step := frontier.Step{
		Region: p.Region, Holder: "repair", Fate: stage.UnknownFate, Repairs: view.Repairs(shard.Spec),
		Edited: crawlfile.Saved(p.Crawl), Affordable: func(int) int { return 0 },
	}
	if a.backend.NoWorker(p.Crawl) {
		step.Fate = func(string) (dead, blame bool) { return true, false }
		// With no worker, there is no other version of the crawl file to give way to.
		step.Edited = stamp.Now()
	}
	for {
		standing, err := shard.Advance(ctx, step)
		if err == nil && standing.Walking && !standing.Worked {
			// A worker is taking this step of the repair, so wait for it.
			err = stamp.Sleep(ctx, 500*time.Millisecond)
		}
		if err != nil {
			return err
		}
		if !standing.Walking {
			a.say("%s: repaired", shard)
			return nil
		}
	}
}
