package worker

import (
	"context"
	"errors"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/claim"
	"trawl/internal/state/budget"
)

// seedsTime is how long a watch waits for a moment without new URLs. One that is fed all the time never has any.
const seedsTime = time.Hour

// afterSeeds calls Options.AfterSeeds if its time has come, and returns how the run ends after this round.
func (w *Worker) afterSeeds(ctx context.Context, round claim.Round, ending Ending) (Ending, error) {
	if ending != Finished && !w.watchHasCaughtUp(ctx, round) {
		return ending, nil
	}
	err := w.options.AfterSeeds(ctx)
	switch {
	case err == nil:
		w.options.AfterSeeds, w.recheck = nil, 0
	case ctx.Err() != nil:
		return Interrupted, nil //nolint:nilerr // The error only says that the run was told to stop.
	case errors.Is(err, budget.ErrSpent) && !w.options.Watch:
		return Spent, nil
	}
	return Interrupted, w.fatal(err)
}

// watchHasCaughtUp reports whether a watch has nothing but revisits left to do.
func (w *Worker) watchHasCaughtUp(ctx context.Context, round claim.Round) bool {
	now := stamp.Now()
	if !w.options.Watch || round.Paused || round.Spent || round.Err != nil || now < w.recheck {
		return false
	}
	w.recheck = now.Add(recheckEvery)
	if now > w.began.Add(seedsTime) {
		return true
	}
	if round.Busy() {
		return false
	}
	// The next round reports a state that can't be read.
	next, err := w.nextWork(ctx, 0)
	return err == nil && (next == 0 || next > now.Add(claim.Horizon))
}
