package claim

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
)

// After a round that found nothing the next waits twice as long, between these times.
const minWait, maxWait = 100 * time.Millisecond, time.Second

const endingWait = 200 * time.Millisecond

// Tick claims for up to poll, and returns each crawl's last round. It returns at
// once when every crawl is idle, paused or out of budget. Ticks may overlap.
func (s *Stage) Tick(ctx context.Context, poll time.Duration) map[*Crawl]Round {
	end, last := stamp.Now().Add(poll), map[*Crawl]Round{}
	for active, wait := s.Crawls, minWait; ; wait = min(2*wait, maxWait) {
		var still []*Crawl
		next, worked := end, false
		for i, round := range s.Round(ctx, active) {
			last[active[i]] = round
			watching := round.Worked || round.Waiting || round.Leased > 0
			if round.Idle() || !watching && round.Next >= end {
				continue
			}
			still, worked, next = append(still, active[i]), worked || round.Worked, stamp.Earliest(next, round.Next)
			if watching {
				next = min(next, stamp.Now().Add(wait))
			}
			if round.Ending != 0 {
				// A lane is about to be free, and each moment until it is leased again is lost to its host.
				next = min(next, max(round.Ending, stamp.Now()).Add(endingWait))
			}
		}
		if worked {
			next, wait = stamp.Now(), minWait/2
		}
		if active = still; len(active) == 0 || next >= end || stamp.Sleep(ctx, next.Sub(stamp.Now())) != nil {
			return last
		}
	}
}

// NoFate is the Fate of a claimer that can't tell whether another is alive.
func NoFate(string) (dead, blame bool) { return false, false }
