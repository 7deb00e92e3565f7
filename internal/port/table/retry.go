package table

import (
	"context"
	"errors"
	"time"

	"trawl/internal/port/stamp"
)

// maxTries spreads over about ten seconds, which outlasts a burst of throttling.
const maxTries = 11

// Retrying repeats writes that were throttled or left unconfirmed. It must wrap the budget's meter, so that each attempt is charged.
type Retrying struct{ Store }

// Write tries each write until it has a definite answer.
func (r Retrying) Write(ctx context.Context, name Name, writes []Write) []error {
	outcomes := r.Store.Write(ctx, name, writes)
	for try, before := 0, len(writes); try < maxTries; try++ {
		var again []Write
		var places []int
		for i, err := range outcomes {
			if errors.Is(err, ErrThrottled) || errors.Is(err, ErrUnknown) {
				again, places = append(again, writes[i]), append(places, i)
			}
		}
		if len(again) < before {
			// A hot partition that still lets some through is worth waiting for.
			try, before = min(try, 2), len(again)
		}
		if len(again) == 0 || stamp.BackOff(ctx, 20*time.Millisecond, try) != nil {
			break
		}
		for i, err := range r.Store.Write(ctx, name, again) {
			outcomes[places[i]] = err
		}
	}
	return outcomes
}

// Refuse returns err as the outcome of every write, for a Store that attempts none of them.
func Refuse(writes []Write, err error) []error {
	outcomes := make([]error, len(writes))
	for i := range outcomes {
		outcomes[i] = err
	}
	return outcomes
}
