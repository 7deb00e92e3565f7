// Package worker runs the three stages in one process: `trawl run`.
package worker

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"trawl/internal/app/fetcher"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table/remote"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/fetch"
	"trawl/internal/stage/message"
	"trawl/internal/stage/store"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

const (
	// maxLanes and maxSockets bound what one process works on at once.
	maxLanes, maxSockets = 512, 4096
	// maxSilent is how many more lanes it takes on while they wait for a first answer.
	maxSilent = 2048
	// recheckEvery spaces the reads of every lane while the run waits for work that is nearly due.
	recheckEvery = 2 * time.Second
)

// Options says how to run.
type Options struct {
	// Presence is nil for state that only this process can reach.
	Presence *Presence
	// Watch keeps going when there is nothing to do.
	Watch bool
	// Survive, if set, is told of errors, and the run goes on. It is called from many goroutines.
	Survive func(error)
	// AfterSeeds, if set, is called once all that the seeds lead to has been fetched. The run goes on with what it admits.
	AfterSeeds func(context.Context) error
	// Intake, if set, runs beside the crawl until its context ends. An error ends the run.
	Intake func(context.Context) error
	// Round, if set, is told of each look at what is due, and of the error that it met.
	Round func(error)
	// Client replaces the HTTP client in simulations. Nil is the real one.
	Client func(proxy string) (fetch.Client, error)
}

// Ending is why a run ended.
type Ending int

// The endings.
const (
	// Interrupted is the ending of a run that is stopped while it has more to do.
	Interrupted Ending = iota
	Finished
	Paused
	Spent
)

// Worker is one run of one crawl.
type Worker struct {
	// Observed counts this run's observations as they are made, Served those that
	// the site answered with success, and Sightings their records.
	Observed, Served, Sightings atomic.Int64

	state   *state.State
	options Options
	fetcher *fetcher.Fetcher
	claim   *claim.Stage
	// inFlight counts the leases that are being fetched.
	inFlight   atomic.Int64
	unanswered unanswered
	// wake tells claim that there may be new work, or new room for it.
	wake chan struct{}
	// suspect is held while fetching a batch that may have killed an earlier worker.
	suspect chan struct{}
	// recheck is when the lanes may next be read to see if the crawl has finished.
	recheck stamp.Time
	began   stamp.Time
}

// New prepares a run.
func New(s *state.State, options Options) (*Worker, error) {
	options.Presence = cmp.Or(options.Presence, &Presence{Holder: "run", Alone: true})
	w := &Worker{state: s, options: options, began: stamp.Now(), wake: make(chan struct{}, 1), suspect: make(chan struct{}, 1)}
	platform := stage.Laptop(options.Presence.Fate)
	w.claim = &claim.Stage{
		Platform: platform, Crawls: []*state.State{s}, Holder: options.Presence.Holder,
		Slots: min(maxLanes, maxSockets/s.Crawl.Politeness.Concurrency), RevisitsUntil: stamp.Now(),
	}
	if options.Watch {
		w.claim.RevisitsUntil = frontier.Forever
	}
	// A worker that has the state to itself has no other version of the crawl file to give way to.
	w.claim.Edited = stamp.Now()
	if !options.Presence.Alone {
		w.claim.Edited = crawlfile.Saved(s.Crawl)
	}
	storer := store.New(s, platform)
	var err error
	w.fetcher, err = fetcher.New(s, fetch.Config{
		Platform: platform, Observed: w.count, Client: options.Client,
		Send: func(ctx context.Context, result *message.Result) error {
			defer w.wakeClaim()
			return storer.Apply(ctx, result)
		},
	})
	return w, err
}

func (w *Worker) wakeClaim() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *Worker) count(leaseID string, o *message.Observation) {
	w.unanswered.remove(leaseID)
	w.Observed.Add(1)
	w.Sightings.Add(int64(len(o.Sightings)))
	if o.Succeeded() {
		w.Served.Add(1)
	}
}

// Run crawls until nothing is in flight and no retry falls due within a minute.
// When ctx ends it stores what is in flight and gives its leases back.
func (w *Worker) Run(ctx context.Context) (Ending, error) {
	defer w.fetcher.Close()
	// If this fails, the unused part of a block counts as spent, as after a kill.
	defer func() { _ = w.state.Meter.Close(context.WithoutCancel(ctx)) }()
	if err := w.prepare(ctx); err != nil {
		return Interrupted, err
	}
	running, stop := context.WithCancel(ctx)
	tasks, running := errgroup.WithContext(running)
	w.claim.Send = func(_ context.Context, pack *message.Pack) error {
		for i := range pack.Leases {
			w.inFlight.Add(1)
			tasks.Go(func() error { return w.fatal(w.fetch(running, &pack.Leases[i])) })
		}
		return nil
	}
	tasks.Go(func() error { return w.keepSweeping(running) })
	if w.options.Intake != nil {
		tasks.Go(func() error { return w.options.Intake(running) })
	}
	ending, err := w.poll(running)
	stop()
	return ending, cmp.Or(err, tasks.Wait())
}

// fetch works on one lease. Suspect batches run one at a time, so that if the process
// dies, no other suspect shares the blame.
func (w *Worker) fetch(ctx context.Context, lease *frontier.Lease) error {
	defer w.wakeClaim()
	defer w.inFlight.Add(-1)
	w.unanswered.add(lease.ID)
	defer w.unanswered.remove(lease.ID)
	if lease.Alone {
		w.suspect <- struct{}{}
		defer func() { <-w.suspect }()
	}
	return w.fetcher.Run(ctx, lease)
}

// owned returns the shards that this worker may work on now.
func (w *Worker) owned(ctx context.Context) (shards []*frontier.Shard, err error) {
	view, err := w.state.Control.View(ctx)
	for i := 0; i < len(w.state.Shards) && err == nil; i++ {
		if shard := w.state.Shards[i]; view.Barred(shard.Spec) == "" {
			shards = append(shards, shard)
		}
	}
	return shards, err
}

// prepare finds an unfinished delete, or a missing secret or browser, before any request, and takes back the leases of dead workers.
func (w *Worker) prepare(ctx context.Context) error {
	if err := w.state.Control.CheckWhole(ctx); err != nil {
		return err
	}
	shards, err := w.owned(ctx)
	if err != nil {
		return err
	}
	if err := w.fetcher.Check(ctx, shards); err != nil {
		return err
	}
	for _, shard := range shards {
		if err := shard.Recover(ctx, w.options.Presence.Fate, w.options.Presence.Alone); err != nil && !errors.Is(err, budget.ErrSpent) {
			return err
		}
	}
	return w.sweep(ctx)
}

// fatal returns the error if it must end the run.
func (w *Worker) fatal(err error) error {
	if err == nil || errors.Is(err, budget.ErrSpent) {
		return nil
	}
	lasting := errors.Is(err, frontier.ErrOutdated) || errors.Is(err, remote.ErrFull) || errors.Is(err, remote.ErrLost)
	if w.options.Survive != nil && !lasting {
		w.options.Survive(err)
		return nil
	}
	return err
}

// poll claims until the run is over.
func (w *Worker) poll(ctx context.Context) (ending Ending, err error) {
	// A round can only show the end if no lease was in flight when it began.
	settled, slots := true, w.claim.Slots
	w.claim.Poll(ctx, frontier.Forever, w.wake, func(_ *state.State, round claim.Round) bool {
		if w.options.Round != nil {
			w.options.Round(round.Err)
		}
		err = w.fatal(round.Err)
		if round.Worked {
			w.recheck = 0
		} else if err == nil && settled && !w.options.Watch {
			ending, err = w.ending(context.WithoutCancel(ctx), round)
		}
		if err == nil && w.options.AfterSeeds != nil {
			ending, err = w.afterSeeds(ctx, round, ending)
		}
		settled = w.inFlight.Load() == 0
		w.claim.Slots = slots + min(w.unanswered.silent(), maxSilent)
		return err == nil && ending == Interrupted
	})
	return ending, err
}

// ending says how the run ends after an idle round, or Interrupted if it is not over. It
// reads the lanes themselves, because the index lags.
func (w *Worker) ending(ctx context.Context, round claim.Round) (Ending, error) {
	switch {
	case round.Paused:
		return Paused, nil
	case round.Spent:
		return Spent, nil
	case round.Busy() || stamp.Now() < w.recheck:
		return Interrupted, nil
	}
	// Another worker may wake a lane that was just read and then free its own, so look twice.
	looks := 2
	if w.options.Presence.Alone {
		looks = 1
	}
	for range looks {
		next, err := w.nextWork(ctx, w.claim.RevisitsUntil)
		if err != nil || next != 0 && next <= stamp.Now().Add(claim.Horizon) {
			w.recheck = min(next, stamp.Now().Add(recheckEvery))
			return Interrupted, err
		}
	}
	return Finished, nil
}

// nextWork is when this run could next have something to fetch, however slow the host's pace.
func (w *Worker) nextWork(ctx context.Context, revisitsUntil stamp.Time) (next stamp.Time, err error) {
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
			if l.Lease != nil {
				return stamp.Now(), nil
			}
			l.NextRequest = 0
			next = stamp.Earliest(next, l.Due(revisitsUntil))
		}
	}
	return next, nil
}
