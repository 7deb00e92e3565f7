package frontier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// MaxBatch is the most URLs in one lease.
	MaxBatch = 1000
	// maxBatchBytes keeps a lease's message small, however long its URLs and refs.
	maxBatchBytes = 512 << 10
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
	chunks, err := s.dueChunks(ctx, l, limit, stamp.Earliest(revisitsUntil, l.SuspectSince))
	if err != nil {
		return nil, fmt.Errorf("read the queue of %s: %w", l.Host, err)
	}
	b := batch{
		Draft: &Draft{Lease: Lease{Health: l.Health, Alone: l.Suspect}, lane: lane},
		limit: limit, oneDepth: s.crawl.Scope.MaxDepth >= 0, taken: map[table.Key]bool{},
	}
	pages := map[table.Key]*table.Row[Page]{}
	for rest := chunks; len(rest) > 0 && !b.full; {
		// Read no more items than the batch is likely to need.
		n := 0
		for size := len(b.Tasks); n < len(rest) && size < limit; n++ {
			size += len(rest[n].Value.Entries)
		}
		entries, err := s.readEntries(ctx, rest[:n], pages)
		if err != nil {
			return nil, fmt.Errorf("read the URLs of %s: %w", l.Host, err)
		}
		if err := s.retireEnded(ctx, rest[:n], entries, pages); err != nil {
			return nil, err
		}
		for i, c := range rest[:n] {
			b.take(c, entries[i], pages)
		}
		rest = rest[n:]
	}
	if len(b.Tasks) > 0 {
		return b.Draft, nil
	}
	if err := s.sweep(ctx, chunks, pages); err != nil {
		return nil, err
	}
	if len(chunks) == 0 {
		l.SuspectSince = 0
	}
	if err := s.readDueTimes(ctx, l); err != nil {
		return nil, err
	}
	if err := s.recountIfMiscounted(ctx, l); err != nil {
		return nil, err
	}
	// Losing this race is fine: whoever won it has left the lane in order.
	_, err = s.lanes.Put(ctx, lane)
	return nil, err
}

// dueChunks returns enough due chunks for a batch, the most urgent first.
func (s *Shard) dueChunks(ctx context.Context, l *Lane, limit int, revisitsUntil stamp.Time) ([]*table.Row[chunk], error) {
	now := stamp.Now()
	var due []*table.Row[chunk]
	for _, q := range []struct {
		queue
		until stamp.Time
	}{{queueRetry, now}, {queueRevisit, min(now, revisitsUntil)}, {queueNew, Forever}} {
		if q.queue == queueRevisit && (l.Revisit == 0 || l.Revisit > q.until) {
			continue
		}
		chunks, err := s.head(ctx, table.Range{PK: s.partition(l.Host), Prefix: string(q.queue)}, q.until, limit)
		if err != nil {
			return nil, err
		}
		due = append(due, chunks...)
	}
	// When a troubled host would cost the retries their last attempt, they go last, so that the host is
	// probed with URLs that have not failed yet.
	last := func(c *table.Row[chunk]) int {
		if l.Troubles >= max(1, s.crawl.Retries.Attempts-1) && strings.HasPrefix(c.SK, string(queueRetry)) {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(due, func(a, b *table.Row[chunk]) int {
		return cmp.Or(last(a)-last(b), b.Value.Priority-a.Value.Priority, a.Value.Depth-b.Value.Depth)
	})
	return due, nil
}

// head reads a queue's first chunks, until they hold limit entries or are not due.
func (s *Shard) head(ctx context.Context, r table.Range, until stamp.Time, limit int) (chunks []*table.Row[chunk], err error) {
	r.Limit = 2
	if until == Forever {
		r.Limit += limit / chunkEntries
	}
	for entries := 0; ; r.Limit = min(2*r.Limit, 32) {
		rows, err := s.chunks.Range(ctx, r)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if row.Value.Due > until || entries >= limit || len(chunks) == maxChunks {
				return chunks, nil
			}
			chunks, entries, r.After = append(chunks, row), entries+len(row.Value.Entries), row.SK
		}
		if len(rows) < r.Limit || entries >= limit {
			return chunks, nil
		}
	}
}

// batch gathers a draft's tasks.
type batch struct {
	*Draft
	limit int
	// oneDepth keeps a page from being reached the long way first, when depth is limited.
	oneDepth bool
	taken    map[table.Key]bool
	size     int
	full     bool
}

func (b *batch) take(c *table.Row[chunk], entries []located, pages map[table.Key]*table.Row[Page]) {
	if b.full {
		return
	}
	b.Chunks = append(b.Chunks, c.SK)
	for _, e := range entries {
		page := pages[e.key]
		if b.taken[e.key] || !c.Value.keeps(page) {
			continue
		}
		task := page.Value.task(e.Request, &c.Value)
		suspect := page.Value.Strikes > 0
		if len(b.Tasks) > 0 && (suspect || b.oneDepth && task.Request.Depth != b.Tasks[0].Request.Depth) {
			continue
		}
		b.taken[e.key], b.Tasks, b.Alone = true, append(b.Tasks, task), b.Alone || suspect
		b.size += task.Request.size() + 96*len(task.Records)
		b.full = suspect || len(b.Tasks) == b.limit || b.size > maxBatchBytes
		if b.full {
			return
		}
	}
}

// task describes the page to fetch. An entry whose item was never written is a new URL.
func (p *Page) task(entry Request, c *chunk) Task {
	task := Task{Request: entry, Basis: Basis{Floor: max(c.Due, c.Again), Observed: p.Observed, Reopened: p.Reopened}}
	if p.State != "" {
		task.Request, task.Yield = p.Request, p.Yield
	}
	if p.State == Pending {
		task.Attempts = p.Attempts
	}
	return task
}
