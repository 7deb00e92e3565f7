package outputs

import (
	"context"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/records"
)

// Status is one output in `trawl status --json`. Its JSON names gain siblings and never change.
type Status struct {
	Name string           `json:"name"`
	Kind crawl.OutputKind `json:"kind"`
	// Backlog counts the changes that wait, before `when` has picked among them. Oldest is the time of the first.
	Backlog int        `json:"backlog"`
	Oldest  stamp.Time `json:"oldest"`
	// Copying is set until the records that existed at the output's start have all been copied.
	Copying   bool  `json:"copying"`
	Delivered int64 `json:"delivered"`
	// LastError stays after the output has recovered. RetryAt is then zero.
	LastError   string     `json:"last_error"`
	LastErrorAt stamp.Time `json:"last_error_at"`
	RetryAt     stamp.Time `json:"retry_at"`
	// SetAside counts the events that were refused for good, the last at SetAsideAt. A replay from SetAsideSince covers them all.
	SetAside      int        `json:"set_aside"`
	SetAsideSince stamp.Time `json:"set_aside_since"`
	SetAsideAt    stamp.Time `json:"set_aside_at"`
	Refusals      []Refusal  `json:"refusals"`
	// Gap says which changes expired undelivered, and GapAt when that was found.
	Gap   string     `json:"gap"`
	GapAt stamp.Time `json:"gap_at"`
}

// Status reports on an output, over all regions.
func (s *Store) Status(ctx context.Context, o *crawl.Output) (Status, error) {
	status := Status{Name: o.Name, Kind: o.Kind, Refusals: []Refusal{}}
	view, err := s.control.View(ctx)
	if err != nil {
		return status, err
	}
	rows, err := s.everyRegion(ctx, o)
	if err != nil {
		return status, err
	}
	for _, row := range rows {
		owns := func(shard crawl.Shard) bool { return row.Key == s.key("progress", o.Name, view.Owner(&shard)) }
		status.add(&row.Value, slices.ContainsFunc(s.crawl.Shards, owns))
	}
	for i := range s.crawl.Shards {
		shard := &s.crawl.Shards[i]
		p := furthest(rows, ShardName(shard.Geo, shard.Pool))
		if p == nil {
			continue
		}
		waiting, oldest, err := s.feed.Backlog(ctx, Query(o, shard, p))
		if err != nil {
			return status, err
		}
		status.Backlog += waiting + p.Tally.Total()
		status.Oldest = stamp.Earliest(status.Oldest, oldest)
		status.Copying = status.Copying || o.CopiesRecords() && p.Copied == 0
	}
	return status, nil
}

// add takes in one region's progress. The failure of a region that owns no shard any more is of no interest.
func (s *Status) add(p *Progress, ownsShard bool) {
	s.Delivered += p.Delivered
	s.SetAside += p.SetAside.Count
	s.SetAsideSince = stamp.Earliest(s.SetAsideSince, p.SetAside.Since)
	s.SetAsideAt = max(s.SetAsideAt, p.SetAside.At)
	s.Refusals = append(s.Refusals, p.SetAside.Latest...)
	if p.GapAt > stamp.Now().Add(-records.EventLife) {
		s.Gap, s.GapAt = p.Gap, p.GapAt
	}
	if ownsShard && (p.Failure.RetryAt > s.RetryAt || s.RetryAt == 0 && p.Failure.At > s.LastErrorAt) {
		s.LastError, s.LastErrorAt, s.RetryAt = p.Failure.Error, p.Failure.At, p.Failure.RetryAt
	}
}
