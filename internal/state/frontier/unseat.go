package frontier

import (
	"context"
	"fmt"

	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
)

// unseat has pages give up their seats outside a visit. Their records and their items keep the times that the seats held.
// change edits each page as in revisePages, and the pages that it leaves unwritten take new seats on their next visits.
func (s *Shard) unseat(ctx context.Context, rows []*table.Row[Page], change func(*Page, located) (*entry, bool)) error {
	var seats []visits.Seat
	var long []table.Key
	var leaving []*records.Observation
	for _, row := range rows {
		p := &row.Value
		if p.Seated.Seat.IsZero() {
			continue
		}
		gave, _, err := s.vouchedFor(ctx, row.Key, p)
		if err != nil {
			return err
		}
		if p.Seated.Long != "" {
			long = append(long, row.Key)
		}
		seats = append(seats, p.Seated.Seat)
		leaving = append(leaving, &records.Observation{Requested: p.URL, Seating: records.Seating{Opened: p.Seated.Seat, Gave: gave}})
	}
	if len(seats) == 0 {
		return s.revisePages(ctx, rows, change)
	}
	err := s.visits.Update(ctx, s.sortKey(), seats, func(g *visits.Group, seat visits.Seat) bool {
		visit, exists := g.Visits[seat.ID]
		if exists {
			visit.Revision++
			g.Visits[seat.ID] = visit
		}
		return exists
	})
	if err != nil {
		return err
	}
	// This merge makes no version, so it needs neither a region nor the feed.
	if _, err := records.New(s.store, s.crawl, "").Merge(ctx, s.Spec, leaving); err != nil {
		return fmt.Errorf("store the times of records: %w", err)
	}
	err = s.revisePages(ctx, rows, func(p *Page, at located) (*entry, bool) {
		next, write := change(p, at)
		if write {
			p.Seated = Seated{}
		}
		return next, write
	})
	if err != nil {
		return err
	}
	for _, key := range long {
		if err := s.deleteLongList(ctx, key); err != nil {
			return err
		}
	}
	return s.visits.Update(ctx, s.sortKey(), seats, func(g *visits.Group, seat visits.Seat) bool {
		_, exists := g.Visits[seat.ID]
		delete(g.Visits, seat.ID)
		return exists
	})
}
