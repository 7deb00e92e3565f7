// Package claim is the first stage: it admits seeds, finds due lanes, leases them
// and packs them into messages.
package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/stage/message"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

// Horizon is how far ahead a round looks for work.
const Horizon = time.Minute

// Stage claims for several crawls, which share the room that fetch has. Its rounds must not overlap.
type Stage struct {
	Platform stage.Platform
	Crawls   []*state.State
	// Holder is the name in its leases. Claimers with the same name share Slots.
	Holder string
	// Slots is how many messages fetch can work on at once.
	Slots int
	// RevisitsUntil is the latest due time of a revisit that it will lease.
	RevisitsUntil stamp.Time
	// Edited is when its crawl files were saved. It is zero in a deployment.
	Edited stamp.Time
	// Send hands leases to fetch.
	Send func(ctx context.Context, pack *message.Pack) error
	// Unstored counts the results that wait for store. It is nil where fetch calls store itself.
	Unstored func(ctx context.Context) (int, error)

	memory map[*frontier.Shard]*shardMemory
	// sent holds the IDs of recent messages, each until the index can be trusted to show it.
	sent map[string]sentMessage
	// backlogSeen is when results last waited for store.
	backlogSeen stamp.Time
	// awake holds the time of each crawl's last round, if that gave a function reason to stay up.
	awake map[*state.State]stamp.Time
}

// Round is what one look found in one crawl.
type Round struct {
	// Worked is set when it leased or tidied something, so another round may find more.
	Worked bool
	// Leased counts the lanes in flight, those of other workers included.
	Leased int
	// Parked counts those of them that need no other lease before Next, as they are leased to the end of their shift.
	Parked int
	// Waiting is set when work is ready that had no room, or is in another worker's hands.
	Waiting bool
	// Next is when the next lane falls due within the Horizon; zero if none does.
	Next stamp.Time
	// Ending is when the first lease in flight is expected to end, which may be just past; zero if unknown.
	Ending stamp.Time
	// Overdue is how long the longest-waiting lane has been due.
	Overdue time.Duration
	// Spent is set when only the budget keeps the crawl from going on.
	Paused, Spent bool
	Err           error
}

// Busy reports whether the crawl has work in flight, or work that could start now.
func (r *Round) Busy() bool { return r.Worked || r.Waiting || r.Leased > 0 }

// Wanted reports whether a claimer that could stop now would be missed before a time.
func (r *Round) Wanted(until stamp.Time) bool {
	stopped := r.Err != nil || r.Paused || r.Spent
	return !stopped && (r.Worked || r.Waiting || r.Leased > r.Parked || r.Next != 0 && r.Next < until)
}

// crawlRound is one crawl's part in a round that is under way.
type crawlRound struct {
	Round
	crawl *state.State
	// funds is the part of the budget that is not set aside for a batch in flight.
	funds int64
	// lanesDue counts the due lanes that have yet to get their share of the funds.
	lanesDue int
	// starved is set when work was left because the funds were too low.
	starved bool
	// late is set when a result of this holder's should have been stored by now.
	late   bool
	shifts regions.Shifts
	// soon holds the lanes that fall due within joinLead.
	soon []candidate
}

// fail notes an error, which may be nil. A spent budget is not a failure.
func (r *crawlRound) fail(err error) {
	if errors.Is(err, budget.ErrSpent) {
		r.starved = true
	} else if err != nil {
		r.Err = errors.Join(r.Err, fmt.Errorf("crawl %s: %w", r.crawl.Crawl.Name, err))
	}
}

// candidate is a lane that the index shows as due.
type candidate struct {
	frontier.Listed
	round *crawlRound
	shard *frontier.Shard
	// early is set for a lane that is not due yet, and may join a message that goes anyway.
	early bool
	// until is when its batch should end; zero is when the lease's window does.
	until stamp.Time
}

// Round looks at the crawls once, leases what is due, and returns what it found in
// each. One crawl's failure does not hold up the others.
func (s *Stage) Round(ctx context.Context, crawls []*state.State) []Round {
	if s.memory == nil {
		s.memory, s.sent = map[*frontier.Shard]*shardMemory{}, map[string]sentMessage{}
		s.awake = map[*state.State]stamp.Time{}
	}
	parts := make([]crawlRound, len(crawls))
	busy := inFlight{}
	var due, soon []candidate
	for i := range parts {
		parts[i].crawl = crawls[i]
		found, err := s.survey(s.counting(ctx, crawls[i]), &parts[i], busy)
		parts[i].fail(err)
		due, soon = append(due, found...), append(soon, parts[i].soon...)
	}
	// Lanes that fell due together would otherwise be leased one stripe of the index at a time.
	slices.SortStableFunc(due, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Host, b.Host)) })
	if len(due) > 0 && s.storeIsBehind(ctx, parts) {
		for _, c := range due {
			c.round.Waiting = true
		}
	} else {
		s.dispatch(ctx, s.gather(due, soon, busy), busy)
	}

	rounds := make([]Round, len(parts))
	for i, r := range parts {
		// While batches are in flight, they may cost less than was set aside for them.
		r.Spent = r.starved && r.Leased == 0 && !r.Worked
		rounds[i] = r.Round
		s.countTime(ctx, &r)
	}
	return rounds
}
