package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

type failoverOptions struct {
	to, geo string
	back    bool
}

func (a *cli) failoverCommand() *cobra.Command {
	var o failoverOptions
	command := a.onFile(&cobra.Command{
		Use:   "failover FILE [REGION]",
		Short: "Hand shards to another of their regions, or back",
		Long: `Make a region the owner of each shard that lists it as its region or under failover.
The old owner stops within seconds. The new one waits out the replication lag, repairs
the shard, and goes on. Set AWS_REGION to a region that is up.`,
		Example: "  trawl failover shoes.yaml --aws --to us-west-2 --geo us\n  trawl failover shoes.yaml --aws --back",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error {
		if len(args) == 1 && o.to == "" {
			o.to = args[0]
		}
		if (o.to == "") != o.back {
			return usageError("give either --to REGION or --back")
		}
		if !a.backend.Traits().Regional {
			return usageError("a local crawl has no regions; add --aws")
		}
		return a.failover(ctx, c, &o)
	})
	command.Flags().StringVar(&o.to, "to", "", "the `region` to take over")
	command.Flags().BoolVar(&o.back, "back", false, "return each shard to its own region")
	command.Flags().StringVar(&o.geo, "geo", "", "only this geo")
	return command
}

func (a *cli) failover(ctx context.Context, c *crawl.Crawl, o *failoverOptions) error {
	s, err := a.open(ctx, c, backend.Operating)
	if err != nil {
		return err
	}
	shards, err := inGeo(s.Shards, o.geo)
	if err != nil {
		return err
	}
	view, err := s.Control.View(ctx)
	if err != nil {
		return err
	}
	shards = slices.DeleteFunc(shards, func(s *frontier.Shard) bool {
		return !o.back && !slices.Contains(regions.Candidates(s.Spec, view.Home), o.to)
	})
	if len(shards) == 0 {
		return usageError("no such shard has %s as its region or under failover; add it there and deploy first", o.to)
	}
	for _, shard := range shards {
		from, to := view.Owner(shard.Spec), o.to
		if o.back {
			to = view.Primary(shard.Spec)
		}
		if from == to {
			a.say("%s: %s already owns it", shard, to)
			continue
		}
		if err := s.Control.Failover(ctx, shard.Spec, to); err != nil {
			return err
		}
		a.say("%s: moved from %s to %s, which starts in %s", shard, from, to, regions.Handover)
		if stamp.Now() > view.Heartbeats[to].At.Add(regions.Gap) {
			a.say("warning: %s has no recent heartbeat; unless it gets one, a live region takes the shard over again", to)
		}
	}
	return nil
}
