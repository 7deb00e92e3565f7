package frontier

import (
	"context"
	"fmt"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Complete stores outcomes. What they yielded must be stored already.
func (u *Update) Complete(ctx context.Context, outcomes []Outcome) error {
	// All URLs of a batch count as visited at one time, so that they can share a chunk.
	// It is later than their old entries, which the sweep then knows to be spent.
	var visited stamp.Time
	var requests []located
	byKey := map[table.Key][]*Outcome{}
	for i := range outcomes {
		o := &outcomes[i]
		request, err := u.locate(o.Request)
		if err != nil {
			return err
		}
		if byKey[request.key] == nil {
			requests = append(requests, request)
		}
		byKey[request.key] = append(byKey[request.key], o)
		visited = max(visited, o.At, o.Basis.Floor+1)
	}
	requests, err := u.closeSeats(ctx, requests, byKey, visited)
	if err != nil {
		return fmt.Errorf("store outcomes: %w", err)
	}
	rows, err := u.readPages(ctx, keysOf(requests))
	if err != nil {
		return fmt.Errorf("read URLs: %w", err)
	}
	parents, err := u.readParents(ctx, rows, byKey)
	if err != nil {
		return err
	}
	wasVacated := make([]bool, len(rows))
	err = u.apply(ctx, rows, func(i int, row *table.Row[Page]) (*entry, bool) {
		p, request, parent := &row.Value, requests[i], parents[row.Key]
		wasVacated[i] = p.Dead.Vacated
		write := false
		for _, o := range byKey[row.Key] {
			write = u.complete(p, o, &request, &parent, visited) || write
		}
		if queued := u.movedOn[row.Key]; !write || p.Due == 0 || p.Due == queued && p.queue() == queueRevisit {
			return nil, write
		}
		request.Request = p.Request
		return &entry{located: request, queue: p.queue(), due: p.Due}, true
	})
	if err != nil {
		return fmt.Errorf("store outcomes: %w", err)
	}
	freed := 0
	for i, row := range rows {
		u.pages[row.Key] = row
		u.remember(&requests[i], &row.Value)
		if vacated := row.Value.Dead.Vacated; vacated && !wasVacated[i] {
			freed++
		} else if wasVacated[i] && !vacated {
			freed--
		}
	}
	for key := range byKey {
		delete(u.sittings, key)
	}
	return u.freePlaces(ctx, freed)
}

// readPages returns the pages' items, and reads only those that TakeSeats has not.
func (u *Update) readPages(ctx context.Context, keys []table.Key) ([]*table.Row[Page], error) {
	unread, err := u.Shard.pages.Get(ctx, slices.DeleteFunc(slices.Clone(keys), func(key table.Key) bool { return u.readAhead[key] != nil }))
	if err != nil {
		return nil, err
	}
	rows := make([]*table.Row[Page], len(keys))
	for i, key := range keys {
		rows[i] = u.readAhead[key]
		if rows[i] == nil {
			rows[i], unread = unread[0], unread[1:]
		}
		delete(u.readAhead, key)
	}
	return rows, nil
}

// complete applies one outcome to its page, and reports whether it was news.
func (u *Update) complete(p *Page, o *Outcome, request *located, parent *Page, visited stamp.Time) bool {
	if p.State == "" {
		p.Request, p.State, p.Reopened = request.Request, Pending, o.Basis.Reopened
	}
	if !p.isNews(o) {
		u.repeated = u.repeated || p.Observed == o.At
		return false
	}
	p.Stored = stamp.Now()
	if len(u.Spec.Failover) > 0 {
		p.Region = u.Region
	}
	wait := u.observe(p, o)
	p.Seated = u.seatedAfter(p, o, request.key)
	if p.State == Pending {
		p.Due = visited.Add(wait)
		return true
	}
	p.Changes = u.changesAfter(p.Changes, o, request.url)
	if !p.Cursor && u.revisitEvery(p, request.url, p.Observed) > 0 {
		p.noteDeath(o, parent)
	}
	u.schedule(p, o, request.url, visited)
	return true
}
