package backend

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/redis"
	"trawl/internal/port/table/remote"
)

const (
	frontierNoteName = "frontier"
	// noteEvery is the time between two notes of how far the queue has come. To lose what came after the
	// last is no worse than a kill: records are written before their pages are marked done.
	noteEvery = time.Second
)

// frontierNote is the durable state's item about its queue in Redis. Only by this can a later run tell that Redis has lost anything.
type frontierNote struct {
	// ID is part of the Redis keys, so that a state which is made anew never meets an older one's queue.
	ID    string `json:"id"`
	Where string `json:"where"`
	// Reached is how far the queue is known to have come.
	Reached redis.Position `json:"reached"`
	// LostAt is when a loss was last noticed, and Rebuilding is set until a run has made up for it.
	LostAt     stamp.Time `json:"lost_at,omitempty"`
	Rebuilding bool       `json:"rebuilding,omitempty"`
}

// sideQueue is a queue in Redis, with the state's note of it.
type sideQueue struct {
	tables *redis.Store
	notes  table.Of[frontierNote]
	key    table.Key
}

// ErrNoQueue refuses to use a queue in Redis for a command that was not given its address.
var ErrNoQueue = errors.New("add --frontier with that address, or with another Redis's if it is gone")

// errOtherID means that another process that started at the same moment has noted its ID first.
var errOtherID = errors.New("another process has begun the queue")

// withFrontier returns the tables of a crawl whose queue may be in Redis.
func (b beside) withFrontier(ctx context.Context, o *Opened, c *crawl.Crawl, access Access, durable remote.Tables) (remote.Tables, error) {
	q := &sideQueue{notes: table.Of[frontierNote]{Store: table.Retrying{Store: durable}, Table: table.Control}, key: placeKey(c, frontierNoteName)}
	note, err := q.notes.One(ctx, q.key)
	switch {
	case err != nil:
		return nil, err
	case !note.Exists() && (b.frontier == nil || access == Reading):
		return durable, nil
	case b.frontier == nil:
		err := fmt.Errorf("crawl %s keeps its queue in %s: %w", c.Name, note.Value.Where, ErrNoQueue)
		if access == Running {
			return nil, err
		}
		return split{queue: absent{err}, durable: durable}, nil
	case !note.Exists():
		if err := refuseOwnQueue(ctx, c, o.Where, durable); err != nil {
			return nil, err
		}
		note.Value.ID = table.NewID()
	}
	q.tables, err = openRedis(ctx, o, b.frontier, c.Name+":"+note.Value.ID, access, b.say)
	if err != nil {
		return nil, err
	}
	lost, err := q.compare(ctx, note, b.frontier.String(), access)
	if errors.Is(err, errOtherID) {
		return b.withFrontier(ctx, o, c, access, durable)
	}
	if err != nil {
		return nil, err
	}
	switch {
	case lost && access != Running:
		b.say(fmt.Sprintf("warning: %s has lost some or all of the queue; the next `trawl run` rebuilds it", b.frontier))
	case note.Value.Rebuilding && access == Running:
		b.say(fmt.Sprintf("warning: %s has lost some or all of the queue; rebuilding it from the seeds, and then from the records' own URLs", b.frontier))
	}
	o.LostAt, o.QueueLost = max(o.LostAt, note.Value.LostAt), lost || note.Value.Rebuilding
	if note.Value.Rebuilding {
		o.Rebuilt = q.noteRebuilt
	}
	if access != Reading {
		o.closers = append(o.closers, q.keepNoting(ctx))
	}
	return split{queue: b.patient(ctx, q.tables), durable: durable}, nil
}

// refuseOwnQueue keeps a crawl from having two queues, whose workers would each send a host its full rate.
func refuseOwnQueue(ctx context.Context, c *crawl.Crawl, where string, durable table.Store) error {
	items, _, err := durable.Scan(ctx, table.Frontier, c.Name+"#", table.Key{})
	if err != nil || len(items) == 0 {
		return err
	}
	return fmt.Errorf("crawl %s has its queue in %s already: leave out --frontier, or move the crawl with `trawl copy --to NEW-STATE --to-frontier ADDRESS`", c.Name, where)
}

// compare holds the queue against the note, and reports whether it has lost writes. A writer then
// starts a new generation, which stops every process that still works on the old one, and notes the loss.
func (q *sideQueue) compare(ctx context.Context, note *table.Row[frontierNote], where string, access Access) (lost bool, err error) {
	id := note.Value.ID
	err = q.notes.UpdateAll(ctx, []*table.Row[frontierNote]{note}, func(rows []*table.Row[frontierNote]) ([]*table.Row[frontierNote], error) {
		n := &note.Value
		if n.ID != id {
			return nil, errOtherID
		}
		now, _, err := q.tables.Look(ctx)
		lost = note.Exists() && !now.Reaches(n.Reached)
		if err != nil || access == Reading || note.Exists() && !lost {
			return nil, err
		}
		if lost {
			n.LostAt, n.Rebuilding = stamp.Now(), true
		}
		n.Where = where
		n.Reached, err = q.tables.Renew(ctx, n.Reached.Generation)
		return rows, err
	})
	if access != Reading {
		q.tables.Expect(note.Value.Reached)
	}
	return lost, err
}

// keepNoting notes how far the queue has come, until stop is called and once more then.
func (q *sideQueue) keepNoting(ctx context.Context) (stop func()) {
	lasting := context.WithoutCancel(ctx)
	running, cancel := context.WithCancel(lasting)
	var task sync.WaitGroup
	task.Go(func() {
		for noted, more := q.tables.Seen(), true; more; {
			more = stamp.Sleep(running, noteEvery) == nil
			// After a failure the note stays behind until the next try. The command itself reports a state that can't be written.
			if seen := q.tables.Seen(); seen != noted && q.note(lasting, seen) == nil {
				noted = seen
			}
		}
	})
	return func() {
		cancel()
		task.Wait()
	}
}

func (q *sideQueue) note(ctx context.Context, seen redis.Position) error {
	_, err := q.notes.Update(ctx, q.key, func(row *table.Row[frontierNote]) (bool, error) {
		if row.Value.Reached.Generation != seen.Generation {
			// The crawl was deleted, or another process has moved its queue to another server.
			q.tables.Disown()
			return false, nil
		}
		further := seen.Writes > row.Value.Reached.Writes
		row.Value.Reached = seen
		return further, nil
	})
	return err
}

// noteRebuilt ends a rebuild, unless the queue was lost again meanwhile.
func (q *sideQueue) noteRebuilt(ctx context.Context) error {
	_, err := q.notes.Update(ctx, q.key, func(row *table.Row[frontierNote]) (bool, error) {
		n, seen := &row.Value, q.tables.Seen()
		n.Rebuilding, n.Reached.Writes = false, max(n.Reached.Writes, seen.Writes)
		return n.Reached.Generation == seen.Generation, nil
	})
	return err
}
