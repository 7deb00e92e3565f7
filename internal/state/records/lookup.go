package records

import (
	"context"

	"trawl/internal/web/weburl"
	"trawl/shared"
)

// Lookup is Versions for an ID as a person gives it.
func (s *Store) Lookup(ctx context.Context, id string) ([]shared.Record, error) {
	versions, err := s.Versions(ctx, id)
	if u, notURL := weburl.Parse(id); err == nil && len(versions) == 0 && notURL == nil {
		// A record without an id is kept under its URL, which has many spellings.
		return s.Versions(ctx, u.Canonical())
	}
	return versions, err
}
