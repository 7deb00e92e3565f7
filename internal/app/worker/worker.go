// Package worker runs the three stages in one process: `trawl run`.
package worker

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"trawl/internal/app/fetcher"
	"trawl/internal/app/wire"
	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/fetch"
	"trawl/internal/stage/message"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

const (
	// maxLanes and maxSockets bound what one process works on at once.
	maxLanes   = 512
	maxSockets = 4096
	// After a round that found nothing the next waits twice as long, between these times.
	minWait, maxWait = 4 * time.Millisecond, time.Second
)

// Options says how to run.
type Options struct {
	// Holder names this process in its leases, and Fate tells of other holders.
	Holder string
	Fate   frontier.Fate
	// Alone is set when no other worker can be using the state.
	Alone bool
	// Watch keeps going when there is nothing to do.
	Watch bool
	// Survive, if set, is told of errors, and the run goes on.
	Survive func(error)
	// Client replaces the HTTP client, in simulations.
	Client func(proxy string) (fetch.Client, error)
}

// Ending is why a run ended.
type Ending int

// The endings.
const (
	Finished Ending = iota
	Paused
	Spent
	Interrupted
)

// Worker is one run of one crawl.
type Worker struct {
	// Observed counts this run's observations as they are made, Served those that
	// the site answered with success, and Sightings their records.
	Observed, Served, Sightings atomic.Int64

	pipeline *state.State
	options  Options
	fetcher  *fetcher.Fetcher
	claim    *claim.Stage
	inFlight int
	// ended has each lease's error, or nil; stored hints that there may be new work.
	ended    chan error
	stored   chan struct{}
	suspects chan struct{}
	// recheck is when the lanes may next be read to see if the crawl has finished.
	recheck stamp.Time
}

// New prepares a run.
func New(p *state.State, options Options) (*Worker, error) {
	w := &Worker{
		pipeline: p, options: options,
		ended: make(chan error, 2*maxLanes), stored: make(chan struct{}, 1), suspects: make(chan struct{}, 1),
	}
	w.claim = &claim.Stage{
		Crawls: []*claim.Crawl{wire.Claim(p)}, Holder: options.Holder, Fate: options.Fate, RevisitsUntil: stamp.Now(),
		Slots: min(maxLanes, maxSockets/p.Crawl.Politeness.Concurrency), Pack: 1,
	}
	if options.Watch {
		w.claim.RevisitsUntil = frontier.Forever
	}
	store := wire.Store(p, stage.Laptop(options.Fate))
	var err error
	w.fetcher, err = fetcher.New(p, fetch.Config{Platform: stage.Laptop(options.Fate),
		Observed: w.count, Client: options.Client,
		Send: func(ctx context.Context, result *message.Result) error {
			err := store.Apply(ctx, result)
			select {
			case w.stored <- struct{}{}:
			default:
			}
			return err
		},
	})
	return w, err
}

func (w *Worker) count(o *message.Observation) {
	w.Observed.Add(1)
	w.Sightings.Add(int64(len(o.Sightings)))
	if o.Succeeded() {
		w.Served.Add(1)
	}
}

// Run crawls until nothing is in flight and no retry falls due within a minute.
// When ctx ends it stores what is in flight and gives its leases back.
func (w *Worker) Run(ctx context.Context) (ending Ending, err error) {
	defer w.fetcher.Close()
	// If this fails, the unused part of a block counts as spent, as after a kill.
	defer func() { _ = w.pipeline.Meter.Close(context.WithoutCancel(ctx)) }()
	if err := w.prepare(ctx); err != nil {
		return Finished, err
	}
	fetching, stop := context.WithCancel(ctx)
	defer stop()
	w.claim.Send = func(_ context.Context, batch *message.Pack) error {
		for i := range batch.Leases {
			w.inFlight++
			go func() { w.ended <- w.fetch(fetching, &batch.Leases[i]) }()
		}
		return nil
	}
	ending, err = w.loop(ctx)
	for stop(); w.inFlight > 0; w.inFlight-- {
		if failure := w.fatal(<-w.ended); err == nil {
			err = failure
		}
	}
	return ending, err
}

// fetch runs suspects one at a time, which is as alone as one process gets: if it
// dies, no other suspect shares the blame.
func (w *Worker) fetch(ctx context.Context, lease *frontier.Lease) error {
	if lease.Alone {
		w.suspects <- struct{}{}
		defer func() { <-w.suspects }()
	}
	return w.fetcher.Run(ctx, lease)
}

// owned returns the shards that this worker may work on now.
func (w *Worker) owned(ctx context.Context) (shards []*frontier.Shard, err error) {
	view, err := w.pipeline.Control.View(ctx)
	for i := 0; i < len(w.pipeline.Shards) && err == nil; i++ {
		if shard := w.pipeline.Shards[i]; view.Barred(shard.Spec) == "" {
			shards = append(shards, shard)
		}
	}
	return shards, err
}

func (w *Worker) prepare(ctx context.Context) error {
	shards, err := w.owned(ctx)
	if err != nil {
		return err
	}
	if err := w.fetcher.Check(ctx, shards); err != nil {
		return err
	}
	for _, shard := range shards {
		if err := shard.Recover(ctx, w.options.Fate, w.options.Alone); err != nil && !errors.Is(err, budget.ErrSpent) {
			return err
		}
	}
	return nil
}

// fatal returns the error if it must end the run.
func (w *Worker) fatal(err error) error {
	if err == nil || errors.Is(err, budget.ErrSpent) {
		return nil
	}
	if w.options.Survive != nil {
		w.options.Survive(err)
		return nil
	}
	return err
}

func (w *Worker) loop(ctx context.Context) (Ending, error) {
	// A round is never cut short, so that no lease is left without its fetch.
	lasting := context.WithoutCancel(ctx)
	for wait := minWait; ctx.Err() == nil; wait = min(2*wait, maxWait) {
		round := w.claim.Round(lasting, w.claim.Crawls)[0]
		if err := w.fatal(round.Err); err != nil {
			return Finished, err
		}
		if w.inFlight == 0 && !round.Worked && !w.options.Watch {
			if ending, over, err := w.over(lasting, &round); over || err != nil {
				return ending, err
			}
		}
		pause := wait
		if round.Worked {
			pause, wait, w.recheck = 0, minWait, 0
		} else if round.Next != 0 {
			pause = min(pause, round.Next.Sub(stamp.Now()))
		}
		woken, err := w.await(ctx, pause)
		if err != nil {
			return Finished, err
		}
		if woken {
			wait = minWait
		}
	}
	return Interrupted, nil
}

// await waits for news from a lease, or for the time to pass.
func (w *Worker) await(ctx context.Context, pause time.Duration) (woken bool, err error) {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case failure := <-w.ended:
		w.inFlight--
		woken, err = true, w.fatal(failure)
	case <-w.stored:
		woken = true
	case <-timer.C:
	case <-ctx.Done():
	}
	for ; len(w.ended) > 0 && err == nil; w.inFlight-- {
		err = w.fatal(<-w.ended)
	}
	return woken, err
}

// over decides from the lanes themselves whether the run has ended: the index
// lags, and an empty queue proves nothing.
func (w *Worker) over(ctx context.Context, round *claim.Round) (Ending, bool, error) {
	switch {
	case round.Paused:
		return Paused, true, nil
	case round.Spent:
		return Spent, true, nil
	case round.Waiting || round.Leased > 0 || stamp.Now() < w.recheck:
		return Finished, false, nil
	}
	// Another worker may wake a lane that was just read and then free its own, so look twice.
	passes := 2
	if w.options.Alone {
		passes = 1
	}
	for range passes {
		next, err := w.nextWork(ctx)
		if err != nil || next != 0 && next <= stamp.Now().Add(claim.Horizon) {
			w.recheck = min(next, stamp.Now().Add(2*time.Second))
			return Finished, false, err
		}
	}
	return Finished, true, nil
}

// nextWork is when this run could next have something to fetch, however slow the host's pace.
func (w *Worker) nextWork(ctx context.Context) (next stamp.Time, err error) {
	shards, err := w.owned(ctx)
	if err != nil {
		return 0, err
	}
	for _, shard := range shards {
		lanes, err := shard.Lanes(ctx)
		if err != nil {
			return 0, err
		}
		for i := range lanes {
			l := &lanes[i]
			if l.NextRequest = 0; l.Lease != nil {
				return stamp.Now(), nil
			}
			next = stamp.Earliest(next, l.Due(w.claim.RevisitsUntil))
		}
	}
	return next, nil
}
