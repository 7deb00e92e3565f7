package frontier

import (
	"context"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Lanes returns all the shard's lanes, by host.
func (s *Shard) Lanes(ctx context.Context) (lanes []Lane, err error) {
	err = s.lanes.Each(ctx, table.Range{PK: s.name, Prefix: lanePrefix}, func(rows []*table.Row[Lane]) error {
		for _, row := range rows {
			// A repair by version 0.1.0 made a lane for the count of pages too.
			if isHost(row.Value.Host) {
				lanes = append(lanes, row.Value)
			}
		}
		return nil
	})
	return lanes, err
}

// Lookup returns a request's item. Its State is empty if the shard does not know it.
func (s *Shard) Lookup(ctx context.Context, r Request) (Page, error) {
	at, err := s.locate(r)
	if err != nil {
		return Page{}, err
	}
	row, err := s.pages.One(ctx, at.key)
	if err != nil {
		return Page{}, err
	}
	return row.Value, nil
}

// Variants returns the items of every request for a URL: a GET, POSTs, a sitemap.
func (s *Shard) Variants(ctx context.Context, url string, limit int) ([]Page, error) {
	at, err := s.locate(Request{URL: url})
	if err != nil {
		return nil, err
	}
	rows, err := s.pages.Range(ctx, table.Range{PK: at.key.PK, Prefix: at.key.SK, Limit: limit})
	var pages []Page
	for _, row := range rows {
		if row.SK == at.key.SK || strings.HasPrefix(row.SK, at.key.SK+"#") {
			pages = append(pages, row.Value)
		}
	}
	return pages, err
}

// Pages visits a lane's URLs, some at a time.
func (s *Shard) Pages(ctx context.Context, host string, visit func([]*table.Row[Page]) error) error {
	return s.pages.Each(ctx, table.Range{PK: s.partition(host), Prefix: pagePrefix}, visit)
}

// EachPage visits all the shard's URLs, some at a time.
func (s *Shard) EachPage(ctx context.Context, visit func([]*table.Row[Page]) error) error {
	lanes, err := s.Lanes(ctx)
	for i := 0; i < len(lanes) && err == nil; i++ {
		err = s.Pages(ctx, lanes[i].Host, visit)
	}
	return err
}

// Overdue counts a lane's revisits that are due by now, reading a bounded number
// of chunks. More is set if it stopped early.
func (s *Shard) Overdue(ctx context.Context, l *Lane, now stamp.Time) (n int, more bool, err error) {
	if l.Revisit == 0 || l.Revisit > now {
		return 0, false, nil
	}
	type sized struct {
		Due     stamp.Time `json:"due"`
		Entries []struct{} `json:"entries"`
	}
	chunks := table.Of[sized]{Store: s.store, Table: table.Frontier}
	r := table.Range{PK: s.partition(l.Host), Prefix: string(queueRevisit)}
	for r.Limit = 8; r.Limit <= 2048; r.Limit *= 4 {
		rows, err := chunks.Range(ctx, r)
		for _, row := range rows {
			if row.Value.Due > now {
				return n, false, nil
			}
			n, r.After = n+len(row.Value.Entries), row.SK
		}
		if len(rows) < r.Limit {
			return n, false, err
		}
	}
	return n, true, nil
}
