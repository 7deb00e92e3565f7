package claimfunc

import (
	"context"
	"time"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/claim"
	"trawl/internal/state"
	"trawl/internal/state/regions"
)

// fillEvery spaces the reads of every lane that fill rates take. It is a little
// under five minutes, so that no five-minute period goes without.
const fillEvery = 4 * time.Minute

func (h *Handler) reportRegions(ctx context.Context) error {
	silent := map[string]bool{}
	for _, s := range h.env.Crawls {
		view, err := s.Control.View(ctx)
		if err != nil {
			return err
		}
		for _, region := range regions.Of(s.Crawl, s.Home) {
			if heard := max(view.Heartbeats[region].At, view.Heartbeats[s.Region].Since); region != s.Region {
				silent[region] = silent[region] || stamp.Now() > heard.Add(regions.Silence)
			}
		}
	}
	metrics := map[string]float64{deploy.MetricHeartbeat: 1}
	for _, isSilent := range silent {
		metrics[deploy.MetricSilentRegions] += one(isSilent)
	}
	return h.env.Report("", metrics)
}

func (h *Handler) reportCrawl(ctx context.Context, s *state.State, round claim.Round, withFill bool) error {
	share := s.Meter.Config().Share
	if share == 0 {
		// None of its shards can run here.
		return nil
	}
	remaining, err := s.Meter.Remaining(ctx)
	if err != nil {
		return err
	}
	metrics := map[string]float64{
		deploy.MetricBudgetUsed:  100 * float64(share-remaining) / float64(share),
		deploy.MetricBudgetSpent: one(round.Spent),
		deploy.MetricOverdue:     round.Overdue.Seconds() * one(!round.Spent),
	}
	if withFill && report.Expects(s.Crawl) {
		status, err := report.Read(ctx, s, report.Options{})
		if err != nil {
			return err
		}
		metrics[deploy.MetricExpectMissed] = float64(len(status.Missed()))
	}
	return h.env.Report(s.Crawl.Name, metrics)
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
