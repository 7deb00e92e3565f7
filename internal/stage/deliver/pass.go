package deliver

import (
	"cmp"
	"context"
	"errors"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/outputs"
	"trawl/shared"
)

const (
	// leaseTime outlasts a request that starts just before the lease is renewed.
	leaseTime  = RequestTime + 2*renewAfter
	renewAfter = 5 * time.Second
	// saveTime bounds the last write of a pass, which is made even after an interrupt.
	saveTime = 5 * time.Second

	// The wait after a failure doubles from firstRetry to lastRetry.
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute

	// maxWarnings keeps a receiver that refuses everything from filling the log.
	maxWarnings = 1000
)

// errOutOfTime ends a pass that has more to send.
var errOutOfTime = errors.New("the pass is out of time")

// outcome says what a pass did, and when another is of use.
type outcome struct {
	// next is zero if nothing waits that could be sent now.
	next stamp.Time
	// more is set if the pass ran out of time.
	more bool
	// attempted is set if it made a request, and progressed if any event was dealt with.
	attempted, progressed bool
	stuck                 bool
}

// pass is one turn at one output.
type pass struct {
	output  *output
	work    *outputs.Work
	stopAt  stamp.Time
	outcome outcome
	// savedAt is when the lease was last written. It is zero while the pass has none, so an idle pass writes nothing.
	savedAt stamp.Time
	// moved is set once the progress differs from what is stored.
	moved bool
	// settling is set if the feed has changes that can be read in a moment.
	settling bool
	// pageEvents is how many events to ask the feed for; zero is firstPage.
	pageEvents int
	// atOnce limits the events of a request while a refused one is being tracked down; zero is no limit.
	atOnce int
}

// pass delivers until the output has caught up or fails, or the time is up. Its
// error is trawl's own: that of a receiver is stored with the progress.
func (o *output) pass(ctx context.Context, stopAt stamp.Time) (outcome, error) {
	work, err := o.open(ctx)
	if err != nil || work == nil {
		return outcome{}, err
	}
	if next := o.blockedUntil(work); next != 0 {
		return outcome{next: next, stuck: work.Stuck()}, nil
	}
	p := &pass{output: o, work: work, stopAt: stopAt}
	err = p.finish(ctx, p.run(ctx))
	if errors.Is(err, outputs.ErrTaken) {
		return outcome{next: stamp.Now().Add(pollWait)}, nil
	}
	p.outcome.stuck = work.Stuck()
	return p.outcome, err
}

// blockedUntil returns when to look again at an output that is leased or backing off, and otherwise zero.
func (o *output) blockedUntil(work *outputs.Work) stamp.Time {
	impatient, now := o.impatient, stamp.Now()
	o.impatient = false
	switch {
	case work.Failure.RetryAt > now && (work.Failure.Asked || !impatient):
		return work.Failure.RetryAt
	case work.LeasedUntil > now && !impatient:
		return now.Add(pollWait)
	}
	return 0
}

func (p *pass) run(ctx context.Context) error {
	spec := p.output.spec
	if spec.Kind == crawl.Slack {
		return p.digest(ctx)
	}
	if p.output.flush || stamp.Now() >= p.work.SentAt.Add(spec.Every) {
		if err := p.readFeed(ctx, p.sendAll); err != nil {
			return err
		}
		if p.outcome.attempted {
			p.work.SentAt = stamp.Now()
		}
	}
	// A long scan is no reason for an alarm, once the feed has caught up.
	if p.work.Failure.InARow == 0 && p.work.BehindSince != 0 {
		p.work.BehindSince, p.moved = 0, true
	}
	if spec.CopiesRecords() {
		return p.scan(ctx)
	}
	return nil
}

// finish notes how the pass ended, saves its progress and gives up the lease.
func (p *pass) finish(ctx context.Context, err error) error {
	now := stamp.Now()
	failure, failed := errors.AsType[*Error](err)
	switch {
	case errors.Is(err, outputs.ErrTaken):
		return err
	case failed:
		p.backOff(failure)
		p.outcome.next, err = p.work.Failure.RetryAt, nil
	case errors.Is(err, errOutOfTime):
		p.outcome.next, p.outcome.more, err = now, true, nil
	case err == nil:
		p.moved = p.moved || p.work.BehindSince != 0 || p.work.Failure.InARow > 0
		p.work.BehindSince = 0
		p.endFailures()
		if p.settling {
			p.outcome.next = now.Add(settleWait)
		}
	}
	if !p.moved && p.savedAt == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), saveTime)
	defer cancel()
	return cmp.Or(err, p.work.Save(ctx, 0))
}

func (p *pass) backOff(cause *Error) {
	f, now := &p.work.Failure, stamp.Now()
	if f.InARow == 0 || f.Error != cause.Message {
		p.output.warn("%s; its changes are kept, and it is tried again", cause.Message)
	}
	wait := max(stamp.Doubled(firstRetry, f.InARow, lastRetry), cause.RetryAfter)
	*f = outputs.Failure{Error: cause.Message, At: now, InARow: f.InARow + 1, RetryAt: now.Add(wait), Asked: cause.RetryAfter == wait}
	p.work.BehindSince = cmp.Or(p.work.BehindSince, now)
}

// endFailures ends a run of failures. The last error stays, for status to show.
func (p *pass) endFailures() {
	p.work.Failure = outputs.Failure{Error: p.work.Failure.Error, At: p.work.Failure.At}
}

// checkpoint saves the progress so far, and takes or renews the lease.
func (p *pass) checkpoint(ctx context.Context) error {
	p.savedAt = stamp.Now()
	return p.work.Save(ctx, p.savedAt.Add(leaseTime))
}

// request calls the receiver under the lease. A failure of the call is an *Error.
func (p *pass) request(ctx context.Context, call func(context.Context) error) error {
	if stamp.Now() >= p.stopAt {
		return errOutOfTime
	}
	if stamp.Now() >= p.savedAt.Add(renewAfter) {
		if err := p.checkpoint(ctx); err != nil {
			return err
		}
	}
	p.outcome.attempted = true
	timed, cancel := context.WithTimeout(ctx, RequestTime)
	defer cancel()
	err := call(timed)
	switch {
	case err == nil:
		p.outcome.progressed = true
		p.endFailures()
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(*Error)):
		return err
	}
	return &Error{Message: err.Error()}
}

// sendAll delivers events in order, and returns how many it has dealt with. After a refusal it
// halves the request until one event is left, sets that aside, and lets the requests grow again.
func (p *pass) sendAll(ctx context.Context, events []shared.Event) (done int, _ error) {
	for done < len(events) {
		offered := events[done:]
		if p.atOnce > 0 {
			offered = offered[:min(p.atOnce, len(offered))]
		}
		var receipt Receipt
		err := p.request(ctx, func(ctx context.Context) (err error) {
			receipt, err = p.output.stage.Sinks.Send(ctx, p.output.spec, offered)
			return err
		})
		failure, failed := errors.AsType[*Error](err)
		switch {
		case err == nil:
			done += receipt.Taken
			p.work.Delivered += int64(receipt.Taken)
			p.atOnce = min(2*p.atOnce, len(events))
		case !failed || !failure.Refused:
			return done, err
		case len(offered) > 1:
			p.atOnce = len(offered) / 2
		default:
			p.setAside(offered[0], failure.Message)
			done++
		}
	}
	return done, nil
}

func (p *pass) setAside(e shared.Event, reason string) {
	refusal := p.work.SetAside.Add(e, reason)
	p.moved, p.outcome.progressed = true, true
	if p.work.SetAside.Count <= maxWarnings {
		p.output.warn("set aside event %s (%s): %s", e.ID, refusal.Record, reason)
	}
}
