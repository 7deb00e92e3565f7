package outputs

import (
	"context"
	"maps"
	"slices"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/regions"
)

// Owns reports whether a control item is one of the outputs'.
func (s *Store) Owns(key table.Key) bool { return key.PK == s.key().PK }

// byOutput returns every region's items, by the name of their output, which the crawl file need no longer have.
func (s *Store) byOutput(ctx context.Context) (map[string][]*table.Row[Progress], error) {
	key := s.key("progress", "")
	rows, err := s.progress.Range(ctx, table.Range{PK: key.PK, Prefix: key.SK})
	named := map[string][]*table.Row[Progress]{}
	for _, row := range rows {
		name := strings.Split(row.SK, "#")[1]
		named[name] = append(named[name], row)
	}
	return named, err
}

// Leased returns an output that is being delivered to and the end of that lease, or else an empty name.
func (s *Store) Leased(ctx context.Context) (name string, until stamp.Time, _ error) {
	named, err := s.byOutput(ctx)
	for name, rows := range named {
		for _, row := range rows {
			if row.Value.LeasedUntil > stamp.Now() {
				return name, row.Value.LeasedUntil, nil
			}
		}
	}
	return "", 0, err
}

// Take replaces the progress here with that of another store, whose feed has been copied whole. It goes into this
// region's items. Take returns the outputs whose first copy of the records has to start again.
func (s *Store) Take(ctx context.Context, from *Store) (restarted []string, _ error) {
	theirs, err := from.byOutput(ctx)
	if err != nil {
		return nil, err
	}
	ours, err := s.byOutput(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.Concat(slices.Collect(maps.Keys(theirs)), slices.Collect(maps.Keys(ours)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		merged := merge(theirs[name])
		if merged.Scan != nil && (s.region != regions.Local || from.region != regions.Local) {
			// DynamoDB scans in an order of its own, so a scan's place there means nothing elsewhere.
			if slices.ContainsFunc(merged.Scan.Shards, func(shard string) bool { return merged.Positions[shard].Copied == 0 }) {
				restarted = append(restarted, name)
			}
			merged.Scan = nil
		}
		s.startMissing(name, merged.Positions)
		// A deployment that waited for the copy has saved positions in an empty feed. They would pass
		// for the furthest, and all the copied changes would be delivered again.
		for _, row := range ours[name] {
			if err := s.overwrite(ctx, row.Key, Progress{Positions: merged.Positions}); err != nil {
				return nil, err
			}
		}
		if err := s.overwrite(ctx, s.key("progress", name, s.region), merged); err != nil {
			return nil, err
		}
		if err := s.takeReplay(ctx, from, name); err != nil {
			return nil, err
		}
	}
	return restarted, nil
}

// merge makes one item of an output's items in several regions.
func merge(rows []*table.Row[Progress]) Progress {
	m := Progress{Positions: map[string]*Position{}}
	for _, row := range rows {
		p := &row.Value
		for shard := range p.Positions {
			m.Positions[shard] = furthest(rows, shard)
		}
		m.Delivered += p.Delivered
		m.SentAt, m.TalliedAt, m.Streak = max(m.SentAt, p.SentAt), max(m.TalliedAt, p.TalliedAt), max(m.Streak, p.Streak)
		m.BehindSince = stamp.Earliest(m.BehindSince, p.BehindSince)
		if p.Failure.At > m.Failure.At {
			m.Failure = p.Failure
		}
		if p.GapAt > m.GapAt {
			m.Gap, m.GapAt = p.Gap, p.GapAt
		}
		if p.Scan != nil {
			m.Scan = p.Scan
		}
		latest := slices.Concat(m.SetAside.Latest, p.SetAside.Latest)
		m.SetAside = SetAside{
			Count: m.SetAside.Count + p.SetAside.Count, Since: stamp.Earliest(m.SetAside.Since, p.SetAside.Since),
			At: max(m.SetAside.At, p.SetAside.At), Latest: latest[max(0, len(latest)-keptRefusals):],
		}
	}
	return m
}

// startMissing starts the shards that an output of the crawl file has no position in. Running functions have enrolled already, and won't.
func (s *Store) startMissing(name string, positions map[string]*Position) {
	for i := range s.crawl.Outputs {
		if o := &s.crawl.Outputs[i]; o.Name == name {
			s.start(o, positions)
		}
	}
}

func (s *Store) overwrite(ctx context.Context, key table.Key, p Progress) error {
	_, err := s.progress.Update(ctx, key, func(row *table.Row[Progress]) (bool, error) {
		row.Value = p
		return true, nil
	})
	return err
}

// takeReplay copies a request to replay, and blanks one that was made of this store's earlier positions.
func (s *Store) takeReplay(ctx context.Context, from *Store, name string) error {
	theirs, err := from.replays.One(ctx, from.key("replay", name))
	if err != nil {
		return err
	}
	_, err = s.replays.Update(ctx, s.key("replay", name), func(row *table.Row[replay]) (bool, error) {
		differs := row.Value != theirs.Value
		row.Value = theirs.Value
		return differs, nil
	})
	return err
}
