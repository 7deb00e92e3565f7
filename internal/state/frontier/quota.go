package frontier

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// quotaHost stands for a host in the key of the count.
const quotaHost = "$pages"

// admitted is the shard's count of URLs against max_pages.
type admitted struct {
	Pages int `json:"pages"`
	// Reserved is how many of those places belonged to retired pages of chains, and wait for the next
	// pass.
	Reserved int `json:"vacant,omitempty"`
	// Counted is when Pages was last known to be right.
	Counted stamp.Time `json:"counted,omitempty"`
}

// quota is the places under max_pages that this worker has taken and not yet used. A lone worker takes
// exactly what it needs. One that loses a race for the count takes some ahead, so that the item is written
// less often, but never more than a small part of what is left.
type quota struct {
	turn   chan struct{}
	credit atomic.Int64
	// fullUntil is until when the count is assumed to be at the limit, to save reading it.
	fullUntil atomic.Int64
	ahead     int
}

func (q *quota) reset() {
	q.credit.Store(0)
	q.fullUntil.Store(0)
}

func (q *quota) full() bool { return q.credit.Load() == 0 && int64(stamp.Now()) < q.fullUntil.Load() }

func (s *Shard) updateAdmitted(ctx context.Context, change func(*table.Row[admitted]) (bool, error)) error {
	// The count has a partition to itself, because the lanes use all the throughput of the shard's.
	key := table.Key{PK: s.partition(quotaHost), SK: "admitted"}
	_, err := table.Of[admitted]{Store: s.store, Table: table.Frontier}.Update(ctx, key, change)
	if err != nil {
		return fmt.Errorf("count pages against max_pages: %w", err)
	}
	return nil
}

// quotaLeft is how many places are free under max_pages.
func (s *Shard) quotaLeft(ctx context.Context) (int, error) {
	count, err := s.readAdmitted(ctx)
	return s.crawl.Scope.MaxPages - count.Pages + int(s.quota.credit.Load()), err
}

func (s *Shard) readAdmitted(ctx context.Context) (count admitted, err error) {
	err = s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		count = row.Value
		return false, nil
	})
	return count, err
}

// freePlaces gives back the places of n dead pages. If n is negative, that many have
// come back to life, and they get a place even if there is no room.
func (s *Shard) freePlaces(ctx context.Context, n int) error {
	if n == 0 {
		return nil
	}
	s.quota.fullUntil.Store(0)
	return s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		row.Value.Pages = max(0, row.Value.Pages-n)
		return true, nil
	})
}

// recountQuotaAfter is how long a count that keeps links out is trusted.
const recountQuotaAfter = 24 * time.Hour

// recountIfFull sets the count from the lanes when it is at the limit and old. Each crash
// can leave places taken that no page has, and over months those would close the crawl.
func (s *Shard) recountIfFull(ctx context.Context) error {
	if s.quota.fullUntil.Load() == 0 || s.crawl.ShortestRevisit() == 0 {
		return nil
	}
	count, err := s.readAdmitted(ctx)
	if err != nil || stamp.Now() < count.Counted.Add(recountQuotaAfter) {
		return err
	}
	return s.resetQuota(ctx)
}

// takeQuota returns how many of n new pages max_pages has room for.
func (s *Shard) takeQuota(ctx context.Context, n int) (int, error) {
	q := &s.quota
	q.turn <- struct{}{}
	defer func() { <-q.turn }()
	if missing := n - int(q.credit.Load()); missing > 0 {
		taken, tries := 0, 0
		err := s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
			tries++
			if tries > 1 {
				q.ahead = min(max(4*q.ahead, 64), 1<<16)
			}
			room := max(0, s.crawl.Scope.MaxPages-row.Value.Pages)
			taken = min(room, missing+min(q.ahead, room/4096))
			row.Value.Pages += taken
			if !row.Exists() {
				row.Value.Counted = stamp.Now()
			}
			return taken > 0, nil
		})
		if err != nil {
			return 0, err
		}
		q.credit.Add(int64(taken))
		if taken < missing {
			q.fullUntil.Store(int64(stamp.Now().Add(time.Minute)))
		}
	}
	n = min(n, int(q.credit.Load()))
	q.credit.Add(int64(-n))
	return n, nil
}

// resetQuota sets the count to what the lanes hold.
func (s *Shard) resetQuota(ctx context.Context) error {
	s.quota.reset()
	return s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		lanes, err := s.Lanes(ctx)
		pages := 0
		for i := range lanes {
			pages += lanes[i].Counts.Pages() - lanes[i].Counts[CountVacated]
		}
		row.Value = admitted{Pages: pages, Counted: stamp.Now()}
		return true, err
	})
}
