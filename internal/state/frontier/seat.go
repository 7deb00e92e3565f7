package frontier

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
)

// Under budget.rewrite_unchanged, a page that is revisited has a seat in a group (see package visits).
// A visit that finds nothing new is quiet: it is written to the seat, and to neither the page's item nor its records.

// tagLength is how much of a digest a page's item keeps. It only has to tell one value from the next.
const tagLength = 5

// Seated is what a page's item holds of its seat. The zero value is a page without one.
type Seated struct {
	Seat visits.Seat `json:"id"`
	// Revision is the seat's when the page's Records were written.
	Revision int `json:"revision,omitempty"`
	// Since is when the page took the seat, which rewrote all its records.
	Since stamp.Time `json:"since"`
	// Term is the shard's term then, and From a digest of the address that the content came from.
	Term string `json:"term"`
	From string `json:"from,omitempty"`
	// Long is a digest of the page's records if they are too many for its Records. Their IDs are then in a longList.
	Long string `json:"long,omitempty"`
}

// Before is a page as its lease found it, so that store can record a quiet visit without reading the
// page again. It is only set while the page's seat vouches for all of its records.
type Before struct {
	// Page lacks its Request and its Records, which a quiet outcome repeats.
	Page Page `json:"page"`
	// Records is a digest of those.
	Records string `json:"records"`
}

// beforeBytes is about what a Before adds to a message.
const beforeBytes = 600

// Repeats reports whether an outcome's sightings are of just the records that its page's seat vouched for, which then need no write.
func (o *Outcome) Repeats(sightings []records.Sighting) bool {
	return o.Basis.Before != nil && o.Succeeded() && digestRefs(refsOf(sightings)) == o.Basis.Before.Records
}

func refsOf(sightings []records.Sighting) []records.Ref {
	var refs []records.Ref
	for i := range sightings {
		refs = append(refs, sightings[i].Ref)
	}
	return refs
}

func digestRefs(refs []records.Ref) string {
	parts := make([]string, 0, 5*len(refs))
	for _, ref := range refs {
		parts = append(parts, ref.Type, ref.ID, string(ref.Signature), ref.Checksum, strconv.FormatBool(ref.Own))
	}
	return table.Digest(parts...)
}

// term changes when all pages must take new seats: after a repair, since items may have been
// lost, and after an edit of the rules, under which the same sighting may make another record.
func (s *Shard) term(epoch string) string { return table.Digest(epoch, s.rulesDigest())[:tagLength] }

func digestRules(c *crawl.Crawl) string {
	rules, _ := json.Marshal(c.Rules) // They hold only text and numbers.
	return table.Digest(string(rules))
}

// sortKey is that of the shard's records and groups.
func (s *Shard) sortKey() string { return s.pages.shard }

// keepsSeat reports whether a visit at a time may leave the page in its seat.
func (s *Shard) keepsSeat(p *Page, epoch string, at stamp.Time) bool {
	whole := p.visit.Exists() && p.visit.Revision == p.Seated.Revision
	return whole && p.Seated.Term == s.term(epoch) && at < p.Seated.Since.Add(s.crawl.RewriteUnchanged)
}

// before returns nil unless the page's next visit may be quiet.
func (s *Shard) before(p *Page) *Before {
	if p.State != Done || p.visit.Recheck != 0 || !s.keepsSeat(p, s.known.currentEpoch(), stamp.Now()) {
		return nil
	}
	b := &Before{Page: *p, Records: cmp.Or(p.Seated.Long, digestRefs(p.Records))}
	b.Page.Request, b.Page.Records = Request{}, nil
	return b
}

// catchUp applies the page's last quiet visit, if its item is older.
func (p *Page) catchUp(visit visits.Entry) {
	p.visit = visit
	if visit.Status == 0 || visit.At <= p.Fetched {
		return
	}
	if p.State == Done && visit.At > p.Observed {
		p.Due, p.Period, p.Status, p.Attempts = visit.Due, MillisOf(visit.Period), visit.Status, 1
		if p.Rules != "" {
			p.Uses = visit.Uses
		}
	}
	p.Observed, p.Fetched, p.Checked = max(p.Observed, visit.At), visit.At, max(p.Checked, visit.Checked)
	if visit.Stored > p.Stored {
		p.Stored, p.Region = visit.Stored, visit.Region
	}
}

// pageTable reads pages as of their last visits, so that nothing above it needs to know which of those were quiet.
type pageTable struct {
	// items reads them as they were last written, for those who need none of their times.
	items  table.Of[Page]
	visits visits.Book
	shard  string
}

// catchUp applies the last quiet visits to pages that were just read.
func (t pageTable) catchUp(ctx context.Context, seats *visits.Reader, rows []*table.Row[Page]) error {
	for _, row := range rows {
		seats.Want(t.shard, row.Value.Seated.Seat)
	}
	if err := seats.Load(ctx); err != nil {
		return err
	}
	for _, row := range rows {
		if p := &row.Value; !p.Seated.Seat.IsZero() {
			p.catchUp(seats.Entry(p.Seated.Seat))
		}
	}
	return nil
}

func (t pageTable) Get(ctx context.Context, keys []table.Key) ([]*table.Row[Page], error) {
	rows, err := t.items.Get(ctx, keys)
	if err != nil {
		return nil, err
	}
	return rows, t.catchUp(ctx, t.visits.Reader(), rows)
}

func (t pageTable) One(ctx context.Context, key table.Key) (*table.Row[Page], error) {
	rows, err := t.Get(ctx, []table.Key{key})
	if err != nil {
		return nil, err
	}
	return rows[0], nil
}

func (t pageTable) Range(ctx context.Context, r table.Range) ([]*table.Row[Page], error) {
	rows, err := t.items.Range(ctx, r)
	if err != nil {
		return nil, err
	}
	return rows, t.catchUp(ctx, t.visits.Reader(), rows)
}

// longRead is how long a read of many pages goes on with the groups that it has. Its caller may write what it is given.
const longRead = time.Minute

func (t pageTable) Each(ctx context.Context, r table.Range, visit func([]*table.Row[Page]) error) error {
	var seats *visits.Reader
	var until stamp.Time
	return t.items.Each(ctx, r, func(rows []*table.Row[Page]) error {
		if now := stamp.Now(); now > until {
			seats, until = t.visits.Reader(), now.Add(longRead)
		}
		if err := t.catchUp(ctx, seats, rows); err != nil {
			return err
		}
		return visit(rows)
	})
}

func (t pageTable) UpdateAll(ctx context.Context, rows []*table.Row[Page], change func([]*table.Row[Page]) ([]*table.Row[Page], error)) error {
	raced := false
	return t.items.UpdateAll(ctx, rows, func(rows []*table.Row[Page]) ([]*table.Row[Page], error) {
		if raced {
			if err := t.catchUp(ctx, t.visits.Reader(), rows); err != nil {
				return nil, err
			}
		}
		raced = true
		return change(rows)
	})
}
