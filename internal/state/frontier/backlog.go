package frontier

import (
	"cmp"
	"context"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// maxSitemaps is a batch of sitemaps. It is small so that their pages start at once.
const maxSitemaps = 8

// afterSitemaps sorts between the chunks of new sitemaps and those of new pages.
const afterSitemaps = string(queueNew) + "0000$"

// backlog is one kind of due work in a lane: retries, revisits, new pages or new sitemaps.
type backlog struct {
	queue    queue
	sitemaps bool
	// unread holds its due chunks, the most urgent first, and ready the tasks of those that were read.
	unread []*table.Row[chunk]
	ready  []candidate
	// began is set once a task was taken from it, and depth is that task's.
	began bool
	depth int
}

// backlogs returns the kinds of work that share the lane's next batch, in the order
// in which they take turns. Each is read far enough to fill a batch alone.
func (s *Shard) backlogs(ctx context.Context, l *Lane, limit int, revisitsUntil stamp.Time) ([]*backlog, error) {
	sitemaps, fresh, err := s.newWork(ctx, l.Host, limit)
	if err != nil {
		return nil, err
	}
	now := stamp.Now()
	retries, err := s.backlog(ctx, l.Host, queueRetry, "", now, limit)
	if err != nil {
		return nil, err
	}
	revisits := &backlog{}
	if until := min(now, revisitsUntil); l.Revisit != 0 && l.Revisit <= until {
		revisits, err = s.backlog(ctx, l.Host, queueRevisit, "", until, limit)
		if err != nil {
			return nil, err
		}
	}
	// When a troubled host would cost the retries their last attempt, it is probed with
	// URLs that have not failed yet.
	if l.Troubles >= max(1, s.crawl.Retries.Attempts-1) && len(fresh.unread)+len(revisits.unread) > 0 {
		retries.unread = nil
	}
	due := slices.DeleteFunc([]*backlog{retries, revisits, fresh}, func(b *backlog) bool { return len(b.unread) == 0 })
	turn := l.Turn
	if len(sitemaps.unread) > 0 {
		// A sitemap can list 50,000 pages, so sitemaps get every second batch to themselves.
		if turn%2 == 0 || len(due) == 0 {
			return []*backlog{sitemaps}, nil
		}
		turn /= 2
	}
	first := turn % max(1, len(due))
	return slices.Concat(due[first:], due[:first]), nil
}

// newWork splits the queue of new URLs, in which sitemaps sort first.
func (s *Shard) newWork(ctx context.Context, host string, limit int) (sitemaps, pages *backlog, err error) {
	first, err := s.backlog(ctx, host, queueNew, "", Forever, limit)
	if err != nil || len(first.unread) == 0 || first.unread[0].SK > afterSitemaps {
		return &backlog{}, first, err
	}
	first.sitemaps = true
	first.unread = slices.DeleteFunc(first.unread, func(c *table.Row[chunk]) bool { return c.SK > afterSitemaps })
	pages, err = s.backlog(ctx, host, queueNew, afterSitemaps, Forever, limit)
	return first, pages, err
}

// backlog reads the head of one queue, from after a sort key.
func (s *Shard) backlog(ctx context.Context, host string, q queue, after string, until stamp.Time, limit int) (*backlog, error) {
	chunks, err := s.head(ctx, table.Range{PK: s.partition(host), Prefix: string(q), After: after}, until, limit)
	slices.SortStableFunc(chunks, func(a, b *table.Row[chunk]) int {
		return cmp.Or(b.Value.Priority-a.Value.Priority, a.Value.Depth-b.Value.Depth)
	})
	return &backlog{queue: q, unread: chunks}, err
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
