package deliver

import (
	"context"
	"slices"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/outputs"
	"trawl/shared"
)

// refreshEvery is how often a postgres output gets last_seen and state, which change without an event.
const refreshEvery = 24 * time.Hour

// scan walks over the records, for an output's first copy or for PostgreSQL's daily refresh.
// It goes on from where the last pass stopped.
func (p *pass) scan(ctx context.Context) error {
	for p.startScan() {
		scan := p.work.Scan
		found, next, err := p.output.stage.State.Records.Some(ctx, p.output.spec.Type, scan.After)
		if err != nil {
			return err
		}
		if err := p.sendScanned(ctx, found); err != nil {
			return err
		}
		scan.After, p.moved = next, true
		if next == (table.Key{}) {
			for _, shard := range scan.Shards {
				p.work.Positions[shard].Copied = scan.Began
			}
			p.work.Scan = nil
		} else if stamp.Now() >= p.stopAt {
			return errOutOfTime
		}
	}
	return nil
}

// startScan reports whether a scan is under way, and starts one if any shard is due for it.
func (p *pass) startScan() bool {
	var due []string
	for _, shard := range p.work.Shards {
		copied := p.work.Position(shard).Copied
		if copied == 0 || p.output.spec.Kind == crawl.Postgres && stamp.Now() >= copied.Add(refreshEvery) {
			due = append(due, outputs.ShardName(shard.Geo, shard.Pool))
		}
	}
	if scan := p.work.Scan; scan != nil {
		// A shard may have gone to another region since the scan began.
		scan.Shards = slices.DeleteFunc(scan.Shards, func(shard string) bool { return !slices.Contains(due, shard) })
		if len(scan.Shards) > 0 {
			return true
		}
	}
	p.work.Scan = nil
	if len(due) > 0 {
		p.work.Scan = &outputs.Scan{Began: stamp.Now(), Shards: due}
	}
	return len(due) > 0
}

func (p *pass) sendScanned(ctx context.Context, found []shared.Record) error {
	var copies []shared.Event
	var seen []shared.Record
	for _, r := range found {
		shard := outputs.ShardName(r.Geo, r.Pool)
		switch {
		case !slices.Contains(p.work.Scan.Shards, shard):
		case p.work.Positions[shard].Copied != 0:
			seen = append(seen, r)
		default:
			events, err := p.existing(ctx, r, p.work.Positions[shard].Start)
			if err != nil {
				return err
			}
			copies = append(copies, events...)
		}
	}
	if _, err := p.sendAll(ctx, copies); err != nil || len(seen) == 0 {
		return err
	}
	return p.request(ctx, func(ctx context.Context) error { return p.output.stage.Sinks.Refresh(ctx, p.output.spec, seen) })
}

// existing returns the event for the version that a record had at the output's start, if it
// had one and `when` picks it. The feed brings the later versions, so none comes twice.
func (p *pass) existing(ctx context.Context, r shared.Record, start stamp.Time) ([]shared.Event, error) {
	s := p.output.stage.State
	if r.LastChanged >= start.String() && r.Version > 1 && r.FirstSeen < start.String() {
		versions, err := s.Records.Versions(ctx, r.ID)
		if err != nil {
			return nil, err
		}
		for _, v := range versions {
			if v.Type == r.Type && v.Geo == r.Geo && v.Pool == r.Pool && v.LastChanged < start.String() {
				r = v
			}
		}
	}
	if r.LastChanged >= start.String() {
		return nil, nil
	}
	// To `when`, a record that the output has not had before is new.
	e := shared.Event{ID: s.Records.EventID(r), Kind: shared.New, Crawl: s.Crawl.Name, Record: r, Changes: map[string]shared.Change{}}
	holds, err := p.output.when.Holds(e)
	if err != nil {
		p.setAside(e, "when: "+err.Error())
	}
	if !holds {
		return nil, nil
	}
	e.Kind = Existing
	return []shared.Event{e}, nil
}
