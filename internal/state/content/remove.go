package content

import (
	"context"
	"encoding/json"
	"strings"
)

// Hashes is a set of blobs. A file and its text count as one.
type Hashes map[string]bool

// Note adds the blobs that a stored record's fields name.
func (h Hashes) Note(fields map[string]json.RawMessage) {
	for _, value := range fields {
		if n, named := parseName(value); named {
			h[n.hash] = true
		}
	}
}

// Remove deletes the crawl's blobs whose hashes pick accepts, and counts them.
func (s *Store) Remove(ctx context.Context, pick func(hash string) bool) (int, error) {
	if s == nil {
		return 0, nil
	}
	return s.blobs.Remove(ctx, s.folder, func(name string) bool {
		hash, _, _ := strings.Cut(name, ".")
		return pick(hash)
	})
}
