package claim

import (
	"math"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/state/frontier"
)

// Lambda bills a polite wait, and bills it once for all the lanes of a message. But a message's leases are stored
// one by one, so if each lane were leased again at once, a few lanes would soon take an invocation each.
// Three rules keep them together:
//
//	a message is about to end    due lanes wait for its lanes
//	a message has longer to go   they get batches that end when it does
//	a new message begins         lanes whose next request is near come along

const (
	// Only a message with a lease of longLease or more is waited for, so that the wait is a small part of a host's time.
	longLease = frontier.Window / 2
	// Lanes wait for a message from gatherBefore its last request until gatherAfter, in which that should be stored.
	gatherBefore, gatherAfter = time.Second, 3 * time.Second
	// joinLead is how long a lane may wait for its next request in a message that goes anyway.
	joinLead = 10 * time.Second
)

// load is the work of some lanes.
type load struct {
	lanes int
	// rate is the most requests a second that they send together.
	rate float64
}

func (l load) with(r *crawlRound) load {
	rate := r.crawl.Crawl.Politeness.Rate
	if rate == 0 {
		rate = math.Inf(1)
	}
	return load{l.lanes + 1, l.rate + rate}
}

// fits reports whether one invocation could take both loads without slowing either.
func (s *Stage) fits(a, b load) bool {
	return a.lanes+b.lanes <= s.Platform.LanesPerMessage && a.rate+b.rate <= stage.LambdaRate
}

// note adds a leased lane to its message.
func (messages inFlight) note(r *crawlRound, shard *frontier.Shard, lane frontier.Listed) {
	f := messages[lane.Message]
	f.ailing, f.load = lane.Ailing, f.load.with(r)
	if lane.Ends.Sub(shard.Given(lane)) >= longLease {
		f.ends = max(f.ends, lane.Ends)
	}
	messages[lane.Message] = f
}

// gather returns the lanes to lease now, of those that are due, oldest first, and those that will be soon.
func (s *Stage) gather(due, soon []candidate, busy inFlight) []candidate {
	var wanted load
	for _, c := range due {
		wanted = wanted.with(c.round)
	}
	if len(due) == 0 || !s.fits(wanted, load{lanes: 1}) {
		return due
	}
	now := stamp.Now()
	var ends stamp.Time
	for _, f := range busy {
		if !f.ailing && now < f.ends.Add(gatherAfter) && s.fits(wanted, f.load) {
			ends = stamp.Earliest(ends, f.ends)
		}
	}
	switch {
	case ends == 0:
		for _, c := range soon {
			if with := wanted.with(c.round); !c.Ailing && s.fits(with, load{}) {
				c.early, wanted = true, with
				due = append(due, c)
			}
		}
	case ends > now.Add(gatherBefore):
		for i := range due {
			due[i].until = ends
		}
	default:
		// Messages that end one after another must not keep a lane waiting for ever.
		due = slices.DeleteFunc(due, func(c candidate) bool {
			waits := now.Sub(c.At) < 2*(gatherBefore+gatherAfter)
			c.round.Waiting = c.round.Waiting || waits
			return waits
		})
	}
	return due
}

// mayComeAlong reports whether only the host's pace keeps an early lane from being due, and its batch is worth the wait.
func (s *Stage) mayComeAlong(o *offer) bool {
	l := o.lane.Value
	near := l.NextRequest <= stamp.Now().Add(joinLead) && o.shard.Delay(l.Host, l.Health) <= longLease
	l.NextRequest = 0
	due := l.Due(s.RevisitsUntil)
	return o.early && near && due != 0 && due <= stamp.Now()
}

// pace sets when the offer's first request may go, and the time between its requests.
func (o *offer) pace() {
	l := &o.lane.Value
	o.first, o.delay = max(stamp.Now(), l.NextRequest), o.shard.Delay(l.Host, l.Health)
}

// fitting is how many pages the offer has time for.
func (o *offer) fitting() int {
	if o.delay == 0 {
		return frontier.MaxBatch
	}
	pages := int(frontier.Window / o.delay)
	if o.until != 0 {
		// Half a turn's allowance keeps a lane that starts a moment after the others in step with them.
		pages = min(pages, 1+int((o.until.Sub(o.first)+o.delay/2)/o.delay))
	}
	return min(pages, frontier.MaxBatch)
}
