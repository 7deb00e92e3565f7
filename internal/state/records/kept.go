package records

import (
	"context"
	"maps"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/shared"
)

// noteKept notes which of the record's values a sighting has lacked, so that nobody takes them for observed ones.
// The sighting has been laid over the record already.
func (s *Store) noteKept(r *record, seen pageSighting) {
	// The version before shares the map, and goes to history with it.
	r.Kept = maps.Clone(r.Kept)
	maps.DeleteFunc(r.Kept, func(name string, _ stamp.Time) bool { return r.Fields[name] == nil || seen.Fields[name] != nil })
	for _, f := range seen.rule.Fields {
		if r.Fields[f.Name] == nil || seen.Fields[f.Name] != nil || r.Kept[f.Name] != 0 {
			continue
		}
		if _, other := s.otherValues(r, seen.rule, f.Name); other {
			continue
		}
		if r.Kept == nil {
			r.Kept = map[string]stamp.Time{}
		}
		r.Kept[f.Name] = seen.page.At
	}
}

// Kept returns, for each version, the fields under expect whose value its page had stopped giving, and since when.
func (s *Store) Kept(ctx context.Context, versions []shared.Record) ([]map[string]stamp.Time, error) {
	keys := make([]table.Key, len(versions))
	for i, v := range versions {
		keys[i] = table.Key{PK: table.Join(s.crawl.Name, v.Type, v.ID), SK: table.Join(v.Geo, v.Pool)}
	}
	current := rowCache{}
	if err := current.load(ctx, s.records, slices.Compact(slices.Clone(keys))); err != nil {
		return nil, err
	}
	kept := make([]map[string]stamp.Time, len(versions))
	var replaced []int
	var historyKeys []table.Key
	for i, v := range versions {
		if r := &current[keys[i]].Value; r.LastChanged.String() == v.LastChanged {
			kept[i] = r.Kept
			continue
		}
		var changed stamp.Time
		if err := changed.UnmarshalText([]byte(v.LastChanged)); err != nil {
			return nil, err
		}
		replaced, historyKeys = append(replaced, i), append(historyKeys, historyKey(keys[i], changed))
	}
	rows, err := s.history.Get(ctx, historyKeys)
	for i, row := range rows {
		kept[replaced[i]] = row.Value.Kept
	}
	return kept, err
}
