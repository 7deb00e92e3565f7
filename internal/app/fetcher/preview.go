package fetcher

import (
	"cmp"
	"context"

	"trawl/internal/stage/message"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/shared"
)

// Preview returns the records that one observation makes, by storing them as a crawl
// would. The state must be an empty one in memory.
func Preview(ctx context.Context, s *state.State, shard *frontier.Shard, o *message.Observation) (stored []shared.Record, err error) {
	page := &records.Observation{Requested: o.Request.URL, URL: cmp.Or(o.Location, o.Request.URL), At: o.At, Sightings: o.Sightings}
	if _, err := s.Records.Merge(ctx, shard.Spec, []*records.Observation{page}); err != nil {
		return nil, err
	}
	err = s.Records.Each(ctx, records.Filter{}, func(r shared.Record) error {
		stored = append(stored, r)
		return nil
	})
	return stored, err
}
