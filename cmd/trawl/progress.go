package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"trawl/internal/app/worker"
	"trawl/internal/ops/report"
)

// showProgress keeps one line up to date on a terminal, and says nothing anywhere
// else. A watch also gets its hourly housekeeping here.
func (a *cli) showProgress(ctx context.Context, s *opened, w *worker.Worker, watch bool) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	var draws, hours <-chan time.Time
	if isTerminal(a.stderr) && os.Getenv("TERM") != "dumb" {
		draws = time.Tick(250 * time.Millisecond)
	}
	if watch {
		hours = time.Tick(time.Hour)
	}
	go func() {
		defer close(done)
		line := progressLine{state: s, worker: w, since: time.Now()}
		for {
			select {
			case <-draws:
				a.draw(line.text(ctx))
			case <-hours:
				// What fails here fails for the run too, which reports it.
				_ = expire(ctx, s.Tables)
			case <-ctx.Done():
				if draws != nil {
					a.draw("")
				}
				return
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}

func (a *cli) draw(text string) {
	line := []rune(printable(text))
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 1 && len(line) >= width {
		line = line[:width-1]
	}
	_, _ = fmt.Fprintf(a.stderr, "\r%s\x1b[K", string(line))
}

type progressLine struct {
	state  *opened
	worker *worker.Worker
	status *report.Status
	// nextRead spaces the reads of every lane by what they take.
	nextRead time.Time
	// rate is over the last few seconds: since then there were before observations.
	rate   float64
	since  time.Time
	before int64
}

func (p *progressLine) text(ctx context.Context) string {
	if began := time.Now(); began.After(p.nextRead) {
		if status, err := report.Read(ctx, p.state.State, report.Options{Hosts: 1}); err == nil {
			p.status = status
		}
		p.nextRead = time.Now().Add(max(time.Second, 50*time.Since(began)))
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
	if s.Paused {
		text += " | paused"
	} else if len(s.Hosts) > 0 && s.Hosts[0].PausedUntil != 0 {
		text += " | waiting: " + s.Hosts[0].Trouble
	}
	return text
}
