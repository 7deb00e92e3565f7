// Package outputs keeps how far each of a crawl's outputs has come in the change feed.
//
// An output has one item for each region, which only that region writes, so replication can
// never overwrite another region's progress. Any position that was ever stored is safe to go on
// from. A region that takes over a shard therefore uses the latest one that has reached it, and
// at worst repeats some events.
package outputs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/feed"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

// ErrTaken means that another deliverer has written the output's progress, and now has the work.
var ErrTaken = errors.New("another process is delivering to the output")

// Store holds the progress of one crawl's outputs. It is unmetered, so that
// what is stored is still delivered once the budget is spent.
type Store struct {
	crawl    *crawl.Crawl
	region   string
	feed     *feed.Feed
	control  *regions.Control
	progress table.Of[Progress]
	replays  table.Of[replay]
	enrolled atomic.Bool
}

// New returns the outputs of a crawl as seen from a region.
func New(store table.Store, c *crawl.Crawl, region string, changes *feed.Feed, control *regions.Control) *Store {
	return &Store{
		crawl: c, region: region, feed: changes, control: control,
		progress: table.Of[Progress]{Store: store, Table: table.Control},
		replays:  table.Of[replay]{Store: store, Table: table.Control},
	}
}

// replay is an operator's request. It is an item of its own because it may be made in any region.
type replay struct {
	At    stamp.Time `json:"at"`
	Since stamp.Time `json:"since"`
}

func (s *Store) key(parts ...string) table.Key {
	return table.Key{PK: table.Join(s.crawl.Name, "$outputs"), SK: table.Join(parts...)}
}

// ShardName is a shard's key in Progress.Positions.
func ShardName(geo, pool string) string { return geo + "/" + pool }

// destination changes when an edit of the crawl file calls for a new copy of the records.
func destination(o *crawl.Output) string {
	return table.Digest(string(o.Kind), o.Address.Text, o.Address.Secret, o.Format, o.Type, o.When)
}

// Enroll makes now the start of every output that has none yet. After one success it does nothing.
func (s *Store) Enroll(ctx context.Context) error {
	if s.enrolled.Load() {
		return nil
	}
	for i := range s.crawl.Outputs {
		if err := s.enroll(ctx, &s.crawl.Outputs[i]); err != nil {
			return fmt.Errorf("start output %s: %w", s.crawl.Outputs[i].Name, err)
		}
	}
	s.enrolled.Store(true)
	return nil
}

// Announce implements records.Announcer. Every new version passes through it, so no change
// can come before an output's start, however late its deliverer begins.
func (s *Store) Announce(ctx context.Context, versions []records.Version) (hint string, err error) {
	if err := s.Enroll(ctx); err != nil {
		return "", err
	}
	return s.feed.Announce(ctx, versions)
}

func (s *Store) enroll(ctx context.Context, o *crawl.Output) error {
	// Every region starts every shard that it knows of. Of two starts, the earlier counts.
	_, err := s.progress.Update(ctx, s.key("progress", o.Name, s.region), func(row *table.Row[Progress]) (write bool, _ error) {
		if row.Value.Positions == nil {
			row.Value.Positions = map[string]*Position{}
		}
		return s.start(o, row.Value.Positions), nil
	})
	return err
}

// start gives each shard that has no position one at the present, and reports whether there were any.
func (s *Store) start(o *crawl.Output, positions map[string]*Position) (started bool) {
	now := stamp.Now()
	for _, shard := range s.crawl.Shards {
		if name := ShardName(shard.Geo, shard.Pool); positions[name] == nil {
			positions[name] = &Position{Cursor: s.feed.FromNow(), Start: now, Destination: destination(o)}
			started = true
		}
	}
	return started
}

// everyRegion returns each region's item for an output.
func (s *Store) everyRegion(ctx context.Context, o *crawl.Output) ([]*table.Row[Progress], error) {
	key := s.key("progress", o.Name, "")
	return s.progress.Range(ctx, table.Range{PK: key.PK, Prefix: key.SK})
}

// furthest returns the position that was moved last in any region, or else the earliest start. It is nil if there is none.
func furthest(rows []*table.Row[Progress], shard string) (best *Position) {
	for _, row := range rows {
		p := row.Value.Positions[shard]
		if p != nil && (best == nil || p.Moved > best.Moved || p.Moved == best.Moved && p.Start < best.Start) {
			best = p
		}
	}
	return best
}

// Work is one output's progress in this region, for a deliverer to change and save.
type Work struct {
	*Progress
	// Shards are those that this region delivers.
	Shards []*crawl.Shard

	items table.Of[Progress]
	row   *table.Row[Progress]
}

// Open reads an output's progress for some shards. It takes on what other regions have
// delivered of them, an edit of the output and a request to replay, all unsaved.
func (s *Store) Open(ctx context.Context, o *crawl.Output, shards []*crawl.Shard) (*Work, error) {
	if err := s.Enroll(ctx); err != nil {
		return nil, err
	}
	rows, err := s.everyRegion(ctx, o)
	if err != nil {
		return nil, err
	}
	own := slices.IndexFunc(rows, func(row *table.Row[Progress]) bool { return row.Key == s.key("progress", o.Name, s.region) })
	if own < 0 {
		s.enrolled.Store(false)
		return nil, errors.New("its progress was deleted, so it starts again from now")
	}
	request, err := s.replays.One(ctx, s.key("replay", o.Name))
	if err != nil {
		return nil, err
	}
	w := &Work{Progress: &rows[own].Value, Shards: shards, items: s.progress, row: rows[own]}
	for _, shard := range shards {
		name := ShardName(shard.Geo, shard.Pool)
		p := furthest(rows, name)
		w.Positions[name] = p
		if p.Destination != destination(o) {
			p.Destination, p.Start, p.Copied = destination(o), stamp.Now(), 0
			w.Scan = nil
			// The wait that one receiver asked for does not bind another.
			w.Failure.RetryAt = 0
		}
		if p.Replayed < request.Value.At {
			if err := s.rewind(ctx, o, shard, p, request.Value); err != nil {
				return nil, err
			}
			w.replayFrom(request.Value.Since)
		}
	}
	return w, nil
}

// rewind moves a position back for a replay. It never skips a change that still waits.
func (s *Store) rewind(ctx context.Context, o *crawl.Output, shard *crawl.Shard, p *Position, request replay) error {
	_, oldest, err := s.feed.Backlog(ctx, Query(o, shard, p))
	if err != nil {
		return err
	}
	p.Cursor, p.Replayed = feed.At(stamp.Earliest(request.Since, oldest)), request.At
	return nil
}

// Query asks the feed for an output's changes in one shard, from a position.
func Query(o *crawl.Output, shard *crawl.Shard, from *Position) feed.Query {
	return feed.Query{After: from.Cursor, Type: o.Type, Geo: shard.Geo, Pool: shard.Pool}
}

// Position returns where one of the Work's shards stands.
func (w *Work) Position(shard *crawl.Shard) *Position {
	return w.Positions[ShardName(shard.Geo, shard.Pool)]
}

// Save stores the progress, and leases the output until a time; zero ends the lease.
// It returns ErrTaken if anyone else has saved since Open.
func (w *Work) Save(ctx context.Context, leasedUntil stamp.Time) error {
	w.LeasedUntil = leasedUntil
	for _, shard := range w.Shards {
		w.Position(shard).Moved = stamp.Now()
	}
	lost, err := w.items.Put(ctx, w.row)
	if len(lost) > 0 {
		return ErrTaken
	}
	return err
}

// Replay asks each shard's owner to deliver an output's changes again from a time.
func (s *Store) Replay(ctx context.Context, o *crawl.Output, since stamp.Time) error {
	_, err := s.replays.Update(ctx, s.key("replay", o.Name), func(row *table.Row[replay]) (bool, error) {
		row.Value = replay{At: max(stamp.Now(), row.Value.At+1), Since: since}
		return true, nil
	})
	return err
}

// Forget drops what this region's outputs hold of deleted shards: their part of the next Slack digest and, with
// all set, the events that were set aside. The positions stay, so that no change of a crawl that starts again is missed.
func (s *Store) Forget(ctx context.Context, deleted func(geo, pool string) bool, all bool) error {
	for _, o := range s.crawl.Outputs {
		_, err := s.progress.Update(ctx, s.key("progress", o.Name, s.region), func(row *table.Row[Progress]) (write bool, _ error) {
			for name, p := range row.Value.Positions {
				geo, pool, _ := strings.Cut(name, "/")
				if deleted(geo, pool) {
					p.Tally = Tally{}
				}
			}
			if all {
				row.Value.SetAside = SetAside{}
			}
			return row.Exists(), nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
