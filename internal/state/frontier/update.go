package frontier

import (
	"context"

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
	// sittings holds what TakeSeats planned, and readAhead the items that it read, for Complete.
	sittings  map[table.Key]*sitting
	readAhead map[table.Key]*table.Row[Page]
	// movedOn holds the seated pages that the lease has finished. Their items may not say so.
	movedOn dueTimes
	// repeated is set on meeting an outcome that an earlier delivery stored. That delivery may have died
	// before it wrote the counts.
	repeated bool
	// Region is where the outcomes are being stored.
	Region string
	// Upgraded is since when no region of the crawl has run version 0.1.0. While it is zero, no page gets a seat.
	Upgraded stamp.Time
	// AdmitUntil is when Admit stops and leaves the rest of its links in the inbox; zero is never.
	AdmitUntil stamp.Time
	// Price, if set, replaces that of the leased lane.
	Price *Price
	// Admitted counts the URLs that were new.
	Admitted int
}

// Begin starts an update on behalf of a lease, or of none.
func (s *Shard) Begin(lease LeaseRef) *Update {
	if lease.Epoch != "" {
		s.Enter(lease.Epoch)
	}
	return &Update{Shard: s, lease: lease, pages: map[table.Key]*table.Row[Page]{}, movedOn: dueTimes{}}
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
				next.group = row.Value.Seated.Seat.Group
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
