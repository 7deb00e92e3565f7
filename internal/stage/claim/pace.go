package claim

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
)

// pacedStep is about how many lanes are leased between two waits, on a platform that limits the pace.
const pacedStep = 64

// stepSize is how many lanes are leased together. It is a whole number of messages,
// so that pacing leaves none half empty.
func (s *Stage) stepSize() int {
	if s.Platform.LeasesPerSecond == 0 {
		return maxPopped
	}
	return max(1, pacedStep/s.Platform.LanesPerMessage) * s.Platform.LanesPerMessage
}

// awaitTurn waits until the shards of all the offers may take more leases.
func (s *Stage) awaitTurn(ctx context.Context, offers []*offer) error {
	var turn stamp.Time
	for _, o := range offers {
		turn = max(turn, s.memory[o.shard].turn)
	}
	if now := stamp.Now(); turn > now {
		return stamp.Sleep(ctx, turn.Sub(now))
	}
	return nil
}

// spendTurns puts off the shard's next turn by the time that these leases are worth.
// It counts from the last turn if that is recent, so that the time spent leasing is part of the wait.
func (m *shardMemory) spendTurns(leases, perSecond int) {
	if perSecond > 0 {
		worth := time.Duration(leases) * time.Second / time.Duration(perSecond)
		m.turn = max(m.turn, stamp.Now().Add(-worth/2)).Add(worth)
	}
}
