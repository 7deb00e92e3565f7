package content

import (
	"context"
	"encoding/json"
	"strings"
)

// Blob is a file or a long value that a stored field names.
type Blob struct{ name name }

// Named returns the blob that a stored value names, if it is one of the crawl's.
func (s *Store) Named(value json.RawMessage) (Blob, bool) {
	n, named := parseName(value)
	return Blob{n}, named && strings.HasSuffix(n.location, s.folder+n.hash+n.extension)
}

// Location is where this store has the blob, or would put it.
func (s *Store) Location(b Blob) string {
	return s.blobs.Locate(s.folder + b.name.hash + b.name.extension)
}

// ValueOf returns the value that names the blob in this store.
func (s *Store) ValueOf(b Blob) json.RawMessage {
	if b.name.isReference {
		return quote(marker + s.Location(b))
	}
	return quote(s.Location(b))
}

// Take copies a blob from another store, and a file's text with it. It returns a *LostError if that has lost the blob.
func (s *Store) Take(ctx context.Context, from *Store, b Blob) error {
	// Blobs are written whole or not at all, so one byte shows that an earlier copy has brought it.
	if _, err := s.blobs.Get(ctx, s.Location(b), 0, 1); err == nil {
		return nil
	}
	data, err := from.read(ctx, b.name)
	if err != nil {
		return err
	}
	if !b.name.isReference {
		if text := from.FileText(ctx, b.name.hash); text != "" {
			if err := s.PutFileText(ctx, b.name.hash, text); err != nil {
				return err
			}
		}
	}
	_, err = s.blobs.Put(ctx, s.folder+b.name.hash+b.name.extension, data)
	return err
}
