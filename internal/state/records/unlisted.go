package records

import (
	"context"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Listed returns the live sightings of the rules that have `unlisted: gone`.
func (s *Store) Listed(sightings []Sighting) (items []Ref) {
	for _, seen := range sightings {
		if r := s.unedited(seen.Type, seen.Rule, seen.Signature); r != nil && r.UnlistedGone && seen.Live() {
			items = append(items, seen.Ref)
		}
	}
	return items
}

// Unlist marks as gone the items that a listing has lacked since a time, unless their rule
// has seen them on another page meanwhile. It returns the own pages of those that are gone.
func (s *Store) Unlist(ctx context.Context, shard *crawl.Shard, items []Ref, listing string, since stamp.Time) (ownPages []string, err error) {
	if len(items) == 0 {
		return nil, nil
	}
	// It is dated back so that a later sighting prevails. As a replay, its version is dated now.
	page := &Observation{Requested: listing, URL: listing, At: since, Replay: true}
	keys := make([]table.Key, len(items))
	for i, item := range items {
		page.Sightings, keys[i] = append(page.Sightings, Sighting{Ref: item, Kind: unlisted}), s.key(shard, item.Type, item.ID)
	}
	if _, err := s.Merge(ctx, shard, []*Observation{page}); err != nil {
		return nil, err
	}
	rows, err := s.records.Get(ctx, keys)
	for i, row := range rows {
		fromOwnPage := func(src source) bool {
			r := s.rule(items[i].Type, src.Rule)
			return !src.Listed && r != nil && !r.UnlistedGone
		}
		if row.Value.Gone && slices.ContainsFunc(row.Value.Sources, fromOwnPage) {
			ownPages = append(ownPages, row.Value.URL)
		}
	}
	return ownPages, err
}
