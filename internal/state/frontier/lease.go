package frontier

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// Window is how long a lease goes on starting pages. A batch is sized to fill it.
	Window = 45 * time.Second
	// leaseTime is how long after it is given a lease may send requests. It is longer than the Window to
	// allow for a wait in the queue, and for the last pages' redirects.
	leaseTime = 90 * time.Second
	// storeTime is allowed, after the last request has timed out, for storing.
	storeTime = 30 * time.Second
)

// LeaseRef names a lease.
type LeaseRef struct {
	Crawl string `json:"crawl"`
	Geo   string `json:"geo"`
	Pool  string `json:"pool"`
	Host  string `json:"host"`
	ID    string `json:"id"`
	Epoch string `json:"epoch"`
	// RunBegan is set by a run that makes only the revisits that were due at that time.
	RunBegan stamp.Time `json:"run_began,omitempty"`
	// Chunks are the sort keys of the chunks that its batch came from.
	Chunks []string `json:"chunks,omitempty"`
}

// Lease is the right to fetch one batch from one host.
type Lease struct {
	LeaseRef
	Deadline stamp.Time `json:"deadline"`
	Health   Health     `json:"health"`
	Tasks    []Task     `json:"tasks"`
	// Alone marks a batch that may kill its worker, and asks for one of its own.
	Alone bool `json:"alone,omitempty"`
}

// Lease is the atomic pop: one conditional write for each draft. It returns those that it won.
func (s *Shard) Lease(ctx context.Context, drafts []*Draft, holder, epoch string) ([]*Draft, error) {
	deadline := stamp.Now().Add(leaseTime)
	rows := make([]*table.Row[Lane], len(drafts))
	byRow, popped := map[*table.Row[Lane]]*Draft{}, map[*Draft]int{}
	for i, d := range drafts {
		d.LeaseRef = LeaseRef{
			Crawl: s.crawl.Name, Geo: s.Spec.Geo, Pool: s.Spec.Pool, Host: d.lane.Value.Host,
			ID: table.NewID(), Epoch: epoch, RunBegan: d.RunBegan, Chunks: d.Chunks,
		}
		d.Deadline = deadline
		rows[i], byRow[d.lane], popped[d] = d.lane, d, d.lane.Value.Leases
	}
	err := s.lanes.UpdateAll(ctx, rows, func(rows []*table.Row[Lane]) (changed []*table.Row[Lane], _ error) {
		for _, row := range rows {
			l, d := &row.Value, byRow[row]
			// The batch is still good if the lane was only woken since the pop, but not after another
			// lease or a pause.
			if !row.Exists() || l.Lease != nil || l.Leases != popped[d] || l.Health != d.Health {
				continue
			}
			l.Leases++
			l.Lease = &Grant{
				ID: d.ID, Holder: holder, Message: d.Message, Size: len(d.Tasks), Cost: d.Cost,
				Deadline: deadline, Expires: deadline.Add(s.crawl.Limits.Timeout + storeTime),
			}
			l.Lease.Ends = max(stamp.Now(), l.NextRequest).Add(time.Duration(len(d.Tasks)-1) * s.Delay(l.Host, l.Health))
			l.Lease.Ends = cmp.Or(d.Ends, l.Lease.Ends)
			if d.Alone && len(d.Tasks) == 1 {
				l.Lease.Alone = &d.Tasks[0].Request
			}
			changed = append(changed, row)
		}
		return changed, nil
	})
	var won []*Draft
	for _, d := range drafts {
		if d.lane.Value.hasLease(d.ID) {
			won = append(won, d)
		}
	}
	if err != nil {
		// The caller gets those that are known to be won, although any of the others may have been written
		// too.
		return won, fmt.Errorf("lease lanes: %w", err)
	}
	return won, nil
}

// Start claims a lease for this delivery of its message. Queues deliver twice, and
// only one copy may send requests.
func (s *Shard) Start(ctx context.Context, lease LeaseRef) (bool, error) {
	me := table.NewID()
	row, err := s.lanes.Update(ctx, s.laneKey(lease.Host), func(row *table.Row[Lane]) (bool, error) {
		if l := &row.Value; l.hasLease(lease.ID) && l.Lease.StartedBy == "" {
			l.Lease.StartedBy = me
			return true, nil
		}
		return false, nil
	})
	if err != nil {
		return false, fmt.Errorf("start the lease on %s: %w", lease.Host, err)
	}
	return row.Value.hasLease(lease.ID) && row.Value.Lease.StartedBy == me, nil
}
