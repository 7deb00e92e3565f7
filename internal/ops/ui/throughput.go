package ui

import (
	"slices"
	"time"

	"trawl/internal/port/stamp"
)

const (
	// recentSpan is the most that the chart of recent throughput covers.
	recentSpan = 30 * time.Minute
	// paceSpan is the least work that a pace is taken from, since pages are stored several seconds' worth at a time.
	paceSpan = 15 * time.Second
)

// sample is how far the crawl had come at one reading.
type sample struct {
	at stamp.Time
	// Two counts each tell a part. finished, from the lanes, is up to date but leaves out revisits. reported,
	// from today's budget counters, includes revisits but rises only when a worker reserves budget.
	finished, reported int64
	// due counts the revisits that are due. When it falls, that many have been made, although none may be reported yet.
	due int64
	// unreported is how many of the finished pages have yet to be reported.
	unreported int64
	// pages counts first visits and revisits since the first sample, each once.
	pages int64
	// busy is set if a worker held any page.
	busy bool
}

func (s *snapshot) sample() sample {
	now := sample{at: s.at, finished: int64(s.status.Pages.Done + s.status.Pages.Failed), due: int64(s.status.Pages.Revisits())}
	now.unreported, now.busy = now.finished, s.status.Pages.InFlight > 0
	for _, c := range s.counters {
		now.unreported = max(0, now.unreported-c.Pages)
		if c.Day == s.at.Day() {
			now.reported += c.Pages
		}
	}
	return now
}

// withSample returns a copy with next added, and without what is too old to draw.
func withSample(samples []sample, next sample) []sample {
	if len(samples) == 0 {
		return []sample{next}
	}
	last := samples[len(samples)-1]
	if last.at.Day() != next.at.Day() {
		last.reported = 0
	}
	// The counts fall when the crawl is deleted.
	finished, reported := max(0, next.finished-last.finished), max(0, next.reported-last.reported)
	if next.finished > 0 {
		finished += max(0, last.due-next.due)
	}
	revisits := max(0, reported-finished-last.unreported)
	next.unreported = max(0, last.unreported+finished-reported)
	next.pages = last.pages + finished + revisits
	for len(samples) > 1 && samples[1].at < next.at.Add(-recentSpan) {
		samples = samples[1:]
	}
	return append(slices.Clone(samples), next)
}

// rate is the pages a minute between two times, over the part that samples cover.
func rate(samples []sample, from, to stamp.Time) float64 {
	var pages, millis float64
	for i := 1; i < len(samples); i++ {
		a, b := samples[i-1], samples[i]
		if overlap := float64(min(to, b.at) - max(from, a.at)); overlap > 0 {
			pages += float64(b.pages-a.pages) * overlap / float64(b.at-a.at)
			millis += overlap
		}
	}
	if millis == 0 {
		return 0
	}
	return pages / millis * float64(time.Minute.Milliseconds())
}

// pace is the pages a minute since the crawl last stood still, over the last minute at most. It is zero while that is too short to tell.
func pace(samples []sample, now stamp.Time) float64 {
	from := now
	for i := len(samples) - 1; i > 0 && from > now.Add(-time.Minute); i-- {
		a, b := samples[i-1], samples[i]
		if !a.busy && !b.busy && a.pages == b.pages {
			break
		}
		from = a.at
	}
	if now.Sub(from) < paceSpan {
		return 0
	}
	return rate(samples, max(from, now.Add(-time.Minute)), now)
}
