package fetch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/sessions"
)

const (
	// grace is how long requests in flight get to finish once the caller has gone.
	grace = 2 * time.Second
	// overtime lets a page that was begun within the window follow its redirects.
	overtime = 30 * time.Second
	// keepArchived is when a page is downloaded whole again although it is
	// unchanged, so that its copy does not expire from the archive.
	keepArchived = 25 * 24 * time.Hour
)

// runBatch fetches the tasks of a lease that has been started, and hands the lane back. It
// returns what went wrong with the worker itself, as opposed to the host or its pages.
func (s *Stage) runBatch(caller context.Context, shard *frontier.Shard, lease *frontier.Lease) error {
	lasting := context.WithoutCancel(caller)
	ctx, abort := context.WithCancel(lasting)
	defer abort()
	defer context.AfterFunc(caller, func() {
		_ = stamp.Sleep(ctx, grace)
		abort()
	})()

	now := stamp.Now()
	g := s.newGetter(caller, shard, lease.Host, lease.Health, min(lease.Deadline, now.Add(frontier.Window+overtime)).Std())
	g.WindowEnd = min(lease.Deadline, now.Add(frontier.Window)).Std()
	out := newOutbox(lasting, &s.config, shard, lease.LeaseRef, g.Gate)
	err := s.openSession(ctx, g, len(lease.Tasks))
	if err == nil {
		err = s.vetValidators(ctx, g, lease.Tasks)
	}
	var report frontier.Report
	if err != nil {
		g.Gate.Halt(err)
	} else if work(ctx, g, lease.Tasks, out) {
		report.Reached = max(1, g.Reached())
	}
	out.wait()
	fault := pauseFor(g.Gate, caller.Err() != nil)
	g.Gate.Close()
	if session := g.Visitor.Session; session != nil {
		fault = errors.Join(fault, session.Close(budget.Closing(lasting)))
	}
	return errors.Join(fault, out.close(lasting, report))
}

// vetValidators drops the validators under which a 304 would preserve something wrong.
func (s *Stage) vetValidators(ctx context.Context, g *getter.Getter, tasks []frontier.Task) error {
	var conditional []*frontier.Task
	var refs [][]records.Ref
	for i := range tasks {
		task := &tasks[i]
		unarchived := g.Crawl.Archive && task.Request.Kind == frontier.KindPage &&
			(task.Archive == nil || stamp.Now() > task.Archive.At.Add(keepArchived))
		if task.Rules != g.Reader.Digest() || unarchived {
			task.Validators = frontier.Validators{}
			continue
		}
		conditional, refs = append(conditional, task), append(refs, task.Records)
	}
	intact, err := s.config.Records.Intact(ctx, g.Shard.Spec, refs)
	if err != nil {
		return fmt.Errorf("check validators: %w", err)
	}
	for i, task := range conditional {
		if !intact[i] {
			task.Validators = frontier.Validators{}
		}
	}
	return nil
}

// work hands the tasks, in order, to as many workers as the host may have. It
// reports whether the lease ran out of time.
func work(ctx context.Context, g *getter.Getter, tasks []frontier.Task, out *outbox) bool {
	workers := g.Gate.Workers()
	// A sitemap can hold 50,000 links: one at a time lets the outbox end the batch when it is full.
	if len(tasks) > 0 && tasks[0].Request.Kind != frontier.KindPage {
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
				switch result, err := g.Get(ctx, &tasks[i]); {
				case err == nil:
					out.add(result)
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
