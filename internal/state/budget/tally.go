package budget

import (
	"context"
	"sync/atomic"
)

type tallyKey struct{}

// Tally returns a context whose writes are added up, in billed units, as they are charged.
// They no longer count towards a tally that ctx had before.
func Tally(ctx context.Context) (context.Context, *atomic.Int64) {
	units := new(atomic.Int64)
	return context.WithValue(ctx, tallyKey{}, units), units
}

func addToTally(ctx context.Context, units int64) {
	if tally, ok := ctx.Value(tallyKey{}).(*atomic.Int64); ok {
		tally.Add(units)
	}
}
