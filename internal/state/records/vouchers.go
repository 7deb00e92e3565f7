package records

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/visits"
)

// Under budget.rewrite_unchanged, a visit that finds a record unchanged does not write it. The record's
// source names the seats of the pages that give it, and was last seen at the latest of their visits.
//
// Such a page does not read its records either. So whoever takes a seat off a record first
// marks that seat for a recheck, and the page's next visit puts the record right.

const (
	// maxVouchers keeps a record small. Further pages that give it write it on each visit.
	maxVouchers = 16
	// A page that is overdue by lapsedAfter may lose its voucher to another, since it may never be visited again.
	lapsedAfter = 24 * time.Hour
)

// voucher says that each visit to a seat is a sighting of the source as it is.
type voucher struct {
	Seat visits.Seat `json:"seat"`
	// Page is a digest of the page's URL.
	Page string `json:"page"`
}

// Seating ties an observation to its page's seat. The zero value is a page without one.
type Seating struct {
	// Seat is to vouch for the records that the page gives now.
	Seat visits.Seat
	// Opened is the seat that the page had, if its Revision was raised for this merge, and
	// Gave is what the page gave before. Opened vouches for none of those afterwards, unless it is Seat.
	Opened visits.Seat
	Gave   []Ref
	// Recheck is set by Merge if a record does not hold what the page gives, or has no room for its voucher.
	Recheck bool
}

// setChecksum drops the vouchers of a source that changes, because their pages gave what it held before.
func (src *source) setChecksum(checksum string) {
	if checksum != src.Checksum {
		src.Checksum, src.Vouchers = checksum, nil
	}
}

func (src *source) vouchedBy(seat visits.Seat) bool {
	return slices.ContainsFunc(src.Vouchers, func(v voucher) bool { return v.Seat == seat })
}

// catchUp brings the records' times up to their pages' last visits. Every reader and writer of a record's times begins with it.
func catchUp(ctx context.Context, seats *visits.Reader, rows []*table.Row[record]) error {
	for _, row := range rows {
		for _, src := range row.Value.Sources {
			for _, v := range src.Vouchers {
				seats.Want(row.SK, v.Seat)
			}
		}
	}
	if err := seats.Load(ctx); err != nil {
		return err
	}
	for _, row := range rows {
		row.Value.catchUp(seats)
	}
	return nil
}

// catchUp does to the record what note would have done for each visit.
func (r *record) catchUp(seats *visits.Reader) {
	for i := range r.Sources {
		src := &r.Sources[i]
		for _, v := range src.Vouchers {
			visit := seats.Entry(v.Seat)
			if visit.At <= src.Seen {
				continue
			}
			src.Seen = visit.At
			if visit.Checked == visit.At {
				src.Page = v.Page
			}
			if src.PeriodMillis != 0 {
				src.PeriodMillis = visit.Period.Milliseconds()
			}
			if src.Checksum != goneChecksum {
				r.LastSeen = max(r.LastSeen, visit.At)
			}
		}
	}
}

// withDropped adds a sighting for each record that a page gave before, so that the merge
// also reaches those that it gives no longer. They would otherwise look freshly seen for ever.
func withDropped(sightings []pageSighting, pages []*Observation) []pageSighting {
	for _, page := range pages {
		for _, ref := range page.Gave {
			sightings = append(sightings, pageSighting{Sighting: Sighting{Ref: ref, Kind: earlier}, page: page})
		}
	}
	return sightings
}

// mergeRecord is apply for a record whose pages may have seats. It adds to rechecks the seats that the record loses.
func (s *Store) mergeRecord(r *record, sightings []pageSighting, problems Problems, seats *visits.Reader, rechecks map[visits.Seat]bool) (write bool) {
	before := r.Sources
	present := sightings
	if i := slices.IndexFunc(sightings, func(seen pageSighting) bool { return seen.Kind == earlier }); i >= 0 {
		present = sightings[:i]
	}
	if len(present) > 0 && !r.vouchedFor(present) {
		write = s.apply(r, present, problems)
	}
	write = r.reseat(sightings, seats) || write
	if !write {
		return false
	}
	for _, src := range before {
		for _, v := range src.Vouchers {
			opened := slices.ContainsFunc(sightings, func(seen pageSighting) bool { return seen.page.Opened == v.Seat })
			if !opened && countVouchers(r.Sources, v.Seat) < countVouchers(before, v.Seat) {
				rechecks[v.Seat] = true
			}
		}
	}
	return true
}

func countVouchers(sources []source, seat visits.Seat) (n int) {
	for i := range sources {
		if sources[i].vouchedBy(seat) {
			n++
		}
	}
	return n
}

// vouchedFor reports whether the sightings say nothing but what their pages' seats will.
func (r *record) vouchedFor(sightings []pageSighting) bool {
	for _, seen := range sightings {
		if src := r.holder(seen.Ref); src == nil || !src.vouchedBy(seen.page.Seat) {
			return false
		}
	}
	return true
}

// holder returns the source that holds what a page gave, or nil.
func (r *record) holder(ref Ref) *source {
	if i := slices.IndexFunc(r.Sources, ref.heldBy); i >= 0 {
		return &r.Sources[i]
	}
	return nil
}

// reseat leaves the sightings' pages with a voucher on just those sources that hold what they give now.
// It reports whether that changed the record.
func (r *record) reseat(sightings []pageSighting, seats *visits.Reader) (changed bool) {
	pages, replaced := map[string]bool{}, map[visits.Seat]bool{}
	for _, seen := range sightings {
		if page := seen.page; !page.Seat.IsZero() || !page.Opened.IsZero() {
			pages[table.Digest(page.Requested)], replaced[page.Seat], replaced[page.Opened] = true, true, true
		}
	}
	if len(pages) == 0 {
		return false
	}
	before := r.Sources
	r.Sources = slices.Clone(before)
	for i := range r.Sources {
		src := &r.Sources[i]
		src.Vouchers = slices.DeleteFunc(slices.Clone(src.Vouchers), func(v voucher) bool { return replaced[v.Seat] || pages[v.Page] })
	}
	lapsed := func(v voucher) bool {
		return !replaced[v.Seat] && seats.Entry(v.Seat).Due.Add(lapsedAfter) < stamp.Now()
	}
	for _, seen := range sightings {
		if seen.Kind == earlier || seen.page.Seat.IsZero() {
			continue
		}
		if src := r.holder(seen.Ref); src == nil || !src.vouch(seen.page, lapsed) {
			seen.page.Recheck = true
		}
	}
	return !slices.EqualFunc(before, r.Sources, func(a, b source) bool { return slices.Equal(a.Vouchers, b.Vouchers) })
}

// vouch adds a page's voucher, and reports false if there is no room.
func (src *source) vouch(page *Observation, lapsed func(voucher) bool) bool {
	if src.vouchedBy(page.Seat) {
		return true
	}
	if len(src.Vouchers) >= maxVouchers {
		src.Vouchers = slices.DeleteFunc(src.Vouchers, lapsed)
	}
	if len(src.Vouchers) >= maxVouchers {
		return false
	}
	src.Vouchers = append(src.Vouchers, voucher{Seat: page.Seat, Page: table.Digest(page.Requested)})
	slices.SortFunc(src.Vouchers, func(a, b voucher) int { return strings.Compare(a.Seat.String(), b.Seat.String()) })
	return true
}

// markRechecks has the seats' pages read their records on their next visits. A seat that is
// not stored may be about to be, so it is marked too.
func (s *Store) markRechecks(ctx context.Context, shard string, rechecks map[visits.Seat]bool) error {
	return s.visits.Update(ctx, shard, slices.Collect(maps.Keys(rechecks)), func(g *visits.Group, seat visits.Seat) bool {
		visit := g.Visits[seat.ID]
		visit.Recheck = max(stamp.Now(), visit.Recheck+1)
		g.Visits[seat.ID] = visit
		return true
	})
}
