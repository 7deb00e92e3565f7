// Package blobtest is the conformance suite of the blob port.
package blobtest

import (
	"errors"
	"testing"

	"trawl/internal/port/blob"
)

// Run checks that a blob reads back whole and in ranges, and that a missing one says so.
func Run(t *testing.T, store blob.Store) {
	location, err := store.Put(t.Context(), "archive/shoes/a b+é#1.warc.gz", []byte("0123456789"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		offset, length int64
		want           string
	}{{0, -1, "0123456789"}, {7, -1, "789"}, {2, 3, "234"}, {2, 0, ""}, {8, 1 << 40, "89"}, {10, -1, ""}, {20, 5, ""}} {
		if got, err := store.Get(t.Context(), location, c.offset, c.length); err != nil || string(got) != c.want {
			t.Errorf("%d bytes from %d: got %q, %v; want %q", c.length, c.offset, got, err, c.want)
		}
	}
	if _, err := store.Get(t.Context(), location+".absent", 0, -1); !errors.Is(err, blob.ErrNotFound) {
		t.Errorf("got %v, want blob.ErrNotFound", err)
	}
}
