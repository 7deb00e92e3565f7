package frontier

import (
	"context"
	"reflect"
	"slices"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// Recrawl makes the pages that pick chooses start afresh, and returns how many.
func (s *Shard) Recrawl(ctx context.Context, pick func(*Page, weburl.URL) bool) (int, error) {
	now, chosen := stamp.Now(), 0
	err := s.EachPage(ctx, func(rows []*table.Row[Page]) error {
		picked, retired := map[table.Key]bool{}, map[table.Key]bool{}
		err := s.revisePages(ctx, rows, func(p *Page, at located) (*entry, bool) {
			switch {
			case p.State == Pending && p.Observed == 0 || p.retired() || !pick(p, at.url):
				return nil, false
			case p.retiring() && restarts(*p, at.url, pick):
				retired[at.key] = true
				p.retire(ReasonPassEnded, now)
				return nil, true
			}
			picked[at.key] = true
			return reopened(p, at, now), true
		})
		chosen += len(picked)
		if err != nil {
			return err
		}
		return s.reserveForChains(ctx, len(retired))
	})
	return chosen, err
}

// Reread replaces what pages yielded, for archived responses that were read with
// other rules. A page that was fetched again meanwhile is left alone.
func (s *Shard) Reread(ctx context.Context, rows []*table.Row[Page], yields map[table.Key]Yield) error {
	replace := func(p *Page, at located) (*entry, bool) {
		yield, ok := yields[at.key]
		if !ok || p.Archive == nil || *p.Archive != *yield.Archive || reflect.DeepEqual(p.Yield, yield) {
			return nil, false
		}
		p.Yield = yield
		return nil, true
	}
	// A seat vouches for the records that its page lists, so a page that lists others must leave it.
	var same, other []*table.Row[Page]
	for _, row := range rows {
		if yield, ok := yields[row.Key]; ok && (row.Value.Seated.Long != "" || !slices.Equal(yield.Records, row.Value.Records)) {
			other = append(other, row)
		} else {
			same = append(same, row)
		}
	}
	if err := s.unseat(ctx, other, replace); err != nil {
		return err
	}
	return s.revisePages(ctx, same, replace)
}
