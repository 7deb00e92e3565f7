package fetch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"trawl/internal/port/blob"
	"trawl/internal/port/table"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/web/archive"
)

// Reread counts what became of the finished pages in a pass over the archive.
type Reread struct {
	Read int `json:"read"`
	// NeverCollected pages were fetched without archive, or before a rule wanted their file, and Expired ones have left it.
	NeverCollected int `json:"never_collected"`
	Expired        int `json:"expired"`
	// Unreadable pages are damaged, or over a limit.
	Unreadable int `json:"unreadable"`
}

// rereadSize bounds the pages whose records are in memory at once.
const rereadSize = 200

// Reextract applies the current rules to a shard's archived pages. It sends no
// request, and each observation keeps its own age.
func (s *Stage) Reextract(ctx context.Context, shard *frontier.Shard, total *Reread) error {
	return shard.EachPage(ctx, func(all []*table.Row[frontier.Page]) error {
		all = slices.DeleteFunc(all, func(row *table.Row[frontier.Page]) bool {
			p := &row.Value
			yields := stillYields(p)
			if yields && p.Archive == nil {
				total.NeverCollected++
			}
			return !yields || p.Archive == nil
		})
		for rows := range slices.Chunk(all, rereadSize) {
			if err := s.reread(ctx, shard, rows, total); err != nil {
				return err
			}
		}
		return nil
	})
}

// stillYields reports whether a page's last good answer stands. One that the site
// has since refused, or the crawl skipped, must not bring its records back.
func stillYields(p *frontier.Page) bool {
	outage := p.State == frontier.Failed && (p.Status == 0 || gate.IsBusy(p.Status) || p.Doubt.Visits > 0)
	return p.Kind == frontier.KindPage && p.Fetched != 0 && p.Reason != frontier.ReasonRedirect &&
		(p.State == frontier.Done || p.State == frontier.Pending || outage)
}

var errUnreadable = errors.New("unreadable")

func (s *Stage) reread(ctx context.Context, shard *frontier.Shard, rows []*table.Row[frontier.Page], total *Reread) error {
	pages, yields, failures := make([]*records.Observation, len(rows)), make([]frontier.Yield, len(rows)), make([]error, len(rows))
	var group errgroup.Group
	group.SetLimit(8)
	for i, row := range rows {
		group.Go(func() error {
			pages[i], yields[i], failures[i] = s.rereadPage(ctx, shard, &row.Value)
			return nil
		})
	}
	_ = group.Wait() // The errors are in failures.

	for _, err := range failures {
		switch {
		case errors.Is(err, blob.ErrNotFound):
			total.Expired++
		case errors.Is(err, reader.ErrNotCollected):
			total.NeverCollected++
		case errors.Is(err, errUnreadable):
			total.Unreadable++
		case err != nil:
			return err
		default:
			total.Read++
		}
	}
	problems, err := s.config.Records.Merge(ctx, shard.Spec, slices.DeleteFunc(slices.Clone(pages), func(p *records.Observation) bool { return p == nil }))
	if err != nil {
		return fmt.Errorf("store records: %w", err)
	}
	byKey := map[table.Key]frontier.Yield{}
	for i, page := range pages {
		if page == nil {
			continue
		}
		for _, problem := range problems[page] {
			yields[i].Mark(frontier.GroupProblems, frontier.Reason(problem))
		}
		byKey[rows[i].Key] = yields[i]
	}
	return shard.Reread(ctx, rows, byKey)
}

func (s *Stage) rereadPage(ctx context.Context, shard *frontier.Shard, p *frontier.Page) (*records.Observation, frontier.Yield, error) {
	member, err := s.config.Archive.Get(ctx, p.Archive.File, p.Archive.Offset, p.Archive.Length)
	if err != nil {
		return nil, frontier.Yield{}, err
	}
	exchange, err := archive.Read(member)
	if err != nil {
		return nil, frontier.Yield{}, errUnreadable
	}
	observation, yield, err := s.readers[shard].Reread(ctx, p, exchange.URL, exchange.Header, exchange.Body, func(part *records.Observation) error {
		_, err := s.config.Records.Merge(ctx, shard.Spec, []*records.Observation{part})
		return err
	})
	if ctx.Err() != nil {
		return nil, frontier.Yield{}, ctx.Err()
	}
	if _, isFault := errors.AsType[reader.Fault](err); isFault || errors.Is(err, reader.ErrNotCollected) {
		return nil, frontier.Yield{}, err
	}
	if err != nil {
		return nil, frontier.Yield{}, errUnreadable
	}
	return observation, yield, nil
}
