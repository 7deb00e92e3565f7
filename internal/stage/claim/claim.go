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

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
)

// Horizon is how far ahead a round looks for work.
const Horizon = time.Minute

// Crawl is one crawl's part in the stage.
type Crawl struct {
	Spec    *crawl.Crawl
	Shards  []*frontier.Shard
	Control *regions.Control
	Meter   *budget.Meter
}

// Stage claims for several crawls, which share fetch's room. Its rounds must not overlap.
type Stage struct {
	Crawls []*Crawl
	// Holder names the claimers that share Slots: the messages that fetch has room for.
	Holder string
	Slots  int
	// Pack is the most lanes in one message.
	Pack int
	// Paced keeps each shard's leases to what its partition of DynamoDB can take.
	Paced bool
	Fate  frontier.Fate
	// RevisitsUntil leaves later revisits alone.
	RevisitsUntil stamp.Time
	Send          func(ctx context.Context, batch *message.Pack) error

	states map[*frontier.Shard]*shardState
	// sent holds this claimer's recent messages, until the index can be trusted to show them.
	sent map[string]stamp.Time
}

// Round is what one pass found in one crawl.
type Round struct {
	// Worked is set when it leased or tidied something, so another round may find more.
	Worked bool
	// Leased counts the lanes in flight, those of other workers included.
	Leased int
	// Waiting is set when work is ready that had no room, or is in another worker's hands.
	Waiting bool
	// Next is when the next lane falls due within the Horizon; zero if none does.
	Next stamp.Time
	// Ending is when the next lease should end, or has just; zero if none says.
	Ending stamp.Time
	// Overdue is how long the longest-waiting lane has been due.
	Overdue       time.Duration
	Paused, Spent bool
	Err           error
}

// Idle reports whether there is no reason to look again soon.
func (r *Round) Idle() bool {
	return r.Err != nil || r.Paused || r.Spent || !r.Worked && !r.Waiting && r.Leased == 0 && r.Next == 0
}

// pass is one crawl's state during a round.
type pass struct {
	*Crawl
	Round
	// funds is the budget that no batch in flight is counting on.
	funds int64
	// starved is set when work was left for want of funds.
	starved bool
}

func (p *pass) fail(err error) {
	if errors.Is(err, budget.ErrSpent) {
		p.starved = true
	} else if err != nil {
		p.Err = errors.Join(p.Err, fmt.Errorf("crawl %s: %w", p.Spec.Name, err))
	}
}

// candidate is a lane that the index shows as due.
type candidate struct {
	frontier.Listed
	pass  *pass
	shard *frontier.Shard
}

// Round makes one pass over the crawls, and returns what it found in each. One
// crawl's failure does not hold up the others.
func (s *Stage) Round(ctx context.Context, crawls []*Crawl) []Round {
	if s.states == nil {
		s.states, s.sent = map[*frontier.Shard]*shardState{}, map[string]stamp.Time{}
	}
	passes := make([]*pass, len(crawls))
	busy := map[string]bool{}
	var due []candidate
	for i, c := range crawls {
		passes[i] = &pass{Crawl: c}
		found, err := s.survey(ctx, passes[i], busy)
		passes[i].fail(err)
		due = append(due, found...)
	}
	// Lanes that fell due together would otherwise be leased one stripe of the index at a time.
	slices.SortStableFunc(due, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Host, b.Host)) })
	s.dispatch(ctx, due, s.room(busy))

	rounds := make([]Round, len(passes))
	for i, p := range passes {
		// While batches are in flight, they may cost less than was set aside for them.
		p.Spent = p.starved && p.Leased == 0 && !p.Worked
		rounds[i] = p.Round
	}
	return rounds
}

// room is how many more messages fetch can take.
func (s *Stage) room(busy map[string]bool) int {
	now := stamp.Now()
	for id, until := range s.sent {
		if busy[id] || now >= until {
			delete(s.sent, id)
		}
	}
	return s.Slots - len(busy) - len(s.sent)
}
