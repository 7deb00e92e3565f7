package ui

import (
	"context"

	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
)

const maxHosts = 12

// snapshot is one reading of the crawl. It never changes once it is made.
type snapshot struct {
	State
	at       stamp.Time
	status   *report.Status
	counters []budget.Counter
	samples  []sample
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
		snap := &snapshot{State: state, at: stamp.Now()}
		snap.status, err = report.Read(ctx, state.State, report.Options{Hosts: maxHosts, Detail: true, NoWorker: state.NoWorker})
		if err != nil {
			return nil, err
		}
		snap.counters, err = budget.Counters(ctx, state.Unmetered, state.Crawl.Name, "")
		if err != nil {
			return nil, err
		}
		if last != nil {
			snap.samples = last.samples
		}
		snap.samples = withSample(snap.samples, snap.sample())
		return snap, nil
	})
}
