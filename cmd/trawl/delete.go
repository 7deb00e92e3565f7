package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// deletion picks shards; an empty name is any.
type deletion struct {
	geo, pool string
	yes       bool
}

func (d *deletion) covers(geo, pool string) bool {
	return (d.geo == "" || d.geo == geo) && (d.pool == "" || d.pool == pool)
}

func (a *cli) deleteCommand() *cobra.Command {
	var d deletion
	command := a.onFile(&cobra.Command{
		Use:   "delete FILE",
		Short: "Delete a crawl's URLs, records, history and cookies, after asking",
		Long: `Delete what a crawl has stored, or only some shards' part of it. Locally the archive
goes too; on AWS it expires by itself. Today's spend still counts against the budget.

A deployed crawl starts again from its seeds unless it is paused or removed first.`,
		Example: "  trawl delete shoes.yaml\n  trawl delete shoes.yaml --geo de --yes",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error { return a.delete(ctx, c, &d) })
	command.Flags().StringVar(&d.geo, "geo", "", "only this geo, which the crawl file need no longer have")
	command.Flags().StringVar(&d.pool, "pool", "", "only this pool")
	command.Flags().BoolVarP(&d.yes, "yes", "y", false, "do not ask")
	return command
}

func (a *cli) delete(ctx context.Context, c *crawl.Crawl, d *deletion) error {
	s, err := a.openExisting(ctx, c, operating)
	if err != nil {
		return err
	}
	if !a.aws {
		presence, err := a.announce(ctx, c)
		if err != nil {
			return err
		}
		defer presence.Close(false)
	}
	orphans, err := frontier.Orphans(ctx, s.Unmetered, c)
	if err != nil {
		return err
	}
	shards, err := inGeo(slices.Concat(s.Shards, orphans), d.geo)
	if err != nil {
		return err
	}
	if shards = slices.DeleteFunc(shards, func(s *frontier.Shard) bool { return !d.covers(s.Spec.Geo, s.Spec.Pool) }); len(shards) == 0 {
		return usageError("the crawl has no such shard; `trawl status %s` lists them", c.Path)
	}
	if err := a.confirmDeletion(ctx, c, shards, d); err != nil {
		return err
	}
	deleted := map[table.Name]int{}
	// The frontier goes first: without its records, a finished URL would never bring them back.
	order := []table.Name{table.Frontier, table.Sessions, table.Records, table.History}
	if slices.Contains(orphans, shards[0]) {
		// But a removed shard is known only from there, and must stay known until it is empty.
		slices.Reverse(order)
	}
	for _, name := range order {
		shardOf := frontier.ShardOf
		if name == table.Records || name == table.History {
			shardOf = records.ShardOf
		}
		deleted[name], err = table.Purge(ctx, s.Unmetered, name, c.Name+"#", func(key table.Key) bool { return d.covers(shardOf(key)) })
		if err != nil {
			return fmt.Errorf("the deletion is not complete, so run it again: %w", err)
		}
	}
	for i := 0; i < len(shards) && !a.aws; i++ {
		if err := os.RemoveAll(filepath.Join(a.stateDir, deploy.ArchivePrefix, c.Name, shards[i].Spec.Geo, shards[i].Spec.Pool)); err != nil {
			return err
		}
	}
	a.say("%s: deleted %s, %s, and their URLs and cookies", c.Name, plural(deleted[table.Records], "record"), plural(deleted[table.History], "older version"))
	return nil
}

func (a *cli) confirmDeletion(ctx context.Context, c *crawl.Crawl, shards []*frontier.Shard, d *deletion) error {
	var names []string
	pages := 0
	for _, shard := range shards {
		lanes, err := shard.Lanes(ctx)
		if err != nil {
			return err
		}
		for i := range lanes {
			if l := &lanes[i]; a.aws && l.Lease != nil && l.Lease.Expires > stamp.Now() {
				return fmt.Errorf("shard %s is being crawled; `trawl pause %s --aws` first, and wait a moment", shard, c.Path)
			}
			pages += lanes[i].Counts.Pages()
		}
		names = append(names, shard.String())
	}
	if d.yes {
		return nil
	}
	_, _ = fmt.Fprintf(a.stderr, "Delete %s of crawl %s (%s) with their records and history? This can't be undone. [y/N] ",
		plural(pages, "URL"), c.Name, strings.Join(names, ", "))
	answers := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" || answer == strings.ToLower(c.Name) {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was deleted; answer y, or pass --yes")
}
