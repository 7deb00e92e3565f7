package claimfunc

import (
	"context"
	"errors"
	"maps"
	"time"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/stage/claim"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/regions"
)

func (h *Handler) reportRegions(ctx context.Context) error {
	silent := map[string]bool{}
	for _, s := range h.env.Crawls {
		view, err := s.Control.View(ctx)
		if err != nil {
			return err
		}
		for _, region := range regions.Of(s.Crawl, s.Home) {
			if region != s.Region {
				silent[region] = silent[region] || view.Silent(region)
			}
		}
	}
	metrics := map[string]float64{deploy.MetricHeartbeat: 1}
	for _, isSilent := range silent {
		if isSilent || h.active {
			metrics[deploy.MetricSilentRegions] += one(isSilent)
		}
	}
	return h.env.Report("", metrics)
}

// reportCrawl reports all of an active crawl's metrics, and of an idle one's those that an alarm would act on.
func (h *Handler) reportCrawl(ctx context.Context, s *state.State, round claim.Round, active bool) error {
	if s.Meter.Config().Share == 0 {
		// None of its shards can run here.
		return nil
	}
	if _, err := s.Meter.Remaining(budget.FreeReads(ctx)); err != nil {
		return err
	}
	_, used := s.Meter.Tightest(ctx)
	health, err := h.health(ctx, s, s.Meter.Written())
	metrics := map[string]float64{
		deploy.MetricBudgetUsed:     100 * used,
		deploy.MetricOverdue:        round.Overdue.Seconds() * one(!round.Spent),
		report.BudgetSpent.Metric(): one(round.Spent),
	}
	if report.Expects(s.Crawl) && err == nil {
		// The dashboard draws this one, so it has its zeros too.
		metrics[report.ExpectMissed.Metric()] = 0
	}
	// A metric is billed for the hours in which it gets data, so a healthy crawl reports no verdict.
	for _, finding := range health.Findings {
		metrics[finding.Verdict.Metric()]++
	}
	if !active {
		maps.DeleteFunc(metrics, func(name string, value float64) bool {
			return value == 0 || name == deploy.MetricBudgetUsed && value < deploy.BudgetNear
		})
	}
	if len(metrics) == 0 {
		return err
	}
	return errors.Join(err, h.env.Report(s.Crawl.Name, metrics))
}

// Reading a crawl's health reads all its lanes. While it writes, that is done a little more
// often than the alarms' period of five minutes. While it is idle, only time can change a verdict.
const busyCheckup, idleCheckup = 4 * time.Minute, time.Hour

// checkup is a reading of a crawl's health, and signs that show when it may be out of date.
type checkup struct {
	health report.Health
	at     time.Time
	signs  signs
}

type signs struct {
	// written is the region's write units today, which move whenever the crawl writes.
	written          int64
	paused, deleting bool
}

// health returns the crawl's health, and logs the findings whenever it has read them afresh.
func (h *Handler) health(ctx context.Context, s *state.State, written int64) (report.Health, error) {
	last := h.checkups[s]
	view, err := s.Control.View(ctx)
	if err != nil {
		return last.health, err
	}
	now := signs{written: written, paused: view.Paused, deleting: len(view.Deleting()) > 0}
	if age := time.Since(last.at); age < busyCheckup || age < idleCheckup && now == last.signs {
		return last.health, nil
	}
	status, err := report.Read(ctx, s, report.Options{})
	if err != nil {
		return last.health, err
	}
	for _, finding := range status.Health.Findings {
		h.env.Log.Warn(finding.Message, "crawl", s.Crawl.Name, "verdict", finding.Verdict)
	}
	h.checkups[s] = checkup{health: status.Health, at: time.Now(), signs: now}
	return status.Health, nil
}

func one(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
