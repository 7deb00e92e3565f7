package records

import (
	"context"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/content"
	"trawl/shared"
)

// Some returns some of the current records of a type, or of all types if it is empty, and where
// to go on. It is Each for a reader that must stop and resume. The zero Key starts a scan and ends it.
func (s *Store) Some(ctx context.Context, recordType string, after table.Key) (found []shared.Record, next table.Key, err error) {
	prefix := s.crawl.Name + "#"
	if recordType != "" {
		prefix += recordType + "#"
	}
	items, next, err := s.records.Store.Scan(ctx, table.Records, prefix, after)
	if err != nil {
		return nil, next, err
	}
	rows := make([]*table.Row[record], len(items))
	for i, item := range items {
		rows[i], err = table.Decode[record](item)
		if err != nil {
			return nil, next, err
		}
	}
	if err := catchUp(ctx, s.visits.Reader(), rows); err != nil {
		return nil, next, err
	}
	size := 0
	for i, row := range rows {
		r := s.export(row)
		if err := s.Content.Load(ctx, &r); err != nil {
			return nil, next, err
		}
		found, size = append(found, r), size+len(r.Fields)
		if size > content.PageBytes && i < len(items)-1 {
			return found, row.Key, nil
		}
	}
	return found, next, nil
}

// EventID returns the ID of the event that made a version.
func (s *Store) EventID(r shared.Record) string {
	var changed stamp.Time
	_ = changed.UnmarshalText([]byte(r.LastChanged)) // trawl wrote the time, so it is valid.
	return Version{Key: s.key(&crawl.Shard{Geo: r.Geo, Pool: r.Pool}, r.Type, r.ID), At: changed}.eventID(r.Version)
}
