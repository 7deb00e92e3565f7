package records

import (
	"cmp"
	"context"
	"slices"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/visits"
	"trawl/shared"
)

const (
	// mergeSize is how many records are read and written at a time.
	mergeSize = 500
	// MergeTime bounds the writing of that many, so that the feed's readers know when a hint is spare.
	MergeTime = 3 * time.Minute
	// EventLife is the longest that the feed keeps an event.
	EventLife = 30 * 24 * time.Hour
)

// pageSighting is a sighting, the page that it came from, and its rule in the present crawl file.
type pageSighting struct {
	Sighting
	page *Observation
	// rule is nil if the rule was removed, or if only the record can tell which it is.
	rule *rule
}

// Counts holds how many versions of each kind were stored.
type Counts struct {
	New     int `json:"new"`
	Changed int `json:"changed"`
	Gone    int `json:"gone"`
	Back    int `json:"back"`
}

func (c *Counts) add(kind string) {
	switch kind {
	case shared.New:
		c.New++
	case shared.Changed:
		c.Changed++
	case shared.Gone:
		c.Gone++
	case shared.Back:
		c.Back++
	}
}

// Problems holds, for each page that has any, the names under which it is to be counted.
type Problems map[*Observation][]string

func (p Problems) add(seen pageSighting, problem Problem) {
	if name := problem.For(seen.Type); !slices.Contains(p[seen.page], name) {
		p[seen.page] = append(p[seen.page], name)
	}
}

// Stored returns how many versions this Store has written, also in merges that then failed.
func (s *Store) Stored() Counts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stored
}

// Merge stores the pages' sightings. It is idempotent, and keeps the newer of two
// observations whatever their order.
func (s *Store) Merge(ctx context.Context, shard *crawl.Shard, pages []*Observation) (Problems, error) {
	sightings, cache := s.inOrder(pages), rowCache{}
	if err := s.keepIDs(ctx, shard, sightings, cache); err != nil {
		return nil, err
	}
	var keys []table.Key
	byKey := map[table.Key][]pageSighting{}
	for _, seen := range withDropped(sightings, pages) {
		key := s.key(shard, seen.Type, seen.ID)
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], seen)
	}
	problems := Problems{}
	for keys := range slices.Chunk(keys, mergeSize) {
		if err := cache.load(ctx, s.records, keys); err != nil {
			return nil, err
		}
		if err := s.mergeRows(ctx, cache.take(keys), byKey, problems); err != nil {
			return nil, err
		}
	}
	return problems, nil
}

// inOrder lists the pages' sightings, oldest first.
func (s *Store) inOrder(pages []*Observation) (sightings []pageSighting) {
	pages = slices.SortedStableFunc(slices.Values(pages), func(a, b *Observation) int {
		if a.At == b.At {
			return cmp.Compare(table.Digest(a.Requested), table.Digest(b.Requested))
		}
		return cmp.Compare(a.At, b.At)
	})
	for _, page := range pages {
		for i := range page.Sightings {
			sightings = append(sightings, pageSighting{page.Sightings[i], page, s.ruleOf(&page.Sightings[i], page)})
		}
	}
	return sightings
}

// newVersion is a version that a merge is about to write.
type newVersion struct {
	// kind is that of its event, and token the one of the item that it replaces.
	kind, token string
}

// mergeRows writes in the protocol's order: rechecks, the feed's hint, history, then the records. A crash in
// between leaves a spare hint or a spare copy, never a gap. Records that lose a race start again.
func (s *Store) mergeRows(ctx context.Context, rows []*table.Row[record], byKey map[table.Key][]pageSighting, problems Problems) error {
	ctx, cancel := context.WithTimeout(ctx, MergeTime)
	defer cancel()
	attempted := map[*table.Row[record]]newVersion{}
	defer s.count(attempted)
	return s.records.UpdateAll(ctx, rows, func(rows []*table.Row[record]) (changed []*table.Row[record], err error) {
		var versioned, replaced []*table.Row[record]
		var versions []Version
		seats, rechecks := s.visits.Reader(), map[visits.Seat]bool{}
		if err := catchUp(ctx, seats, rows); err != nil {
			return nil, err
		}
		for _, row := range rows {
			delete(attempted, row)
			before := row.Value
			if !s.mergeRecord(&row.Value, byKey[row.Key], problems, seats, rechecks) {
				continue
			}
			changed = append(changed, row)
			if row.Value.Version == before.Version {
				continue
			}
			attempted[row] = newVersion{kind: eventKind(&before, &row.Value), token: row.Token}
			versioned = append(versioned, row)
			versions = append(versions, Version{Key: row.Key, At: row.Value.LastChanged, Before: before.LastChanged})
			if before.Version > 0 {
				replaced = append(replaced, s.historyRow(row, before))
			}
		}
		// The records of one merge are all of one shard.
		if err := s.markRechecks(ctx, rows[0].SK, rechecks); err != nil {
			return nil, err
		}
		if err := s.announce(ctx, versioned, versions); err != nil {
			return nil, err
		}
		// A version that is in history already was written by an earlier try.
		_, err = s.history.Put(ctx, replaced...)
		return changed, err
	})
}

// announce tells the feed of new versions, and notes its hint in their rows.
func (s *Store) announce(ctx context.Context, rows []*table.Row[record], versions []Version) error {
	if len(versions) == 0 || s.Feed == nil {
		return nil
	}
	hint, err := s.Feed.Announce(ctx, versions)
	for _, row := range rows {
		row.Value.Hint = hint
	}
	return err
}

// count adds the attempted versions that were written, which gave their rows a new token.
func (s *Store) count(attempted map[*table.Row[record]]newVersion) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for row, version := range attempted {
		if row.Token != version.token {
			s.stored.add(version.kind)
		}
	}
}

// historyRow makes the history item for the version that row's replaces.
func (s *Store) historyRow(row *table.Row[record], old record) *table.Row[record] {
	old.Sources = nil
	if s.crawl.KeepHistory > 0 {
		old.KeepUntil = row.Value.LastChanged.Add(s.crawl.KeepHistory)
		if len(s.crawl.Outputs) > 0 {
			// The day more covers the time from this reading of the clock to the hint's.
			old.StoreUntil = stamp.Now().Add(EventLife + 24*time.Hour)
		}
	}
	return &table.Row[record]{Key: historyKey(row.Key, old.LastChanged), Value: old}
}

// eventKind says what a version did to the one before it, which is the zero record for the first.
func eventKind(before, after *record) string {
	switch {
	case after.Gone && !before.Gone:
		return shared.Gone
	case after.Version == 1:
		return shared.New
	case before.Gone && !after.Gone:
		return shared.Back
	}
	return shared.Changed
}

// rowCache holds the records that a merge has read and not yet written.
type rowCache map[table.Key]*table.Row[record]

func (c rowCache) load(ctx context.Context, records table.Of[record], keys []table.Key) error {
	missing := slices.DeleteFunc(slices.Clone(keys), func(key table.Key) bool { return c[key] != nil })
	rows, err := records.Get(ctx, missing)
	for _, row := range rows {
		c[row.Key] = row
	}
	return err
}

func (c rowCache) take(keys []table.Key) []*table.Row[record] {
	rows := make([]*table.Row[record], len(keys))
	for i, key := range keys {
		rows[i] = c[key]
		delete(c, key)
	}
	return rows
}

// Intact reports, for each page's refs, whether the records still hold what the
// page gave them. If not, a 304 would preserve a wrong record for ever.
func (s *Store) Intact(ctx context.Context, shard *crawl.Shard, pages [][]Ref) ([]bool, error) {
	var keys []table.Key
	for _, refs := range pages {
		for _, ref := range refs {
			keys = append(keys, s.key(shard, ref.Type, ref.ID))
		}
	}
	rows, err := s.records.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	intact := make([]bool, len(pages))
	for i, refs := range pages {
		intact[i] = true
		for j, ref := range refs {
			intact[i] = intact[i] && slices.ContainsFunc(rows[j].Value.Sources, ref.heldBy)
		}
		rows = rows[len(refs):]
	}
	return intact, nil
}
