package report

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

// Host is one lane.
type Host struct {
	Host  string `json:"host"`
	Geo   string `json:"geo"`
	Pool  string `json:"pool"`
	Pages Pages  `json:"pages"`
	// Failures and Retries count its URLs by reason.
	Failures map[string]int `json:"failures"`
	Retries  map[string]int `json:"retries"`
	// Verdict is Blocked, HostFailing or Doubted, or empty if the host is well.
	Verdict Verdict `json:"verdict,omitempty"`
	// DelayMillis is the time between its requests, with Crawl-delay and any slowing.
	DelayMillis int64 `json:"delay_ms"`
	// NextDue is when it next has anything to fetch.
	NextDue     stamp.Time `json:"next_due,omitempty"`
	PausedUntil stamp.Time `json:"paused_until,omitempty"`
	Trouble     string     `json:"trouble,omitempty"`

	// Evidence says why it has its verdict.
	Evidence string `json:"evidence,omitempty"`
	// Counts has all the lane's figures.
	Counts frontier.Counts `json:"-"`

	// revisit is when its first revisit is due; zero if it has none.
	revisit stamp.Time
}

// worstFirst puts hosts with a verdict first, then those that are backing off, then those whose pages
// mostly fail, then those with the most failures, and then the busiest.
func worstFirst(a, b Host) int {
	return cmp.Or(
		cmp.Compare(min(len(b.Verdict), 1), min(len(a.Verdict), 1)),
		cmp.Compare(min(len(b.Trouble), 1), min(len(a.Trouble), 1)),
		cmp.Compare(b.excessFailures(), a.excessFailures()),
		cmp.Compare(b.Failing(), a.Failing()),
		cmp.Compare(b.Pages.Pending, a.Pages.Pending),
		cmp.Compare(b.Pages.Done, a.Pages.Done),
		cmp.Compare(a.Host, b.Host),
	)
}

// Failing counts the host's URLs that have failed or wait for another try.
func (h *Host) Failing() int { return sum(h.Failures) + sum(h.Retries) }

// excessFailures is how many more of its pages fail than are done.
func (h *Host) excessFailures() int { return max(0, h.Failing()-h.Pages.Done) }

// judge gives the host its verdict, from how its pages last ended and from its back-off.
func (h *Host) judge(l *frontier.Lane) {
	refused, failing, doubted := map[string]int{}, map[string]int{}, map[string]int{}
	gone := 0
	served := max(0, h.Pages.Done-l.Counts.Group(frontier.Done)[string(frontier.ReasonRedirect)])
	// A few error pages are how some sites drop a product, so they count only when they outnumber the served ones.
	errorPages := h.Failures[string(frontier.ReasonErrorPage)] + h.Retries[string(frontier.ReasonErrorPage)]
	for _, figures := range []map[string]int{h.Failures, h.Retries} {
		for name, n := range figures {
			switch reason := frontier.Reason(name); {
			case reason.Blocked(), reason == frontier.HTTPReason(http.StatusTooManyRequests):
				refused[name] += n
			case reason.Doubted() && (reason != frontier.ReasonErrorPage || errorPages > served):
				doubted[name] += n
			case reason == frontier.HTTPReason(http.StatusNotFound), reason == frontier.HTTPReason(http.StatusGone):
				// A healthy site can have more pages that are gone than live ones.
				gone += n
			case blamesHost(reason):
				failing[name] += n
			}
		}
	}
	bad := sum(refused) + sum(failing)
	// Some sites answer for the pages that they have dropped with another status, such as 403.
	mostFail := bad-max(0, l.Counts[frontier.CountVacated]-gone) > served
	// One pause that the host asked for is ordinary politeness.
	backsOff := h.Trouble != "" && (!l.Asked || l.Troubles > 1)
	switch {
	case mostFail && sum(refused) >= sum(failing):
		h.Verdict, h.Evidence = Blocked, fmt.Sprintf("%s on %d of %s", commonest(refused), sum(refused), plural(bad+served, "page"))
	case len(doubted) > 0:
		h.Verdict, h.Evidence = Doubted, fmt.Sprintf("%s on %s", commonest(doubted), plural(sum(doubted), "page"))
	case backsOff:
		h.Verdict, h.Evidence = HostFailing, h.Trouble
	case mostFail:
		h.Verdict, h.Evidence = HostFailing, fmt.Sprintf("%s on %d of %s", commonest(failing), sum(failing), plural(bad+served, "page"))
	}
}

// blamesHost reports whether a reason is a page's, and the host's doing.
func blamesHost(reason frontier.Reason) bool {
	return reason != frontier.ReasonOverBudget && reason != frontier.ReasonLinksWait && !strings.HasPrefix(string(reason), frontier.SitemapPrefix)
}

func sum(figures map[string]int) (total int) {
	for _, n := range figures {
		total += n
	}
	return total
}

// commonest names the two largest figures.
func commonest(figures map[string]int) string {
	names := LargestFirst(figures)
	return strings.Join(names[:min(len(names), 2)], " or ")
}

// LargestFirst returns the names of the figures, by falling size.
func LargestFirst(figures map[string]int) []string {
	return slices.SortedFunc(maps.Keys(figures), func(a, b string) int { return cmp.Or(figures[b]-figures[a], strings.Compare(a, b)) })
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
