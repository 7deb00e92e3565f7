package frontier

import (
	"cmp"
	"strings"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/web/weburl"
)

// Content is a digest of what a page yields. Under an adaptive rule, a visit that brings another one has found a change.
type Content string

// ContentOf joins a digest of the settings that a page was read with to one of what it yielded.
func ContentOf(settings, yield string) Content { return Content(settings + ":" + yield) }

// differs is false if the settings differ, because an edit of the crawl file is no change of the page.
func (c Content) differs(other Content) bool {
	settings, _, _ := strings.Cut(string(c), ":")
	return c != "" && c != other && strings.HasPrefix(string(other), settings+":")
}

// missing is the content of the same page once it answers 404 or 410.
func (c Content) missing() Content {
	if settings, _, known := strings.Cut(string(c), ":"); known {
		return ContentOf(settings, "missing")
	}
	return ""
}

// Changes is what a page under an adaptive rule keeps of its past. It is the zero value under a fixed one.
// A visit that finds nothing new leaves it as it is, and the period follows from it and the visit's time alone.
type Changes struct {
	Content Content `json:"content,omitempty"`
	// Last is when a visit last found the page changed, or else first found it.
	Last stamp.Time `json:"last,omitempty"`
	// Gap is the usual time between its changes. It is zero until the first.
	Gap     Millis      `json:"gap_ms,omitempty"`
	Sitemap SitemapWord `json:"sitemap,omitzero"`
}

// ChangesBytes is about the most that an adaptive rule adds to a page in a message.
const ChangesBytes = 250

// After returns the changes with one more visit, which has finished the page.
func (c Changes) After(o *Outcome) Changes {
	content := o.Content
	if o.Result == Refused && o.Missing() {
		content = c.Content.missing()
	}
	changed := c.Content.differs(content)
	switch {
	case c.Last == 0:
		c.Last = o.At
	case changed:
		c.Gap, c.Last = MillisOf(crawl.NextGap(c.Gap.Std(), max(o.At.Sub(c.Last), time.Millisecond))), o.At
	}
	if content != "" {
		c.Content = content
	}
	c.Sitemap = c.Sitemap.after(o, changed)
	return c
}

// Period is how long the page waits after a visit at a time.
func (c Changes) Period(rule crawl.Revisit, visited stamp.Time) time.Duration {
	switch {
	case c.Last == 0, c.Sitemap.Announced != 0:
		return rule.Period(0, 0)
	case c.Sitemap.PutOff:
		return rule.Every
	}
	return rule.Period(visited.Sub(c.Last), c.Gap.Std())
}

// VisitsPerDay forecasts the page's visits. One that is put off is also visited each time that it changes.
func (c Changes) VisitsPerDay(rule crawl.Revisit, now stamp.Time) float64 {
	if c.Last == 0 {
		return rule.VisitsPerDay(0, 0)
	}
	still, gap := now.Sub(c.Last), c.Gap.Std()
	if !c.Sitemap.PutOff {
		return rule.VisitsPerDay(still, gap)
	}
	period := rule.Every
	if gap > 0 {
		period = min(period, max(gap, still, rule.Min))
	}
	return crawl.Revisit{Every: period}.VisitsPerDay(0, 0)
}

// RevisitRule returns the crawl file's rule for a page.
func (s *Shard) RevisitRule(u weburl.URL) crawl.Revisit { return s.crawl.RevisitRule(u.Target()) }

// adaptiveRule returns a request's rule, and whether its period adapts. That of a chain's later page
// does not: it is read whenever the first is.
func (s *Shard) adaptiveRule(r *Request, u weburl.URL) (crawl.Revisit, bool) {
	if r.Kind != KindPage || r.Cursor || !s.crawl.Adapts() {
		return crawl.Revisit{}, false
	}
	rule := s.crawl.RevisitRule(u.Target())
	return rule, rule.Adaptive()
}

// changesAfter returns a page's Changes once an outcome has finished it.
func (s *Shard) changesAfter(before Changes, o *Outcome, u weburl.URL) Changes {
	if o.Request.Kind == KindSitemap && s.crawl.Adapts() {
		// Its period is fixed, but an answer that repeats the last one needs no work.
		return Changes{Content: cmp.Or(o.Content, before.Content)}
	}
	if _, adaptive := s.adaptiveRule(&o.Request, u); !adaptive {
		return Changes{}
	}
	return before.After(o)
}

// AdaptivePeriod is the period that an outcome gives its page, by what its lease knew. It is zero unless that adapts.
func (s *Shard) AdaptivePeriod(o *Outcome) time.Duration {
	if !s.crawl.Adapts() {
		return 0
	}
	at, err := s.locate(o.Request)
	if err != nil {
		return 0
	}
	rule, adaptive := s.adaptiveRule(&o.Request, at.url)
	if !adaptive {
		return 0
	}
	return o.Basis.Changes.After(o).Period(rule, o.At)
}
