package frontier

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Sites drop pages all the time, and a crawl that went on revisiting them would cost more
// every month. So a revisited page that fails, or has lost its records, is dead:
//
//	still linked, or named by the user   it keeps its period
//	no longer linked                     it waits 4 periods, then 16, and is then forgotten
//	linked again                         it is fetched at once

const (
	// forgetAfter is the miss at which a dead page is forgotten.
	forgetAfter = 4
	// maxBackOff keeps the wait of a page with a period of years from overflowing.
	maxBackOff = 5 * 365 * 24 * time.Hour
)

// Death is what is kept of a page while it is dead. The zero value is a live page.
type Death struct {
	// Misses is 1 while the page may still be linked, and then counts the visits that found it dead.
	Misses int `json:"misses"`
	// Since is when it died, or was last visited after a link to it was seen.
	Since stamp.Time `json:"since"`
	// Linked is set when a link to it has been seen since its last visit.
	Linked bool `json:"linked,omitempty"`
	// Emptied is set when it still answers, but without the records that it had.
	Emptied bool `json:"emptied,omitempty"`
	// Vacated is set once it has given up its place under max_pages.
	Vacated bool `json:"vacated,omitempty"`
}

// backOff is how much longer than its period the page waits. Each miss doubles the wait twice.
func (d *Death) backOff(every time.Duration) time.Duration {
	return stamp.Doubled(every, 2*max(0, d.Misses-1), max(every, maxBackOff)) - every
}

// gone reports whether the site itself says that the page is no more, as opposed to failing to serve it.
func (o *Outcome) gone() bool {
	return o.Emptied || o.Result == Refused && (o.Status == http.StatusNotFound || o.Status == http.StatusGone)
}

// noteDeath updates Dead after a visit that finished the page. parent is the page that
// last linked to it, and has no State if there is no such page.
func (p *Page) noteDeath(o *Outcome, parent *Page) {
	d := &p.Dead
	switch {
	case p.State == Done && !o.Emptied:
		*d = Death{}
		return
	case p.State == Skipped && d.Misses == 0:
		return
	case d.Misses == 0, d.Linked, p.Seed, p.Parent == "":
		d.Misses, d.Since = 1, o.At
	case d.Misses > 1, parent.dropped(d.Since, o.gone()):
		d.Misses++
	}
	// A page that never answered keeps its place for now, so that max_pages still bounds a first pass.
	vacates := o.gone() && (p.Fetched != 0 || o.Basis.Scheduled != 0) || d.Misses > 1
	d.Vacated = d.Vacated || vacates && p.Kind == KindPage
	d.Emptied = d.Emptied || o.Emptied
	d.Linked = false
}

// dropped reports whether a parent has stopped linking to a dead page. A parent that
// fails or answers 304 shows no links, so it must have been read in full. If it never will
// be again, the site's own word that the page is gone is enough.
func (p *Page) dropped(since stamp.Time, gone bool) bool {
	unwatched := p.Due == 0 || p.Dead.Misses > 1 || p.Dead.Emptied || p.Dead.Vacated
	return p.Checked > since || unwatched && gone
}

// noteLink records a link to a dead page. It reports whether that is news, and whether
// the page had backed off and must now be fetched at once.
func (p *Page) noteLink(link *Request) (news, fetchNow bool) {
	if p.Dead.Misses == 0 || p.Dead.Linked || link.FromDead {
		return false, false
	}
	p.Dead.Linked, p.Parent = true, link.Parent
	return true, p.Dead.Misses > 1
}

// readParents returns the parents of the dead among some pages, by the pages' keys.
// outcomes are those being stored, which are newer than the parents' items.
func (u *Update) readParents(ctx context.Context, rows []*table.Row[Page], outcomes map[table.Key][]*Outcome) (map[table.Key]Page, error) {
	var children, keys []table.Key
	for _, row := range rows {
		if p := &row.Value; p.Dead.Misses != 1 || p.Dead.Linked {
			continue
		}
		for _, kind := range []Kind{KindPage, KindSitemap, KindRobots} {
			// A page that the user named has no parent to locate.
			if parent, err := u.locate(Request{URL: row.Value.Parent, Kind: kind}); err == nil {
				children, keys = append(children, row.Key), append(keys, parent.key)
			}
		}
	}
	found, err := u.Shard.pages.Get(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("read the parents of dead pages: %w", err)
	}
	parents := map[table.Key]Page{}
	for i, row := range found {
		for _, o := range outcomes[row.Key] {
			row.Value.Checked = max(row.Value.Checked, o.Checked)
		}
		if row.Exists() {
			parents[children[i]] = row.Value
		}
	}
	return parents, nil
}

// keepRetired is how long `trawl why` can still show the way to an old record.
const keepRetired = 30 * 24 * time.Hour

// retired reports whether the crawl is done with the page: a dead one that was forgotten,
// or one of a chain's earlier pass. It has left the counts, and its item will expire.
func (p *Page) retired() bool { return p.Reason == ReasonForgotten || p.Reason == ReasonPassEnded }

func (p *Page) retire(reason Reason, now stamp.Time) {
	p.State, p.Reason, p.Detail = Skipped, reason, ""
	p.Due, p.Observed, p.Stored = 0, max(now, p.Observed+1), now
	p.Tally, p.Validators = nil, Validators{}
}

// Expiry implements table.Expiring.
func (p *Page) Expiry() int64 {
	if !p.retired() {
		return 0
	}
	return p.Observed.Add(keepRetired).Std().Unix()
}

// revivedBy reports whether a link brings a retired page back. Any link from a live
// page does, except that of the chain's own ended pass.
func (p *Page) revivedBy(link *Request) bool {
	return p.retired() && !link.FromDead && (!link.Cursor || link.Pass.after(p.Pass))
}
