package fetch

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
	"trawl/internal/state/sessions"
)

const (
	// grace is how long requests in flight get to finish once the caller has gone.
	grace = 2 * time.Second
	// overtime lets a page that was begun within the window follow its redirects, and the judge ask its witnesses.
	overtime = 30 * time.Second
	// Beyond slowPace, the witnesses of a verdict do not fit in the overtime.
	slowPace = 3 * time.Second
)

// batch is one lease in progress.
type batch struct {
	getter  *getter.Getter
	feeds   *feedParts
	hearing *hearing
	audit   audit
}

// runBatch fetches the tasks of a lease that has been started, and hands the lane back. It
// returns what went wrong with the worker itself, as opposed to the host or its pages.
func (s *Stage) runBatch(caller context.Context, shard *frontier.Shard, lease *frontier.Lease, shifts regions.Shifts) error {
	s.clock.enter()
	lasting := context.WithoutCancel(caller)
	ctx, abort := context.WithCancel(lasting)
	defer abort()
	defer context.AfterFunc(caller, func() {
		_ = stamp.Sleep(ctx, grace)
		abort()
	})()

	now := stamp.Now()
	g := s.newGetter(caller, shard, lease.Host, lease.Health, min(lease.Deadline, now.Add(frontier.Window+overtime)).Std())
	g.Gate.Follow(shifts)
	g.WindowEnd = min(lease.Deadline, now.Add(frontier.Window)).Std()
	feeds := &feedParts{config: &s.config, shard: shard, rules: g.Reader.Digest()}
	out := newOutbox(lasting, &s.config, shard, lease, g.Gate, feeds)
	b := &batch{getter: g, feeds: feeds, hearing: newHearing(g, out, lease.Health)}
	err := s.openSession(ctx, g, len(lease.Tasks))
	if err == nil {
		err = b.audit.vet(ctx, g, s.config.Records, lease)
	}
	var report frontier.Report
	if err != nil {
		g.Gate.Halt(err)
	} else if b.work(ctx, lease.Tasks) {
		report.Reached = max(1, g.Reached())
	}
	out.wait()
	fault := pauseFor(g.Gate, caller.Err() != nil)
	g.Gate.Close()
	if session := g.Visitor.Session; session != nil {
		fault = errors.Join(fault, session.Close(budget.Closing(lasting)))
	}
	report.Health = g.Gate.Health()
	// A shift has no overtime, so its witnesses may have to wait for the next lease too.
	report.Health.Signs = b.hearing.judge.Stored(shard.Delay(lease.Host, report.Health) > slowPace || g.Gate.InShifts())
	if b.audit.lied.Load() {
		report.Health.Lied = now
	}
	out.part.InvocationMillis = s.clock.leave().Milliseconds()
	out.part.SentBytes, out.part.BrowserBytes = g.Visitor.Sent.Load(), g.Visitor.Relayed.Load()
	return errors.Join(fault, out.close(lasting, report))
}

// work hands the tasks, in order, to as many workers as the host may have. It
// reports whether the lease ran out of time.
func (b *batch) work(ctx context.Context, tasks []frontier.Task) bool {
	g := b.getter
	if len(tasks) == 0 {
		return false
	}
	b.hearing.stop(b.hearing.judge.Resume(ctx, tasks[0].Request))
	workers := g.Gate.Workers()
	// A sitemap can hold 50,000 links: one at a time lets the outbox end the batch when it is full.
	if tasks[0].Request.Kind != frontier.KindPage {
		workers = 1
	}
	var next atomic.Int64
	var late atomic.Bool
	var group sync.WaitGroup
	for range min(workers, len(tasks)) {
		group.Go(func() {
			for g.Gate.Halted() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(tasks) {
					return
				}
				if part := b.feeds.resume(ctx, &tasks[i]); part != nil {
					// The judge has believed the feed already.
					b.hearing.out.add(part)
					continue
				}
				switch result, err := g.Get(ctx, &tasks[i]); {
				case err == nil:
					b.audit.test(ctx, g, &tasks[i], result)
					b.hearing.add(ctx, &tasks[i], result)
				case errors.Is(err, gate.ErrLate):
					late.Store(true)
					return
				case !errors.Is(err, getter.ErrNotNow):
					g.Gate.Halt(err)
				}
			}
		})
	}
	group.Wait()
	b.hearing.decide(ctx)
	return late.Load()
}

// pauseFor pauses the lane if the reason that its batch ended calls for that, and
// returns the reason if it is the worker's own fault.
func pauseFor(host *gate.Gate, callerGone bool) (fault error) {
	cause := host.Halted()
	if unavailable, ok := errors.AsType[*sessions.Unavailable](cause); ok {
		host.Pause(unavailable.Reason, unavailable.Until)
		return nil
	}
	if errors.Is(cause, budget.ErrSpent) {
		return cause
	}
	for _, ordinary := range []error{nil, gate.ErrHalted, gate.ErrWaiting, sessions.ErrQuota, sessions.ErrAccount} {
		if callerGone || errors.Is(cause, ordinary) {
			return nil
		}
	}
	host.Pause(cause.Error(), 0)
	return cause
}
