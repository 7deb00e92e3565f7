package records

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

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

// ReplaceBlobs returns the body of a stored version, with each field that may name a blob passed through replace.
func ReplaceBlobs(it table.Item, replace func(json.RawMessage) json.RawMessage) ([]byte, error) {
	if !bytes.Contains(it.Body, []byte(content.Prefix)) {
		return it.Body, nil
	}
	row, err := table.Decode[record](it)
	if err != nil {
		return nil, err
	}
	// The order is fixed, so that replace sees the same values in the same order each time.
	for _, field := range slices.Sorted(maps.Keys(row.Value.Fields)) {
		row.Value.Fields[field] = replace(row.Value.Fields[field])
	}
	return table.Marshal(&row.Value)
}
