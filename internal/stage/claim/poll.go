package claim

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
)

const (
	// maxWait is the longest time between two rounds while a crawl is busy.
	maxWait = time.Second
	// endingWait is the time between rounds while a lease is about to end. Its host
	// sits idle from then until the lane is leased again.
	endingWait = 200 * time.Millisecond
)

// Poll makes rounds until the time is up, ctx ends, or goOn has returned false for
// every crawl. After a round that did nothing it waits twice as long as before. A
// signal on wake, which may be nil, starts the next round at once.
func (s *Stage) Poll(ctx context.Context, until stamp.Time, wake <-chan struct{}, goOn func(*state.State, Round) bool) {
	// A round is never cut short, so that no lease is left without its message.
	lasting := context.WithoutCancel(ctx)
	// A function is not billed between two polls.
	defer func() { clear(s.awake) }()
	for active, wait := s.Crawls, s.Platform.PollWait; ctx.Err() == nil; {
		var remaining []*state.State
		next, worked := until, false
		for i, round := range s.Round(lasting, active) {
			if goOn(active[i], round) {
				remaining = append(remaining, active[i])
				// A poll that ends can leave new URLs for the next poll to notice.
				next = min(next, round.nextLook(wait, until == frontier.Forever))
				worked = worked || round.Worked
			}
		}
		active = remaining
		if len(active) == 0 || next >= until {
			return
		}
		wait = min(2*wait, maxWait)
		select {
		case <-time.After(next.Sub(stamp.Now())):
		case <-wake:
			worked = true
		case <-ctx.Done():
		}
		if worked {
			wait = s.Platform.PollWait
		}
	}
}

// nextLook is when the crawl needs another round. An idle crawl needs none before
// its next lane falls due, unless watchIdle is set.
func (r *Round) nextLook(wait time.Duration, watchIdle bool) stamp.Time {
	now := stamp.Now()
	if r.Worked {
		return now
	}
	next := stamp.Earliest(frontier.Forever, r.Next)
	if r.Busy() || watchIdle {
		next = min(next, now.Add(wait))
	}
	if r.Ending != 0 {
		next = min(next, max(r.Ending, now).Add(endingWait))
	}
	return next
}
