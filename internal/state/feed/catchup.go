package feed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/budget"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

const (
	// A step starts no more work after stepTime. Its lock lasts for lockTime, in case its worker dies.
	stepTime = 5 * time.Second
	lockTime = 2 * time.Minute
	// retellSize is the most versions in one hint, as in a merge.
	retellSize = 500
)

// job is the control item of a region's catching up: one scan of the records, in steps.
type job struct {
	// Begun holds, by shard, the latest repair that a scan was begun for.
	Begun map[string]stamp.Time `json:"begun,omitempty"`
	// Shards holds those of the scan under way.
	Shards map[string]owed `json:"shards,omitempty"`
	After  table.Key       `json:"after,omitzero"`
	// LockedUntil keeps two workers from telling the same versions.
	LockedUntil stamp.Time `json:"locked_until,omitempty"`
}

// owed says from when a shard's versions are told: All of them, and the Unhinted ones of version 0.1.0. Zero is none.
type owed struct {
	All      stamp.Time `json:"all,omitempty"`
	Unhinted stamp.Time `json:"unhinted,omitempty"`
}

// since returns the time that applies to a version which was written under this hint.
func (o owed) since(hint string) stamp.Time {
	if hint == "" {
		return stamp.Earliest(o.All, o.Unhinted)
	}
	return o.All
}

// CatchUp announces versions that may have no hint here: those of a lost region, whose records can
// replicate without their hints, those of version 0.1.0, and those in tables that were restored. It does
// one step for the shards that this region works on, and reports whether more are to come.
// With nothing owed it reads nothing.
func (f *Feed) CatchUp(ctx context.Context, view *regions.View) (unfinished bool, err error) {
	repairs := f.repairs(view)
	f.mu.Lock()
	maps.DeleteFunc(repairs, func(shard string, list []regions.Repair) bool {
		return !slices.ContainsFunc(list, func(r regions.Repair) bool { return r.At > f.caughtUp[shard] })
	})
	f.mu.Unlock()
	if len(repairs) == 0 {
		return false, nil
	}
	jobs := table.Of[job]{Store: f.store, Table: table.Control}
	row, err := jobs.One(ctx, f.jobKey())
	if err != nil {
		return true, err
	}
	j := &row.Value
	if stamp.Now() < j.LockedUntil {
		return true, nil
	}
	revised, err := f.revise(ctx, j, repairs)
	if err != nil {
		return true, err
	}
	if !revised && len(j.Shards) == 0 {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.caughtUp = j.Begun
		return false, nil
	}
	j.LockedUntil = stamp.Now().Add(lockTime)
	lost, err := jobs.Put(ctx, row)
	if err != nil || len(lost) > 0 {
		return true, err
	}
	err = f.step(ctx, j)
	j.LockedUntil = 0
	// Losing this write means that the lock ran out; its next holder repeats the step.
	_, unlockErr := jobs.Put(budget.Closing(ctx), row)
	if err := errors.Join(err, unlockErr); err != nil {
		return true, fmt.Errorf("catch up the change feed: %w", err)
	}
	return len(j.Shards) > 0, nil
}

const jobPrefix = "catchup#"

func (f *Feed) jobKey() table.Key {
	return table.Key{PK: f.controlPartition(), SK: jobPrefix + f.region}
}

// IsJob reports whether a control item is some region's catching up, which means nothing in another store.
func (f *Feed) IsJob(key table.Key) bool {
	return key.PK == f.controlPartition() && strings.HasPrefix(key.SK, jobPrefix)
}

// OwesCatchUp reports whether CatchUp has work left in this region.
func (f *Feed) OwesCatchUp(ctx context.Context, view *regions.View) (bool, error) {
	row, err := table.Of[job]{Store: f.store, Table: table.Control}.One(ctx, f.jobKey())
	if err != nil {
		return false, err
	}
	for shard, list := range f.repairs(view) {
		_, underWay := row.Value.Shards[shard]
		if underWay || slices.ContainsFunc(list, func(r regions.Repair) bool { return r.At > row.Value.Begun[shard] }) {
			return true, nil
		}
	}
	return false, nil
}

// sinceFeedBegan is the Since of the repair that follows a region's upgrade.
const sinceFeedBegan stamp.Time = -1

// repairs lists, by shard, the recent reasons to doubt its hints.
func (f *Feed) repairs(view *regions.View) map[string][]regions.Repair {
	repairs := map[string][]regions.Repair{}
	for i := range f.crawl.Shards {
		shard := &f.crawl.Shards[i]
		if view.Barred(shard) != "" {
			continue
		}
		list := slices.DeleteFunc(view.Repairs(shard), func(r regions.Repair) bool { return r.Since == 0 })
		// The old version's functions have ended a Handover after the new one's first heartbeat.
		if upgraded := view.Heartbeats[f.region].Feed; upgraded > regions.Always && upgraded.Add(regions.Handover) < stamp.Now() {
			list = append(list, regions.Repair{At: upgraded.Add(regions.Handover), Since: sinceFeedBegan})
		}
		repairs[table.Join(shard.Geo, shard.Pool)] = list
	}
	return repairs
}

// revise starts the scan afresh for the repairs that it has not begun, and reports whether there were any.
func (f *Feed) revise(ctx context.Context, j *job, repairs map[string][]regions.Repair) (revised bool, err error) {
	_, began, err := f.began(ctx)
	if err != nil {
		return false, err
	}
	begun, shards := map[string]stamp.Time{}, map[string]owed{}
	maps.Copy(begun, j.Begun)
	maps.Copy(shards, j.Shards)
	for shard, list := range repairs {
		for _, r := range list {
			if r.At <= j.Begun[shard] {
				continue
			}
			revised, begun[shard] = true, max(begun[shard], r.At)
			o := shards[shard]
			if r.Since == sinceFeedBegan {
				o.Unhinted = began
			} else {
				// A version is written up to MergeTime after its hint's date.
				o.All = stamp.Earliest(o.All, max(1, r.Since.Add(-records.MergeTime)))
			}
			if o != (owed{}) {
				shards[shard] = o
			}
		}
	}
	if revised {
		j.Begun, j.Shards, j.After = begun, shards, table.Key{}
	}
	return revised, nil
}

func (f *Feed) step(ctx context.Context, j *job) error {
	if len(j.Shards) == 0 {
		return nil
	}
	cutoff := stamp.Now().Add(-f.Retention())
	var earliest stamp.Time
	for _, o := range j.Shards {
		earliest = stamp.Earliest(earliest, o.since(""))
	}
	retold, err := f.retoldSince(ctx, max(cutoff, earliest))
	if err != nil {
		return err
	}
	wanted := func(v records.Version) bool {
		since := j.Shards[v.Key.SK].since(v.Hint)
		// A late result is written long after its last_changed, and its hint says when.
		return since != 0 && max(v.At, timeOf(v.Hint)) >= max(since, cutoff)
	}
	for until := stamp.Now().Add(stepTime); stamp.Now() < until; {
		versions, next, err := f.records.ScanVersions(ctx, j.After, wanted)
		if err != nil {
			return err
		}
		versions = slices.DeleteFunc(versions, func(v records.Version) bool { return retold[records.Version{Key: v.Key, At: v.At}] })
		if err := f.retell(ctx, versions); err != nil {
			return err
		}
		j.After = next
		if next == (table.Key{}) {
			j.Shards = nil
			break
		}
	}
	return nil
}

// retoldSince returns what this region has told again already. Repairs recur for as long as a region stays lost.
func (f *Feed) retoldSince(ctx context.Context, since stamp.Time) (map[records.Version]bool, error) {
	retold := map[records.Version]bool{}
	return retold, f.hints.Each(ctx, table.Range{PK: f.partition(f.region, retoldStripe), After: timeKey(since)}, func(rows []*table.Row[hint]) error {
		for _, row := range rows {
			versions, err := f.versionsOf(row)
			if err != nil {
				return err
			}
			for _, v := range versions {
				retold[records.Version{Key: v.Key, At: v.At}] = true
			}
		}
		return nil
	})
}

// retell announces the versions whose own hints are not in this region's log.
func (f *Feed) retell(ctx context.Context, versions []records.Version) error {
	keys := map[table.Key]bool{}
	for _, v := range versions {
		if v.Hint != "" {
			keys[f.hintKey(f.region, v.Hint)] = true
		}
	}
	rows, err := f.hints.Get(ctx, slices.Collect(maps.Keys(keys)))
	if err != nil {
		return err
	}
	own := map[string]bool{}
	for _, row := range rows {
		own[row.SK] = row.Exists()
	}
	byShard := map[string][]records.Version{}
	for _, v := range versions {
		if !own[v.Hint] {
			byShard[v.Key.SK] = append(byShard[v.Key.SK], v)
		}
	}
	for _, shard := range slices.Sorted(maps.Keys(byShard)) {
		for some := range slices.Chunk(byShard[shard], retellSize) {
			if _, err := f.announce(ctx, some, true); err != nil {
				return err
			}
		}
	}
	return nil
}
