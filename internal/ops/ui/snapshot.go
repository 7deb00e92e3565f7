package ui

import (
	"context"
	"math"

	"trawl/internal/ops/changes"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
	"trawl/internal/state/regions"
)

// snapshot is one reading of the crawl's status, which every view shows some of. It never changes once it is made.
type snapshot struct {
	State
	at       stamp.Time
	status   *report.Status
	regions  *regions.View
	counters []budget.Counter
	samples  []sample
	readings *readings
}

// readings holds what the views have read. It lasts until the crawl file is edited or its state is replaced.
type readings struct {
	journal  *changes.Journal
	contents caches[*content]
}

// Sample reads the crawl until ctx ends, so that the recent minutes are there
// when a tab opens. Without it, only requests read.
func (s *Server) Sample(ctx context.Context) {
	for {
		_, _ = s.snapshot(ctx) // The page shows the error.
		if stamp.Sleep(ctx, s.config.Every) != nil {
			return
		}
	}
}

func (s *Server) snapshot(ctx context.Context) (*snapshot, error) {
	return s.snapshots.get(ctx, fixed[*snapshot](s.config.Every), func(ctx context.Context, last *snapshot) (*snapshot, error) {
		state, err := s.config.Open(ctx)
		if err != nil {
			return nil, err
		}
		snap, err := readSnapshot(ctx, state)
		if err != nil {
			return nil, err
		}
		if last != nil && last.State.State == state.State {
			snap.readings = last.readings
		}
		if last != nil && last.Crawl.Name == state.Crawl.Name {
			snap.samples = last.samples
		}
		snap.samples = withSample(snap.samples, snap.sample())
		return snap, nil
	})
}

func readSnapshot(ctx context.Context, state State) (snap *snapshot, err error) {
	snap = &snapshot{State: state, at: stamp.Now(), readings: &readings{journal: changes.NewJournal(state.Feed)}}
	snap.status, err = report.Read(ctx, state.State, report.Options{Hosts: math.MaxInt, Detail: true, NoWorker: state.NoWorker})
	if err != nil {
		return nil, err
	}
	snap.regions, err = state.Control.View(ctx)
	if err != nil {
		return nil, err
	}
	snap.counters, err = budget.Counters(ctx, state.Unmetered, state.Crawl.Name, "")
	return snap, err
}

// empty reports whether the crawl has stored nothing.
func (s *snapshot) empty() bool {
	return s.status.Pages.Known()+s.status.HostCount+len(s.status.Orphans)+len(s.counters)+len(s.regions.Heartbeats) == 0
}
