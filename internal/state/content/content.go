// Package content keeps what is too large for a record's item: downloaded files, and long values such
// as a manual's text. Each is one blob, named by the SHA-256 of its bytes, and is written before the record that names it.
//
// In place of a long value the item holds a reference. Nothing above the protocol meets one: the
// records and the feed pass all that they read through Load.
package content

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"unicode/utf8"

	"trawl/internal/port/blob"
)

// Prefix begins the key of every blob. The crawl's name follows.
const Prefix = "files/"

// Store holds one crawl's content. A nil Store leaves references as they are.
type Store struct {
	blobs  blob.Store
	folder string
}

// New returns a crawl's content, or nil if there is no blob store.
func New(blobs blob.Store, crawl string) *Store {
	if blobs == nil {
		return nil
	}
	return &Store{blobs: blobs, folder: Prefix + crawl + "/"}
}

// Hash returns the SHA-256 of data in hexadecimal.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// PutFile keeps a file, and returns its location. The extension is ".pdf" or empty.
func (s *Store) PutFile(ctx context.Context, hash, extension string, data []byte) (string, error) {
	return s.put(ctx, hash+extension, data)
}

// PutFileText keeps the text that was read from a file, so that the same file is never read twice.
func (s *Store) PutFileText(ctx context.Context, hash, text string) error {
	_, err := s.put(ctx, hash+fileTextExtension, []byte(text))
	return err
}

// FileText returns what PutFileText kept, or nothing if that can't be had.
func (s *Store) FileText(ctx context.Context, hash string) string {
	if s == nil {
		return ""
	}
	text, err := s.blobs.Get(ctx, s.blobs.Locate(s.folder+hash+fileTextExtension), 0, -1)
	if err != nil || !utf8.Valid(text) {
		return ""
	}
	return string(text)
}

// put writes a blob unless it is there. On S3 a write costs a dozen reads.
func (s *Store) put(ctx context.Context, name string, data []byte) (string, error) {
	if s == nil {
		return "", errors.New("this state has no place for files or long texts")
	}
	location := s.blobs.Locate(s.folder + name)
	// Exactly one byte from the last on shows that the blob has its full length. After any error it is written.
	if last, err := s.blobs.Get(ctx, location, max(0, int64(len(data))-1), 2); err == nil && len(last) == 1 {
		return location, nil
	}
	location, err := s.blobs.Put(ctx, s.folder+name, data)
	if err != nil {
		return "", fmt.Errorf("keep a file or a long text: %w", err)
	}
	return location, nil
}
