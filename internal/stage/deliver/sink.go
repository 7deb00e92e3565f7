package deliver

import (
	"context"
	"time"

	"trawl/internal/crawl"
	"trawl/shared"
)

// Existing is the kind of the events in an output's first copy of the records.
const Existing = "existing"

// Sinks reaches the outputs' receivers. No error of its methods holds a secret.
type Sinks interface {
	// Send hands some events to an output's receiver, in order. It takes as many from the front as
	// one request holds, and at least one. After an error, none counts as taken.
	Send(ctx context.Context, o *crawl.Output, events []shared.Event) (Receipt, error)
	// Post sends a message to a slack output.
	Post(ctx context.Context, o *crawl.Output, text string) error
	// Refresh updates last_seen and state in the rows that a postgres output has for these records.
	Refresh(ctx context.Context, o *crawl.Output, records []shared.Record) error
}

// Receipt is a receiver's acceptance.
type Receipt struct {
	Taken int
	// Answer says what answered, for `trawl outputs test`.
	Answer string
}

// Error is a delivery that failed. Any other error from Sinks is simply retried.
type Error struct {
	Message string
	// Refused means that the receiver will never take one of the events, though it may take the others.
	Refused bool
	// RetryAfter is how long the receiver asked to be left alone, or zero.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }
