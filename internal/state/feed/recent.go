package feed

import (
	"context"
	"slices"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// A stretch of the log is read whole if it has at most crowded hints in a region, and is otherwise narrowed.
	crowded = 96
	// firstSpan is the length of the first stretch. Each is stretchFactor times longer or shorter than the last, or the same.
	firstSpan     = 4 * time.Second
	stretchFactor = 4
	// maxNews is the most hints that Refresh reads in a region. With more, starting afresh from the newest is quicker.
	maxNews = 400
)

// Recent lists the feed from its newest end, for people. The table port reads only forwards,
// so it goes back by stretches of time. It keeps what it has listed, and is not safe for concurrent use.
type Recent struct {
	feed *Feed
	// Batches holds every hint that is dated From or later, the newest first.
	Batches []*Batch
	From    stamp.Time

	logs []log
	// first is the time before which there is nothing to list, and began when the feed was first written.
	first, began stamp.Time
	span         time.Duration
}

// Recent returns an empty list. Call Refresh first.
func (f *Feed) Recent() *Recent { return &Recent{feed: f} }

// Forget empties the list.
func (r *Recent) Forget() { *r = Recent{feed: r.feed} }

// Whole reports whether the list reaches back to the oldest event that is kept.
func (r *Recent) Whole() bool { return r.began == 0 || r.From <= r.first }

// Refresh adds the hints that have been written since the last call, and drops those that have expired.
func (r *Recent) Refresh(ctx context.Context) error {
	now := stamp.Now()
	logs, err := r.feed.logs(ctx, now)
	if err != nil {
		return err
	}
	var began stamp.Time
	for _, l := range logs {
		began = stamp.Earliest(began, l.began)
	}
	if began != r.began || len(logs) != len(r.logs) {
		// The feed has been deleted, or a region has joined it.
		*r = Recent{feed: r.feed, From: now, logs: logs, began: began, span: firstSpan}
	}
	r.first = max(now.Add(-r.feed.Retention()), began.Add(-dateMargin))
	var news []*Batch
	for _, l := range r.logs {
		limit := maxNews
		if r.From == now {
			// These are only the hints that are dated ahead.
			limit = 0
		}
		batches, whole, err := r.between(ctx, l.region, max(l.horizon, r.From), now.Add(firstLead<<maxTries), limit)
		if err != nil {
			return err
		}
		if !whole {
			r.Forget()
			return r.Refresh(ctx)
		}
		news = append(news, batches...)
	}
	r.logs = logs
	r.add(news)
	r.Batches = slices.DeleteFunc(r.Batches, func(b *Batch) bool { return b.At < r.first })
	return nil
}

func (r *Recent) add(batches []*Batch) {
	if len(batches) == 0 {
		return
	}
	r.Batches = append(r.Batches, batches...)
	slices.SortStableFunc(r.Batches, func(a, b *Batch) int { return strings.Compare(b.Name, a.Name) })
	r.Batches = slices.CompactFunc(r.Batches, func(a, b *Batch) bool { return a.Name == b.Name })
}

// Extend takes one step further back, which may add nothing.
func (r *Recent) Extend(ctx context.Context) error {
	from, limit := max(r.first, r.From.Add(-r.span)), crowded
	if r.span <= time.Millisecond {
		limit = 0
	}
	var found []*Batch
	for _, l := range r.logs {
		batches, whole, err := r.between(ctx, l.region, from, r.From, limit)
		if err != nil {
			return err
		}
		if !whole {
			r.span = max(r.span/stretchFactor, time.Millisecond)
			return nil
		}
		found = append(found, batches...)
	}
	if len(found) == 0 {
		var err error
		from, err = r.endOfHintsBefore(ctx, from)
		if err != nil {
			return err
		}
	} else if len(found) < crowded/stretchFactor {
		r.span = min(r.span*stretchFactor, hintLife)
	}
	r.From = from
	r.add(found)
	return nil
}

// between lists a region's hints from one time up to another. It gives up if they are more than a limit that is not zero.
func (r *Recent) between(ctx context.Context, region string, from, until stamp.Time, limit int) (batches []*Batch, whole bool, err error) {
	var items []table.Item
	for stripe := range stripes {
		// A range has no end, so the first reads are small: what they bring from beyond it is wasted.
		for part := (table.Range{PK: r.feed.partition(region, stripe), After: timeKey(from), Limit: 1}); ; part.Limit = min(2*part.Limit, listSize) {
			found, err := r.feed.store.Range(ctx, table.History, part)
			if err != nil {
				return nil, false, err
			}
			found = slices.DeleteFunc(found, func(item table.Item) bool { return timeOf(item.SK) >= until })
			items = append(items, found...)
			if limit > 0 && len(items) > limit {
				return nil, false, nil
			}
			if len(found) < part.Limit {
				break
			}
			part.After = found[len(found)-1].SK
		}
	}
	for _, item := range items {
		batch, err := r.feed.batchOf(region, item)
		if err != nil {
			return nil, false, err
		}
		batches = append(batches, batch)
	}
	return batches, true, nil
}

// endOfHintsBefore bisects a quiet time. It returns a time from which there is no hint until end, and
// which is at most a second after the hint before it.
func (r *Recent) endOfHintsBefore(ctx context.Context, end stamp.Time) (stamp.Time, error) {
	for low, probe := r.first, r.first; ; probe = low + (end-low)/2 {
		at, err := r.anyHint(ctx, probe, end)
		if err != nil {
			return 0, err
		}
		if at == 0 {
			end = probe
		} else {
			low = at
		}
		if end.Sub(low) <= time.Second {
			return end, nil
		}
	}
}

// anyHint returns the time of some hint from one time up to another, or zero if there is none.
func (r *Recent) anyHint(ctx context.Context, from, until stamp.Time) (stamp.Time, error) {
	for _, l := range r.logs {
		for stripe := range stripes {
			items, err := r.feed.store.Range(ctx, table.History, table.Range{PK: r.feed.partition(l.region, stripe), After: timeKey(from), Limit: 1})
			if err != nil {
				return 0, err
			}
			if len(items) > 0 && timeOf(items[0].SK) < until {
				return timeOf(items[0].SK), nil
			}
		}
	}
	return 0, nil
}
