package frontier

import (
	"context"
	"fmt"
	"sync"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// MaxBatch is the most URLs in one lease.
	MaxBatch = 1000
	// maxBatchBytes keeps a lease's message small, however long its URLs and refs.
	maxBatchBytes = 512 << 10
	// refBytes is about what each of a page's records adds to that message.
	refBytes = 96
	// sampleTasks is how many revisits a pop reads first, to learn how many of them fit in maxBatchBytes.
	sampleTasks = 64
	// maxChunks bounds the chunks that one pop reads from each queue.
	maxChunks = 128
)

// Task is one URL of a batch.
type Task struct {
	Request Request `json:"request"`
	Basis   Basis   `json:"basis"`
	// Attempts counts its failures since it was last finished.
	Attempts int `json:"attempts,omitempty"`
	Yield
}

// Draft is a batch that is ready to be leased.
type Draft struct {
	Lease
	// Message and Cost are for the claimer to fill in; see Grant.
	Message string
	Cost    int64
	// Ends, if the claimer sets it, replaces the estimate that the host's usual pace gives.
	Ends stamp.Time

	lane *table.Row[Lane]
}

// ReadLanes returns the hosts' lanes as they are now.
func (s *Shard) ReadLanes(ctx context.Context, hosts []string) ([]*table.Row[Lane], error) {
	keys := make([]table.Key, len(hosts))
	for i, host := range hosts {
		keys[i] = s.laneKey(host)
	}
	return s.lanes.Get(ctx, keys)
}

// Pop picks up to limit due URLs from a lane that is not leased. If it finds none
// it tidies the lane and returns nil.
func (s *Shard) Pop(ctx context.Context, lane *table.Row[Lane], limit int, revisitsUntil stamp.Time) (*Draft, error) {
	l := &lane.Value
	backlogs, err := s.backlogs(ctx, l, limit, stamp.Earliest(revisitsUntil, l.SuspectSince))
	if err != nil {
		return nil, fmt.Errorf("read the queue of %s: %w", l.Host, err)
	}
	b := &batch{
		shard: s, draft: &Draft{Lease: Lease{Health: l.Health, Alone: l.Suspect}, lane: lane},
		limit: limit, pages: map[table.Key]*table.Row[Page]{}, taken: map[table.Key]bool{},
		hasRoom: sync.OnceValues(func() (bool, error) {
			left, err := s.quotaLeft(ctx)
			return left > 0, err
		}),
	}
	if revisitsUntil != Forever {
		b.draft.RunBegan = revisitsUntil
	}
	if err := b.fill(ctx, backlogs); err != nil {
		return nil, fmt.Errorf("read the URLs of %s: %w", l.Host, err)
	}
	if len(b.draft.Tasks) > 0 {
		return b.draft, nil
	}
	return nil, s.tidy(ctx, lane, b.chunks, b.pages)
}

// tidy removes the spent chunks of a lane that had nothing to fetch, and sets when it is next due.
func (s *Shard) tidy(ctx context.Context, lane *table.Row[Lane], chunks []*table.Row[chunk], pages map[table.Key]*table.Row[Page]) error {
	l := &lane.Value
	if len(chunks) == 0 {
		l.SuspectSince = 0
	}
	if err := s.sweep(ctx, chunks, pages, nil); err != nil {
		return err
	}
	if err := s.readDueTimes(ctx, l); err != nil {
		return err
	}
	if err := s.recountIfMiscounted(ctx, l); err != nil {
		return err
	}
	// Losing this race is fine: the lane stays due, and the next pop comes back to it.
	_, err := s.lanes.Put(ctx, lane)
	return err
}

// task describes the page to fetch. An entry whose item was never written is a new URL.
func (p *Page) task(entry Request, c *chunk) Task {
	task := Task{Request: entry, Basis: Basis{Floor: max(c.Due, c.Again), Observed: p.Observed, Reopened: p.Reopened}}
	if p.State != "" {
		task.Request, task.Yield = p.Request, p.Yield
	}
	if p.State == Pending {
		task.Attempts = p.Attempts
	} else if p.queue() == queueRevisit {
		task.Basis.Scheduled = p.Due
	}
	task.Basis.Emptied, task.Basis.Changes = p.Dead.Emptied, p.Changes
	task.Basis.Seated = !p.Seated.Seat.IsZero()
	return task
}
