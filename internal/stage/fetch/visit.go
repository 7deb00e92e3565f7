package fetch

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/sessions"
	"trawl/internal/web/weburl"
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

// Reasons to leave the rest of a batch for another lease. None is a fault.
var (
	errLate    = errors.New("the lease has no time left")
	errHalted  = errors.New("the batch was ended")
	errNotNow  = errors.New("the URL waits for another lease")
	errWaiting = errors.New("the crawl is paused, or another region's")
)

// visit is one lease in progress.
type visit struct {
	*Stage
	shard *frontier.Shard
	lease *frontier.Lease
	pool  poolRules
	// ctx is for requests and reads. It outlives caller by the grace.
	caller context.Context
	ctx    context.Context
	cancel func()
	// running ends when no more requests may be sent, and says why.
	running context.Context
	halt    context.CancelCauseFunc
	// New pages are begun until windowEnd, and no request is sent after deadline.
	began, windowEnd, deadline time.Time

	session *sessions.Session
	client  Client
	pacer   pacer
	health  health
	seats   *seats
	// lastServed is the last page that the host answered with success.
	lastServed atomic.Pointer[weburl.URL]
	// robotsTurn is held while a robots.txt is looked up; origins holds the answers.
	robotsTurn chan struct{}
	origins    sync.Map
	// progress holds, by identity, how far this batch has got with a URL.
	progress sync.Map
	reached  atomic.Int64
	ranOut   atomic.Bool
	// explain, when set, is given each page as it was read. It is for `trawl try`.
	explain func(*reading)
	// offline is set for a saved page, which is neither rendered nor archived.
	offline bool
}

func (s *Stage) newVisit(ctx context.Context, shard *frontier.Shard, lease *frontier.Lease) *visit {
	v := &visit{Stage: s, caller: ctx, shard: shard, lease: lease, began: time.Now(), robotsTurn: make(chan struct{}, 1)}
	v.pool = newPoolRules(s.Crawl.Pools[shard.Spec.Pool])
	v.running, v.halt = context.WithCancelCause(ctx)
	var abort func()
	v.ctx, abort = context.WithCancel(context.WithoutCancel(ctx))
	unwatch := context.AfterFunc(ctx, func() {
		_ = stamp.Sleep(v.ctx, grace)
		abort()
	})
	v.cancel = func() {
		unwatch()
		abort()
		v.halt(errHalted)
	}
	v.deadline = earlier(lease.Deadline.Std(), v.began.Add(frontier.Window+overtime))
	v.windowEnd = earlier(v.deadline, v.began.Add(frontier.Window))
	v.health = health{Health: lease.Health, retries: s.Crawl.Retries}
	v.pacer = pacer{turn: make(chan struct{}, 1), last: lease.Health.LastRequest.Std()}
	v.pacer.place, v.pacer.among = shard.Share(lease.Host)
	return v
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// open finds the batch's session and client, and drops the validators that can't be trusted.
func (v *visit) open() error {
	host, err := weburl.Parse("http://" + v.lease.Host)
	if err != nil {
		return err
	}
	session, err := v.Sessions.Open(v.ctx, v.shard.Spec, host.Hostname(), v.shard.Scope.HasHost(v.lease.Host), len(v.lease.Tasks))
	if err != nil {
		return err
	}
	v.session = session
	if v.client, err = v.Client(v.session.Proxy); err != nil {
		return &sessions.Unavailable{Reason: err.Error()}
	}
	var conditional []*frontier.Task
	var refs [][]records.Ref
	for i := range v.lease.Tasks {
		task := &v.lease.Tasks[i]
		unarchived := v.Crawl.Archive && task.Request.Kind == frontier.KindPage &&
			(task.Archive == nil || stamp.Now() > task.Archive.At.Add(keepArchived))
		if task.Rules != v.digests[v.shard] || unarchived {
			task.Validators = frontier.Validators{}
			continue
		}
		conditional, refs = append(conditional, task), append(refs, task.Records)
	}
	intact, err := v.Records.Intact(v.ctx, v.shard.Spec, refs)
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

// work hands the tasks, in order, to as many workers as the host may have.
func (v *visit) work(out *outbox) {
	tasks := v.lease.Tasks
	workers := max(1, v.Crawl.Politeness.Concurrency/v.pacer.among)
	if v.lease.Health.Troubles > 0 {
		workers = 1
	}
	// A sitemap can hold 50,000 links: one at a time lets the outbox end the batch when it is full.
	if len(tasks) > 0 && tasks[0].Request.Kind != frontier.KindPage {
		workers = 1
	}
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(workers, len(tasks)) {
		group.Go(func() {
			for v.running.Err() == nil {
				i := int(next.Add(1)) - 1
				if i >= len(tasks) {
					return
				}
				switch made, err := v.observe(&tasks[i]); {
				case err == nil:
					v.reached.Add(1)
					out.add(made)
				case errors.Is(err, errLate):
					v.ranOut.Store(true)
					return
				case !errors.Is(err, errNotNow):
					v.halt(err)
				}
			}
		})
	}
	group.Wait()
}
