package records

import (
	"context"
	"maps"
	"slices"

	"trawl/internal/port/table"
)

// Origin is the page that a record names, for a frontier that has lost its own list of pages.
type Origin struct {
	Type, Geo, Pool, URL string
	// Own is set when the page is the record's own, and not a listing.
	Own bool
	// Fields names those that have a value.
	Fields []string
}

// EachOrigin visits the origins of the records that are not gone, some at a time.
func (s *Store) EachOrigin(ctx context.Context, visit func([]Origin) error) error {
	return s.records.Scan(ctx, s.crawl.Name+"#", func(rows []*table.Row[record]) error {
		var origins []Origin
		for _, row := range rows {
			r := &row.Value
			if r.Gone {
				continue
			}
			geo, pool := ShardOf(row.Key)
			origins = append(origins, Origin{
				Type: TypeOf(row.Key), Geo: geo, Pool: pool, URL: r.URL, Fields: slices.Collect(maps.Keys(r.Fields)),
				Own: slices.ContainsFunc(r.Sources, func(src source) bool { return !src.Listed }),
			})
		}
		return visit(origins)
	})
}
