// Package consume admits the URLs of a crawl's intake topic.
//
// The order is always: store a message's URLs, note its offset in the state, and commit it to Kafka.
// A crash at any point repeats some messages, and admitting a URL twice changes nothing.
package consume

import (
	"context"
	"errors"
	"fmt"
	"time"

	"trawl/internal/ops/sink"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table/remote"
	"trawl/internal/state"
	"trawl/internal/state/topic"
)

const (
	// lookEvery is the time between two looks at a pause or the budget.
	lookEvery = time.Second
	// The wait after a failure doubles from firstRetry to longestRetry.
	firstRetry, longestRetry = time.Second, 15 * time.Second
)

var errPaused = errors.New("the crawl is paused")

// Reader is one worker's share of a crawl's topic.
type Reader struct {
	state *state.State
	sinks *sink.Sinks
	say   func(line string)

	// waits is why the topic is not being read, as last said, at saidAt. It is empty while the topic is read.
	waits  string
	saidAt stamp.Time
	// failures counts the attempts that have failed in a row.
	failures int
}

// New returns the reader of a crawl that has an intake topic. It tells say what a user should know.
func New(s *state.State, sinks *sink.Sinks, say func(line string)) *Reader {
	return &Reader{state: s, sinks: sinks, say: say}
}

// Run reads until ctx ends. It reports trouble and tries again, and fails only if the state is full or has lost writes.
func (r *Reader) Run(ctx context.Context) error {
	for {
		err := r.read(ctx)
		wait := lookEvery
		switch {
		case errors.Is(err, remote.ErrFull), errors.Is(err, remote.ErrLost):
			return err
		case ctx.Err() != nil, errors.Is(err, topic.ErrDeleted):
		case errors.Is(err, errPaused):
			r.report(ctx, err.Error(), "")
		default:
			r.reportWait(ctx, err.Error())
			wait = stamp.Doubled(firstRetry, r.failures, longestRetry)
			r.failures++
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
	}
}

// checkPause returns errPaused if the crawl is paused, and an error too while it is being deleted. Either
// ends the worker's part in the group, so that a copy of the crawl gets all the partitions.
func (r *Reader) checkPause(ctx context.Context) error {
	view, err := r.state.Control.View(ctx)
	if err != nil {
		return err
	}
	if view.Paused {
		return errPaused
	}
	return view.CheckWhole()
}

func (r *Reader) reportWait(ctx context.Context, reason string) { r.report(ctx, reason, reason) }

// report says why the topic is not read, and leaves a note for `trawl status`. It repeats a note before that goes stale.
func (r *Reader) report(ctx context.Context, reason, note string) {
	if reason == r.waits && (note == "" || stamp.Now() < r.saidAt.Add(topic.RenewWait)) {
		return
	}
	if reason != r.waits {
		r.sayf("warning: intake topic %s: %s; its messages wait in Kafka", reason)
	}
	r.waits, r.saidAt = reason, stamp.Now()
	// The crawl itself reports a state that can't be written.
	_ = r.state.Topic.NoteWait(ctx, note)
}

// reportReading says that the topic is read, unless that was the last thing said.
func (r *Reader) reportReading(ctx context.Context, group string) error {
	r.failures = 0
	if r.waits == "" && r.saidAt != 0 {
		return nil
	}
	if err := r.state.Topic.NoteWait(ctx, ""); err != nil {
		return err
	}
	r.waits, r.saidAt = "", stamp.Now()
	r.sayf("intake topic %s: reading, in the consumer group %s", group)
	return nil
}

// sayf fills the format's first verb with the topic.
func (r *Reader) sayf(format string, args ...any) {
	r.say(fmt.Sprintf(format, append([]any{r.state.Crawl.Intake.Name}, args...)...))
}
