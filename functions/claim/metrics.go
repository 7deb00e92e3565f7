package main

import (
	"context"
	"os"
	"time"

	"trawl/internal/app/emf"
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

func (h *handler) reportRegions(ctx context.Context) error {
	silent := map[string]bool{}
	for _, p := range h.Pipelines {
		view, err := p.Control.View(ctx)
		if err != nil {
			return err
		}
		for _, region := range regions.Of(p.Crawl, p.Home) {
			if heard := max(view.Heartbeats[region].At, view.Heartbeats[p.Region].Since); region != p.Region {
				silent[region] = silent[region] || stamp.Now() > heard.Add(regions.Silence)
			}
		}
	}
	metrics := map[string]float64{deploy.MetricHeartbeat: 1}
	for _, isSilent := range silent {
		metrics[deploy.MetricSilentRegions] += one(isSilent)
	}
	return emf.Write(os.Stdout, "", metrics)
}

func reportCrawl(ctx context.Context, p *state.State, round claim.Round, withFill bool) error {
	share := p.Meter.Config().Share
	if share == 0 {
		// None of its shards can run here.
		return nil
	}
	remaining, err := p.Meter.Remaining(ctx)
	if err != nil {
		return err
	}
	metrics := map[string]float64{
		deploy.MetricBudgetUsed:  100 * float64(share-remaining) / float64(share),
		deploy.MetricBudgetSpent: one(round.Spent),
		deploy.MetricOverdue:     round.Overdue.Seconds() * one(!round.Spent),
	}
	if withFill && report.Expects(p.Crawl) {
		status, err := report.Read(ctx, p, report.Options{})
		if err != nil {
			return err
		}
		metrics[deploy.MetricExpectMissed] = float64(len(status.Missed()))
	}
	return emf.Write(os.Stdout, p.Crawl.Name, metrics)
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
