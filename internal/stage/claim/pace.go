package claim

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
)

const (
	// leasesPerSecond is for one shard, whose lanes share a partition that takes 1,000
	// writes a second. A lease is three, and the ends of short and long ones can coincide.
	leasesPerSecond = 240
	// pacedStep is about how many lanes are leased between two waits.
	pacedStep = 64
)

// stepSize is a whole number of messages, so that pacing leaves none half empty.
func (s *Stage) stepSize() int {
	if !s.Paced {
		return maxPopped
	}
	return max(1, pacedStep/s.Pack) * s.Pack
}

func (s *Stage) awaitTurn(ctx context.Context, offers []*offer) error {
	if !s.Paced {
		return nil
	}
	var turn stamp.Time
	for _, o := range offers {
		turn = max(turn, s.states[o.shard].turn)
	}
	if now := stamp.Now(); turn > now {
		return stamp.Sleep(ctx, turn.Sub(now))
	}
	return nil
}

// spendTurns counts from the last turn while that is recent, so that the time spent leasing is part of the wait.
func (state *shardState) spendTurns(leases int) {
	took := time.Duration(leases) * time.Second / leasesPerSecond
	state.turn = max(state.turn, stamp.Now().Add(-took/2)).Add(took)
}
