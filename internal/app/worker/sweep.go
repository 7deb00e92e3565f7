package worker

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
)

// sweepEvery is the time between two sweeps of a watch.
const sweepEvery = time.Hour

// expirer is a table store that must be told to drop its expired items. DynamoDB drops them by itself.
type expirer interface {
	Expire(ctx context.Context, now time.Time) error
}

// sweep drops the items that have outlived their time.
func (w *Worker) sweep(ctx context.Context) error {
	if tables, ok := w.state.Tables.(expirer); ok {
		return tables.Expire(ctx, time.Now())
	}
	return nil
}

// keepSweeping sweeps until ctx ends.
func (w *Worker) keepSweeping(ctx context.Context) error {
	for stamp.Sleep(ctx, sweepEvery) == nil {
		// What fails here fails for the leases too, which report it.
		_ = w.sweep(ctx)
	}
	return nil
}
