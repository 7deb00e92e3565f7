package frontier

import (
	"cmp"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
)

// A batch writes each group that it touches, so pages are seated with those that they will be due with.

// company is the pages of a batch that are in one group, and will be due together.
type company struct {
	group string
	// present counts those pages, and seats all of the group's.
	present int
	seats   *int
}

// companies returns those of the pages that stay, by their due times, the largest first.
func companies(sittings []*sitting) map[stamp.Time][]*company {
	byDue, seats := map[stamp.Time][]*company{}, map[string]*int{}
	for _, s := range sittings {
		if !s.stays {
			continue
		}
		group := s.page.Seated.Seat.Group
		if seats[group] == nil {
			seats[group] = new(s.page.visit.Seats)
		}
		if c := companyOf(byDue[s.due], group); c != nil {
			c.present++
		} else {
			byDue[s.due] = append(byDue[s.due], &company{group: group, present: 1, seats: seats[group]})
		}
	}
	for _, all := range byDue {
		slices.SortStableFunc(all, func(a, b *company) int { return cmp.Compare(b.present, a.present) })
	}
	return byDue
}

func companyOf(all []*company, group string) *company {
	if i := slices.IndexFunc(all, func(c *company) bool { return c.group == group }); i >= 0 {
		return all[i]
	}
	return nil
}

// firstWithRoom returns nil if all are full.
func firstWithRoom(all []*company) *company {
	if i := slices.IndexFunc(all, func(c *company) bool { return *c.seats < visits.GroupSize }); i >= 0 {
		return all[i]
	}
	return nil
}

// regroup moves a page into much larger company if that is free, because all its records are to be written anyway.
func regroup(sittings []*sitting) {
	byDue := companies(sittings)
	for _, s := range sittings {
		unchanged := func(ref records.Ref) bool { return slices.ContainsFunc(s.page.Records, ref.SameValues) }
		if !s.stays || s.row == nil || len(s.page.Records) == 0 || len(s.refs) == 0 || slices.ContainsFunc(s.refs, unchanged) {
			continue
		}
		own, best := companyOf(byDue[s.due], s.page.Seated.Seat.Group), firstWithRoom(byDue[s.due])
		if best != nil && best.present > 2*own.present {
			s.stays = false
			*best.seats++
		}
	}
}

// assignSeats gives each page that needs one a seat among those that will be due with it.
func (u *Update) assignSeats(sittings []*sitting) {
	byDue := companies(sittings)
	for _, s := range sittings {
		switch {
		case !s.wantsSeat:
			s.next = Seated{}
		case !s.stays:
			c := firstWithRoom(byDue[s.due])
			if c == nil {
				c = &company{group: table.NewID(), seats: new(0)}
				byDue[s.due] = append(byDue[s.due], c)
			}
			*c.seats++
			s.next = Seated{Seat: visits.NewSeat(c.group), Since: s.At, Term: u.term(u.lease.Epoch), From: s.from()}
		}
		s.Seen.Seat, s.next.Long = s.next.Seat, ""
		if s.wantsSeat && s.long() {
			// The merge corrects the IDs in Refs, and the page's longList needs those.
			s.next.Long, s.Seen.Refs = digestRefs(s.refs), s.refs
		}
	}
}
