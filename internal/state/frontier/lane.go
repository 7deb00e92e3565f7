package frontier

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Lane is one host within a shard. Its lease is both the pop and the politeness lock.
type Lane struct {
	Host string `json:"host"`
	// Work is when its first new URL or retry is due, and Revisit its first revisit.
	Work    stamp.Time `json:"work,omitempty"`
	Revisit stamp.Time `json:"revisit,omitempty"`
	// NextRequest is the earliest that the host may hear from this shard.
	NextRequest stamp.Time `json:"next_request,omitempty"`
	Lease       *Grant     `json:"lease,omitempty"`
	// Leases counts the leases ever given. When the lane changes under a claimer, this tells it whether
	// the lane was only woken or another claimer has leased it.
	Leases int `json:"leases,omitempty"`
	// Turn counts the leases that ended well. It picks the kind of work that goes first in a batch.
	Turn int `json:"turn,omitempty"`
	Health
	// Limit caps the size of the next batch; zero is no cap.
	Limit int `json:"limit,omitempty"`
	// Crashed is set when the last lease's worker died before it had stored anything.
	Crashed bool `json:"crashed,omitempty"`
	// Suspect is set after a lease died, perhaps of one of its pages. The next lease then gets an
	// invocation to itself.
	Suspect bool `json:"suspect,omitempty"`
	// SuspectSince is when the lease that died was given. Revisits that fall due later wait until the page
	// to blame is found, or they would keep pushing it out of the shrinking batch.
	SuspectSince stamp.Time `json:"frozen,omitempty"`
	Price        Price      `json:"price,omitzero"`
	Counts       Counts     `json:"counts,omitempty"`
	// CountsInDoubt is set when a crash may have put Counts out.
	CountsInDoubt bool `json:"drift,omitempty"`
}

// Price is what a lane's pages cost, in write units of one replica. Zero is unknown.
type Price struct {
	// Typical is the mean over the last batch. It sizes the next.
	Typical int `json:"typical,omitempty"`
	// Next is the least for a page that the budget had no room for. The lane waits until there is.
	Next int `json:"next,omitempty"`
}

// Grant is what a lane's item records of its current lease.
type Grant struct {
	ID string `json:"id"`
	// Holder is the claimer, and Message groups the leases that were sent together.
	Holder  string `json:"holder"`
	Message string `json:"message"`
	// No request is sent after Deadline. After Expires the lane may be leased again.
	Deadline stamp.Time `json:"deadline"`
	Expires  stamp.Time `json:"expires"`
	// Ends is when its last request should go, at the host's pace.
	Ends stamp.Time `json:"ends"`
	// Size is its number of URLs, and Stored how many of them are in already.
	Size   int `json:"size"`
	Stored int `json:"stored,omitempty"`
	// Cost is the write units that storing it is expected to take.
	Cost int64 `json:"cost"`
	// Alone is set when the lease has one URL and an invocation to itself. If it dies, that URL is to
	// blame.
	Alone *Request `json:"alone,omitempty"`
	// StartedBy is set by the one fetch that runs it.
	StartedBy string `json:"started_by,omitempty"`
}

// lead is how long before its next request a lane may be leased, so that the
// trip through the queue is spent on the wait.
const lead = 2 * time.Second

// Due is when the lane is next worth leasing, counting revisits up to a time. Zero is never.
func (l *Lane) Due(revisitsUntil stamp.Time) stamp.Time {
	due := l.Work
	if l.Revisit <= revisitsUntil {
		due = stamp.Earliest(due, l.Revisit)
	}
	if due == 0 {
		return 0
	}
	return max(due, l.NextRequest.Add(-lead), l.PausedUntil)
}

func (l *Lane) hasLease(leaseID string) bool { return l.Lease != nil && l.Lease.ID == leaseID }

// setNextRequest works out when the host may next be sent a request.
func (s *Shard) setNextRequest(l *Lane) {
	l.NextRequest = s.nextRequest(l.Host, l.Health)
}

// readDueTimes sets the lane's due times from the heads of its queues. The caller read the lane before
// this and writes it on that token, so a wake in between makes it start over.
func (s *Shard) readDueTimes(ctx context.Context, l *Lane) error {
	l.Work, l.Revisit = 0, 0
	for _, q := range []queue{queueNew, queueRetry, queueRevisit} {
		if q == queueRetry && l.Work != 0 {
			continue
		}
		heads, err := s.chunks.Range(ctx, table.Range{PK: s.partition(l.Host), Prefix: string(q), Limit: 1})
		if err != nil {
			return fmt.Errorf("read the queue of %s: %w", l.Host, err)
		}
		switch {
		case len(heads) == 0:
		case q == queueRevisit:
			l.Revisit = heads[0].Value.Due
		case q == queueNew:
			// Use the present, and not the chunk's time: a lane with a long backlog must not count as one
			// that was kept waiting.
			l.Work = stamp.Now()
		default:
			l.Work = heads[0].Value.Due
		}
	}
	s.setNextRequest(l)
	return nil
}

// wake is a change to make to a lane: earlier due times for new chunks, and changes to its counts.
type wake struct {
	work, revisit stamp.Time
	counts        Counts
}

func (w *wake) due(q queue, at stamp.Time) {
	if q == queueRevisit {
		w.revisit = stamp.Earliest(w.revisit, at)
	} else {
		w.work = stamp.Earliest(w.work, at)
	}
}

// wakes holds a wake for each host.
type wakes map[string]*wake

func (ws wakes) of(host string) *wake {
	if ws[host] == nil {
		ws[host] = &wake{}
	}
	return ws[host]
}

// wake applies the changes to their lanes, and creates the lanes that are new. It writes a lane even if it
// is due or leased already, because the new token makes a release that has just read the queue read it
// again. The one lane that it skips is that of the caller's own lease, whose release will read the queue
// anyway; it returns that lane's change.
func (s *Shard) wake(ctx context.Context, ws wakes, ownLease string) (skipped *wake, err error) {
	hosts := slices.Sorted(maps.Keys(ws))
	keys := make([]table.Key, len(hosts))
	for i, host := range hosts {
		keys[i] = s.laneKey(host)
	}
	rows, err := s.lanes.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	err = s.lanes.UpdateAll(ctx, rows, func(rows []*table.Row[Lane]) (changed []*table.Row[Lane], _ error) {
		for _, row := range rows {
			l, host := &row.Value, row.SK[len(lanePrefix):]
			w := ws[host]
			if l.hasLease(ownLease) && stamp.Now() < l.Lease.Expires {
				skipped = w
				continue
			}
			l.Host, l.Work, l.Revisit = host, stamp.Earliest(l.Work, w.work), stamp.Earliest(l.Revisit, w.revisit)
			l.Counts.Add(w.counts, 1)
			l.wakeIfMiscounted()
			changed = append(changed, row)
		}
		return changed, nil
	})
	if err != nil {
		return nil, fmt.Errorf("wake lanes: %w", err)
	}
	return skipped, nil
}
