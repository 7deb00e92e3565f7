package frontier

import (
	"context"
	"fmt"
	"maps"

	"trawl/internal/port/table"
	"trawl/internal/state/budget"
)

// Report ends a lease.
type Report struct {
	Health Health `json:"health"`
	// Reached is how many URLs the lease got to before its window closed; zero if it had time for all.
	Reached int `json:"reached,omitempty"`
	// Broken is set when a part of the batch could not be stored.
	Broken bool `json:"broken,omitempty"`
}

// Progress writes the counts of one part of a batch, whose lease goes on.
func (u *Update) Progress(ctx context.Context, stored int) error {
	u.parts.add(u.lease, u.movedOn)
	return u.updateLane(budget.Closing(ctx), func(l *Lane) (bool, error) {
		if l.hasLease(u.lease.ID) {
			l.Lease.Stored += stored
		}
		return true, nil
	})
}

// Release sweeps the batch's chunks and frees its lane. URLs that were not
// reached stay in their chunks.
func (u *Update) Release(ctx context.Context, report Report) error {
	keys := make([]table.Key, len(u.lease.Chunks))
	for i, sk := range u.lease.Chunks {
		keys[i] = table.Key{PK: u.partition(u.lease.Host), SK: sk}
	}
	chunks, err := u.chunks.Get(ctx, keys)
	if err != nil {
		return err
	}
	maps.Copy(u.movedOn, u.parts.take(u.lease))
	if err := u.sweep(ctx, chunks, u.pages, u.movedOn); err != nil {
		return err
	}
	err = u.updateLane(budget.Closing(ctx), func(l *Lane) (bool, error) {
		if !l.hasLease(u.lease.ID) {
			// The lease is no longer the lane's, but a pause that the host asked for still counts.
			longer := report.Health.Asked && report.Health.PausedUntil > l.PausedUntil
			if longer {
				l.PausedUntil, l.Asked, l.Trouble = report.Health.PausedUntil, true, report.Health.Trouble
			}
			l.wakeIfMiscounted()
			return longer || len(u.leasedCounts) > 0, nil
		}
		l.resize(report.Reached)
		l.Turn, l.Crashed = l.Turn+1, false
		l.Lease, l.Suspect, l.CountsInDoubt = nil, false, l.CountsInDoubt || u.repeated
		l.takeHealth(report.Health)
		if err := u.readDueTimes(ctx, l); err != nil {
			return false, err
		}
		return true, u.recountIfMiscounted(ctx, l)
	})
	if err != nil {
		return err
	}
	return u.recountIfFull(ctx)
}

// resize sets the limit of the next batch. It is twice what a slow host had time for, and it doubles back
// up after a lease that survived.
func (l *Lane) resize(reached int) {
	switch {
	case reached > 0:
		l.Limit = 2 * reached
	case l.Limit > 0 && l.Lease.Size >= l.Limit && 2*l.Limit < MaxBatch:
		l.Limit *= 2
	case l.Lease.Size >= l.Limit:
		l.Limit, l.SuspectSince = 0, 0
	default:
		l.SuspectSince = 0
	}
}

// Abandon frees the lane of a batch that could not be sent or stored. Nothing is
// lost, because its chunks are untouched, and no URL is blamed. Health is nil if
// no request was sent.
func (u *Update) Abandon(ctx context.Context, health *Health) error {
	u.parts.take(u.lease)
	ctx = budget.Closing(ctx)
	return u.updateLane(ctx, func(l *Lane) (bool, error) {
		if !l.hasLease(u.lease.ID) || health == nil && l.Lease.StartedBy != "" {
			return false, nil
		}
		l.Lease = nil
		if health != nil {
			l.CountsInDoubt = true
			l.takeHealth(*health)
		}
		err := u.readDueTimes(ctx, l)
		l.wakeIfMiscounted()
		return true, err
	})
}

// takeHealth stores what a lease learnt of the host, but keeps a longer pause that a late result stored
// meanwhile.
func (l *Lane) takeHealth(h Health) {
	if l.Asked && l.PausedUntil > max(h.PausedUntil, h.LastRequest) {
		h.PausedUntil, h.Asked, h.Trouble = l.PausedUntil, true, l.Trouble
	}
	l.Health = h
}

func (u *Update) updateLane(ctx context.Context, change func(*Lane) (bool, error)) error {
	_, err := u.lanes.Update(ctx, u.laneKey(u.lease.Host), func(row *table.Row[Lane]) (bool, error) {
		row.Value.Host = u.lease.Host
		row.Value.Counts.Add(u.leasedCounts, 1)
		if u.Price != nil {
			row.Value.Price = *u.Price
		}
		return change(&row.Value)
	})
	if err != nil {
		return fmt.Errorf("update the lane of %s: %w", u.lease.Host, err)
	}
	u.leasedCounts = nil
	return nil
}
