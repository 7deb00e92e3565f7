package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// patience outlasts a restart, and is short enough for a lease that waited for it to be stored before it expires.
	patience = time.Minute
	// briefOutage is not worth a warning, and is all that a process which was told to stop waits for.
	briefOutage = 3 * time.Second
	// The wait between two tries doubles from firstWait to longestWait.
	firstWait, longestWait = 10 * time.Millisecond, 500 * time.Millisecond
)

// Patient repeats calls while their server is away, so that a restart costs a crawl nothing but the time.
// It may lie beneath the budget's meter, because no server bills a second attempt.
type Patient struct {
	tables   Tables
	stopping <-chan struct{}
	warn     func(string)

	mu sync.Mutex
	// awaySince is zero while the server answers. All calls share it, so that
	// a worker which gives up does not wait again for each lease that it holds.
	awaySince time.Time
	warned    bool
}

// NewPatient wraps tables. Once stopping is closed, an outage is waited for only briefly.
func NewPatient(tables Tables, stopping <-chan struct{}, warn func(string)) *Patient {
	return &Patient{tables: tables, stopping: stopping, warn: warn}
}

func (p *Patient) persist(ctx context.Context, call func() error) error {
	for try := 0; ; try++ {
		err := call()
		if ctx.Err() != nil || !p.waitsFor(err) {
			return err
		}
		if err := stamp.Sleep(ctx, stamp.Doubled(firstWait, try, longestWait)); err != nil {
			return err
		}
	}
}

// waitsFor notes how a call ended, and reports whether to try it again.
func (p *Patient) waitsFor(err error) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !errors.Is(err, ErrUnreachable) {
		p.awaySince, p.warned = time.Time{}, false
		return false
	}
	if p.awaySince.IsZero() {
		p.awaySince = time.Now()
	}
	away := time.Since(p.awaySince)
	if away < briefOutage {
		return true
	}
	select {
	case <-p.stopping:
		return false
	default:
	}
	if !p.warned {
		p.warned = true
		p.warn(fmt.Sprintf("%v; waiting up to %.0f seconds for it", err, patience.Seconds()))
	}
	return away < patience
}

// Get implements table.Store.
func (p *Patient) Get(ctx context.Context, name table.Name, keys []table.Key) (items []table.Item, err error) {
	err = p.persist(ctx, func() error {
		items, err = p.tables.Get(ctx, name, keys)
		return err
	})
	return items, err
}

// Range implements table.Store.
func (p *Patient) Range(ctx context.Context, name table.Name, r table.Range) (items []table.Item, err error) {
	err = p.persist(ctx, func() error {
		items, err = p.tables.Range(ctx, name, r)
		return err
	})
	return items, err
}

// Scan implements table.Store.
func (p *Patient) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) (items []table.Item, next table.Key, err error) {
	err = p.persist(ctx, func() error {
		items, next, err = p.tables.Scan(ctx, name, prefix, after)
		return err
	})
	return items, next, err
}

// Due implements table.Store.
func (p *Patient) Due(ctx context.Context, stripe, upTo string, limit int) (entries []table.Entry, err error) {
	err = p.persist(ctx, func() error {
		entries, err = p.tables.Due(ctx, stripe, upTo, limit)
		return err
	})
	return entries, err
}

// Write implements table.Store. A server takes a call's writes together, so all are sent again, and
// each that was applied recognises its own token.
func (p *Patient) Write(ctx context.Context, name table.Name, writes []table.Write) (outcomes []error) {
	// The last attempt's outcomes say all that the error would.
	_ = p.persist(ctx, func() error {
		outcomes = p.tables.Write(ctx, name, writes)
		return errors.Join(outcomes...)
	})
	return outcomes
}

// Expire implements Tables.
func (p *Patient) Expire(ctx context.Context, now time.Time) error {
	return p.persist(ctx, func() error { return p.tables.Expire(ctx, now) })
}
