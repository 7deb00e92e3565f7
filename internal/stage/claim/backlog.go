package claim

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

// lateAfter is how long past its expected end a lease may stay unstored before claim asks
// whether store is behind. It leaves a full lease some seconds before it expires.
const lateAfter = 20 * time.Second

// drainTime is how long store is given for the results that it has taken, once its queue looks empty.
const drainTime = 20 * time.Second

// isLate reports whether a lease's result should have been stored by now.
func isLate(lease frontier.Listed, now stamp.Time) bool {
	return lease.At <= now || lease.Ends != 0 && now > lease.Ends.Add(lateAfter)
}

// storeIsBehind reports whether results are late because they wait for store, and not because
// a fetch died or a host is slow. More leases would then only lengthen the wait, and taking
// back an expired one would fetch its pages twice.
func (s *Stage) storeIsBehind(ctx context.Context, parts []crawlRound) bool {
	for i := range parts {
		if parts[i].late && s.Unstored != nil {
			waiting, err := s.Unstored(ctx)
			parts[i].fail(err)
			if waiting > 0 {
				s.backlogSeen = stamp.Now()
			}
			return stamp.Now() < s.backlogSeen.Add(drainTime)
		}
	}
	return false
}
