package frontier

import (
	"context"
	"fmt"

	"trawl/internal/port/table"
	"trawl/internal/state/budget"
)

// Report ends a lease.
type Report struct {
	Health Health `json:"health"`
	// Reached is how many URLs it got to before its window closed; zero if it had time for all.
	Reached int `json:"reached,omitempty"`
	// Broken is set when a part of the batch could not be stored.
	Broken bool `json:"broken,omitempty"`
}

// Progress writes the counts of one part of a batch, whose lease goes on.
func (u *Update) Progress(ctx context.Context, stored, growth int) error {
	return u.updateLane(ctx, func(l *Lane) (bool, error) {
		if l.shows(u.lease.ID) {
			l.Lease.Stored += stored
			l.Growth = growth
		}
		return true, nil
	})
}

// Release sweeps the batch's chunks and frees its lane. URLs that were not
// reached stay in their chunks.
func (u *Update) Release(ctx context.Context, report Report, growth int) error {
	keys := make([]table.Key, len(u.lease.Chunks))
	for i, sk := range u.lease.Chunks {
		keys[i] = table.Key{PK: u.partition(u.lease.Host), SK: sk}
	}
	chunks, err := u.chunks.Get(ctx, keys)
	if err != nil {
		return err
	}
	if err := u.sweep(ctx, chunks, u.pages); err != nil {
		return err
	}
	return u.updateLane(budget.Closing(ctx), func(l *Lane) (bool, error) {
		if !l.shows(u.lease.ID) {
			// Too late to free the lane, but not to pass on what the host asked for.
			longer := report.Health.Asked && report.Health.PausedUntil > l.PausedUntil
			if longer {
				l.PausedUntil, l.Asked, l.Trouble = report.Health.PausedUntil, true, report.Health.Trouble
			}
			l.queryCounts()
			return longer || len(u.own) > 0, nil
		}
		l.resize(report.Reached)
		if len(u.pages) > 0 {
			l.Growth = growth
		}
		l.Lease, l.Suspect, l.Drift = nil, false, l.Drift || u.repeated
		l.takeHealth(report.Health)
		if err := u.settle(ctx, l); err != nil {
			return false, err
		}
		return true, u.mendCounts(ctx, l)
	})
}

// resize lets the batch grow back after a lease that lived, up to twice what the host has time for.
func (l *Lane) resize(reached int) {
	switch {
	case reached > 0:
		l.Limit = 2 * reached
	case l.Limit > 0 && l.Lease.Size >= l.Limit && 2*l.Limit < MaxBatch:
		l.Limit *= 2
	case l.Lease.Size >= l.Limit:
		l.Limit, l.Frozen = 0, 0
	default:
		l.Frozen = 0
	}
}

// Abandon frees the lane of a batch that could not be sent or stored. Nothing is
// lost, because its chunks are untouched, and no URL is blamed. Health is nil if
// no request was sent.
func (u *Update) Abandon(ctx context.Context, health *Health) error {
	ctx = budget.Closing(ctx)
	return u.updateLane(ctx, func(l *Lane) (bool, error) {
		if !l.shows(u.lease.ID) || health == nil && l.Lease.StartedBy != "" {
			return false, nil
		}
		l.Lease = nil
		if health != nil {
			l.Drift = true
			l.takeHealth(*health)
		}
		err := u.settle(ctx, l)
		l.queryCounts()
		return true, err
	})
}

// takeHealth keeps a pause that a late result passed on meanwhile.
func (l *Lane) takeHealth(h Health) {
	if l.Asked && l.PausedUntil > max(h.PausedUntil, h.LastRequest) {
		h.PausedUntil, h.Asked, h.Trouble = l.PausedUntil, true, l.Trouble
	}
	l.Health = h
}

func (u *Update) updateLane(ctx context.Context, change func(*Lane) (bool, error)) error {
	_, err := u.lanes.Update(ctx, u.laneKey(u.lease.Host), func(row *table.Row[Lane]) (bool, error) {
		row.Value.Host = u.lease.Host
		row.Value.Counts.Add(u.own, 1)
		return change(&row.Value)
	})
	if err != nil {
		return fmt.Errorf("update the lane of %s: %w", u.lease.Host, err)
	}
	u.own = nil
	return nil
}
