// Package feed is the log of a crawl's changes. It holds hints, each naming the versions that
// one merge was about to write. A reader takes the values from the records and history tables,
// so a spare hint makes no event. docs/design.md gives the rules.
package feed

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

const (
	// A hint is dated firstLead ahead, and counts only if it is confirmed before that date. So a reader
	// that stays behind the clock misses none. The lead doubles for each try that is too slow.
	firstLead = 500 * time.Millisecond
	maxTries  = 8
	// hintLife outlasts the events by a day, in which a reader can still tell whether it missed any.
	hintLife = records.EventLife + 24*time.Hour
	// beganAge is how long a writer trusts that its region's first item exists, since `delete` removes it.
	beganAge = time.Minute
)

// Feed writes and reads one crawl's log, as seen from one region.
type Feed struct {
	store   table.Store
	crawl   *crawl.Crawl
	region  string
	records *records.Store
	control *regions.Control
	hints   table.Of[hint]

	mu sync.Mutex
	// beganChecked is when this region's beginning was last found stored.
	beganChecked stamp.Time
	// caughtUp is the latest repair of each shard that CatchUp is known to have finished.
	caughtUp map[string]stamp.Time
}

// New returns the feed of a crawl.
func New(store table.Store, c *crawl.Crawl, region string, stored *records.Store, control *regions.Control) *Feed {
	return &Feed{
		store: store, crawl: c, region: region, records: stored, control: control,
		hints: table.Of[hint]{Store: store, Table: table.History},
	}
}

// Retention is how long the feed keeps an event.
func (f *Feed) Retention() time.Duration {
	if keep := f.crawl.KeepHistory; keep > 0 && len(f.crawl.Outputs) == 0 {
		return min(keep, records.EventLife)
	}
	return records.EventLife
}

// Announce implements records.Announcer.
func (f *Feed) Announce(ctx context.Context, versions []records.Version) (string, error) {
	return f.announce(ctx, versions, false)
}

func (f *Feed) announce(ctx context.Context, versions []records.Version, retold bool) (string, error) {
	if err := f.noteBeginning(ctx); err != nil {
		return "", fmt.Errorf("begin the change feed: %w", err)
	}
	for try := range maxTries {
		at := stamp.Now().Add(firstLead << try)
		name := newName(at)
		key := f.hintKey(f.region, name)
		if retold {
			key.PK = f.partition(f.region, retoldStripe)
		}
		row := &table.Row[hint]{Key: key, Value: newHint(versions, at, retold)}
		lost, err := f.hints.Put(ctx, row)
		if err != nil {
			return "", fmt.Errorf("write to the change feed: %w", err)
		}
		if len(lost) == 0 && stamp.Now() < at {
			return name, nil
		}
	}
	return "", fmt.Errorf("write to the change feed: %d writes in a row were too slow, the last by over %s", maxTries, firstLead<<(maxTries-1))
}

// beginning is the control item that says when a region first wrote to the feed.
type beginning struct {
	At stamp.Time `json:"at"`
}

const beganPrefix = "began#"

// controlPartition can't be a shard's: "$" is in no name.
func (f *Feed) controlPartition() string { return table.Join(f.crawl.Name, "$feed") }

func (f *Feed) beginnings() table.Of[beginning] {
	return table.Of[beginning]{Store: f.store, Table: table.Control}
}

func (f *Feed) noteBeginning(ctx context.Context) error {
	// The lock is not held across the write, which many merges may then race for once.
	f.mu.Lock()
	checked := f.beganChecked
	f.mu.Unlock()
	now := stamp.Now()
	if now < checked.Add(beganAge) {
		return nil
	}
	_, err := f.beginnings().Update(ctx, table.Key{PK: f.controlPartition(), SK: beganPrefix + f.region}, func(row *table.Row[beginning]) (bool, error) {
		row.Value.At = now
		return !row.Exists(), nil
	})
	if err == nil {
		f.mu.Lock()
		f.beganChecked = now
		f.mu.Unlock()
	}
	return err
}

// began returns when each region first wrote to the feed, and the earliest of those times or zero.
func (f *Feed) began(ctx context.Context) (byRegion map[string]stamp.Time, first stamp.Time, err error) {
	rows, err := f.beginnings().Range(ctx, table.Range{PK: f.controlPartition(), Prefix: beganPrefix})
	byRegion = map[string]stamp.Time{}
	for _, row := range rows {
		byRegion[strings.TrimPrefix(row.SK, beganPrefix)] = row.Value.At
		first = stamp.Earliest(first, row.Value.At)
	}
	return byRegion, first, err
}

// partition is one stripe of one region's log. It is in the history table, and does not start with
// "CRAWL#", so that no scan for versions meets it.
func (f *Feed) partition(region string, stripe int) string {
	return table.Join(f.crawl.Name+"$feed", region, strconv.Itoa(stripe))
}

// hintKey addresses a hint that a merge wrote.
func (f *Feed) hintKey(region, name string) table.Key {
	return table.Key{PK: f.partition(region, int(name[len(name)-1])%retoldStripe), SK: name}
}
