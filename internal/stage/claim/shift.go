package claim

import (
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

const (
	// shiftLead is how long before its shift a lane is leased, for the trip through the queue.
	shiftLead = 2 * time.Second
	// shiftTail is the end of a shift, in which a lease would do too little to be worth its writes.
	shiftTail = 6 * time.Second
)

// onShift reports whether a free lane may be leased, as far as shifts go. If it is worked in shifts, its batch is fitted into one.
func (s *Stage) onShift(o *offer) bool {
	l, now := &o.lane.Value, time.Now()
	place, among := o.shard.Share(l.Host)
	turn := o.shard.Delay(l.Host, frontier.Health{CrawlDelay: l.CrawlDelay}) / time.Duration(among)
	if !o.round.shifts.Apply(among, turn, now) {
		return true
	}
	start, end := regions.Shift(place, among, now.Add(max(shiftTail, turn)))
	if lease := stamp.Of(start.Add(-shiftLead)); lease > stamp.Of(now) {
		s.memory[o.shard].offShift[o.Listed] = lease
		o.round.Next = stamp.Earliest(o.round.Next, lease)
		return false
	}
	o.delay /= time.Duration(among)
	o.first, o.until = max(stamp.Of(now), stamp.Of(start)), stamp.Of(end.Add(-o.delay))
	return true
}

// leaseFrom is the first moment, from a time on, at which shifts let a lane be leased.
func (r *crawlRound) leaseFrom(shard *frontier.Shard, host string, at stamp.Time) stamp.Time {
	if r.shifts.From == 0 {
		return at
	}
	place, among := shard.Share(host)
	// The index does not show a Crawl-delay. If that rules shifts out, the lane at worst waits for the next tick.
	if !r.shifts.Apply(among, shard.Delay(host, frontier.Health{})/time.Duration(among), at.Std()) {
		return at
	}
	start, _ := regions.Shift(place, among, at.Add(shiftTail).Std())
	return max(at, stamp.Of(start.Add(-shiftLead)))
}
