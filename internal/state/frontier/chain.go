package frontier

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// A chain is a listing whose pages are reached one from another by a cursor. The
// cursors may differ each time, so only the chain's first page is revisited, and
// each visit begins a new pass. The other pages retire when their pass ends: they
// leave the counts, and the next pass revives those that it meets again.

// Pass numbers one reading of a chain or a listing; a later one has a larger number.
// The number is the time at which the pass began, so workers need not agree on a counter.
type Pass struct{ stamp.Time }

// PassAt numbers the pass that begins at a time.
func PassAt(began stamp.Time) Pass { return Pass{began} }

// IsZero reports whether there is no pass.
func (p Pass) IsZero() bool { return p.Time == 0 }

func (p Pass) after(other Pass) bool { return p.Time > other.Time }

// passEnds is when a chain's page retires. Pages stored by version 0.1.0 have no PassEnds.
func (p *Page) passEnds(every time.Duration) stamp.Time {
	return cmp.Or(p.PassEnds, p.Pass.Add(every)-1)
}

// PassEnds is the PassEnds of the cursors that a page leads to: just before the first
// page of their chain is due again. It is zero if that is never.
func (u *Update) PassEnds(from *Outcome) stamp.Time {
	if from.Request.Cursor {
		return from.Request.PassEnds
	}
	first, err := u.locate(from.Request)
	if err != nil {
		return 0
	}
	every := cmp.Or(u.AdaptivePeriod(from), u.crawl.RevisitEvery(first.url.Target()))
	if every == 0 {
		return 0
	}
	return u.nextVisit(from.Basis, from.At, every) - 1
}

// retiring reports whether all that is left for the page is to retire.
func (p *Page) retiring() bool {
	return p.Cursor && p.State != "" && p.queue() == queueRevisit && !p.retired()
}

// retireEnded retires those of the due chunks' pages whose pass has ended. No
// request is needed for that, so they never enter a batch.
func (s *Shard) retireEnded(ctx context.Context, chunks []*table.Row[chunk], entries [][]located, pages map[table.Key]*table.Row[Page]) error {
	ended := map[table.Key]*table.Row[Page]{}
	for i, c := range chunks {
		for _, e := range entries[i] {
			if row := pages[e.key]; row.Value.retiring() && c.Value.keeps(row) {
				ended[e.key] = row
			}
		}
	}
	if len(ended) == 0 {
		return nil
	}
	now, retired := stamp.Now(), map[*Page]bool{}
	err := s.revisePages(ctx, slices.Collect(maps.Values(ended)), func(p *Page, _ located) (*entry, bool) {
		delete(retired, p)
		if !p.retiring() || p.Due > now {
			return nil, false
		}
		p.retire(ReasonPassEnded, now)
		retired[p] = true
		return nil, true
	})
	if err != nil {
		return fmt.Errorf("retire the pages of an earlier pass: %w", err)
	}
	return s.reserveForChains(ctx, len(retired))
}

// restarts reports whether a recrawl also picks the first page of this one's chain, which has the same path.
func restarts(p Page, u weburl.URL, pick func(*Page, weburl.URL) bool) bool {
	first, err := u.Resolve(u.Origin()+u.Path(), nil)
	if err != nil {
		return false
	}
	p.URL, p.State = first.String(), Done
	return pick(&p, first)
}

// reserveForChains keeps the places of n retired pages under max_pages for the next pass, so that other
// links can't crowd a chain out.
func (s *Shard) reserveForChains(ctx context.Context, n int) error {
	if n == 0 {
		return nil
	}
	return s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		row.Value.Reserved += n
		return true, nil
	})
}

// takeReserved returns how many of n cursors get such a place.
func (s *Shard) takeReserved(ctx context.Context, n int) (taken int, err error) {
	if n == 0 {
		return 0, nil
	}
	err = s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		taken = min(n, row.Value.Reserved)
		row.Value.Reserved -= taken
		return taken > 0, nil
	})
	return taken, err
}
