// Package deletion removes what a crawl has stored.
package deletion

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state"
	"trawl/internal/state/feed"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/state/visits"
)

// Selection picks shards. An empty name picks any.
type Selection struct{ Geo, Pool string }

// Covers reports whether the selection picks a shard.
func (s Selection) Covers(geo, pool string) bool {
	return (s.Geo == "" || s.Geo == geo) && (s.Pool == "" || s.Pool == pool)
}

// Shards returns all that can be deleted: the crawl file's shards, those that it has
// dropped, and those that an unfinished delete has already taken off the list of shards.
func Shards(ctx context.Context, s *state.State) ([]*frontier.Shard, error) {
	view, err := s.Control.View(ctx)
	if err != nil {
		return nil, err
	}
	orphans, err := frontier.Orphans(ctx, s.Unmetered, s.Crawl)
	shards, unlisted := slices.Concat(s.Shards, orphans), crawl.Crawl{Name: s.Crawl.Name}
	for _, name := range view.Deleting() {
		if !slices.ContainsFunc(shards, func(s *frontier.Shard) bool { return Selection(name).Covers(s.Spec.Geo, s.Spec.Pool) }) {
			unlisted.Shards = append(unlisted.Shards, crawl.Shard{Geo: name.Geo, Pool: name.Pool})
		}
	}
	return append(shards, frontier.New(s.Unmetered, &unlisted)...), err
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

// Deleted counts what a deletion has removed.
type Deleted struct {
	Items map[table.Name]int
	Files int
}

// Run deletes the selected shards, which are given too, with their files.
// It also deletes their archives under archiveFolder, unless that is empty.
func Run(ctx context.Context, s *state.State, picked Selection, shards []*frontier.Shard, archiveFolder string) (*Deleted, error) {
	var names []regions.ShardName
	for _, shard := range shards {
		names = append(names, regions.ShardName{Geo: shard.Spec.Geo, Pool: shard.Spec.Pool})
	}
	if err := s.Control.NoteDeletion(ctx, names, picked == Selection{}); err != nil {
		return nil, err
	}
	if err := forgetChanges(ctx, s, picked); err != nil {
		return nil, fmt.Errorf("the deletion is not complete, so run it again: %w", err)
	}
	files, err := removeFiles(ctx, s, picked)
	if err != nil {
		return nil, fmt.Errorf("the deletion is not complete, so run it again: %w", err)
	}
	deleted := &Deleted{Items: map[table.Name]int{}, Files: files}
	// The frontier goes first, for the sake of a region that still runs version 0.1.0 and
	// ignores the note: without its records, a finished URL would never bring them back.
	for _, name := range []table.Name{table.Frontier, table.Sessions, table.Records, table.History} {
		shardOf := frontier.ShardOf
		if name == table.Records || name == table.History {
			shardOf = records.ShardOf
		}
		n, err := table.Purge(ctx, s.Unmetered, name, s.Crawl.Name+"#", func(key table.Key) bool { return picked.Covers(shardOf(key)) })
		if err != nil {
			return nil, fmt.Errorf("the deletion is not complete, so run it again: %w", err)
		}
		deleted.Items[name] = n
	}
	ofPicked := func(key table.Key) bool { return picked.Covers(records.ShardOf(key)) }
	if _, err := table.Purge(ctx, s.Unmetered, table.Control, visits.Prefix(s.Crawl.Name), ofPicked); err != nil {
		return nil, fmt.Errorf("the deletion is not complete, so run it again: %w", err)
	}
	for i := 0; i < len(shards) && archiveFolder != ""; i++ {
		if err := os.RemoveAll(filepath.Join(archiveFolder, shards[i].Spec.Geo, shards[i].Spec.Pool)); err != nil {
			return nil, err
		}
	}
	if picked == (Selection{}) {
		if err := s.Control.ForgetArrival(ctx); err != nil {
			return nil, fmt.Errorf("the deletion is not complete, so run it again: %w", err)
		}
	}
	return deleted, s.Control.EndDeletion(ctx, names)
}

// forgetChanges deletes the selected shards' part of the change feed and of the outputs. With the whole crawl, it
// also deletes what the crawl has learnt about the spelling of its IDs.
func forgetChanges(ctx context.Context, s *state.State, picked Selection) error {
	all := picked == Selection{}
	if err := s.Outputs.Forget(ctx, picked.Covers, all); err != nil {
		return err
	}
	// A spent budget must not stop a deletion.
	unmetered := feed.New(s.Unmetered, s.Crawl, s.Region, s.Records, s.Control)
	if err := unmetered.Delete(ctx, picked.Covers, all); err != nil || !all {
		return err
	}
	return records.New(s.Unmetered, s.Crawl, s.Region).ForgetSites(ctx)
}
