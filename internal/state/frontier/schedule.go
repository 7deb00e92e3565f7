package frontier

import (
	"cmp"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/web/weburl"
)

// These are parts of a page's revisit period.
const (
	// A revisit that is late by up to a third of its period keeps its schedule. After a
	// later one the schedule starts anew, or the next visit would follow it too closely.
	lateParts = 3
	// A page that `trawl run` fetched falls due a tenth of its period early, so that
	// tomorrow's cron job finds it due even if it starts a little sooner than today's.
	earlyParts = 10
	// A due time is rounded to a 64th of the period. Pages that were found at about the
	// same time then share a chunk for good, which keeps a revisit as cheap in a year as today.
	slotParts = 64
)

// nextVisit is when a page that was visited at a time is due again. It counts from
// when the visit was scheduled, and not from when it happened, so that periods don't drift.
func (u *Update) nextVisit(basis Basis, visited stamp.Time, every time.Duration) stamp.Time {
	// A run makes the revisits that were due when it began, however long it takes to get to them.
	began := cmp.Or(u.lease.RunBegan, visited)
	onTime := basis.Scheduled != 0 && began.Sub(basis.Scheduled) <= every/lateParts
	if due := inSlot(basis.Scheduled.Add(every), every); onTime && due > visited {
		return due
	}
	if u.lease.RunBegan != 0 && visited < began.Add(every) {
		return max(inSlot(began.Add(every-every/earlyParts), every), visited+1)
	}
	return inSlot(visited.Add(every), every)
}

func inSlot(due stamp.Time, every time.Duration) stamp.Time {
	return stamp.Of(due.Std().Round(every / slotParts))
}

// reschedule applies an edited period to a finished page, and reports whether that changed it.
func (s *Shard) reschedule(p *Page, u weburl.URL) bool {
	every := s.revisitEvery(p, u, p.Observed)
	// Version 0.1.0 stored no period, and made a page due one period after the end of its batch.
	late := p.Due.Sub(p.Observed.Add(every))
	unchanged := p.Period == MillisOf(every) || p.Period == 0 && late >= 0 && late <= min(every, leaseTime+storeTime)
	if unchanged && (p.Due != 0) == (every != 0) {
		return false
	}
	// The page keeps its place in the schedule, which is a little before its last visit.
	from := p.Observed
	if old := p.Period.Std(); old > 0 && p.Due != 0 {
		from = max(min(from, p.Due.Add(-old)), from.Add(-every/lateParts))
	}
	p.Due, p.Period, p.PassEnds = 0, MillisOf(every), 0
	if every > 0 && p.Cursor {
		p.Due = max(p.passEnds(every), p.Observed)
	} else if every > 0 {
		p.Due = from.Add(every + p.Dead.backOff(every))
	}
	return true
}

// revisitEvery is how long a finished page, or its chain, waits after a visit at a time; zero is for ever.
func (s *Shard) revisitEvery(p *Page, u weburl.URL, visited stamp.Time) time.Duration {
	switch {
	case p.retired(), p.State == Skipped && p.Reason == ReasonOutOfScope && p.Status == 0:
		return 0
	case p.Cursor:
		return s.crawl.RevisitEvery(u.Target())
	case p.Kind == KindPage:
		return p.Changes.Period(s.crawl.RevisitRule(u.Target()), visited)
	default:
		// New pages are found through sitemaps, so those are revisited as often as any page is.
		return s.crawl.ShortestRevisit()
	}
}

// schedule sets when a page that has just been finished is due again, if ever.
func (u *Update) schedule(p *Page, o *Outcome, url weburl.URL, visited stamp.Time) {
	every := u.revisitEvery(p, url, p.Observed)
	p.Due, p.Period = 0, MillisOf(every)
	switch {
	case every == 0:
	case p.Cursor:
		p.Due = max(p.passEnds(every), visited)
	case p.Dead.Misses >= forgetAfter:
		p.retire(ReasonForgotten, visited)
	default:
		p.Due = u.nextVisit(o.Basis, visited, every).Add(p.Dead.backOff(every))
	}
}
