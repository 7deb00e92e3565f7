package frontier

import (
	"context"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Update is one run of changes to the frontier: the storing of one result, or the
// admission of some seeds.
type Update struct {
	*Shard
	// lease is the zero value outside a batch.
	lease LeaseRef
	// leasedCounts is how the leased lane's counts have changed. Release or Progress writes it.
	leasedCounts Counts
	// pages holds the items that Complete read, for the sweep.
	pages map[table.Key]*table.Row[Page]
	// repeated is set on meeting an outcome that an earlier delivery stored. That delivery may have died
	// before it wrote the counts.
	repeated bool
	// Region is where the outcomes are being stored.
	Region string
	// AdmitTime is how long Admit works before it leaves the rest in the inbox; zero is no limit.
	AdmitTime time.Duration
	// Admitted counts the URLs that were new.
	Admitted int
}

// Begin starts an update on behalf of a lease, or of none.
func (s *Shard) Begin(lease LeaseRef) *Update {
	if lease.Epoch != "" {
		s.Enter(lease.Epoch)
	}
	return &Update{Shard: s, lease: lease, pages: map[table.Key]*table.Row[Page]{}}
}

// edit changes one page. It returns the entry that the page needs afterwards, if
// any, and whether the page is to be written.
type edit func(i int, row *table.Row[Page]) (next *entry, write bool)

// apply edits pages in the protocol's order: chunks, then lanes, then the pages'
// own items. Those that lose a race go round again from the start.
func (u *Update) apply(ctx context.Context, rows []*table.Row[Page], change edit) error {
	index := make(map[*table.Row[Page]]int, len(rows))
	for i, row := range rows {
		index[row] = i
	}
	// A wake takes along the changes to its lane's counts, before the pages are written, which saves
	// writing the lane twice. corrections holds what is left to write afterwards: the changes of lanes
	// that needed no wake, and the undoing of those whose page lost its race.
	corrections := wakes{}
	before := map[*table.Row[Page]]Counts{}
	var attempted []*table.Row[Page]
	err := u.Shard.pages.UpdateAll(ctx, rows, func(rows []*table.Row[Page]) ([]*table.Row[Page], error) {
		var entries []entry
		moving := wakes{}
		attempted = nil
		for _, row := range rows {
			host := u.hostOf(row.Key)
			if lost, ok := before[row]; ok {
				corrections.of(host).counts.Add(lost, -1)
				delete(before, row)
			}
			var moved Counts
			moved.count(&row.Value, -1)
			next, write := change(index[row], row)
			if next != nil {
				entries = append(entries, *next)
			}
			if write {
				moved.count(&row.Value, 1)
				before[row], attempted = moved, append(attempted, row)
				moving.of(host).counts.Add(moved, 1)
			}
		}
		woken, err := u.enqueue(ctx, entries)
		if err != nil {
			return nil, err
		}
		for host, w := range moving {
			if woken[host] != nil {
				woken[host].counts = w.counts
			} else {
				corrections.of(host).counts.Add(w.counts, 1)
			}
		}
		return attempted, u.wakeOthers(ctx, woken)
	})
	if err != nil {
		return err
	}
	for host, w := range corrections {
		if host == u.lease.Host {
			u.leasedCounts.Add(w.counts, 1)
		}
		if host == u.lease.Host || len(w.counts) == 0 {
			delete(corrections, host)
		}
	}
	return u.wakeOthers(ctx, corrections)
}

// wakeOthers wakes lanes, and keeps the changes to the leased one for its release.
func (u *Update) wakeOthers(ctx context.Context, ws wakes) error {
	skipped, err := u.wake(ctx, ws, u.lease.ID)
	if skipped != nil {
		u.leasedCounts.Add(skipped.counts, 1)
	}
	return err
}

// Complete stores outcomes. What they yielded must be stored already.
func (u *Update) Complete(ctx context.Context, outcomes []Outcome) error {
	// All URLs of a batch get their next due time from one clock reading, so that they share a chunk and
	// none is due later than it.
	var latest stamp.Time
	var requests []located
	byKey := map[table.Key][]*Outcome{}
	for i := range outcomes {
		o := &outcomes[i]
		p, err := u.locate(o.Request)
		if err != nil {
			return err
		}
		if byKey[p.key] == nil {
			requests = append(requests, p)
		}
		byKey[p.key] = append(byKey[p.key], o)
		latest = max(latest, o.At, o.Basis.Floor+1)
	}
	rows, err := u.Shard.pages.Get(ctx, keysOf(requests))
	if err != nil {
		return fmt.Errorf("read URLs: %w", err)
	}
	now := stamp.Now()
	err = u.apply(ctx, rows, func(i int, row *table.Row[Page]) (next *entry, write bool) {
		p, request := &row.Value, requests[i]
		for _, o := range byKey[row.Key] {
			if p.State == "" {
				p.Request, p.State, p.Reopened = request.Request, Pending, o.Basis.Reopened
			}
			if !p.isNews(o) {
				u.repeated = u.repeated || p.Observed == o.At
				continue
			}
			next, write = nil, true
			p.Due, p.Stored = 0, now
			if len(u.Spec.Failover) > 0 {
				p.Region = u.Region
			}
			if wait := u.observe(p, o, request.url, latest); wait >= 0 {
				p.Due, request.Request = latest.Add(wait), p.Request
				next = &entry{located: request, queue: p.queue(), due: p.Due}
			}
		}
		return next, write
	})
	if err != nil {
		return fmt.Errorf("store outcomes: %w", err)
	}
	for i, row := range rows {
		u.pages[row.Key] = row
		u.remember(&requests[i], row.Value.Depth)
	}
	return nil
}

// queue is where the page waits for its due time.
func (p *Page) queue() queue {
	if p.State == Pending || p.Reason == reasonCrash {
		return queueRetry
	}
	return queueRevisit
}
