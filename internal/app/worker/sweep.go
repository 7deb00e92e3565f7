package worker

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
)

// sweepEvery is the time between two sweeps, unless history.keep is shorter.
const sweepEvery = time.Hour

// expirer is a table store that must be told to drop its expired items. DynamoDB drops them by itself.
type expirer interface {
	Expire(ctx context.Context, now time.Time) error
}

// sweep drops the items that have outlived their time.
func (w *Worker) sweep(ctx context.Context) error {
	tables, ok := w.state.Tables.(expirer)
	if !ok {
		return nil
	}
	if err := tables.Expire(ctx, time.Now()); err != nil && ctx.Err() == nil {
		return fmt.Errorf("drop expired items: %w", err)
	}
	return nil
}

// keepSweeping sweeps until ctx ends.
func (w *Worker) keepSweeping(ctx context.Context) error {
	every := min(cmp.Or(w.state.Crawl.KeepHistory, sweepEvery), sweepEvery)
	for stamp.Sleep(ctx, every) == nil {
		if err := w.fatal(w.sweep(ctx)); err != nil {
			return err
		}
	}
	return nil
}
