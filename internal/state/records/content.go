package records

import (
	"context"

	"trawl/internal/port/table"
	"trawl/internal/state/content"
)

// ContentOnlyOf returns the blobs that versions in the picked shards name, and no version in another shard does.
func (s *Store) ContentOnlyOf(ctx context.Context, picked func(geo, pool string) bool) (content.Hashes, error) {
	theirs, others := content.Hashes{}, content.Hashes{}
	note := func(rows []*table.Row[record]) error {
		for _, row := range rows {
			if picked(ShardOf(row.Key)) {
				theirs.Note(row.Value.Fields)
			} else {
				others.Note(row.Value.Fields)
			}
		}
		return nil
	}
	// Records are read first: a version that has left them by then is in history.
	if err := s.records.Scan(ctx, s.crawl.Name+"#", note); err != nil {
		return nil, err
	}
	if err := s.history.Scan(ctx, s.crawl.Name+"#", note); err != nil {
		return nil, err
	}
	for hash := range others {
		delete(theirs, hash)
	}
	return theirs, nil
}
