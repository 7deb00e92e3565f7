// Package deletion removes what a crawl has stored.
package deletion

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// Selection picks shards. An empty name picks any.
type Selection struct{ Geo, Pool string }

// Covers reports whether the selection picks a shard.
func (s Selection) Covers(geo, pool string) bool {
	return (s.Geo == "" || s.Geo == geo) && (s.Pool == "" || s.Pool == pool)
}

// Survey counts the shards' pages, and returns one that has a live lease, or nil.
func Survey(ctx context.Context, shards []*frontier.Shard) (pages int, leased *frontier.Shard, err error) {
	for _, shard := range shards {
		lanes, err := shard.Lanes(ctx)
		if err != nil {
			return 0, nil, err
		}
		for i := range lanes {
			if lease := lanes[i].Lease; lease != nil && lease.Expires > stamp.Now() {
				leased = shard
			}
			pages += lanes[i].Counts.Pages()
		}
	}
	return pages, leased, nil
}

// Run deletes the selected shards, which are given too, and counts the items deleted from
// each table. It also deletes their archives under archiveFolder, unless that is empty.
func Run(ctx context.Context, s *state.State, picked Selection, shards []*frontier.Shard, archiveFolder string) (map[table.Name]int, error) {
	// The frontier goes first: without its records, a finished URL would never bring them back.
	order := []table.Name{table.Frontier, table.Sessions, table.Records, table.History}
	if !slices.Contains(s.Shards, shards[0]) {
		// But a removed shard is known only from there, and must stay known until it is empty.
		slices.Reverse(order)
	}
	deleted := map[table.Name]int{}
	for _, name := range order {
		shardOf := frontier.ShardOf
		if name == table.Records || name == table.History {
			shardOf = records.ShardOf
		}
		n, err := table.Purge(ctx, s.Unmetered, name, s.Crawl.Name+"#", func(key table.Key) bool { return picked.Covers(shardOf(key)) })
		if err != nil {
			return nil, fmt.Errorf("the deletion is not complete, so run it again: %w", err)
		}
		deleted[name] = n
	}
	for i := 0; i < len(shards) && archiveFolder != ""; i++ {
		if err := os.RemoveAll(filepath.Join(archiveFolder, shards[i].Spec.Geo, shards[i].Spec.Pool)); err != nil {
			return nil, err
		}
	}
	return deleted, nil
}
