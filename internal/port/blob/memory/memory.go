// Package memory keeps blobs for as long as the process lasts, for `trawl try` and for tests.
package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"trawl/internal/port/blob"
)

// Store implements blob.Store.
type Store struct {
	mu    sync.Mutex
	blobs map[string][]byte
}

// New returns an empty store.
func New() *Store { return &Store{blobs: map[string][]byte{}} }

// Put implements blob.Store.
func (s *Store) Put(_ context.Context, key string, data []byte) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.blobs[key] = slices.Clone(data)
	return key, nil
}

// Get implements blob.Store.
func (s *Store) Get(_ context.Context, location string, offset, length int64) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, found := s.blobs[location]
	if !found {
		return nil, fmt.Errorf("read %s: %w", location, blob.ErrNotFound)
	}
	data = data[min(offset, int64(len(data))):]
	if length >= 0 {
		data = data[:min(length, int64(len(data)))]
	}
	return slices.Clone(data), nil
}

// Locate implements blob.Store.
func (s *Store) Locate(key string) string { return key }

// Address implements blob.Store.
func (s *Store) Address(location string) string { return location }

// Remove implements blob.Store.
func (s *Store) Remove(_ context.Context, folder string, pick func(name string) bool) (removed int, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key := range s.blobs {
		if name, inside := strings.CutPrefix(key, folder); inside && !strings.Contains(name, "/") && pick(name) {
			delete(s.blobs, key)
			removed++
		}
	}
	return removed, nil
}
