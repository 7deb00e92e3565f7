package sqlite

import (
	"context"
	"database/sql/driver"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"modernc.org/sqlite"

	"trawl/internal/port/table"
)

const (
	// siftRows is how many rows one statement reads. A longer one would keep a running crawl's log from being merged.
	siftRows = 20_000
	// maxSifters bounds the connections that share one pass.
	maxSifters = 4
)

// sieve is the SQL function "keep", through which SQLite shows a body to Go without copying it. A function
// can't be removed from the driver, so all of a store's passes share one, and take turns.
type sieve struct {
	mu sync.Mutex
	// engine has the function. It is nil until the first pass.
	engine *sqlite.Driver
	keep   func(body []byte) bool
}

func (v *sieve) register() error {
	if v.engine != nil {
		return nil
	}
	v.engine = &sqlite.Driver{}
	call := func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		return v.keep(row(args).blob(0)), nil
	}
	return v.engine.RegisterFunction("keep", &sqlite.FunctionImpl{NArgs: 1, Scalar: call, VolatileArgs: true})
}

// Sift implements table.Sifter. It reads the rows in the file's order, on connections of its own, so other calls need not wait.
func (s *Store) Sift(ctx context.Context, name table.Name, prefix string, keep func([]byte) bool, found func(table.Key)) error {
	var lastRow int64
	err := s.use(ctx, name, func(c *conn, _ *queries) error {
		return c.query("SELECT max(rowid) FROM "+string(name), func(r row) bool {
			lastRow = r.integer(0)
			return false
		})
	})
	if err != nil {
		return err
	}
	s.sieve.mu.Lock()
	defer s.sieve.mu.Unlock()
	s.sieve.keep = keep
	if err := s.sieve.register(); err != nil {
		return err
	}
	var taken atomic.Int64
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for range min(int64(runtime.GOMAXPROCS(0)), maxSifters, lastRow/siftRows+1) {
		group.Go(func() error {
			reader := &Store{path: s.path, file: s.file, tables: s.tables, engine: s.sieve.engine}
			if err := reader.connectReader(); err != nil {
				return s.explain(err)
			}
			defer reader.Close()
			for {
				from := taken.Add(siftRows) - siftRows
				if from >= lastRow {
					return nil
				}
				keys, err := reader.siftAfter(ctx, name, from, prefix)
				if err != nil {
					return err
				}
				mu.Lock()
				for _, key := range keys {
					found(key)
				}
				mu.Unlock()
			}
		})
	}
	return group.Wait()
}

// siftAfter sifts the siftRows rows that follow a row number.
func (s *Store) siftAfter(ctx context.Context, name table.Name, from int64, prefix string) (keys []table.Key, err error) {
	err = s.use(ctx, name, func(c *conn, _ *queries) error {
		return c.query("SELECT pk, sk FROM "+string(name)+" WHERE rowid > ? AND rowid <= ? AND keep(body)", func(r row) bool {
			if strings.HasPrefix(r.text(0), prefix) {
				keys = append(keys, table.Key{PK: r.text(0), SK: r.text(1)})
			}
			return true
		}, from, from+siftRows)
	})
	return keys, err
}
