// Package sqlite keeps the tables in one local file, which several processes may share.
package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"modernc.org/sqlite"

	"trawl/internal/port/table"
)

// busyTimeout is how long a call waits for another process's write.
const busyTimeout = 15 * time.Second

// Store implements table.Store.
type Store struct {
	// path is as the user gave it, and file is absolute.
	path, file string
	tables     map[table.Name]*queries
	engine     *sqlite.Driver
	sieve      sieve

	// One connection serves all calls, because a second would lose its page cache whenever the first commits.
	mu   sync.Mutex
	conn *conn
	// unlocked is set while the file is read without SQLite's locks.
	unlocked bool
}

func newStore(path string, connect func(*Store) error) (*Store, error) {
	s := &Store{path: path, tables: map[table.Name]*queries{}, engine: &sqlite.Driver{}}
	for _, name := range table.Names() {
		s.tables[name] = queriesFor(name)
	}
	var err error
	s.file, err = filepath.Abs(path)
	if err == nil {
		err = connect(s)
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

// Open opens the file for reading and writing. It creates what is missing, for its owner alone.
func Open(path string) (*Store, error) { return newStore(path, (*Store).connectWriter) }

// OpenReadOnly opens an existing file, or returns fs.ErrNotExist. It works beside
// a running crawl, and on a disk that is full or read-only.
func OpenReadOnly(path string) (*Store, error) { return newStore(path, (*Store).connectReader) }

func (s *Store) connectWriter() error {
	if err := createPrivate(s.file); err != nil {
		return err
	}
	c, err := s.dial("mode=rw", "synchronous = NORMAL", "temp_store = MEMORY",
		// The cache is 20 MB, which the allocator rounds up to twice that. The write-ahead log is
		// merged into the file at 32 MB, and cut back to 40 MB if a reader made it grow.
		"cache_size = -20480", "wal_autocheckpoint = 8192", "journal_size_limit = 41943040")
	if err != nil {
		return err
	}
	if err := c.initialise(); err != nil {
		_ = c.close()
		return err
	}
	s.conn = c
	return nil
}

// createPrivate sets the mode that SQLite copies to its side files. It never opens
// an existing file: closing that would drop this process's locks on it.
func createPrivate(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return created.Close()
}

func (c *conn) initialise() error {
	// A file that is not ours to change is refused before anything is written to it.
	if err := c.checkFormat(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// When two processes switch a new file to WAL together, one fails without waiting.
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(10 * time.Millisecond) {
		if _, err := c.exec("PRAGMA journal_mode = WAL"); err == nil {
			break
		} else if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
	}
	return c.transact("BEGIN IMMEDIATE", func() error {
		err := c.checkFormat()
		if errors.Is(err, fs.ErrNotExist) {
			return c.createTables()
		} else if err == nil {
			// This changes nothing, but fails now if the file is read-only.
			_, err = c.exec("DELETE FROM control WHERE 0")
		}
		return err
	})
}

func (s *Store) connectReader() error {
	if _, err := os.Stat(s.file); err != nil {
		return err
	}
	// With mode=ro SQLite would create its side files, and be unable to remove them.
	c, err := s.dialReader("mode=rw")
	unlocked := cannotWrite(err)
	if unlocked {
		// The locks live in a side file that cannot be made, so no crawl is running here.
		if log, missing := os.Stat(s.file + "-wal"); missing != nil || log.Size() == 0 {
			c, err = s.dialReader("mode=ro&immutable=1")
		} else {
			c, err = s.dialReader("mode=ro&vfs=unix-none", "locking_mode = EXCLUSIVE")
		}
	}
	if err != nil {
		return err
	}
	if s.conn != nil {
		_ = s.conn.close()
	}
	s.conn, s.unlocked = c, unlocked
	return nil
}

func (s *Store) dialReader(options string, pragmas ...string) (*conn, error) {
	c, err := s.dial(options, append(pragmas, "query_only = ON")...)
	if err != nil {
		return nil, err
	}
	if err := c.checkFormat(); err != nil {
		_ = c.close()
		return nil, err
	}
	return c, nil
}

// Close waits for the call in progress. Closing twice is harmless.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		return nil
	}
	c := s.conn
	s.conn = nil
	return s.explain(c.close())
}

// use lends the connection to one call.
func (s *Store) use(ctx context.Context, name table.Name, do func(*conn, *queries) error) error {
	q, ok := s.tables[name]
	if !ok {
		return fmt.Errorf("there is no table %q", name)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.conn == nil {
		return s.explain(fs.ErrClosed)
	}
	// Without locks, only a new connection notices a crawl that has started since.
	if s.unlocked {
		if err := s.connectReader(); err != nil {
			return s.explain(err)
		}
	}
	return s.explain(do(s.conn, q))
}
