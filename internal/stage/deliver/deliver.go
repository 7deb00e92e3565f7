// Package deliver reads the change feed and hands it to the crawl's outputs. Each output has
// its own goroutine, position and lease, so a dead receiver holds up only itself. A position
// moves only after the receiver has taken the events, so each arrives at least once.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/outputs"
)

const (
	// RequestTime bounds one request to a receiver. Standard Webhooks advises 15 to 30 seconds.
	RequestTime = 20 * time.Second
	// PassTime is how long a pass may go on starting requests.
	PassTime = 25 * time.Second

	// pollWait is the time between two looks at the feed.
	pollWait = time.Second
	// settleWait is the shorter wait while changes are known to be on their way.
	settleWait = 200 * time.Millisecond
	// settleTime is the longest that the feed takes to show a change that is stored. To wait longer
	// would be to wait for later changes, which never end while another worker crawls.
	settleTime = 5 * time.Second
	// exitPatience is how long a process that is about to exit waits for a receiver that takes nothing.
	exitPatience = 10 * time.Second
)

// Stage delivers one crawl's changes.
type Stage struct {
	State *state.State
	Sinks Sinks
	// Warn is told of failures, and of events that were set aside or lost. It may be called from several goroutines.
	Warn func(message string)
}

// output is one output while it is being delivered.
type output struct {
	stage *Stage
	spec  *crawl.Output
	when  *expression.When
	// impatient makes the next pass ignore a lease and a back-off, though not a wait that the receiver asked for.
	impatient bool
	// flush makes passes send what `every` or a digest would still hold back.
	flush bool
	// settleUntil is when passes stop waiting for the changes that are on their way.
	settleUntil stamp.Time
}

// Tick delivers what is due, within PassTime and one more request. It
// reports whether every output is well, and so needs no person.
func (s *Stage) Tick(ctx context.Context) (well bool, err error) {
	var stuck atomic.Bool
	began := stamp.Now()
	err = s.each(s.State.Crawl.Outputs, func(o *output) error {
		// A function is billed while it waits, so a later retry is left to the next tick.
		o.settleUntil = began.Add(settleTime)
		for {
			result, err := o.pass(ctx, began.Add(PassTime))
			if err != nil || result.next == 0 || result.next > o.settleUntil {
				stuck.CompareAndSwap(false, result.stuck)
				return err
			}
			if err := sleepUntil(ctx, result.next); err != nil {
				return err
			}
		}
	})
	return err == nil && !stuck.Load(), err
}

// During calls crawl, and delivers changes as they come. Unless crawl fails or
// ctx ends, it then goes on as Drain does. The outputs start before crawl does.
func (s *Stage) During(ctx context.Context, crawl func() error) error {
	if err := s.State.Outputs.Enroll(ctx); err != nil {
		return err
	}
	delivering, stop := context.WithCancel(ctx)
	defer stop()
	crawled, delivered := make(chan struct{}), make(chan error)
	go func() {
		delivered <- s.each(s.State.Crawl.Outputs, func(o *output) error { return o.follow(delivering, crawled) })
	}()
	err := crawl()
	if err != nil {
		stop()
	}
	close(crawled)
	if failure := <-delivered; delivering.Err() == nil {
		return failure
	}
	return err
}

// Drain delivers all that waits for some outputs, to each receiver that will take it.
func (s *Stage) Drain(ctx context.Context, list []crawl.Output) error {
	return s.each(list, func(o *output) error { return o.drain(ctx) })
}

func (o *output) follow(ctx context.Context, crawled <-chan struct{}) error {
	// The last process may have been killed with the lease, and the receiver mended since.
	o.impatient = true
	var lastError string
	for {
		result, err := o.pass(ctx, stamp.Now().Add(PassTime))
		if err != nil && ctx.Err() == nil && err.Error() != lastError {
			lastError = err.Error()
			o.warn("%v; trying again", err)
		}
		wait := pollWait
		if result.more {
			wait = 0
		}
		select {
		case <-ctx.Done():
			return nil
		case <-crawled:
			return o.drain(ctx)
		case <-time.After(wait):
		}
	}
}

// drain returns once nothing waits, or the output has made no progress for exitPatience.
func (o *output) drain(ctx context.Context) error {
	o.flush, o.settleUntil = true, stamp.Now().Add(settleTime)
	giveUp := stamp.Now().Add(exitPatience)
	for attempted := false; ; {
		result, err := o.pass(ctx, stamp.Now().Add(PassTime))
		attempted = attempted || result.attempted
		if result.progressed || result.more {
			giveUp = stamp.Now().Add(exitPatience)
		}
		switch {
		case err != nil, result.next == 0:
			return err
		case result.next <= giveUp:
			if err := sleepUntil(ctx, result.next); err != nil {
				return err
			}
		case attempted:
			return nil
		default:
			// A long back-off began earlier, and the receiver may be well by now.
			o.impatient, attempted = true, true
		}
	}
}

func sleepUntil(ctx context.Context, t stamp.Time) error {
	return stamp.Sleep(ctx, t.Sub(stamp.Now()))
}

// each works on all the outputs at once.
func (s *Stage) each(list []crawl.Output, work func(*output) error) error {
	failures := make([]error, len(list))
	var running sync.WaitGroup
	for i := range list {
		running.Go(func() {
			when, err := expression.CompileWhen(list[i].When, s.State.Crawl, list[i].Type)
			if err == nil {
				err = work(&output{stage: s, spec: &list[i], when: when})
			}
			if err != nil {
				failures[i] = fmt.Errorf("output %s: %w", list[i].Name, err)
			}
		})
	}
	running.Wait()
	return errors.Join(failures...)
}

func (o *output) warn(format string, args ...any) {
	o.stage.Warn("output " + o.spec.Name + ": " + fmt.Sprintf(format, args...))
}

// open reads the output's progress in the shards that this region owns. It returns nil if there are none.
func (o *output) open(ctx context.Context) (*outputs.Work, error) {
	s := o.stage.State
	view, err := s.Control.View(ctx)
	if err != nil {
		return nil, err
	}
	var owned []*crawl.Shard
	for i := range s.Crawl.Shards {
		if view.Barred(&s.Crawl.Shards[i]) == "" {
			owned = append(owned, &s.Crawl.Shards[i])
		}
	}
	if len(owned) == 0 {
		return nil, nil
	}
	return s.Outputs.Open(ctx, o.spec, owned)
}
