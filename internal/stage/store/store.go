// Package store is the last stage. It writes what fetch observed, and only then is a URL done.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/stage/message"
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
	Shards   []*frontier.Shard
	Records  *records.Store
	Control  *regions.Control
	Meter    *budget.Meter
}

// Apply stores one result. Every step is idempotent, and the order matters: a URL
// is marked done only after everything that it produced is safe.
//
// After budget.ErrSpent the result may be dropped: its URLs are still queued.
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
	update.Region, update.AdmitTime = view.Region, s.Platform.AdmitTime
	if result.Report != nil && result.Report.Broken {
		return update.Abandon(ctx, &result.Report.Health)
	}
	err = s.apply(ctx, update, result)
	if errors.Is(err, budget.ErrSpent) && result.Report != nil {
		return errors.Join(err, update.Abandon(ctx, &result.Report.Health))
	}
	if err == nil {
		s.Meter.Count(usage(result, began))
	}
	return err
}

func (s *Stage) apply(ctx context.Context, update *frontier.Update, result *message.Result) error {
	observations := result.Observations
	pages := make([]*records.Observation, len(observations))
	var links []frontier.Request
	sightings := 0
	for i := range observations {
		o := &observations[i]
		pages[i] = &records.Observation{Requested: o.Request.URL, URL: cmp.Or(o.Location, o.Request.URL), At: o.At, Sightings: o.Sightings}
		sightings += len(o.Sightings)
		for _, link := range o.Links {
			link.Parent = o.Request.URL
			links = append(links, link)
		}
	}

	oversize, err := s.Records.Merge(ctx, update.Spec, pages)
	if err != nil {
		return fmt.Errorf("store records: %w", err)
	}
	cuts, err := update.Admit(ctx, links)
	if err != nil {
		return err
	}
	outcomes := make([]frontier.Outcome, len(observations))
	for i := range observations {
		outcomes[i] = observations[i].Outcome
		if oversize[pages[i]] {
			outcomes[i].Mark(frontier.GroupProblems, "record size limit")
		}
	}
	markCuts(outcomes, cuts)
	if err := update.Complete(ctx, outcomes); err != nil {
		return err
	}

	growth := (update.Admitted + sightings) / max(1, len(observations))
	if result.Report == nil {
		return update.Progress(ctx, len(result.Observations), growth)
	}
	return update.Release(ctx, *result.Report, growth)
}

// markCuts notes on each page which limits cut its links.
func markCuts(outcomes []frontier.Outcome, cuts []frontier.Cut) {
	if len(cuts) == 0 {
		return
	}
	cut := map[frontier.Cut]bool{}
	for _, c := range cuts {
		cut[c] = true
	}
	for i := range outcomes {
		for _, reason := range []frontier.Reason{frontier.ReasonMaxDepth, frontier.ReasonMaxPages} {
			if cut[frontier.Cut{Parent: outcomes[i].Request.URL, Reason: reason}] {
				outcomes[i].Mark(frontier.GroupCut, reason)
			}
		}
	}
}

func usage(result *message.Result, began stamp.Time) budget.Usage {
	used := budget.Usage{
		Pages: int64(len(result.Observations)), ArchiveBytes: result.ArchiveBytes,
		FetchMillis: result.Millis, StoreMillis: stamp.Now().Sub(began).Milliseconds(),
	}
	size := 0
	for i := range result.Observations {
		size += result.Observations[i].Size()
		if result.Observations[i].Result == frontier.Unchanged {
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
