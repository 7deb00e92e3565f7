package claim

import (
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage"
	"trawl/internal/state/frontier"
)

const (
	// leaseCost is the write units of a lease itself: claim, start, release and its chunks.
	leaseCost = 12
	// pageCost is the write units that an ordinary page is expected to take, from link to record.
	pageCost = 5
	// probeSize is the batch size for a host in trouble: enough to tell whether it has recovered.
	probeSize = 16
	// minShare is the fewest units that are set aside for a lane, so that most of them go to pages and not to the lease.
	minShare = 8 * leaseCost
	// planStep is the most pages that a shard's plan writes between two looks at the lanes.
	planStep = 8192
)

func (r *crawlRound) replicas() int64 { return int64(r.crawl.Meter.Config().Replicas) }

// starves reports whether the funds would not pay for one page of the lane.
func (o *offer) starves() bool {
	r := o.round
	// A lane never waits for more than a day has. store names a page that needs more.
	least := min(int64(leaseCost+o.lane.Value.Price.Next)*r.replicas(), r.crawl.Meter.Daily()*9/10)
	return r.funds < max(least, (leaseCost+2*pageCost)*r.replicas())
}

// size gives the lane a batch that fills its window at the host's pace, and sets aside
// the funds for it. It reports false if they would not pay for one page.
func (o *offer) size() bool {
	l, r := &o.lane.Value, o.round
	if o.starves() {
		r.starved = true
		return false
	}
	o.perPage = int64(max(pageCost, l.Price.Typical+1, l.Price.Next)) * r.replicas()
	// Under a budget in dollars, the time that a page keeps its functions waiting is set aside too.
	sharing := min(max(1, r.lanesDue+r.Leased), stage.LambdaLanes)
	o.perPage += r.crawl.Meter.UnitsOfWaiting(o.delay / time.Duration(sharing))
	o.limit = o.fitting()
	if l.Limit > 0 {
		o.limit = min(o.limit, l.Limit)
	}
	if l.Troubles > 0 {
		o.limit = min(o.limit, probeSize)
	}
	if pending := l.Counts[frontier.Pending]; l.Revisit == 0 && !l.CountsInDoubt && pending > 0 {
		// Setting aside more than the lane holds would starve the lanes after it.
		o.limit = min(o.limit, pending+probeSize)
	}
	// The due lanes share half of the funds equally. The other half is for batches that cost more than expected.
	share := max(r.funds/2/int64(min(max(1, r.lanesDue), maxPopped)), min(r.funds/2, minShare*r.replicas()))
	o.limit = int(max(1, min(int64(o.limit), share/o.perPage)))
	r.funds -= o.cost(o.limit)
	r.lanesDue--
	return true
}

func (o *offer) cost(pages int) int64 { return leaseCost*o.round.replicas() + int64(pages)*o.perPage }

// affordable is how many pages a shard's plan may admit or rewrite now, of those that it has left.
func (r *crawlRound) affordable(left int, memory *shardMemory) int {
	// Each is priced in full, so that what is admitted can also be fetched.
	perPage := pageCost * r.replicas()
	if r.funds >= int64(left)*perPage {
		return int(min(r.funds/perPage, planStep))
	}
	// With too little for all, the plan gets a third of the funds: once a day whatever
	// else is due, and again each time that the lanes have run out of work.
	pages := int(min(r.funds/(3*perPage), planStep))
	r.starved = r.starved || pages == 0
	if today := stamp.Now().Day(); pages > 0 && (memory.quiet || memory.planDay != today) {
		memory.planDay = today
		return pages
	}
	return 0
}
