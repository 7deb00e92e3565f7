// Package blob is the port for what is too large for a table or a message.
package blob

import (
	"context"
	"errors"
)

// ErrNotFound means that the blob was never written, or has expired.
var ErrNotFound = errors.New("no such blob")

// Store holds immutable blobs.
type Store interface {
	// Put stores data whole or not at all, under a slash-separated key, and
	// returns its location: "s3://bucket/key", or the key itself on disk.
	Put(ctx context.Context, key string, data []byte) (location string, err error)
	// Get reads length bytes from offset, or all the rest if length is negative.
	Get(ctx context.Context, location string, offset, length int64) ([]byte, error)
	// Locate returns the location that Put would return for a key.
	Locate(key string) string
	// Address spells a location for other programs: an absolute path, or "s3://bucket/key".
	Address(location string) string
	// Remove deletes the blobs directly in a folder, such as "files/shoes/", whose names pick accepts, and counts them.
	Remove(ctx context.Context, folder string, pick func(name string) bool) (int, error)
}
