package frontier

import (
	"context"
	"fmt"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
)

// A visit to a seated page is stored in this order:
//
//	1. open   if the page's records will change, its seat's revision is raised   TakeSeats
//	2. merge  changed records are written, and dropped ones lose the seat        records.Store.Merge
//	3. close  the page's next entry is queued, and the seat gets the visit       Complete
//	4. write  the page's item follows, unless the seat says all that is new      Complete
//
// A crash before the last leaves the two revisions apart. The next visit then takes a new seat and rewrites
// the page's records, so a record that the page's item never learnt of keeps the time that it has.

// Sighted is an outcome, with what it says about records.
type Sighted struct {
	*Outcome
	Seen *records.Observation
}

// sitting is one page's way through those steps.
type sitting struct {
	Sighted
	request located
	// page is the page before this visit. It comes from row, or else from the outcome's Basis.
	page Page
	row  *table.Row[Page]
	// began is when the page's seat was read.
	began stamp.Time
	// refs is what the page gives now. It counts only if the page is to have a seat.
	refs []records.Ref
	// wantsSeat is set if the page is to have a seat, and stays if that is the one that it has.
	wantsSeat, stays bool
	// due is when the page will be due next.
	due stamp.Time
	// next is what its item is to hold.
	next Seated
}

// TakeSeats prepares the outcomes' pages for their seats, or to leave them, and returns the observations that
// must be merged: all but the quiet ones. The caller merges those, and then passes the outcomes to Complete.
func (u *Update) TakeSeats(ctx context.Context, sighted []Sighted) ([]*records.Observation, error) {
	u.sittings, u.readAhead = map[table.Key]*sitting{}, map[table.Key]*table.Row[Page]{}
	var sittings []*sitting
	var err error
	if u.seatsPages() || slices.ContainsFunc(sighted, func(s Sighted) bool { return s.Basis.Seated }) {
		sittings, err = u.seat(ctx, sighted)
		if err != nil {
			return nil, fmt.Errorf("seat pages: %w", err)
		}
	}
	quiet := map[*records.Observation]bool{}
	for _, s := range sittings {
		u.sittings[s.request.key], quiet[s.Seen] = s, s.row == nil
	}
	var merged []*records.Observation
	for _, s := range sighted {
		if !quiet[s.Seen] {
			merged = append(merged, s.Seen)
		}
	}
	return merged, nil
}

// seatsPages reports whether pages may have seats. Version 0.1.0 would take their items' times for the truth.
func (u *Update) seatsPages() bool {
	return u.crawl.RewriteUnchanged > 0 && u.crawl.ShortestRevisit() > 0 && u.Upgraded != 0
}

// seat returns a sitting for each page that has a seat to keep, take or leave.
func (u *Update) seat(ctx context.Context, sighted []Sighted) ([]*sitting, error) {
	var all []*sitting
	var visited stamp.Time
	outcomes := map[table.Key]int{}
	for _, s := range sighted {
		at, err := u.locate(s.Request)
		if err != nil {
			return nil, err
		}
		all = append(all, &sitting{Sighted: s, request: at, began: stamp.Now()})
		outcomes[at.key]++
		visited = max(visited, s.At, s.Basis.Floor+1)
	}
	if err := u.findQuiet(ctx, all, outcomes); err != nil {
		return nil, err
	}
	if err := u.readUnlessQuiet(ctx, all); err != nil {
		return nil, err
	}
	var sittings []*sitting
	planned := map[table.Key]bool{}
	for _, s := range all {
		// A page that redirects have brought into a batch twice goes without a seat, since either outcome may prevail.
		if !planned[s.request.key] && u.planSeat(s, outcomes[s.request.key] == 1, visited) {
			sittings, planned[s.request.key] = append(sittings, s), true
		}
	}
	regroup(sittings)
	sittings, err := u.open(ctx, sittings)
	if err != nil {
		return nil, err
	}
	u.assignSeats(sittings)
	return sittings, nil
}

// findQuiet picks the outcomes that repeat what their pages' seats vouch for, and has those stay.
func (u *Update) findQuiet(ctx context.Context, all []*sitting, outcomes map[table.Key]int) error {
	seats := u.visits.Reader()
	var candidates []*sitting
	for _, s := range all {
		refs, whole := s.given()
		if before := s.Basis.Before; before != nil && whole && outcomes[s.request.key] == 1 && digestRefs(refs) == before.Records {
			s.page, candidates = before.Page, append(candidates, s)
			s.page.Request, s.refs = s.Request, refs
			if !s.long() {
				s.page.Records = refs
			}
			seats.Want(u.sortKey(), s.page.Seated.Seat)
		}
	}
	if err := seats.Load(ctx); err != nil {
		return err
	}
	for _, s := range candidates {
		visit := seats.Entry(s.page.Seated.Seat)
		s.page.visit = visit
		s.stays = visit.Recheck == 0 && visit.At <= s.page.Observed && u.mayStay(s)
	}
	disputeQuiet(all)
	return nil
}

// disputeQuiet has a page merged after all if another of the batch says something else about one of its
// records. Only then can the later of the two prevail, without a version for the earlier.
func disputeQuiet(all []*sitting) {
	type source struct {
		recordType, id string
		rule           int
	}
	said := map[source][]*records.Sighting{}
	for _, s := range all {
		for i := 0; i < len(s.Seen.Sightings) && !s.stays; i++ {
			seen := &s.Seen.Sightings[i]
			key := source{seen.Type, seen.ID, seen.Rule}
			said[key] = append(said[key], seen)
		}
	}
	disputed := func(ref records.Ref) bool {
		return slices.ContainsFunc(said[source{ref.Type, ref.ID, ref.Rule}], func(other *records.Sighting) bool {
			return other.Checksum != ref.Checksum || other.Kind == records.Vanished
		})
	}
	for _, s := range all {
		s.stays = s.stays && !slices.ContainsFunc(s.refs, disputed)
	}
}

// readUnlessQuiet reads the items of the pages whose records must be merged.
func (u *Update) readUnlessQuiet(ctx context.Context, all []*sitting) error {
	loud := slices.DeleteFunc(slices.Clone(all), func(s *sitting) bool { return s.stays })
	keys := make([]table.Key, len(loud))
	for i, s := range loud {
		keys[i] = s.request.key
	}
	rows, err := u.Shard.pages.Get(ctx, keys)
	for i, row := range rows {
		loud[i].row, loud[i].page = row, row.Value
		if row.Exists() {
			u.readAhead[row.Key] = row
		} else {
			loud[i].page = Page{Request: loud[i].Request, State: Pending, Reopened: loud[i].Basis.Reopened}
		}
	}
	return err
}

// given returns the records that the page gives now, and whether a seat can vouch for the page.
// It can't for one that has lost its records, or that is stored in parts.
func (s *sitting) given() (refs []records.Ref, whole bool) {
	vanished := slices.ContainsFunc(s.Seen.Sightings, func(seen records.Sighting) bool { return seen.Kind == records.Vanished })
	if !s.Succeeded() || s.Emptied || vanished || s.Part != nil || s.Request.Kind != KindPage {
		return nil, false
	}
	refs = refsOf(s.Seen.Sightings)
	switch {
	case s.Result == Unchanged:
		return refs, true
	case s.long():
		return refs, fitsLongList(refs)
	}
	// A merge may correct the IDs of Records in place.
	return s.Records, slices.Equal(refs, s.Records)
}

// long reports whether the page gives too many records for its item to list.
func (s *sitting) long() bool {
	return s.Result == Fetched && len(s.Records) == 0 && len(s.Seen.Sightings) > 0
}

// sameRecords reports whether the page gives just what it gave before.
func (s *sitting) sameRecords() bool {
	if s.long() {
		return digestRefs(s.refs) == s.page.Seated.Long
	}
	return s.page.Seated.Long == "" && slices.Equal(s.refs, s.page.Records)
}

// from is the digest of where the page's content comes from now.
func (s *sitting) from() string {
	if s.Result == Unchanged && !s.page.Seated.Seat.IsZero() {
		return s.page.Seated.From
	}
	return table.Digest(s.Seen.URL)[:tagLength]
}

func (u *Update) mayStay(s *sitting) bool {
	seated := s.page.Seated
	return u.seatsPages() && u.keepsSeat(&s.page, u.lease.Epoch, s.At) && seated.Since >= u.Upgraded && seated.From == s.from()
}

// planSeat decides whether the page is to have a seat, and reports whether there is anything to do about seats.
func (u *Update) planSeat(s *sitting, single bool, visited stamp.Time) bool {
	p := &s.page
	if !p.isNews(s.Outcome) {
		return false
	}
	refs, whole := s.given()
	// A cursor may differ in every pass, so its page gets a seat only once it has come a second time.
	lasting := !p.Cursor || p.Progress.Counted || p.Fetched != 0
	if whole && single && lasting && u.seatsPages() && (s.Result == Fetched || slices.Equal(refs, p.Records)) {
		after := *p
		u.complete(&after, s.Outcome, &s.request, &Page{}, visited)
		s.refs, s.due = refs, after.Due
		s.wantsSeat = after.Due != 0 && after.Period.Std() < u.crawl.RewriteUnchanged
	}
	s.stays = s.wantsSeat && u.mayStay(s)
	// A page that fails keeps its seat for when it is well again, but not for so long that it could be forgotten with it.
	leaves := !p.Seated.Seat.IsZero() && (s.Succeeded() || s.Missing() || p.Dead.Misses > 1)
	return s.wantsSeat || leaves && s.row != nil
}

// open raises the revisions of the seats whose records will change. It drops the sittings that a later visit has overtaken.
func (u *Update) open(ctx context.Context, sittings []*sitting) ([]*sitting, error) {
	var seats []visits.Seat
	bySeat, found := map[visits.Seat]*sitting{}, map[*sitting]visits.Visit{}
	for _, s := range sittings {
		s.next = s.page.Seated
		if seat := s.page.Seated.Seat; !seat.IsZero() && (!s.stays || !s.sameRecords()) {
			seats, bySeat[seat] = append(seats, seat), s
		}
	}
	err := u.visits.Update(ctx, u.sortKey(), seats, func(g *visits.Group, seat visits.Seat) bool {
		s := bySeat[seat]
		delete(found, s)
		visit, exists := g.Visits[seat.ID]
		if !exists {
			return false
		}
		visit.Revision++
		found[s] = visit
		if visit.At > s.At {
			return false
		}
		g.Visits[seat.ID] = visit
		return true
	})
	if err != nil {
		return nil, err
	}
	sittings = slices.DeleteFunc(sittings, func(s *sitting) bool { return found[s].At > s.At })
	for _, s := range sittings {
		if seat := s.page.Seated.Seat; bySeat[seat] != nil {
			gave, all, err := u.vouchedFor(ctx, s.request.key, &s.page)
			if err != nil {
				return nil, err
			}
			s.next.Revision++
			s.stays = s.stays && all && found[s].Revision == s.next.Revision
			s.Seen.Opened, s.Seen.Gave = seat, gave
		}
	}
	return sittings, nil
}
