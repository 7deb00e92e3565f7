// Package disk keeps blobs as files in one folder.
package disk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"trawl/internal/port/blob"
)

// Store implements blob.Store. No key or symbolic link leads out of its folder.
type Store struct {
	dir string
}

// New returns a store in dir. The folder is created by the first Put.
func New(dir string) *Store { return &Store{dir} }

// Put implements blob.Store. Only the owner can read what it creates.
func (s *Store) Put(ctx context.Context, key string, data []byte) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if err := s.put(filepath.FromSlash(key), data); err != nil {
		return "", fmt.Errorf("write %s in %s: %w", key, s.dir, err)
	}
	return key, nil
}

func (s *Store) put(name string, data []byte) error {
	if !filepath.IsLocal(name) {
		return errors.New("the key leads out of the folder")
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	partial := filepath.Join(filepath.Dir(name), "."+rand.Text()+".partial")
	file, err := root.OpenFile(partial, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = cmp.Or(err, file.Sync(), file.Close())
	if err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return err
}

// Get implements blob.Store. A range that passes the end is cut short there.
func (s *Store) Get(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	data, err := s.get(filepath.FromSlash(location), offset, length)
	if errors.Is(err, fs.ErrNotExist) {
		err = blob.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("read %s in %s: %w", location, s.dir, err)
	}
	return data, nil
}

func (s *Store) get(name string, offset, length int64) ([]byte, error) {
	if offset < 0 {
		return nil, fmt.Errorf("offset %d is negative", offset)
	}
	file, err := os.OpenInRoot(s.dir, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if length < 0 {
		length = math.MaxInt64
	}
	return io.ReadAll(io.NewSectionReader(file, offset, length))
}

// Locate implements blob.Store.
func (s *Store) Locate(key string) string { return key }

// Address implements blob.Store.
func (s *Store) Address(location string) string {
	path := filepath.Join(s.dir, filepath.FromSlash(location))
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Remove implements blob.Store.
func (s *Store) Remove(ctx context.Context, folder string, pick func(name string) bool) (int, error) {
	removed, err := s.remove(ctx, filepath.FromSlash(folder), pick)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return removed, fmt.Errorf("delete from %s in %s: %w", folder, s.dir, err)
	}
	return removed, nil
}

func (s *Store) remove(ctx context.Context, folder string, pick func(name string) bool) (removed int, _ error) {
	root, err := os.OpenRoot(s.dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	entries, err := fs.ReadDir(root.FS(), filepath.ToSlash(filepath.Clean(folder)))
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		if entry.IsDir() || !pick(entry.Name()) {
			continue
		}
		if err := cmp.Or(ctx.Err(), root.Remove(filepath.Join(folder, entry.Name()))); err != nil {
			return removed, err
		}
		removed++
	}
	_ = root.Remove(filepath.Clean(folder)) // It stays unless it is empty.
	return removed, nil
}
