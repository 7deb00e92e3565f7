package records

import (
	"context"
	"errors"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/visits"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// Filter narrows a read. Its zero value is every current record.
type Filter struct {
	Type, Geo string
	// Since keeps the versions that changed at or after it.
	Since stamp.Time
	// History adds the versions that were replaced.
	History bool
}

// Each visits records without holding them all. Replaced versions come first.
func (s *Store) Each(ctx context.Context, filter Filter, visit func(shared.Record) error) error {
	visit = s.Content.Loading(ctx, visit)
	prefix := s.crawl.Name + "#"
	if filter.Type != "" {
		prefix += filter.Type + "#"
	}
	seats := s.visits.Reader()
	emit := func(rows []*table.Row[record]) error { return s.visitRows(ctx, seats, rows, filter, visit) }
	if filter.History {
		err := s.history.Scan(ctx, prefix, func(rows []*table.Row[record]) error {
			rows, err := s.visibleHistory(ctx, rows)
			if err != nil {
				return err
			}
			return emit(rows)
		})
		if err != nil {
			return err
		}
	}
	return s.records.Scan(ctx, prefix, emit)
}

// EachOf is Each for the current records with these keys, which it reads without a scan.
func (s *Store) EachOf(ctx context.Context, keys []table.Key, filter Filter, visit func(shared.Record) error) error {
	visit = s.Content.Loading(ctx, visit)
	seats := s.visits.Reader()
	for keys := range slices.Chunk(keys, mergeSize) {
		rows, err := s.records.Get(ctx, keys)
		if err != nil {
			return err
		}
		if err := s.visitRows(ctx, seats, rows, filter, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) visitRows(ctx context.Context, seats *visits.Reader, rows []*table.Row[record], filter Filter, visit func(shared.Record) error) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *table.Row[record]) bool {
		geo, _ := ShardOf(row.Key)
		return !row.Exists() || row.Value.LastChanged < filter.Since || filter.Geo != "" && geo != filter.Geo
	})
	if err := catchUp(ctx, seats, rows); err != nil {
		return err
	}
	for _, row := range rows {
		if err := visit(s.export(row)); err != nil {
			return err
		}
	}
	return nil
}

// Versions returns every kept version of one ID, by type, shard and age.
func (s *Store) Versions(ctx context.Context, id string) ([]shared.Record, error) {
	var versions []shared.Record
	for _, recordType := range s.crawl.Types() {
		partition := table.Range{PK: table.Join(s.crawl.Name, recordType, id)}
		current, err := s.records.Range(ctx, partition)
		if err != nil {
			return nil, err
		}
		if err := catchUp(ctx, s.visits.Reader(), current); err != nil {
			return nil, err
		}
		old, err := s.history.Range(ctx, partition)
		if err != nil {
			return nil, err
		}
		old, err = s.visibleHistory(ctx, old)
		if err != nil {
			return nil, err
		}
		rows := slices.Concat(old, current)
		slices.SortStableFunc(rows, func(a, b *table.Row[record]) int {
			return strings.Compare(currentKey(a.Key).SK, currentKey(b.Key).SK)
		})
		for _, row := range rows {
			versions = append(versions, s.export(row))
		}
	}
	return versions, s.Content.LoadVersions(ctx, versions)
}

// visibleHistory drops expired versions, and the copies of current versions that a
// crash between the history write and the record's write leaves behind.
func (s *Store) visibleHistory(ctx context.Context, history []*table.Row[record]) ([]*table.Row[record], error) {
	keys := table.Keys(history)
	for i := range keys {
		keys[i] = currentKey(keys[i])
	}
	current, err := s.records.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	var kept []*table.Row[record]
	for i, row := range history {
		expired := row.Value.KeepUntil != 0 && row.Value.KeepUntil <= stamp.Now()
		if !expired && row.Value.LastChanged != current[i].Value.LastChanged {
			kept = append(kept, row)
		}
	}
	return kept, nil
}

// ShardOf returns the geo and pool of an item of the records or history table.
func ShardOf(key table.Key) (geo, pool string) {
	geo, rest, _ := strings.Cut(key.SK, "#")
	pool, _, _ = strings.Cut(rest, "#")
	return geo, pool
}

func currentKey(key table.Key) table.Key { return table.Key{PK: key.PK, SK: table.Join(ShardOf(key))} }

// export gives a record its public form. A current one must have been through catchUp.
func (s *Store) export(row *table.Row[record]) shared.Record {
	r := &row.Value
	recordType := TypeOf(row.Key)
	geo, pool := ShardOf(row.Key)
	return shared.Record{
		Type: recordType, ID: r.ID, Geo: geo, Pool: pool, State: s.state(r), Version: r.Version, URL: r.URL, Region: r.Region,
		FirstSeen: r.FirstSeen.String(), LastSeen: r.LastSeen.String(), LastChanged: r.LastChanged.String(),
		Fields: Object(s.fields[recordType], r.unpack()),
	}
}

// state returns live, stale or gone. A replaced version, which has no sources, never goes stale.
func (s *Store) state(r *record) string {
	if r.Gone {
		return shared.Gone
	}
	if u, err := weburl.Parse(r.URL); err == nil && len(r.Sources) > 0 {
		if every := r.period(s.crawl.RevisitRule(u.Target())); every > 0 && stamp.Now() > r.LastSeen.Add(2*every) {
			return shared.Stale
		}
	}
	return shared.Live
}

// Has reports whether any record of a type is stored, as there may be of one that
// the crawl file has dropped.
func (s *Store) Has(ctx context.Context, recordType string) bool {
	found := errors.New("found")
	return errors.Is(s.Each(ctx, Filter{Type: recordType}, func(shared.Record) error { return found }), found)
}
