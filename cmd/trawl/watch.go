package main

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/app/backend"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
)

const (
	// checkupEvery is the least time between two readings of a watched crawl's health. Each
	// reads every lane, so they are rarer where reads are billed, and where they take long.
	checkupEvery, checkupEveryBilled = 10 * time.Second, 5 * time.Minute
	// idlePerRead is how many times its own duration a repeated reading of the status waits.
	idlePerRead = 50
)

// watchHealth keeps reading the crawl's status for the metrics. It also says when the
// verdicts of a watch change, since that prints no summary for months.
func (a *cli) watchHealth(ctx context.Context, s *backend.Opened, mode runMode) (stop func()) {
	every := checkupEvery
	if a.backend.Traits().BilledReads {
		every = checkupEveryBilled
	}
	quietUntil, wait := time.Now().Add(every), every
	if mode.monitor != nil {
		wait = 0
	}
	return inBackground(ctx, func(ctx context.Context) {
		var took time.Duration
		for last := "ok"; stamp.Sleep(ctx, wait) == nil; {
			began := time.Now()
			status, err := report.Read(ctx, s.State, report.Options{Detail: true})
			// One slow reading may only have waited out an outage, so it takes two in a row to space them out.
			tookNow := time.Since(began)
			wait, took = max(every, idlePerRead*min(took, tookNow)), tookNow
			// The run itself reports state that can't be read.
			if err != nil {
				continue
			}
			if mode.monitor != nil {
				mode.monitor.NoteStatus(status)
			}
			// The first reading for the metrics comes before the crawl has begun.
			if !mode.watch || began.Before(quietUntil) || status.Summary() == last {
				continue
			}
			last = status.Summary()
			a.say("%s health: %s", stamp.Now(), last)
			for _, finding := range status.Health.Findings {
				a.say("%s", describeFinding(finding, s.Crawl))
			}
		}
	})
}

// inBackground starts a task. stop ends its context, and waits for it.
func inBackground(ctx context.Context, task func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { task(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// warnOccasionally returns a function that prints the errors that a watch survives, at most one a minute.
func (a *cli) warnOccasionally() func(error) {
	var next atomic.Int64
	return func(err error) {
		if was, now := next.Load(), time.Now(); now.Unix() >= was && next.CompareAndSwap(was, now.Add(time.Minute).Unix()) {
			a.say("warning: %s; trying again", firstError(err))
		}
	}
}
