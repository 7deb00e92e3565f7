package claim

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

const (
	// planAge is how long a finished plan goes unread.
	planAge = 5 * time.Second
	// restTime is how long a lane is passed over after it turned out not to be due.
	restTime = time.Second
	// endingTime is how long after its last request a lease is expected to be stored.
	endingTime = 4 * time.Second
	// seedStep is the most seeds admitted between two looks at the lanes.
	seedStep = 8192
	// pageCost is the write units that a page is expected to take, from link to record.
	pageCost = 5
)

// shardState is what the claimer remembers of a shard between rounds.
type shardState struct {
	epoch string
	// planRead is when the plan was last found finished.
	planRead stamp.Time
	// turn is when a paced claimer may next lease its lanes.
	turn stamp.Time
	// quiet is set when the last round found nothing due or in flight.
	quiet bool
	// resting holds lanes whose place in the index is a revisit that is not ours to make.
	resting map[frontier.Listed]stamp.Time
}

// survey advances the plans of a crawl's shards, and lists their due lanes. It
// adds this holder's messages in flight to busy.
func (s *Stage) survey(ctx context.Context, p *pass, busy map[string]bool) (due []candidate, err error) {
	view, err := p.Control.View(ctx)
	if err != nil {
		return nil, err
	}
	if p.Paused = view.Paused; p.Paused {
		return nil, nil
	}
	if p.funds, err = p.Meter.Remaining(ctx); err != nil {
		return nil, err
	}
	for _, shard := range p.Shards {
		if view.Barred(shard.Spec) != "" {
			continue
		}
		if s.states[shard] == nil {
			s.states[shard] = &shardState{resting: map[frontier.Listed]stamp.Time{}}
		}
		ready, err := s.advance(ctx, p, shard, view)
		if p.fail(err); !ready {
			continue
		}
		found, err := s.list(ctx, p, shard, busy)
		if err != nil {
			return nil, err
		}
		due = append(due, found...)
	}
	return due, nil
}

// advance takes the shard's plan one step on, and reports whether its lanes may be leased.
func (s *Stage) advance(ctx context.Context, p *pass, shard *frontier.Shard, view *regions.View) (ready bool, err error) {
	state := s.states[shard]
	if stamp.Now() < state.planRead.Add(planAge) {
		return true, nil
	}
	perSeed := pageCost * int64(p.Meter.Config().Replicas)
	standing, err := shard.Advance(ctx, frontier.Step{
		Region: view.Region, Holder: s.Holder, Fate: s.Fate, Repairs: view.Repairs(shard.Spec),
		Seeds: func(left int) int {
			if p.funds >= int64(left)*perSeed {
				return seedStep
			}
			// The budget won't stretch to them all, so admit only as many as it can also fetch.
			affordable := int(min(p.funds/(3*perSeed), seedStep))
			if p.starved = p.starved || affordable == 0; !state.quiet {
				return 0
			}
			return affordable
		},
	})
	if state.epoch = standing.Epoch; standing.Walked || standing.Walking {
		// A walk queues overdue revisits as due now, and they belong to this run.
		s.RevisitsUntil = max(s.RevisitsUntil, stamp.Now())
	}
	unfinished := standing.Walking || standing.SeedsLeft > 0
	p.Worked, p.Waiting = p.Worked || standing.Worked && err == nil, p.Waiting || unfinished
	if err == nil && !unfinished && !standing.Worked {
		state.planRead = stamp.Now()
	}
	if standing.Worked && err == nil {
		p.funds, err = p.Meter.Remaining(ctx)
	}
	return standing.Epoch != "" && !standing.Walking, err
}

// list reads the shard's part of the due index.
func (s *Stage) list(ctx context.Context, p *pass, shard *frontier.Shard, busy map[string]bool) (due []candidate, err error) {
	state, now := s.states[shard], stamp.Now()
	for lane, until := range state.resting {
		if now >= until {
			delete(state.resting, lane)
		}
	}
	// Leased lanes come first in a stripe, and there may be other holders'.
	lanes, err := shard.List(ctx, now.Add(Horizon), 2*s.Slots*s.Pack+len(state.resting))
	leased := p.Leased
	for _, lane := range lanes {
		dead := false
		if lane.Holder != "" && lane.Holder != s.Holder {
			dead, _ = s.Fate(lane.Holder)
		}
		switch {
		case lane.Holder != "" && lane.At > now && !dead:
			p.Leased++
			p.funds -= lane.Cost
			if lane.Ends.Add(endingTime) > now {
				p.Ending = stamp.Earliest(p.Ending, lane.Ends)
			}
			if lane.Holder == s.Holder {
				busy[lane.Message] = true
			}
		case lane.At > now && !dead:
			p.Next = stamp.Earliest(p.Next, lane.At)
		case state.resting[lane] == 0:
			p.Overdue = max(p.Overdue, now.Sub(lane.At))
			due = append(due, candidate{Listed: lane, pass: p, shard: shard})
		}
	}
	state.quiet = len(due) == 0 && p.Leased == leased
	return due, err
}
