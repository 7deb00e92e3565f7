package crawl

import (
	"math"
	"time"
)

// Revisit is how often matching pages are fetched again.
type Revisit struct {
	// Match is nil for every page.
	Match *Pattern
	// Every is the period, or the longest period of an adaptive rule. It is zero for never.
	Every time.Duration
	// Min is the shortest period of an adaptive rule. It is zero for a fixed period.
	Min time.Duration
}

// RevisitRule returns the rule for a path and query. It is the zero value if there is none.
func (c *Crawl) RevisitRule(target string) Revisit {
	for _, r := range c.Revisit {
		if r.Match.Matches(target) {
			return r
		}
	}
	return Revisit{}
}

// RevisitEvery returns the longest period for a path and query, or zero for never.
func (c *Crawl) RevisitEvery(target string) time.Duration { return c.RevisitRule(target).Every }

// ShortestRevisit is the shortest period that any page may have, or zero if nothing is revisited.
func (c *Crawl) ShortestRevisit() (shortest time.Duration) {
	for _, r := range c.Revisit {
		if period := r.Period(0, 0); shortest == 0 || period > 0 && period < shortest {
			shortest = period
		}
	}
	return shortest
}

// Adapts reports whether any rule is adaptive.
func (c *Crawl) Adapts() bool {
	for _, r := range c.Revisit {
		if r.Adaptive() {
			return true
		}
	}
	return false
}

// Adaptive reports whether the period follows each page's changes.
func (r Revisit) Adaptive() bool { return r.Min > 0 }

const (
	// stillWeight is how much more the time since a page's last change counts than the time between its changes.
	// Changes come in bursts, so the recent past says more. The benchmark `revisits` measures the choice.
	stillWeight = 4
	// A period is at least this part of the time since the last change. By the square root alone,
	// a page would take years to reach a Max that is far above Min.
	stillParts = 32
)

// Period is how long a page waits if it has stayed the same for still, and usually stays so for gap.
//
// For a given number of requests, changes are noticed soonest when the period goes with the square root
// of the time between them. It is then rounded down to Min, twice that, four times that, and so on up to
// Every, so that many pages share each period.
func (r Revisit) Period(still, gap time.Duration) time.Duration {
	if !r.Adaptive() {
		return r.Every
	}
	root := math.Sqrt(float64(r.Min) * (stillWeight*float64(max(still, 0)) + float64(gap)))
	wanted := max(root, float64(still/stillParts))
	if wanted >= float64(r.Every) {
		return r.Every
	}
	period := r.Min
	for 2*float64(period) <= wanted {
		period *= 2
	}
	return period
}

// NextGap is a page's usual time between changes, after one that came an interval after the last.
// It falls at once, so that a page that has woken up is watched closely, and rises by the geometric mean.
func NextGap(gap, interval time.Duration) time.Duration {
	if gap == 0 || interval <= gap {
		return interval
	}
	return time.Duration(math.Sqrt(float64(gap) * float64(interval)))
}

// VisitsPerDay forecasts the visits to a page over the next 30 days, if it goes on as it has:
// changing once in each gap, or less often if it has been still for longer, or never if gap is zero.
func (r Revisit) VisitsPerDay(still, gap time.Duration) float64 {
	const day = 24 * time.Hour
	if r.Every == 0 {
		return 0
	}
	if !r.Adaptive() {
		return float64(day) / float64(r.Every)
	}
	from, span := still, 30*day
	if gap > 0 && still < span {
		from, span = 0, max(gap, still, r.Min)
	}
	visits := 0.0
	for left := span; left > 0; {
		period := r.Period(from+span-left, gap)
		if period == r.Every || period >= left {
			visits += float64(left) / float64(period)
			break
		}
		visits, left = visits+1, left-period
	}
	return visits * float64(day) / float64(span)
}
