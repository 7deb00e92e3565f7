package gate

import (
	"context"
	"sync/atomic"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

const (
	// slack is how late a timer may fire without slowing the lane down.
	slack = 2 * time.Millisecond
	// Shards take turns by the clock only if a turn lasts minTurn, since timers are coarse.
	minTurn = 10 * time.Millisecond
	// A turn that is further off than nearTurn is waited for in the table, and not in a lease.
	nearTurn = 10 * time.Second
	// checkEvery is how often a waiting request looks for a pause.
	checkEvery = time.Second
)

// pacer spaces one lane's requests.
type pacer struct {
	// turn is held by the one request that is waiting for the next turn.
	turn chan struct{}
	last time.Time
	// among is how many shards share the host, and place is this one's number among them.
	place, among int
	// holdRead is when the host's hold was last read from the table.
	holdRead time.Time
	shifts   regions.Shifts
	// answerTime is how long the host's last answer took.
	answerTime atomic.Int64
}

// next is when the next request may go: delay after the last. Shards that share a host
// take turns on a grid of wall-clock time, so that the host sees them evenly spaced although
// they never talk to each other. The grid is that of the usual delay, on which all of them
// agree. A shard that the host has slowed down lets some of its turns pass.
func (p *pacer) next(now time.Time, delay, usual time.Duration) time.Time {
	turn := usual / time.Duration(p.among)
	if p.among == 1 || turn < minTurn {
		return later(p.last.Add(delay), now.Add(-min(slack, delay)))
	}
	offset := turn * time.Duration(p.place)
	earliest := later(p.last.Add(delay-turn/2), now.Add(-turn/4))
	due := earliest.Add(usual - 1 - offset).Truncate(usual).Add(offset)
	if p.shifts.Apply(p.among, turn, due) {
		return p.nextInShift(now, delay/time.Duration(p.among), turn)
	}
	return due
}

// nextInShift is next for a shard that has every turn of the grid during its shifts, and none between them.
func (p *pacer) nextInShift(now time.Time, delay, turn time.Duration) time.Time {
	onGrid := func(t time.Time) time.Time { return t.Add(turn - 1).Truncate(turn) }
	due := onGrid(later(later(p.last.Add(delay-turn/2), now.Add(-turn/4)), p.shifts.From.Std()))
	// The next shard has the host's whole concurrency, so no request is sent that would still be in flight then.
	answered := due.Add(min(time.Duration(p.answerTime.Load()), regions.ShiftLength/2))
	start, _ := regions.Shift(p.place, p.among, answered)
	return onGrid(later(due, start))
}

// Follow tells a new gate the crawl's timetable.
func (g *Gate) Follow(shifts regions.Shifts) { g.pacer.shifts = shifts }

// InShifts reports whether the lane is worked in shifts.
func (g *Gate) InShifts() bool {
	_, usual := g.delay()
	return g.pacer.shifts.Apply(g.pacer.among, usual/time.Duration(g.pacer.among), time.Now())
}

// Took notes how long an answer took.
func (g *Gate) Took(d time.Duration) { g.pacer.answerTime.Store(int64(d)) }

// went notes a request. One that goes late must not let the next come too soon.
func (p *pacer) went(due, now time.Time) { p.last = later(due, now.Add(-slack)) }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// delay is the time between two of the lane's requests, and usual what it is unless the host has complained.
func (g *Gate) delay() (delay, usual time.Duration) {
	health := g.health.snapshot()
	delay = g.config.Shard.Delay(g.config.Host, health)
	if health.Slowed == 0 {
		return delay, delay
	}
	return delay, g.config.Shard.Delay(g.config.Host, frontier.Health{CrawlDelay: health.CrawlDelay})
}

// nextTurn is when the shard's turn next comes, if it takes turns and that is not soon. Otherwise it is zero.
func (g *Gate) nextTurn() stamp.Time {
	now := time.Now()
	delay, usual := g.delay()
	if turn := g.pacer.next(now, delay, usual); g.pacer.among > 1 && turn.Sub(now) > nearTurn && !g.InShifts() {
		return stamp.Of(turn)
	}
	return 0
}

// wait returns when the lane may send its next request, which must be by until.
func (g *Gate) wait(ctx context.Context, until time.Time) error {
	p := &g.pacer
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	for {
		if err := g.mayRequest(ctx); err != nil {
			return err
		}
		now := time.Now()
		delay, usual := g.delay()
		due := p.next(now, delay, usual)
		if later(due, now).After(until) {
			return ErrLate
		}
		if !due.After(now) {
			p.went(due, now)
			g.health.requested(stamp.Of(now) + 1)
			return nil
		}
		if err := stamp.Sleep(g.running, min(due.Sub(now), checkEvery)); err != nil {
			return err
		}
	}
}

// mayRequest looks for a reason to stop: the batch's own, an operator's, or a
// pause that the host asked of another shard.
func (g *Gate) mayRequest(ctx context.Context) error {
	if err := g.Halted(); err != nil {
		return err
	}
	c := &g.config
	view, err := c.Control.View(ctx)
	if err != nil {
		return err
	}
	if view.Paused || view.Barred(c.Shard.Spec) != "" {
		return ErrWaiting
	}
	if g.pacer.among == 1 {
		return nil
	}
	var hold frontier.Hold
	if time.Since(g.pacer.holdRead) >= checkEvery {
		hold, err = c.Shard.Hold(ctx, c.Host)
		if err != nil {
			return err
		}
		g.pacer.holdRead = time.Now()
	}
	hold = c.Memory.shareHold(c.Host, hold)
	if stamp.Now() < hold.Until {
		g.health.held(hold)
		return ErrHalted
	}
	return nil
}

// shareHold offers a hold to this worker's other lanes, and returns the longest that it knows.
func (m *Memory) shareHold(host string, offered frontier.Hold) frontier.Hold {
	m.mu.Lock()
	defer m.mu.Unlock()
	hold := m.holds[host]
	if offered.Until > hold.Until {
		hold = offered
	}
	if stamp.Now() < hold.Until {
		m.holds[host] = hold
	} else {
		delete(m.holds, host)
	}
	return hold
}
