package cost

import (
	"cmp"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
)

const (
	monthSeconds = hoursPerMonth * 3600.0
	monthDays    = hoursPerMonth / 24.0
	// claimOverlap is claim's billed time for each second of work. It is over 1 because a poll outlasts its minute.
	claimOverlap = float64(deploy.Poll) / 60e9
)

// The reasons why a month can have fewer pages than the crawl file asks for.
const (
	CapRate   = "rate"
	CapBudget = "budget"
)

// Month is the work of one month.
type Month struct {
	// Revisits is false when the month is one pass over the known pages.
	Revisits bool `json:"revisits"`
	// Pages is fewer than Asked when CappedBy names a reason.
	Asked    float64  `json:"asked"`
	Pages    float64  `json:"pages"`
	CappedBy []string `json:"capped_by"`
	// FetchSeconds and ClaimSeconds are billed time, in all regions.
	FetchSeconds float64 `json:"fetch_seconds"`
	ClaimSeconds float64 `json:"claim_seconds"`

	// hours counts those in which a region stores any page.
	hours float64
}

func (m *Month) capBy(reason string) {
	if !slices.Contains(m.CappedBy, reason) {
		m.CappedBy = append(m.CappedBy, reason)
	}
}

// work is one lane's month.
type work struct {
	known, pages float64
	// pace is how many seconds one page keeps the lane busy.
	pace float64
}

// plan works out the month's pages, and the function time that they take.
func (m *model) plan() {
	m.month = Month{Revisits: m.in.Load.PerDay > 0, CappedBy: []string{}}
	byRegion, slack := map[string][]work{}, m.slack()
	for i, asked := range m.asked() {
		lane := m.in.Lanes[i]
		w := work{known: float64(lane.Finished + lane.Pending), pages: asked, pace: lane.Delay.Seconds() + slack}
		m.month.Asked += asked
		if w.pages*w.pace > monthSeconds {
			w.pages = monthSeconds / w.pace
			m.month.capBy(CapRate)
		}
		if w.pages > 0 {
			byRegion[lane.Region] = append(byRegion[lane.Region], w)
		}
	}
	for _, region := range m.in.Regions {
		if lanes := byRegion[region]; len(lanes) > 0 {
			m.addRegion(m.afford(lanes))
		}
	}
}

// asked returns how many pages the crawl file asks of each lane in a month. The load names only its busiest host, so
// the rest is spread over the other hosts by their sizes.
func (m *model) asked() []float64 {
	var busiest float64
	for _, lane := range m.in.Lanes {
		if lane.Host == m.in.Load.Host {
			busiest += float64(lane.Finished + lane.Pending)
		}
	}
	asked := make([]float64, len(m.in.Lanes))
	for i, lane := range m.in.Lanes {
		switch known := float64(lane.Finished + lane.Pending); {
		case !m.month.Revisits || known == 0:
			asked[i] = known
		case busiest == 0:
			asked[i] = monthDays * m.in.Load.PerDay * known / m.known
		case lane.Host == m.in.Load.Host:
			asked[i] = monthDays * m.in.Load.HostPerDay * known / busiest
		default:
			asked[i] = monthDays * (m.in.Load.PerDay - m.in.Load.HostPerDay) * known / (m.known - busiest)
		}
	}
	return asked
}

// slack returns how many seconds the average page took beyond its polite wait.
func (m *model) slack() float64 {
	var waited float64
	for _, lane := range m.in.Lanes {
		waited += float64(lane.Finished) * lane.Delay.Seconds()
	}
	return max(0, m.perPage(float64(m.counts.FetchMillis))/1000-waited/m.finished)
}

func (m *model) fetchSlots() int {
	return deploy.NewConcurrency(0, 0, len(m.in.Crawl.Outputs) > 0).Fetch
}

func (m *model) budget() int64 { return cmp.Or(m.in.Crawl.WritesPerDay, crawl.DefaultAWSBudget) }

// afford slows one region's lanes alike, to what its share of the budget pays for.
func (m *model) afford(lanes []work) []work {
	var writes float64
	for _, w := range lanes {
		writes += w.pages * m.perPage(m.counts.Writes) * float64(m.in.Replicas)
	}
	if share := monthDays * float64(m.budget()) / float64(len(m.in.Regions)); writes > share {
		m.month.capBy(CapBudget)
		for i := range lanes {
			lanes[i].pages *= share / writes
		}
	}
	return lanes
}

// addRegion adds a region's function time, assuming that its lanes start together. Lanes share an
// invocation only once every fetch slot is taken. So the longest lanes are billed a slot each,
// and the others add no time until the messages are full.
func (m *model) addRegion(lanes []work) {
	slices.SortFunc(lanes, func(a, b work) int { return cmp.Compare(b.pages*b.pace, a.pages*a.pace) })
	var all, longest, passes float64
	for i, w := range lanes {
		m.month.Pages += w.pages
		all += w.pages * w.pace
		if i < m.fetchSlots() {
			longest = all
		}
		if m.month.Revisits {
			passes = max(passes, w.pages/w.known)
		}
	}
	fetch := max(longest, all/stage.LambdaLanes)
	inFlight := max(lanes[0].pages*lanes[0].pace, fetch/float64(m.fetchSlots()))
	m.month.FetchSeconds += fetch
	// claim also stays up for a revisit that falls due before the next tick.
	m.month.ClaimSeconds += claimOverlap * min(monthSeconds, inFlight+passes*claim.Horizon.Seconds())
	m.month.hours += min(hoursPerMonth, inFlight/3600+passes)
}
