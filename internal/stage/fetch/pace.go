package fetch

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

const (
	// slack is how late a timer may fire without slowing the lane down.
	slack = 2 * time.Millisecond
	// Shards take turns by the clock between these delays. Below, timers are too
	// coarse; above, a missed turn costs more than a lease has.
	minTurn, maxRound = 10 * time.Millisecond, 10 * time.Second
	// checkEvery is how often a waiting request looks for a pause.
	checkEvery = time.Second
)

// pacer spaces one lane's requests.
type pacer struct {
	turn chan struct{}
	last time.Time
	// The lane is one of among that share the host.
	place, among int
	holdRead     time.Time
	// slowed is set while the delay shrinks with each success. A grid that moved
	// so often would let every request go a little early.
	slowed bool
}

// slot is when the next request may go. Shards that share a host take turns on a
// grid of wall-clock time, so that the host sees them evenly spaced although they
// never talk to each other.
func (p *pacer) slot(now time.Time, delay time.Duration) time.Time {
	turn := delay / time.Duration(p.among)
	if p.among == 1 || p.slowed || turn < minTurn || delay > maxRound {
		return later(p.last.Add(delay), now.Add(-min(slack, delay)))
	}
	offset := turn * time.Duration(p.place)
	earliest := later(p.last.Add(delay-turn/2), now.Add(-turn/4))
	return earliest.Add(delay - 1 - offset).Truncate(delay).Add(offset)
}

// went notes a request. One that goes late must not let the next come too soon.
func (p *pacer) went(slot, now time.Time) { p.last = later(slot, now.Add(-slack)) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// wait returns when the lane may send its next request, which must be by until.
func (v *visit) wait(ctx context.Context, until time.Time) error {
	p := &v.pacer
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	for {
		if err := v.mayRequest(ctx); err != nil {
			return err
		}
		now, health := time.Now(), v.health.snapshot()
		delay := v.shard.Delay(v.lease.Host, health)
		p.slowed = health.Slowed > 0 && delay > v.shard.Delay(v.lease.Host, frontier.Health{CrawlDelay: health.CrawlDelay})
		slot := p.slot(now, delay)
		if later(slot, now).After(until) {
			return errLate
		}
		if !slot.After(now) {
			p.went(slot, now)
			v.health.requested(stamp.Of(now) + 1)
			return nil
		}
		if err := stamp.Sleep(v.running, min(slot.Sub(now), checkEvery)); err != nil {
			return err
		}
	}
}

// mayRequest looks for a reason to stop: the batch's own, an operator's, or a
// pause that the host asked of another shard.
func (v *visit) mayRequest(ctx context.Context) error {
	if v.running.Err() != nil {
		return context.Cause(v.running)
	}
	view, err := v.Control.View(ctx)
	if err != nil {
		return err
	}
	if view.Paused || view.Barred(v.shard.Spec) != "" {
		return errWaiting
	}
	if v.pacer.among == 1 {
		return nil
	}
	hold := v.hold(v.lease.Host, frontier.Hold{})
	if time.Since(v.pacer.holdRead) >= checkEvery {
		if hold, err = v.shard.Hold(ctx, v.lease.Host); err != nil {
			return err
		}
		hold, v.pacer.holdRead = v.hold(v.lease.Host, hold), time.Now()
	}
	if stamp.Now() < hold.Until {
		v.health.held(hold)
		return errHalted
	}
	return nil
}

// hold offers a hold to this worker's other lanes, and returns the longest that it knows.
func (s *Stage) hold(host string, offered frontier.Hold) frontier.Hold {
	s.mu.Lock()
	defer s.mu.Unlock()
	hold := s.holds[host]
	if offered.Until > hold.Until {
		hold = offered
	}
	if stamp.Now() < hold.Until {
		s.holds[host] = hold
	} else {
		delete(s.holds, host)
	}
	return hold
}
