package frontier

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// A chain's cursors may differ on every pass. So its pages are not revisited: they
// retire just before its first page is due, and leave the counts. The next pass
// reopens those that it meets again.

// ReasonRetired is why a page of an earlier pass is skipped.
const ReasonRetired = "cursor of an earlier pass"

// keepRetired is how long `trawl why` can still show the way to an old record.
const keepRetired = 30 * 24 * time.Hour

func (p *Page) retired() bool { return p.Reason == ReasonRetired }

// Retires reports whether the outcome stands for no request, but for a page's retirement.
func (o *Outcome) Retires() bool { return o.Reason == ReasonRetired }

// Expiry implements table.Expiring.
func (p *Page) Expiry() int64 {
	if !p.retired() {
		return 0
	}
	return p.Observed.Add(keepRetired).Std().Unix()
}

// retiring reports whether all that is left for the page is to retire.
func (p *Page) retiring() bool {
	return p.Cursor && p.State != "" && p.queue() == queueRevisit && !p.retired()
}

// revivedBy reports whether a link brings a retired page back: any does but that of its own pass.
func (p *Page) revivedBy(link *Request) bool {
	return p.retired() && (!link.Cursor || link.Round > p.Round)
}

// retiresAt is for a chain that is revisited at this period.
func (p *Page) retiresAt(every time.Duration) stamp.Time { return p.Round.Add(every) - 1 }

// restarts reports whether a recrawl also picks the first page of this one's chain, which has the same path.
func restarts(p Page, u weburl.URL, pick func(*Page, weburl.URL) bool) bool {
	first, err := u.Resolve(u.Origin()+u.Path(), nil)
	if err != nil {
		return false
	}
	p.URL, p.State = first.String(), Done
	return pick(&p, first)
}

// vacate keeps the places of retired pages under max_pages for the next pass, so
// that other links can't crowd a chain out.
func (s *Shard) vacate(ctx context.Context, n int) error {
	if n == 0 {
		return nil
	}
	return s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		row.Value.Vacant += n
		return true, nil
	})
}

// takeVacant returns how many of n cursors get such a place.
func (s *Shard) takeVacant(ctx context.Context, n int) (taken int, err error) {
	if n == 0 {
		return 0, nil
	}
	err = s.updateAdmitted(ctx, func(row *table.Row[admitted]) (bool, error) {
		taken = min(n, row.Value.Vacant)
		row.Value.Vacant -= taken
		return taken > 0, nil
	})
	return taken, err
}
