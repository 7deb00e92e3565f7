package deletion

import (
	"context"

	"trawl/internal/state"
	"trawl/internal/state/regions"
)

// removeFiles deletes the files and long texts that only the selected shards have, and counts them. It
// goes before the records, which are all that tells a second try whose the files were.
func removeFiles(ctx context.Context, s *state.State, picked Selection) (int, error) {
	whole := picked == Selection{}
	// The whole crawl also takes what no record names any more.
	everything := func(string) bool { return true }
	if whole && (s.Crawl.KeepsFiles() || s.Region == regions.Local) {
		return s.Records.Content.Remove(ctx, everything)
	}
	// A crawl that has no files needs no right to list a bucket.
	doomed, err := s.Records.ContentOnlyOf(ctx, picked.Covers)
	if err != nil || len(doomed) == 0 {
		return 0, err
	}
	if whole {
		return s.Records.Content.Remove(ctx, everything)
	}
	return s.Records.Content.Remove(ctx, func(hash string) bool { return doomed[hash] })
}
