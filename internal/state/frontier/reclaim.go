package frontier

import (
	"context"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// A URL fails after maxStrikes leases died with it alone. It is then tried crashRetries more times, in
	// case the fault lay with the workers.
	maxStrikes     = 3
	crashRetries   = 2
	crashRetryWait = 3 * time.Hour
)

// Reclaim frees a lane whose lease has expired, or whose holder is known to be dead.
// A page that kills its worker reports nothing, so with blame a lease that was started
// counts against its batch. The row is updated in place.
func (s *Shard) Reclaim(ctx context.Context, lane *table.Row[Lane], blame bool) error {
	grant := *lane.Value.Lease
	// One death may be a person's kill -9. Another with no progress in between points to a page.
	stuck := grant.Stored == 0
	blame = blame || stuck && (lane.Value.Crashed || lane.Value.SuspectSince != 0)
	if blame && grant.StartedBy != "" && grant.Alone != nil {
		if err := s.strike(ctx, *grant.Alone, grant.ID); err != nil {
			return err
		}
	}
	err := s.lanes.UpdateAll(ctx, []*table.Row[Lane]{lane}, func(rows []*table.Row[Lane]) ([]*table.Row[Lane], error) {
		l := &lane.Value
		if !l.hasLease(grant.ID) {
			return nil, nil
		}
		if l.Lease.StartedBy != "" {
			// The dead lease may have sent requests until its deadline.
			l.LastRequest = min(grant.Deadline, stamp.Now()+1)
			l.CountsInDoubt, l.Crashed = true, stuck
			if blame {
				l.Limit, l.Suspect = max(1, grant.Size/2), true
				l.SuspectSince = stamp.Earliest(l.SuspectSince, grant.Deadline.Add(-leaseTime))
			}
		}
		l.Lease = nil
		err := s.readDueTimes(ctx, l)
		l.wakeIfMiscounted()
		return rows, err
	})
	if err != nil {
		return fmt.Errorf("reclaim the lane of %s: %w", lane.Value.Host, err)
	}
	return nil
}

func (s *Shard) strike(ctx context.Context, request Request, leaseID string) error {
	at, err := s.locate(request)
	if err != nil {
		return err
	}
	row, err := s.pages.One(ctx, at.key)
	if err != nil {
		return err
	}
	now := stamp.Now()
	return s.Begin(LeaseRef{}).apply(ctx, []*table.Row[Page]{row}, func(_ int, row *table.Row[Page]) (*entry, bool) {
		p := &row.Value
		if !row.Exists() {
			*p = Page{Request: request, State: Pending, Due: 1}
		}
		// If it has nothing due, the lease died after its result was stored.
		if p.StruckBy == leaseID || p.Due == 0 || p.Due > now {
			return nil, false
		}
		p.Strikes, p.StruckBy = p.Strikes+1, leaseID
		if p.Strikes < maxStrikes {
			return nil, true
		}
		p.State, p.Reason, p.Due, p.Observed, p.Stored = Failed, reasonCrash, 0, now, now
		p.Detail = fmt.Sprintf("%d workers died or timed out with nothing but this page to do", p.Strikes)
		if p.Strikes >= maxStrikes+crashRetries {
			return nil, true
		}
		p.Due = now.Add(crashRetryWait)
		return &entry{located: at, queue: queueRetry, due: p.Due}, true
	})
}
