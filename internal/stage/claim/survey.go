package claim

import (
	"context"
	"maps"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

const (
	// planAge is how long claim trusts that a shard's plan has no seeds or walk left, before it reads it again.
	planAge = 5 * time.Second
	// restTime is how long a lane is passed over after it turned out not to be due.
	restTime = time.Second
	// endingTime is how long after its last request a lease is expected to be stored.
	endingTime = 4 * time.Second
)

// shardMemory is what the claimer remembers of a shard between rounds.
type shardMemory struct {
	// epoch is that of the shard's plan, and goes into each lease.
	epoch string
	// planRead is when the plan was last found finished.
	planRead stamp.Time
	// planDay is the last UTC day on which the plan got a share of a tight budget.
	planDay string
	// turn is when a paced claimer may next lease its lanes.
	turn stamp.Time
	// quiet is set when the last round found nothing due or in flight.
	quiet bool
	// resting holds the lanes that are due only for a revisit after RevisitsUntil, each with the time to look at it again.
	resting map[frontier.Listed]stamp.Time
	// offShift holds the due lanes that wait for their shift, each with the time to lease it.
	offShift map[frontier.Listed]stamp.Time
}

// survey advances the plans of a crawl's shards, and lists their due lanes. It
// adds this holder's messages in flight to busy.
func (s *Stage) survey(ctx context.Context, r *crawlRound, busy inFlight) (due []candidate, err error) {
	view, err := r.crawl.Control.View(ctx)
	if err != nil {
		return nil, err
	}
	r.Paused, r.shifts = view.Paused, view.Shifts
	if r.Paused {
		return nil, nil
	}
	r.funds, err = r.crawl.Meter.Remaining(ctx)
	if err != nil {
		return nil, err
	}
	catchingUp, err := r.crawl.Feed.CatchUp(ctx, view)
	r.fail(err)
	r.Waiting = r.Waiting || catchingUp && err == nil
	for _, shard := range r.crawl.Shards {
		if view.Barred(shard.Spec) != "" {
			continue
		}
		if s.memory[shard] == nil {
			s.memory[shard] = &shardMemory{resting: map[frontier.Listed]stamp.Time{}, offShift: map[frontier.Listed]stamp.Time{}}
		}
		ready, err := s.advance(ctx, r, shard, view)
		r.fail(err)
		if !ready {
			continue
		}
		found, err := s.list(ctx, r, shard, busy)
		if err != nil {
			return nil, err
		}
		due = append(due, found...)
	}
	return due, nil
}

// advance takes the shard's plan one step on, and reports whether its lanes may be leased.
func (s *Stage) advance(ctx context.Context, r *crawlRound, shard *frontier.Shard, view *regions.View) (ready bool, err error) {
	memory := s.memory[shard]
	if stamp.Now() < memory.planRead.Add(planAge) {
		return true, nil
	}
	standing, err := shard.Advance(ctx, frontier.Step{
		Region: view.Region, Holder: s.Holder, Fate: s.Platform.Fate, Repairs: view.Repairs(shard.Spec),
		Edited: s.Edited, Deployed: len(view.Heartbeats) > 0,
		Affordable: func(left int) int { return r.affordable(left, memory) },
	})
	memory.epoch = standing.Epoch
	if standing.Walked || standing.Blocked {
		// A walk queues overdue revisits as due now, and they belong to this run.
		s.RevisitsUntil = max(s.RevisitsUntil, stamp.Now())
	}
	unfinished := standing.Walking || standing.Blocked || standing.SeedsLeft > 0 || standing.Posted
	r.Worked, r.Waiting = r.Worked || standing.Worked && err == nil, r.Waiting || unfinished
	if err == nil && !unfinished && !standing.Worked {
		memory.planRead = stamp.Now()
	}
	if standing.Worked && err == nil {
		r.funds, err = r.crawl.Meter.Remaining(ctx)
	}
	return standing.Epoch != "" && !standing.Blocked, err
}

// list reads the shard's part of the due index.
func (s *Stage) list(ctx context.Context, r *crawlRound, shard *frontier.Shard, busy inFlight) (due []candidate, err error) {
	memory, now := s.memory[shard], stamp.Now()
	over := func(_ frontier.Listed, until stamp.Time) bool { return now >= until }
	maps.DeleteFunc(memory.resting, over)
	maps.DeleteFunc(memory.offShift, over)
	// Leased lanes come first in a stripe, and there may be other holders'.
	lanes, err := shard.List(ctx, now.Add(Horizon), 2*s.Slots*s.Platform.LanesPerMessage+len(memory.resting)+len(memory.offShift))
	leased := r.Leased
	for _, lane := range lanes {
		r.late = r.late || lane.Holder != "" && lane.Holder == s.Holder && isLate(lane, now)
		dead := false
		if lane.Holder != "" && lane.Holder != s.Holder {
			dead, _ = s.Platform.Fate(lane.Holder)
		}
		switch {
		case lane.Holder != "" && lane.At > now && !dead:
			r.Leased++
			r.funds -= lane.Cost
			if next := r.leaseFrom(shard, lane.Host, lane.Ends); next > max(now, lane.Ends) {
				r.Parked++
				r.Next = stamp.Earliest(r.Next, next)
			} else if lane.Ends.Add(endingTime) > now {
				r.Ending = stamp.Earliest(r.Ending, lane.Ends)
			}
			if lane.Holder == s.Holder {
				busy.note(r, shard, lane)
			}
		case lane.At > now && !dead:
			r.Next = stamp.Earliest(r.Next, r.leaseFrom(shard, lane.Host, lane.At))
			if lane.At <= now.Add(joinLead) {
				r.soon = append(r.soon, candidate{Listed: lane, round: r, shard: shard})
			}
		case memory.offShift[lane] != 0:
			r.Next = stamp.Earliest(r.Next, memory.offShift[lane])
		case memory.resting[lane] == 0:
			r.Overdue = max(r.Overdue, now.Sub(lane.At))
			due = append(due, candidate{Listed: lane, round: r, shard: shard})
		}
	}
	memory.quiet = len(due) == 0 && r.Leased == leased
	return due, err
}
