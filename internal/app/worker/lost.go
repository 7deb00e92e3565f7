package worker

import (
	"context"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
)

// noticeTime is how long a worker takes to find that the state has lost writes, and to send its last
// request. Claim reads the state every second.
const noticeTime = 5 * time.Second

// OutwaitLostLeases returns once no lease that the state lost at a time can be in use any more, and
// each host is due its next request. A new lease before then would double a host's rate.
func OutwaitLostLeases(ctx context.Context, c *crawl.Crawl, lostAt stamp.Time) error {
	wait := noticeTime
	if rate := c.Politeness.Rate; rate > 0 {
		wait += time.Duration(float64(time.Second) / rate)
	}
	return stamp.Sleep(ctx, max(0, lostAt.Add(wait).Sub(stamp.Now())))
}
