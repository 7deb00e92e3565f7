package consume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/claim"
	"trawl/internal/state/budget"
)

// briefYield is a wait for the crawl's pages that is not worth a warning.
const briefYield = 10 * time.Second

// afford does some writes, and while the budget can't pay for them, waits and does them again. They are
// not cut short when ctx ends, which would put the lanes' counts out.
func (r *Reader) afford(ctx context.Context, write func(context.Context) error) error {
	for {
		err := write(context.WithoutCancel(ctx))
		if !errors.Is(err, budget.ErrSpent) {
			return err
		}
		// Trying again with no more than is left now would only spend it on a step that fails.
		tooLittle, err := r.state.Meter.Remaining(ctx)
		for left := tooLittle; err == nil && left <= tooLittle; {
			r.reportBudget(ctx, "today's budget is spent")
			if err := r.rest(ctx); err != nil {
				return err
			}
			left, err = r.state.Meter.Remaining(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// yieldToPages keeps the second half of a day's budget for pages that are waiting. Without
// that, a long topic would spend every day's budget on admitting URLs, and none on fetching them.
func (r *Reader) yieldToPages(ctx context.Context) error {
	if err := cmp.Or(ctx.Err(), r.checkPause(ctx)); err != nil {
		return err
	}
	for began := time.Now(); ; {
		left, err := r.state.Meter.Remaining(ctx)
		if err != nil || left > r.state.Meter.Daily()/2 {
			return err
		}
		if waiting, err := r.pagesWait(ctx); err != nil || !waiting {
			return err
		}
		if time.Since(began) > briefYield {
			r.reportBudget(ctx, "what is left of today's budget is kept for the pages that wait")
			// This reads every lane, so a long wait does it less often.
			if err := stamp.Sleep(ctx, briefYield); err != nil {
				return err
			}
		}
		if err := r.rest(ctx); err != nil {
			return err
		}
	}
}

// pagesWait reports whether any page is due soon. Revisits don't count: they never end, and would shut the topic out.
func (r *Reader) pagesWait(ctx context.Context) (bool, error) {
	for _, shard := range r.state.Shards {
		lanes, err := shard.Lanes(ctx)
		if err != nil {
			return false, err
		}
		for i := range lanes {
			if due := lanes[i].Due(0); due != 0 && due <= stamp.Now().Add(claim.Horizon) {
				return true, nil
			}
		}
	}
	return false, nil
}

func (r *Reader) rest(ctx context.Context) error {
	if err := stamp.Sleep(ctx, lookEvery); err != nil {
		return err
	}
	return r.checkPause(ctx)
}

func (r *Reader) reportBudget(ctx context.Context, trouble string) {
	key, _ := r.state.Meter.Tightest(ctx)
	r.reportWait(ctx, fmt.Sprintf("%s; it renews at 00:00 UTC, or raise %s", trouble, key))
}
