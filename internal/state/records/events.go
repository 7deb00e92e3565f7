package records

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/shared"
)

// Version names one version of one record, stored or about to be.
type Version struct {
	// Key is the record's, in the records table.
	Key table.Key
	// At is its last_changed, and Before that of the version it replaces, or zero if there is none.
	At, Before stamp.Time
	// Hint is the feed's hint that announces it. When it is set, a version that was written under
	// another hint does not count as this one, so that a second try makes no second event.
	Hint string
}

// Announcer is the change feed, as the writers of records need it.
type Announcer interface {
	// Announce stores a hint for versions of one shard that are about to be written, and returns its name.
	Announce(ctx context.Context, versions []Version) (hint string, err error)
}

// Standing is what has become of an announced Version.
type Standing int

const (
	// Awaited is not stored, and may yet be.
	Awaited Standing = iota
	// Overtaken is not stored, and the record has moved on. Only replication can still bring it.
	Overtaken
	// ToldElsewhere was written under another hint.
	ToldElsewhere
	// Alone is stored without the version before it, so its event has no changes.
	Alone
	// Whole is stored, and so is the version before it.
	Whole
)

// Resolved is a Version's standing, and its event if it is stored. The event has no cursor.
type Resolved struct {
	Standing Standing
	Event    shared.Event
	// OvertakenBy is the hint of the version that follows an Overtaken one, if another region wrote it. That
	// region moved the overtaken one to history at the same time, and the two writes can arrive in either order.
	OvertakenBy string
}

// Resolve reads announced versions by their keys, and compares each with the one before it.
func (s *Store) Resolve(ctx context.Context, versions []Version) ([]Resolved, error) {
	keys := make([]table.Key, len(versions))
	for i, v := range versions {
		keys[i] = v.Key
	}
	// Records are read first: a version that has left them by then is in history.
	current, err := s.records.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	if err := catchUp(ctx, s.visits.Reader(), current); err != nil {
		return nil, err
	}
	keys = keys[:0]
	for i, v := range versions {
		if current[i].Value.LastChanged != v.At {
			keys = append(keys, historyKey(v.Key, v.At))
		}
		if v.Before != 0 {
			keys = append(keys, historyKey(v.Key, v.Before))
		}
	}
	history := rowCache{}
	if err := history.load(ctx, s.history, keys); err != nil {
		return nil, err
	}
	resolved := make([]Resolved, len(versions))
	for i, v := range versions {
		resolved[i] = s.resolve(v, current[i], history)
		if resolved[i].Standing != Overtaken {
			continue
		}
		next, err := s.versionAfter(ctx, v, current[i].Value)
		if err != nil {
			return nil, err
		}
		if next.LastChanged > v.At && next.Region != s.region {
			resolved[i].OvertakenBy = next.Hint
		}
	}
	return resolved, nil
}

// versionAfter returns the first version in history that is later than v, or else the current one.
func (s *Store) versionAfter(ctx context.Context, v Version, current record) (record, error) {
	later, err := s.history.Range(ctx, table.Range{PK: v.Key.PK, Prefix: v.Key.SK + "#", After: historyKey(v.Key, v.At).SK, Limit: 1})
	if len(later) == 0 {
		return current, err
	}
	return later[0].Value, err
}

func (s *Store) resolve(v Version, current *table.Row[record], history rowCache) Resolved {
	row := current
	if row.Value.LastChanged != v.At {
		row = history[historyKey(v.Key, v.At)]
	}
	switch {
	case !row.Exists() && current.Value.LastChanged == v.Before:
		return Resolved{Standing: Awaited}
	case !row.Exists():
		return Resolved{Standing: Overtaken}
	case v.Hint != "" && row.Value.Hint != "" && row.Value.Hint != v.Hint:
		return Resolved{Standing: ToldElsewhere}
	}
	after, before := row.Value, record{}
	if v.Before != 0 {
		before = history[historyKey(v.Key, v.Before)].Value
	}
	// An event says what the version was when it was made, and without sources it is never stale.
	after.Sources = nil
	event := shared.Event{
		ID: v.eventID(after.Version), Kind: eventKind(&before, &after), Crawl: s.crawl.Name,
		Record: s.export(&table.Row[record]{Key: v.Key, Value: after}), Changes: map[string]shared.Change{},
	}
	if before.Version != after.Version-1 {
		return Resolved{Standing: Alone, Event: event}
	}
	event.Changes = Differences(before.unpack(), after.unpack())
	return Resolved{Standing: Whole, Event: event}
}

// eventID covers the time as well as the number, since two regions can each make a version N.
func (v Version) eventID(number int) string {
	parts := []string{v.Key.PK, v.Key.SK, strconv.Itoa(number), v.At.String()}
	// Two digests, as 64 bits would collide among the billions of events that a receiver may keep.
	return table.Digest(parts...) + table.Digest(append(parts, "")...)
}

// Differences returns the fields whose values differ, however they are spelled.
func Differences(before, after map[string]json.RawMessage) map[string]shared.Change {
	null := json.RawMessage("null")
	changes := map[string]shared.Change{}
	for name, old := range before {
		if after[name] == nil {
			changes[name] = shared.Change{Old: old, New: null}
		} else if !sameValue(old, after[name]) {
			changes[name] = shared.Change{Old: old, New: after[name]}
		}
	}
	for name, value := range after {
		if before[name] == nil {
			changes[name] = shared.Change{Old: null, New: value}
		}
	}
	return changes
}

// ScanVersions is one step of a scan for the kept versions that wanted picks, each with the
// hint that it was written under. Those of a record are looked at only if its current one is picked.
// The zero Key starts a scan and ends it.
func (s *Store) ScanVersions(ctx context.Context, after table.Key, wanted func(Version) bool) (found []Version, next table.Key, err error) {
	items, next, err := s.records.Store.Scan(ctx, table.Records, s.crawl.Name+"#", after)
	if err != nil {
		return nil, next, err
	}
	for _, item := range items {
		row, err := table.Decode[record](item)
		if err != nil {
			return nil, next, err
		}
		if !wanted(Version{Key: row.Key, At: row.Value.LastChanged, Hint: row.Value.Hint}) {
			continue
		}
		versions, err := s.versionsUpTo(ctx, row)
		if err != nil {
			return nil, next, err
		}
		found = append(found, slices.DeleteFunc(versions, func(v Version) bool { return !wanted(v) })...)
	}
	return found, next, nil
}

// versionsUpTo lists a record's stored versions, oldest first.
func (s *Store) versionsUpTo(ctx context.Context, current *table.Row[record]) (versions []Version, err error) {
	// Two regions can each make a version N, so the one before is found by number, and is the latest of those.
	changed := map[int]stamp.Time{}
	add := func(r *record) {
		versions = append(versions, Version{Key: current.Key, At: r.LastChanged, Before: changed[r.Version-1], Hint: r.Hint})
		changed[r.Version] = r.LastChanged
	}
	if current.Value.Version > 1 {
		err = s.history.Each(ctx, table.Range{PK: current.PK, Prefix: current.SK + "#"}, func(rows []*table.Row[record]) error {
			for _, row := range rows {
				if row.Value.LastChanged != current.Value.LastChanged {
					add(&row.Value)
				}
			}
			return nil
		})
	}
	add(&current.Value)
	return versions, err
}

// TypeOf returns the record type of an item of the records or history table.
func TypeOf(key table.Key) string { return strings.SplitN(key.PK, "#", 3)[1] }
