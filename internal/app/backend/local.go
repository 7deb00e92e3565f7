package backend

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/port/table/sqlite"
)

// local keeps each crawl in a SQLite file in one folder. One process at a time works on a crawl.
type local struct {
	folder string
	beside beside
}

// base is the path that all of a crawl's files start with.
func (l local) base(c *crawl.Crawl) string { return filepath.Join(l.folder, c.Name) }

func (l local) database(c *crawl.Crawl) string { return l.base(c) + ".db" }

func (l local) Traits() Traits {
	traits := Traits{Place: l.folder, Flags: l.beside.flags, Remote: l.beside.frontier != nil}
	if l.folder != DefaultFolder {
		traits.Flags = append([]string{"--state", l.folder}, traits.Flags...)
	}
	return traits
}

func (l local) Exists(_ context.Context, c *crawl.Crawl) bool {
	_, err := os.Stat(l.database(c))
	return !errors.Is(err, fs.ErrNotExist)
}

func (l local) Open(ctx context.Context, c *crawl.Crawl, access Access) (*Opened, error) {
	o := &Opened{Where: l.database(c), InFolder: true}
	before, _ := os.Stat(o.Where)
	o.replaced = append(o.replaced, func() bool {
		now, _ := os.Stat(o.Where)
		return !os.SameFile(before, now)
	})
	open := sqlite.Open
	if access == Reading {
		open = sqlite.OpenReadOnly
	}
	tables, err := open(o.Where)
	if access == Reading && errors.Is(err, fs.ErrNotExist) {
		o.readAsEmpty(ctx, c)
		return o, nil
	}
	if err != nil {
		return nil, err
	}
	o.closers = append(o.closers, func() { _ = tables.Close() })
	if err := l.beside.complete(ctx, o, c, access, tables, l.folder); err != nil {
		o.Close()
		return nil, err
	}
	return o, nil
}

func (l local) Announce(ctx context.Context, c *crawl.Crawl) (*worker.Presence, error) {
	presence, err := worker.Exclude(ctx, l.base(c))
	if errors.Is(err, worker.ErrRunning) {
		return nil, fmt.Errorf("crawl %s is already running on the state in %s; wait for that run to end, or stop it", c.Name, l.folder)
	}
	if err != nil {
		return nil, fmt.Errorf("lock the state in %s: %w", l.folder, err)
	}
	return presence, nil
}

func (l local) NoWorker(c *crawl.Crawl) bool { return !worker.Excluded(l.base(c)) }
