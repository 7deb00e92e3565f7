package records

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// maxFields leaves room for the rest of the item under DynamoDB's limit.
const maxFields = table.MaxItemSize - 40<<10

// mergeSize is how many records are read and written at a time.
const mergeSize = 500

// pageSighting is a sighting and the page that it came from.
type pageSighting struct {
	*Sighting
	page *Observation
}

// Merge stores the pages' sightings. It is idempotent, and keeps the newer of two
// observations whatever their order. It returns the pages that had a sighting
// which would have made its record too large.
func (s *Store) Merge(ctx context.Context, shard *crawl.Shard, pages []*Observation) (oversize map[*Observation]bool, err error) {
	pages = slices.SortedStableFunc(slices.Values(pages), func(a, b *Observation) int {
		if a.At == b.At {
			return cmp.Compare(table.Digest(a.Requested), table.Digest(b.Requested))
		}
		return cmp.Compare(a.At, b.At)
	})
	var keys []table.Key
	byKey := map[table.Key][]pageSighting{}
	for _, page := range pages {
		for i := range page.Sightings {
			key := s.key(shard, page.Sightings[i].Type, page.Sightings[i].ID)
			if byKey[key] == nil {
				keys = append(keys, key)
			}
			byKey[key] = append(byKey[key], pageSighting{&page.Sightings[i], page})
		}
	}
	oversize = map[*Observation]bool{}
	for keys := range slices.Chunk(keys, mergeSize) {
		rows, err := s.records.Get(ctx, keys)
		if err != nil {
			return nil, err
		}
		err = s.records.UpdateAll(ctx, rows, func(rows []*table.Row[record]) (changed []*table.Row[record], err error) {
			var replaced []*table.Row[record]
			for _, row := range rows {
				write, old := s.merge(&row.Value, byKey[row.Key], oversize)
				if write {
					changed = append(changed, row)
				}
				if old != nil {
					key := table.Key{PK: row.PK, SK: row.SK + "#" + old.LastChanged.String()}
					replaced = append(replaced, &table.Row[record]{Key: key, Value: *old})
				}
			}
			// History first: a crash in between leaves a spare copy, never a gap. A
			// version that is there already was written by an earlier try.
			_, err = s.history.Put(ctx, replaced...)
			return changed, err
		})
		if err != nil {
			return nil, err
		}
	}
	return oversize, nil
}

// merge applies one batch's sightings to a record. Together they make one new
// version at most, and old is the version that it replaces.
func (s *Store) merge(r *record, sightings []pageSighting, oversize map[*Observation]bool) (write bool, old *record) {
	before, was := *r, r.unpack()
	r.Sources = slices.Clone(r.Sources)
	fields := was
	var changedAt stamp.Time
	// A rule that has left the crawl file can never see the record again, so its "gone" must not last.
	r.Sources = slices.DeleteFunc(r.Sources, func(src source) bool { return s.rule(sightings[0].Type, src.Rule) == nil })
	for i, seen := range sightings {
		rule := s.rule(seen.Type, seen.Rule)
		if rule == nil || !r.accepts(seen) || before.confirmedLater(seen, sightings[i+1:]) {
			continue
		}
		if seen.Kind == Seen || seen.Kind == Gone && r.Version == 0 {
			merged, ok := s.overlay(r, fields, rule, seen.Fields)
			packed := pack(merged)
			oversized := packed.size() > maxFields
			if oversized || !ok {
				oversize[seen.page] = oversize[seen.page] || oversized
				continue
			}
			fields, r.storedFields = merged, packed
		}
		r.note(seen, rule)
		write, changedAt = true, seen.page.At
		if seen.page.Replay {
			// The page is old, but `export --since` must find the change, so it is dated now.
			changedAt = stamp.Now()
		}
	}
	if !write {
		return false, nil
	}
	r.Region = s.region
	if before.Version > 0 && before.Gone == r.Gone && maps.EqualFunc(was, fields, sameValue) {
		return true, nil
	}
	r.Version++
	r.LastChanged = max(changedAt, before.LastChanged+1)
	if before.Version == 0 {
		return true, nil
	}
	before.Sources = nil
	if s.crawl.KeepHistory > 0 {
		before.KeepUntil = r.LastChanged.Add(s.crawl.KeepHistory)
	}
	return true, &before
}

// overlay lays one rule's values over a record's fields. It refuses a sighting that
// has nothing but its ID where the record has more: that is a broken page or selector.
func (s *Store) overlay(r *record, fields map[string]json.RawMessage, rule *rule, values map[string]json.RawMessage) (map[string]json.RawMessage, bool) {
	merged := maps.Clone(fields)
	maps.DeleteFunc(merged, func(name string, _ json.RawMessage) bool { return !declares(s.fields[rule.Type], name) })
	gave, lost := false, false
	for _, f := range rule.Fields {
		value, has := values[f.Name]
		gave = gave || has && !slices.Contains(rule.ID, f.Name)
		later, other := s.otherValues(r, rule, f.Name)
		_, had := merged[f.Name]
		switch {
		case has && !later:
			merged[f.Name] = value
		case !has && had && !other:
			lost = true
			if !s.expects(rule.Type, f.Name) {
				delete(merged, f.Name)
			}
		}
	}
	return merged, gave || !lost || len(s.crawl.Rules) == 0
}

// otherValues reports whether a later rule, and whether any other rule, has a value for a field.
func (s *Store) otherValues(r *record, rule *rule, field string) (later, other bool) {
	for _, src := range r.Sources {
		if src.Rule == rule.place || !slices.Contains(src.Gave, field) {
			continue
		}
		if from := s.rule(rule.Type, src.Rule); from != nil && declares(from.Fields, field) {
			later, other = later || src.Rule > rule.place, true
		}
	}
	return later, other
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
			src := rows[j].Value.source(ref.Rule)
			intact[i] = intact[i] && src != nil && src.Checksum == ref.Checksum
		}
		rows = rows[len(refs):]
	}
	return intact, nil
}
