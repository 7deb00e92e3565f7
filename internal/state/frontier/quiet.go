package frontier

import (
	"context"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
)

// recheckLasts outlasts the merge that asked for a recheck. Until then, that merge may still be about to write the record.
const recheckLasts = records.MergeTime + time.Minute

// closing is a sitting whose records and links are stored.
type closing struct {
	*sitting
	// visit is what its seat is to hold. It has a Status if the page's item need not be written.
	visit visits.Visit
	// refused is set if another visit has opened the seat meanwhile, or is later. That one then stands for the page.
	refused bool
}

// closeSeats queues the next visits of the seated among some pages, and records this one in their seats. It
// returns the pages whose items are still to be written.
func (u *Update) closeSeats(ctx context.Context, requests []located, outcomes map[table.Key][]*Outcome, visited stamp.Time) ([]located, error) {
	var entries []entry
	var seats []visits.Seat
	bySeat, byKey := map[visits.Seat]*closing{}, map[table.Key]*closing{}
	for _, request := range requests {
		s := u.sittings[request.key]
		if s == nil {
			continue
		}
		if err := u.saveLongList(ctx, s); err != nil {
			return nil, err
		}
		c := &closing{sitting: s}
		byKey[request.key] = c
		if old := s.page.Seated.Seat; !s.stays && !old.IsZero() {
			seats, bySeat[old] = append(seats, old), c
		}
		if !s.wantsSeat {
			continue
		}
		after := s.page
		u.complete(&after, outcomes[request.key][0], &request, &Page{}, visited)
		c.visit, s.due = visitOf(&s.page, &after), after.Due
		seats, bySeat[s.next.Seat] = append(seats, s.next.Seat), c
		request.Request = after.Request
		entries = append(entries, entry{located: request, queue: queueRevisit, due: after.Due, group: s.next.Seat.Group})
	}
	if len(byKey) == 0 {
		return requests, nil
	}
	woken, err := u.enqueue(ctx, entries)
	if err != nil {
		return nil, err
	}
	if err := u.wakeOthers(ctx, woken); err != nil {
		return nil, err
	}
	err = u.visits.Update(ctx, u.sortKey(), seats, func(g *visits.Group, seat visits.Seat) bool { return u.closeSeat(g, seat, bySeat[seat]) })
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(requests, func(request located) bool {
		c := byKey[request.key]
		if c == nil || !c.wantsSeat || c.refused {
			return c != nil && c.refused
		}
		u.movedOn[request.key] = c.due
		u.remember(&request, &c.page)
		return c.visit.Status != 0
	}), nil
}

// closeSeat records a visit in the page's seat, or removes the seat that the page has left.
func (u *Update) closeSeat(g *visits.Group, seat visits.Seat, c *closing) (write bool) {
	stored, exists := g.Visits[seat.ID]
	if seat != c.next.Seat {
		delete(g.Visits, seat.ID)
		return exists
	}
	c.refused = c.stays && (!exists || stored.Revision != c.next.Revision || stored.At > c.At)
	if c.refused {
		return false
	}
	visit := c.visit
	visit.Revision, visit.Recheck = c.next.Revision, stored.Recheck
	if !c.stays {
		visit.At, visit.Checked = 0, 0
	}
	switch {
	case c.Seen.Recheck:
		visit.Recheck = max(stamp.Now(), stored.Recheck+1)
	case c.stays && stored.Recheck == c.page.visit.Recheck && stored.Recheck.Add(recheckLasts) < c.began:
		visit.Recheck = 0
	}
	g.Visits[seat.ID], g.Stored = visit, stamp.Now()
	if len(u.Spec.Failover) > 0 {
		g.Region = u.Region
	}
	return true
}

// visitOf describes the visit that turns one page into the other.
func visitOf(before, after *Page) visits.Visit {
	visit := visits.Visit{At: after.Fetched, Due: after.Due, Checked: after.Checked, Period: after.Period.Std()}
	// Some pages have other validators and another body every time, so new ones are written only once they have come twice.
	novelty := noveltyOf(before, after)
	if onlyVisited(*before, *after) && (novelty == 0 || novelty != before.visit.Novelty) {
		visit.Status, visit.Uses, visit.Novelty = after.Status, after.Uses, novelty
	}
	return visit
}

func noveltyOf(before, after *Page) uint16 {
	var news string
	switch {
	case before.ETag != after.ETag || before.Modified != after.Modified:
		news = after.ETag + " " + after.Modified
	case before.Shape != after.Shape:
		news = string(after.Shape)
	default:
		return 0
	}
	return max(1, uint16(crc32.ChecksumIEEE([]byte(news))))
}

// onlyVisited reports whether two states of a page differ only in what a seat holds, or can do without.
func onlyVisited(a, b Page) bool {
	same := slices.Equal(a.Records, b.Records) && maps.Equal(a.Tally, b.Tally)
	for _, p := range []*Page{&a, &b} {
		p.Records, p.Tally = nil, nil
		p.Observed, p.Fetched, p.Checked, p.Stored, p.Region = 0, 0, 0, 0, ""
		p.Due, p.Period, p.Status, p.Attempts, p.Uses = 0, 0, 0, 0, 0
		p.ETag, p.Modified, p.Shape = "", "", ""
	}
	return same && reflect.DeepEqual(a, b)
}

// seatedAfter is the seat of a page that an outcome has just been applied to.
func (u *Update) seatedAfter(p *Page, o *Outcome, key table.Key) Seated {
	s := u.sittings[key]
	switch {
	case s != nil && (s.long() || slices.Equal(p.Records, s.refs)):
		return s.next
	case s != nil, o.Succeeded():
		// No seat is known to vouch for just these records.
		return Seated{}
	}
	return p.Seated
}
