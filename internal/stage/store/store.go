// Package store is the last stage. It writes what fetch observed, and only then is a URL done.
package store

import (
	"cmp"
	"context"
	"errors"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/stage/message"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

// messageUnit is what SQS bills by.
const messageUnit = 64 << 10

// Stage stores one crawl's results.
type Stage struct {
	Platform stage.Platform
	Crawl    *crawl.Crawl
	Shards   []*frontier.Shard
	Records  *records.Store
	Control  *regions.Control
	Meter    *budget.Meter
}

// New returns the store stage of a crawl.
func New(s *state.State, platform stage.Platform) *Stage {
	return &Stage{Platform: platform, Crawl: s.Crawl, Shards: s.Shards, Records: s.Records, Control: s.Control, Meter: s.Meter}
}

// Apply stores one result, and frees its lane if it is the lease's last.
//
// After budget.ErrSpent the result may be dropped: the URLs that were not stored are still queued.
func (s *Stage) Apply(ctx context.Context, result *message.Result) error {
	shard := frontier.Find(s.Shards, result.Lease)
	if shard == nil {
		return nil
	}
	view, err := s.Control.View(ctx)
	if err != nil || view.Barred(shard.Spec) != "" {
		// Two regions must not write one shard. Its owner fetches these URLs again.
		return err
	}
	began, update := stamp.Now(), shard.Begin(result.Lease)
	update.Region, update.Upgraded = view.Region, view.Upgraded(s.Crawl)
	if s.Platform.AdmitTime > 0 {
		update.AdmitUntil = began.Add(s.Platform.AdmitTime)
	}
	if result.Report != nil && result.Report.Broken {
		return update.Abandon(ctx, &result.Report.Health)
	}
	s.Meter.Expect(len(result.Observations), revisits(result.Observations))
	stored, err := s.writeAffordable(ctx, update, result.Observations)
	if err != nil && !errors.Is(err, budget.ErrSpent) {
		return err
	}
	s.Meter.Count(usage(result, stored, began))
	defer s.Meter.Settle(ctx)
	if result.Report == nil {
		return errors.Join(err, update.Progress(ctx, stored))
	}
	if err == nil {
		err = update.Release(ctx, *result.Report)
	}
	if errors.Is(err, budget.ErrSpent) {
		// Callers take a spent budget for no failure, so it must not hide one in giving the lease back.
		return cmp.Or(update.Abandon(ctx, &result.Report.Health), err)
	}
	return err
}

func revisits(observations []message.Observation) (n int) {
	for i := range observations {
		if observations[i].Basis.Scheduled != 0 {
			n++
		}
	}
	return n
}

// usage is what `trawl cost` counts for a result, of which the first few observations were stored.
func usage(result *message.Result, stored int, began stamp.Time) budget.Usage {
	used := budget.Usage{
		Pages: int64(stored), ArchiveBytes: result.ArchiveBytes,
		InvocationMillis: result.InvocationMillis, SentBytes: result.SentBytes, BrowserBytes: result.BrowserBytes,
		FetchMillis: result.Millis, StoreMillis: stamp.Now().Sub(began).Milliseconds(),
	}
	size := 0
	for i := range result.Observations {
		size += result.Observations[i].Size()
		if i < stored && result.Observations[i].Result == frontier.Unchanged {
			used.Unchanged++
		}
	}
	used.Messages = int64(size/messageUnit) + 1
	if result.Report != nil {
		used.Batches = 1
		used.Messages++ // The lease's own, from claim.
	}
	return used
}
