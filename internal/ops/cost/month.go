package cost

import (
	"cmp"
	"math"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/state/bill"
	"trawl/internal/state/regions"
)

const (
	monthSeconds = bill.HoursPerMonth * 3600.0
	monthDays    = bill.DaysPerMonth
	// claimOverlap is claim's billed time for each second of work. It is over 1 because a poll outlasts its minute.
	claimOverlap = float64(deploy.Poll) / 60e9
	// For a shift, fetch is started shiftLead early, and claim stays up from the tick before: a little over half a minute, in the simulation.
	shiftLead, shiftClaimSeconds = 1.0, 35.0
)

// The reasons why a month can have fewer pages than the crawl file asks for.
const (
	CapRate    = "rate"
	CapBudget  = "budget"
	CapDollars = "dollars"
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
	// shift and shifts are the Lane's.
	shift, shifts int
}

// plan works out the month's pages, and the function time that they take.
func (m *model) plan() {
	m.month = Month{Revisits: m.in.Load.PerDay > 0, CappedBy: []string{}}
	byRegion, slack := map[string][]work{}, m.slack()
	for i, asked := range m.asked() {
		lane := m.in.Lanes[i]
		w := work{known: float64(lane.Finished + lane.Pending), pages: asked, pace: lane.Delay.Seconds() + slack, shift: lane.Shift, shifts: lane.Shifts}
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
	m.heedDollars()
}

// heedDollars slows the whole crawl to what the budget in dollars pays for. Storage is paid however little is fetched.
func (m *model) heedDollars() {
	limit := m.in.Crawl.DollarsPerDay * monthDays
	if limit == 0 {
		return
	}
	stored := m.in.Storage(m.tableBytes())
	wanted := bill.Total(m.in.Lines(m.work())) - stored
	if funds := max(0, limit-bill.Total(m.in.Idle())); wanted > funds {
		m.month.capBy(CapDollars)
		for _, figure := range []*float64{&m.month.Pages, &m.month.FetchSeconds, &m.month.ClaimSeconds, &m.month.hours} {
			*figure *= funds / wanted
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
	var wait float64
	for _, lane := range m.in.Lanes {
		// A recrawl leaves no page finished, and those that it has queued are the ones that were counted.
		share := float64(lane.Pending) / m.known
		if m.finished > 0 {
			share = float64(lane.Finished) / m.finished
		}
		wait += share * lane.Delay.Seconds()
	}
	return max(0, m.perPage(float64(m.counts.FetchMillis))/1000-wait)
}

func (m *model) fetchSlots() int {
	return deploy.NewConcurrency(0, 0, len(m.in.Crawl.Outputs) > 0).Fetch
}

func (m *model) budget() int64 { return cmp.Or(m.in.Crawl.WritesPerDay, crawl.DefaultAWSBudget) }

// afford slows one region's lanes alike, to what its share of the budget pays for.
func (m *model) afford(lanes []work) []work {
	var writes float64
	for _, w := range lanes {
		writes += w.pages * m.page.Writes * float64(m.in.Replicas)
	}
	if share := monthDays * float64(m.budget()) / float64(len(m.in.Regions)); writes > share {
		m.month.capBy(CapBudget)
		for i := range lanes {
			lanes[i].pages *= share / writes
		}
	}
	return lanes
}

// addRegion adds a region's function time, assuming that its lanes start together.
func (m *model) addRegion(lanes []work) {
	// Lanes share an invocation unless they are on different shifts.
	busy := map[[2]int][]float64{}
	var longest, passes, awake float64
	for _, w := range lanes {
		m.month.Pages += w.pages
		if m.month.Revisits {
			passes = max(passes, w.pages/w.known)
		}
		wall := w.pages * w.pace
		fetch, claim := wall, wall*claimOverlap
		if w.shifts > 0 {
			shifts := wall / (float64(w.shifts) * regions.ShiftLength.Seconds())
			fetch, claim = shifts*(regions.ShiftLength.Seconds()+shiftLead), shifts*shiftClaimSeconds
		}
		busy[[2]int{w.shift, w.shifts}] = append(busy[[2]int{w.shift, w.shifts}], fetch)
		longest, awake = max(longest, wall), max(awake, claim)
	}
	var fetch float64
	for _, seconds := range busy {
		fetch += m.packed(seconds)
	}
	inFlight := max(longest, fetch/float64(m.fetchSlots()))
	awake = min(inFlight*claimOverlap, max(awake*float64(len(busy)), fetch/float64(m.fetchSlots())*claimOverlap))
	m.month.FetchSeconds += fetch
	// claim also stays up for a revisit that falls due before the next tick.
	m.month.ClaimSeconds += min(claimOverlap*monthSeconds, awake+claimOverlap*passes*claim.Horizon.Seconds())
	m.month.hours += min(bill.HoursPerMonth, inFlight/3600+passes)
}

// packed is the billed time of lanes that are each busy for so many seconds.
func (m *model) packed(seconds []float64) (billed float64) {
	slices.Sort(seconds)
	done := 0.0
	for i, until := range seconds {
		billed += (until - done) * m.invocations(float64(len(seconds)-i))
		done = until
	}
	return billed
}

// invocations is how many it takes for some lanes at once. claim keeps slow lanes together, and lets fast ones
// spread over fetch's slots. More lanes than those can hold take turns, in full messages.
func (m *model) invocations(lanes float64) float64 {
	spread := lanes
	if rate := m.in.Crawl.Politeness.Rate; rate > 0 {
		spread = min(lanes, math.Ceil(lanes*max(1.0/stage.LambdaLanes, rate/stage.LambdaRate)))
	}
	return max(min(spread, float64(m.fetchSlots())), lanes/stage.LambdaLanes)
}
