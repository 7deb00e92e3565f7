package feed

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/shared"
)

const (
	// localPoll and awsPoll are the waits between two looks at a feed that has nothing ready.
	localPoll, awsPoll = 200 * time.Millisecond, time.Second
	// dateMargin is how far a version's last_changed can be ahead of its hint, by the clocks of two workers.
	dateMargin = time.Minute
	// maxBacklog bounds the counting of a backlog.
	maxBacklog = 1_000_000
)

// Each visits the feed up to the present, and returns. It does not wait for other regions' horizons, so
// the cursor of one of their latest events leads to that event and its neighbours again.
func (f *Feed) Each(ctx context.Context, q Query, visit func(Page) error) error {
	q.asOf = stamp.Now()
	q.until = q.asOf
	// What has just been stored is dated a little ahead.
	err := f.eachHint(ctx, f.region, timeKey(q.asOf), func(row *table.Row[hint]) error {
		if row.Value.At > q.asOf.Add(firstLead<<maxTries) {
			return errEnough
		}
		q.until = row.Value.At
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return err
	}
	return f.poll(ctx, q, visit, func(p Page) bool { return !p.Waiting })
}

// Follow visits the feed until ctx ends or visit fails.
func (f *Feed) Follow(ctx context.Context, q Query, visit func(Page) error) error {
	return f.poll(ctx, q, visit, func(Page) bool { return false })
}

func (f *Feed) poll(ctx context.Context, q Query, visit func(Page) error, finished func(Page) bool) error {
	wait := awsPoll
	if f.region == regions.Local {
		wait = localPoll
	}
	for {
		page, err := f.Read(ctx, q)
		if err != nil {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		q.After = page.Next
		if page.More {
			continue
		}
		if finished(page) {
			return nil
		}
		if err := stamp.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

var errEnough = errors.New("enough has been read")

// Backlog counts the versions that are announced after a cursor, up to a million, and says when the oldest
// was. It reads hints alone, so it also counts those that a crash has left spare.
func (f *Feed) Backlog(ctx context.Context, q Query) (n int, oldest stamp.Time, err error) {
	at, err := q.After.parse()
	if err != nil {
		return 0, 0, err
	}
	cutoff := stamp.Now().Add(-f.Retention())
	err = f.eachVersion(ctx, func(region string) string {
		if p := at.regions[region]; p != nil && p.read > 0 {
			// The hint that was read in part sorts after the beginning of its own name.
			return max(p.key[:len(p.key)-1], timeKey(cutoff))
		} else if p != nil {
			return max(p.key, timeKey(cutoff))
		}
		return timeKey(max(at.start, cutoff))
	}, func(e entry) error {
		if p := at.regions[e.log.region]; !q.wants(e.Version) || p != nil && e.name == p.key && e.index < p.read {
			return nil
		}
		n++
		oldest = stamp.Earliest(oldest, min(timeOf(e.name), stamp.Now()))
		if n == maxBacklog {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return n, oldest, err
}

// eachVersion visits all that each region has announced after a key of its own.
func (f *Feed) eachVersion(ctx context.Context, after func(region string) string, visit func(entry) error) error {
	logs, err := f.logs(ctx, stamp.Now())
	if err != nil {
		return err
	}
	for _, l := range logs {
		err := f.eachHint(ctx, l.region, after(l.region), func(row *table.Row[hint]) error {
			versions, err := f.versionsOf(row)
			for i := 0; i < len(versions) && err == nil; i++ {
				err = visit(entry{Version: versions[i], log: &l, name: row.SK, index: i})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// EachRecord is records.Store.Each. It finds the records that changed since a time
// through the feed, with no scan, where the feed is sure to know them all.
func (f *Feed) EachRecord(ctx context.Context, filter records.Filter, visit func(shared.Record) error) error {
	complete, err := f.completeSince(ctx, filter.Since)
	if err != nil {
		return err
	}
	if !complete || filter.History {
		return f.records.Each(ctx, filter, visit)
	}
	q, changed := Query{Type: filter.Type, Geo: filter.Geo}, map[table.Key]bool{}
	err = f.eachVersion(ctx, func(string) string { return timeKey(filter.Since.Add(-dateMargin)) }, func(e entry) error {
		if e.At >= filter.Since && q.wants(e.Version) {
			changed[e.Key] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	keys := slices.SortedFunc(maps.Keys(changed), func(a, b table.Key) int {
		return cmp.Or(strings.Compare(a.PK, b.PK), strings.Compare(a.SK, b.SK))
	})
	return f.records.EachOf(ctx, keys, filter, visit)
}

// completeSince reports whether every version that changed since a time has a hint here.
func (f *Feed) completeSince(ctx context.Context, since stamp.Time) (bool, error) {
	if since < stamp.Now().Add(-records.EventLife) {
		return false, nil
	}
	view, err := f.control.View(ctx)
	if err != nil {
		return false, err
	}
	for _, beat := range view.Heartbeats {
		if beat.Feed == 0 || beat.Feed.Add(regions.Handover) > since || len(beat.Lost) > 0 {
			return false, nil
		}
	}
	for i := range f.crawl.Shards {
		if slices.ContainsFunc(view.Repairs(&f.crawl.Shards[i]), func(r regions.Repair) bool { return r.Since != 0 && r.At >= since }) {
			return false, nil
		}
	}
	_, began, err := f.began(ctx)
	return began != 0 && began <= since, err
}

// Delete removes the hints of the shards that doomed picks. With all set it also removes the feed's own items.
func (f *Feed) Delete(ctx context.Context, doomed func(geo, pool string) bool, all bool) error {
	logs, err := f.logs(ctx, stamp.Now())
	if err != nil {
		return err
	}
	for _, l := range logs {
		for stripe := range stripes {
			err := f.hints.Each(ctx, table.Range{PK: f.partition(l.region, stripe)}, func(rows []*table.Row[hint]) error {
				_, err := f.hints.Delete(ctx, slices.DeleteFunc(rows, func(row *table.Row[hint]) bool {
					return !doomed(records.ShardOf(table.Key{SK: row.Value.Shard}))
				})...)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	if !all {
		return nil
	}
	// The jobs stay, so that old repairs are not owed again. The beginnings go last, since they name the logs.
	rows, err := f.beginnings().Range(ctx, table.Range{PK: f.controlPartition(), Prefix: beganPrefix})
	if err == nil {
		_, err = f.beginnings().Delete(ctx, rows...)
	}
	return err
}
