package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
)

// drawEvery is the time between two updates of the progress line.
const drawEvery = 250 * time.Millisecond

// showProgress keeps one line up to date on a terminal, and says nothing anywhere else.
func (a *cli) showProgress(ctx context.Context, s *backend.Opened, w *worker.Worker) (stop func()) {
	if !isTerminal(a.stderr) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	return inBackground(ctx, func(ctx context.Context) {
		line := progressLine{state: s, worker: w, since: time.Now()}
		for stamp.Sleep(ctx, drawEvery) == nil {
			a.draw(line.text(ctx))
		}
		a.draw("")
	})
}

func (a *cli) draw(text string) {
	line := []rune(printable(text))
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 && len(line) >= width {
		line = line[:width-1]
	}
	_, _ = fmt.Fprintf(a.stderr, "\r%s\x1b[K", string(line))
}

type progressLine struct {
	state  *backend.Opened
	worker *worker.Worker
	status *report.Status
	// nextRead is when to read the status again. The longer a read takes, the rarer it is.
	nextRead time.Time
	// rate is the observations a second. It is measured from the time since, when their count was before.
	rate   float64
	since  time.Time
	before int64
}

func (p *progressLine) text(ctx context.Context) string {
	if began := time.Now(); began.After(p.nextRead) {
		if status, err := report.Read(ctx, p.state.State, report.Options{Hosts: 1}); err == nil {
			p.status = status
		}
		p.nextRead = time.Now().Add(max(time.Second, idlePerRead*time.Since(began)))
	}
	observed := p.worker.Observed.Load()
	if elapsed := time.Since(p.since); elapsed >= 3*time.Second {
		p.rate, p.since, p.before = float64(observed-p.before)/elapsed.Seconds(), time.Now(), observed
	} else if p.before == 0 {
		p.rate = float64(observed) / elapsed.Seconds()
	}
	text := fmt.Sprintf("%s: %s fetched, %.1f/s", p.state.Crawl.Name, count(observed), p.rate)
	s := p.status
	if s == nil {
		return text
	}
	text += fmt.Sprintf(" | %s done, %s to go, %s failed | %s writes",
		count(s.Pages.Done), count(s.Pages.Pending+s.Pages.InFlight), count(s.Pages.Failed), count(s.Budget.WritesToday))
	switch {
	case s.Paused:
		text += " | paused"
	case len(s.Hosts) > 0 && s.Hosts[0].PausedUntil != 0:
		text += " | waiting: " + s.Hosts[0].Trouble
	case !s.Health.OK:
		text += " | " + s.Summary()
	}
	return text
}
