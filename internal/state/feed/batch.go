package feed

import (
	"context"
	"errors"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/shared"
)

// Batch is what one hint tells of its versions, before any of them is read.
type Batch struct {
	// Name sorts as At does, which is when the versions were stored.
	Name      string
	At        stamp.Time
	Geo, Pool string
	Types     []string
	Size      int
	// Earliest and Latest bound the versions' last_changed.
	Earliest, Latest stamp.Time
	// Creates is set if any version is a record's first, and Replaces if any is not.
	Creates, Replaces bool

	region string
}

// ErrDeleted is a Batch whose hint has been deleted since it was listed.
var ErrDeleted = errors.New("the changes have been deleted")

func (f *Feed) batchOf(region string, item table.Item) (*Batch, error) {
	row, err := table.Decode[hint](item)
	if err != nil {
		return nil, err
	}
	versions, err := f.versionsOf(row)
	b := &Batch{Name: row.SK, At: row.Value.At, Size: len(versions), region: region}
	b.Geo, b.Pool = records.ShardOf(table.Key{SK: row.Value.Shard})
	for _, r := range row.Value.Types {
		b.Types = append(b.Types, r.Type)
	}
	for _, v := range versions {
		b.Earliest, b.Latest = stamp.Earliest(b.Earliest, v.At), max(b.Latest, v.At)
		b.Creates, b.Replaces = b.Creates || v.Before == 0, b.Replaces || v.Before != 0
	}
	return b, err
}

// Events reads the events at some positions of a batch. Where Read would tell none, the event has no ID.
// Open is set if one of those may yet be stored. Values that are too long for an item are left as references.
func (f *Feed) Events(ctx context.Context, b *Batch, positions []int) (events []shared.Event, open bool, err error) {
	row, err := f.named(ctx, b.region, b.Name)
	if err != nil {
		return nil, false, err
	}
	if !row.Exists() {
		return nil, false, ErrDeleted
	}
	all, err := f.versionsOf(row)
	if err != nil {
		return nil, false, err
	}
	versions := make([]records.Version, len(positions))
	for i, position := range positions {
		versions[i] = all[position]
	}
	resolved, err := f.records.Resolve(ctx, versions)
	if err != nil {
		return nil, false, err
	}
	// Readers agree on what a hint makes, so this asks the judge of Read.
	r := &reading{feed: f, cutoff: stamp.Now().Add(-f.Retention())}
	l := &log{region: b.region, foreign: f.isForeign(b.region), horizon: stamp.Now()}
	events = make([]shared.Event, len(resolved))
	for i, found := range resolved {
		switch r.judge(entry{Version: versions[i], log: l, name: b.Name}, found) {
		case tell:
			events[i] = found.Event
		case await:
			open = true
		}
	}
	return events, open, nil
}

// LoadContent puts the long values of what Events returned in place of their references. If any is lost, gap says so.
func (f *Feed) LoadContent(ctx context.Context, events []shared.Event) (gap string, err error) {
	r := &reading{feed: f}
	for i := range events {
		if err := r.load(ctx, &events[i]); err != nil {
			return "", err
		}
	}
	return r.page.Gap, nil
}
