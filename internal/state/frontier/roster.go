package frontier

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
)

// For `unlisted: gone`, each page of a listing leaves a roster: the items that it showed in
// one pass, and its next pages. A pass is whole once every next page has a roster of its own.
// An item is unlisted when an older roster has it, and none since the whole pass before this one.

const (
	// rosterSize is how many items fit one table item, even with the longest IDs.
	rosterSize = 250
	// keepRosters bounds the rosters of a listing that is never read whole again. They last for at least keepPasses periods.
	keepRosters = 30 * 24 * time.Hour
	keepPasses  = 8
	// A listing that had emptyDoubtedFrom items and now has none may be broken, so that is believed only after emptyBelievedAfter.
	emptyDoubtedFrom   = 5
	emptyBelievedAfter = 7 * 24 * time.Hour

	rosterPrefix = "pass#"
	// unfollowed stands for a next page that will get no roster, because its link was cut.
	unfollowed = "-"
)

type roster struct {
	Pass  Pass          `json:"pass"`
	Page  string        `json:"page"`
	Next  []string      `json:"next,omitempty"`
	Items []records.Ref `json:"items,omitempty"`
	Until stamp.Time    `json:"until"`
}

// Expiry implements table.Expiring.
func (r *roster) Expiry() int64 { return r.Until.Std().Unix() }

// wholePasses holds a listing's last two whole passes.
type wholePasses struct {
	Last   Pass       `json:"last"`
	Before Pass       `json:"before,omitzero"`
	Until  stamp.Time `json:"until"`
}

// Expiry implements table.Expiring.
func (w *wholePasses) Expiry() int64 { return w.Until.Std().Unix() }

// ListingPage is a page of a listing that was read well.
type ListingPage struct {
	*Outcome
	// Next holds the links to its chain's further pages.
	Next  []Request
	Items []records.Ref
}

// Unlisted is what two whole passes of a listing have lacked.
type Unlisted struct {
	Items []records.Ref
	// Since is when the first of the two began. An item that any page has shown since then is not gone.
	Since stamp.Time
	// spent holds the rosters that have served their purpose once Items are stored as gone.
	spent []*table.Row[roster]
}

// ListingOf names the listing that a page belongs to. It is empty for a cursor of version 0.1.0.
func (s *Shard) ListingOf(r *Request) string {
	if r.Cursor {
		return r.Listing
	}
	return s.pageName(r)
}

func (s *Shard) pageName(r *Request) string {
	at, _ := s.locate(*r) // It was located when it was admitted or read.
	return table.Digest(at.key.PK, at.key.SK)
}

func (s *Shard) rosters() table.Of[roster] {
	return table.Of[roster]{Store: s.store, Table: table.Frontier}
}

func rosterKey(partition string, pass Pass, page string, part int) table.Key {
	return table.Key{PK: partition, SK: fmt.Sprintf("%s%s#%s#%d", rosterPrefix, pass, page, part)}
}

// NoteListing stores a page's roster. If that makes its pass whole, it returns what is now
// unlisted. The caller stores those items as gone, and then calls ForgetUnlisted.
func (s *Shard) NoteListing(ctx context.Context, page ListingPage) (Unlisted, error) {
	listing := s.ListingOf(&page.Request)
	if listing == "" {
		return Unlisted{}, nil
	}
	partition, head := s.partition("$listing#"+listing), s.rosterOf(page)
	var rows []*table.Row[roster]
	for items := range slices.Chunk(page.Items, rosterSize) {
		part := roster{Pass: head.Pass, Items: items, Until: head.Until}
		rows = append(rows, &table.Row[roster]{Key: rosterKey(partition, head.Pass, head.Page, len(rows)+1), Value: part})
	}
	// The part that names the page stands for them all, so it is written last. It takes the last items along.
	if last := len(rows) - 1; last >= 0 {
		head.Items, rows = rows[last].Value.Items, rows[:last]
	}
	// A roster that is there already was written by an earlier delivery.
	if _, err := s.rosters().Put(ctx, rows...); err != nil {
		return Unlisted{}, err
	}
	if _, err := s.rosters().Put(ctx, &table.Row[roster]{Key: rosterKey(partition, head.Pass, head.Page, 0), Value: head}); err != nil {
		return Unlisted{}, err
	}
	// Looking at the next pages first saves reading the whole pass for each of its pages.
	var keys []table.Key
	for _, next := range head.Next {
		keys = append(keys, rosterKey(partition, head.Pass, next, 0))
	}
	next, err := s.rosters().Get(ctx, keys)
	if err != nil || slices.ContainsFunc(next, func(row *table.Row[roster]) bool { return !row.Exists() }) {
		return Unlisted{}, err
	}
	return s.endPass(ctx, partition, listing, &head)
}

// rosterOf returns a page's roster without its items.
func (s *Shard) rosterOf(page ListingPage) roster {
	r := roster{Pass: page.Request.Pass, Page: s.pageName(&page.Request), Until: stamp.Now().Add(keepRosters)}
	for _, rule := range s.crawl.Revisit {
		r.Until = max(r.Until, stamp.Now().Add(keepPasses*min(rule.Every, maxBackOff)))
	}
	if !page.Request.Cursor {
		r.Pass = PassAt(page.SeenAt())
	}
	for i := range page.Next {
		r.Pass, r.Next = page.Next[i].Pass, append(r.Next, s.pageName(&page.Next[i]))
	}
	if page.More && len(r.Next) == 0 {
		r.Next = []string{unfollowed}
	}
	if part := page.Part; part != nil {
		if part.Index < part.Last {
			r.Next = []string{partName(r.Page, part.Index+1)}
		}
		r.Page = partName(r.Page, part.Index)
	}
	return r
}

// endPass notes the pass of a roster if it is whole, and compares it with those before.
func (s *Shard) endPass(ctx context.Context, partition, firstPage string, latest *roster) (Unlisted, error) {
	rosters, err := s.rosters().Range(ctx, table.Range{PK: partition, Prefix: rosterPrefix})
	if err != nil || !isWhole(rosters, latest.Pass, firstPage) {
		return Unlisted{}, err
	}
	passes := table.Of[wholePasses]{Store: s.store, Table: table.Frontier}
	row, err := passes.Update(ctx, table.Key{PK: partition, SK: "whole"}, func(row *table.Row[wholePasses]) (bool, error) {
		if !latest.Pass.after(row.Value.Last) {
			return false, nil
		}
		row.Value = wholePasses{Last: latest.Pass, Before: row.Value.Last, Until: latest.Until}
		return true, nil
	})
	if err != nil {
		return Unlisted{}, err
	}
	return lackingSince(rosters, row.Value.Before), nil
}

func isWhole(rosters []*table.Row[roster], pass Pass, firstPage string) bool {
	needed, read := []string{firstPage}, map[string]bool{}
	for _, row := range rosters {
		if row.Value.Pass == pass {
			needed, read[row.Value.Page] = append(needed, row.Value.Next...), true
		}
	}
	return !slices.ContainsFunc(needed, func(page string) bool { return !read[page] })
}

// lackingSince returns the items that only rosters from before a pass have. The rosters are oldest first.
func lackingSince(rosters []*table.Row[roster], since Pass) Unlisted {
	unlisted, known := Unlisted{Since: since.Time}, map[[2]string]bool{}
	var lastShown Pass
	for _, row := range slices.Backward(rosters) {
		old := since.after(row.Value.Pass)
		if old {
			unlisted.spent = append(unlisted.spent, row)
		}
		for _, item := range row.Value.Items {
			id := [2]string{item.Type, item.ID}
			if old && !known[id] {
				unlisted.Items = append(unlisted.Items, item)
			}
			known[id], lastShown = true, cmp.Or(lastShown, row.Value.Pass)
		}
	}
	empty := len(unlisted.Items) == len(known)
	if empty && len(known) >= emptyDoubtedFrom && stamp.Now() < lastShown.Add(emptyBelievedAfter) {
		return Unlisted{}
	}
	return unlisted
}

// outlivesItem reports whether a page is left alone when its item is unlisted.
func outlivesItem(p *Page) bool { return p.Seed || p.Cursor || p.Parent == "" || p.retired() }

// ForgetUnlisted retires the own pages of items that are now gone, and deletes the rosters that had them.
func (s *Shard) ForgetUnlisted(ctx context.Context, unlisted Unlisted, ownPages []string) error {
	var keys []table.Key
	for _, url := range ownPages {
		if at, err := s.locate(Request{URL: url}); err == nil && !slices.Contains(keys, at.key) {
			keys = append(keys, at.key)
		}
	}
	rows, err := s.pages.Get(ctx, keys)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row *table.Row[Page]) bool { return !row.Exists() || outlivesItem(&row.Value) })
	now, freed := stamp.Now(), map[table.Key]bool{}
	err = s.unseat(ctx, rows, func(p *Page, at located) (*entry, bool) {
		delete(freed, at.key)
		if outlivesItem(p) {
			return nil, false
		}
		if !p.Dead.Vacated {
			freed[at.key] = true
		}
		p.retire(ReasonForgotten, now)
		// A batch that was leased before now must not bring the page back.
		p.Reopened = now
		s.remember(&at, p)
		return nil, true
	})
	if err != nil {
		return fmt.Errorf("retire the pages of unlisted items: %w", err)
	}
	if err := s.freePlaces(ctx, len(freed)); err != nil {
		return err
	}
	_, err = s.rosters().Delete(ctx, unlisted.spent...)
	return err
}
