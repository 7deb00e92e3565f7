package ui

import (
	"context"
	"slices"
	"time"

	"trawl/internal/budget"
	"trawl/internal/report"
	"trawl/internal/stamp"
)

const (
	maxHosts = 12
	// recentSpan is the most that the chart of recent throughput covers.
	recentSpan = 30 * time.Minute
)

// snapshot is one reading of the crawl. It never changes once it is made.
type snapshot struct {
	State
	at       stamp.Time
	status   *report.Status
	counters []budget.Counter
	samples  []sample
}

// sample is how far the crawl had come at one reading.
type sample struct {
	at stamp.Time
	// finished is exact but leaves out revisits. stored has them, but a worker
	// reports it only when it reserves budget.
	finished, stored int64
	// pages is the best lower bound that the two give.
	pages int64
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
		snap.status, err = report.Read(ctx, state.Pipeline, report.Options{Hosts: maxHosts, Detail: true, NoWorker: state.NoWorker})
		if err != nil {
			return nil, err
		}
		if snap.counters, err = budget.Counters(ctx, state.Unmetered, state.Crawl.Name, ""); err != nil {
			return nil, err
		}
		if last != nil {
			snap.samples = last.samples
		}
		snap.samples = withSample(snap.samples, snap.sample())
		return snap, nil
	})
}

func (s *snapshot) sample() sample {
	now := sample{at: s.at, finished: int64(s.status.Pages.Done + s.status.Pages.Failed)}
	for _, c := range s.counters {
		now.stored += c.Pages
	}
	return now
}

// withSample returns a copy with next added, and without what is too old to draw.
func withSample(samples []sample, next sample) []sample {
	next.pages = max(next.finished, next.stored)
	// The count falls when the crawl is deleted, or a day's counter expires.
	if len(samples) == 0 || next.stored < samples[len(samples)-1].stored {
		return []sample{next}
	}
	last := samples[len(samples)-1]
	next.pages = max(next.pages, last.pages+max(0, next.finished-last.finished))
	for len(samples) > 1 && samples[1].at < next.at.Add(-recentSpan) {
		samples = samples[1:]
	}
	return append(slices.Clone(samples), next)
}

// rate is the pages a minute between two times, over the part that samples cover.
func rate(samples []sample, from, to stamp.Time) float64 {
	var pages, millis float64
	for i := 1; i < len(samples); i++ {
		a, b := samples[i-1], samples[i]
		if overlap := float64(min(to, b.at) - max(from, a.at)); overlap > 0 {
			pages += float64(b.pages-a.pages) * overlap / float64(b.at-a.at)
			millis += overlap
		}
	}
	if millis == 0 {
		return 0
	}
	return pages / millis * float64(time.Minute.Milliseconds())
}
