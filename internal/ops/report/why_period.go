package report

import (
	"fmt"
	"strings"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

// Period is how long a page waits between visits, and why.
type Period struct {
	Seconds float64 `json:"seconds"`
	// Reason is for people.
	Reason string `json:"reason"`
	// The rest is set if the period adapts. LastChanged is empty until a visit has found a change.
	MinSeconds  float64    `json:"min_seconds,omitempty"`
	MaxSeconds  float64    `json:"max_seconds,omitempty"`
	LastChanged stamp.Time `json:"last_changed,omitempty"`
	// Lastmod is the latest time that the sitemap's lastmod can mean, and Sitemap says what has come of it.
	Lastmod stamp.Time `json:"lastmod,omitempty"`
	Sitemap string     `json:"sitemap,omitempty"`
}

// periodOf is nil for a page that is not revisited, or has yet to be visited.
func periodOf(p *frontier.Page, rule crawl.Revisit, lane *frontier.Lane) *Period {
	if p.Period == 0 {
		return nil
	}
	period := &Period{Seconds: p.Period.Std().Seconds()}
	past := p.Changes
	switch {
	case p.Kind != frontier.KindPage:
		period.Reason = "sitemaps are read at the shortest period in the crawl file"
	case p.Cursor:
		// The stored period only says how long the page is kept.
		return nil
	case !rule.Adaptive():
		period.Reason = "fixed by revisit in the crawl file"
	default:
		period.MinSeconds, period.MaxSeconds = rule.Min.Seconds(), rule.Every.Seconds()
		period.Reason = fmt.Sprintf("adaptive, between %s and %s; %s", Span(rule.Min), Span(rule.Every), describePast(past, p.Observed))
		period.Lastmod, period.Sitemap = p.Lastmod, describeLastmod(p, lane)
		if past.Gap != 0 {
			period.LastChanged = past.Last
		}
	}
	if p.Dead.Misses > 1 {
		period.Reason += "; it is dead and no longer linked, so it waits several periods"
	}
	return period
}

func describePast(past frontier.Changes, visited stamp.Time) string {
	still := visited.Sub(past.Last)
	switch {
	case past.Last == 0, past.Gap == 0 && still <= 0:
		return "nothing is known yet of how often it changes"
	case past.Gap == 0:
		return fmt.Sprintf("it has not changed in the %s that it has been watched", Span(still))
	case still <= 0:
		return fmt.Sprintf("it had changed at its last visit, and changes about every %s", Span(past.Gap.Std()))
	}
	return fmt.Sprintf("it has not changed for %s, and before that changed about every %s", Span(still), Span(past.Gap.Std()))
}

func describeLastmod(p *frontier.Page, lane *frontier.Lane) string {
	switch word := p.Changes.Sitemap; {
	case p.Lastmod == 0:
		return ""
	case word.Announced != 0:
		return "it has moved, so the next visit is brought forward"
	case word.PutOff:
		return "it has proved true on this host, so the page waits for max unless it moves"
	case word.Proof == frontier.ProvedNoisy:
		return "it kept moving while the page stayed the same, so it is ignored until the page changes"
	case word.Proof == frontier.ProvedStuck:
		return "it missed the page's last change, so it puts no visit off"
	case !lane.TrustsLastmod():
		return "it has not proved true on this host, so it can only bring a visit forward"
	}
	return "it has proved true on this host, and may put off the visit after the next"
}

// Span spells a duration in its two largest units, as a crawl file would.
func Span(d time.Duration) string {
	units := []struct {
		name string
		size time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"m", time.Minute}, {"s", time.Second}}
	for i, unit := range units {
		if d < unit.size {
			continue
		}
		if i == len(units)-1 {
			return d.Round(100 * time.Millisecond).String()
		}
		next := units[i+1]
		d = d.Round(next.size)
		text := fmt.Sprintf("%d%s %d%s", d/unit.size, unit.name, d%unit.size/next.size, next.name)
		return strings.ReplaceAll(strings.TrimSuffix(text, " 0"+next.name), " ", "")
	}
	return d.Round(time.Millisecond).String()
}
