package deliver

import (
	"cmp"
	"context"
	"errors"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/feed"
	"trawl/internal/state/outputs"
	"trawl/shared"
)

const (
	// A pass reads firstPage events, which fit a function's memory however large they are. If those come to under smallPage
	// bytes it reads largePage at a time, since each read lists the same hints again.
	firstPage, largePage = 100, 1000
	smallPage            = 200 << 10
	// A batch is what is delivered between two saves of the progress. It ends at either size.
	batchEvents = 1000
	batchBytes  = 16 << 20
	// fileEvents replaces batchEvents for files, since query engines are slow on many small ones.
	fileEvents = 20_000
)

// batch is some of the feed, read from all the shards.
type batch struct {
	events []shared.Event
	// ends holds where each shard's position is once all the events are delivered.
	ends map[*outputs.Position]feed.Cursor
	// more is set if the feed has further events.
	more bool
}

// readFeed hands the output's changes to take, a batch at a time, and moves the
// positions past those that take says it has dealt with.
func (p *pass) readFeed(ctx context.Context, take func(context.Context, []shared.Event) (done int, err error)) error {
	for {
		b, err := p.readBatch(ctx)
		if err != nil {
			return err
		}
		err = p.takeBatch(ctx, b, take)
		// A batch that began in the last seconds would be cut short, and make a small file.
		if err == nil && b.more && p.stopAt.Sub(stamp.Now()) < PassTime/4 {
			err = errOutOfTime
		}
		if errors.Is(err, errOutOfTime) {
			p.work.BehindSince = cmp.Or(p.work.BehindSince, stamp.Now())
		}
		if err != nil || !b.more {
			return err
		}
		if err := p.checkpoint(ctx); err != nil {
			return err
		}
	}
}

// readBatch takes a page from each shard in turn, so that a busy shard does not hold up the others.
func (p *pass) readBatch(ctx context.Context) (batch, error) {
	b := batch{ends: map[*outputs.Position]feed.Cursor{}}
	limit, bytes := batchEvents, 0
	if p.output.spec.Kind == crawl.Files {
		limit = fileEvents
	}
	// Reading may take only half of the time that is left, so that some of what is read is also sent.
	readUntil := stamp.Now().Add(p.stopAt.Sub(stamp.Now()) / 2)
	p.settling = false
	for unread := append([]*crawl.Shard{}, p.work.Shards...); len(unread) > 0; unread = unread[1:] {
		if len(b.events) >= limit || bytes >= batchBytes || len(b.events) > 0 && stamp.Now() >= readUntil {
			b.more = true
			// The next batch starts with the shards that this one did not reach.
			p.work.Shards = rotated(p.work.Shards, unread[0])
			break
		}
		position := p.work.Position(unread[0])
		query := outputs.Query(p.output.spec, unread[0], position)
		query.After, query.Limit = cmp.Or(b.ends[position], query.After), cmp.Or(p.pageEvents, firstPage)
		page, err := p.output.stage.State.Feed.Read(ctx, query)
		if err != nil {
			return b, err
		}
		p.noteGap(page.Gap)
		b.events, b.ends[position] = append(b.events, page.Events...), page.Next
		bytes += p.sizeNextPage(page.Events)
		if page.More {
			unread = append(unread, unread[0])
		}
		p.settling = p.settling || page.Waiting && stamp.Now() < p.output.settleUntil
	}
	return b, nil
}

// sizeNextPage sets how many events to read next, and returns about how many bytes these hold.
func (p *pass) sizeNextPage(events []shared.Event) (bytes int) {
	for _, e := range events {
		bytes += len(e.Record.Fields)
	}
	p.pageEvents = firstPage
	if len(events) >= firstPage && bytes*firstPage/len(events) < smallPage {
		p.pageEvents = largePage
	}
	return bytes
}

func rotated(shards []*crawl.Shard, first *crawl.Shard) []*crawl.Shard {
	for shards[0] != first {
		shards = append(shards[1:], shards[0])
	}
	return shards
}

func (p *pass) noteGap(gap string) {
	if gap != "" && gap != p.work.Gap {
		p.work.Gap, p.work.GapAt, p.moved = gap, stamp.Now(), true
		p.output.warn("%s", gap)
	}
}

func (p *pass) takeBatch(ctx context.Context, b batch, take func(context.Context, []shared.Event) (int, error)) error {
	var wanted []shared.Event
	// places holds the index in the batch of each wanted event.
	var places []int
	undecided := map[int]error{}
	for i, e := range b.events {
		holds, err := p.output.when.Holds(e)
		if err != nil {
			undecided[i] = err
		} else if holds {
			wanted, places = append(wanted, e), append(places, i)
		}
	}
	done, err := take(ctx, wanted)
	passed := b.events
	if done < len(wanted) {
		passed = b.events[:places[done]]
	}
	for i, e := range passed {
		if undecided[i] != nil {
			p.setAside(e, "when: "+undecided[i].Error())
		}
		p.moveTo(p.work.Positions[outputs.ShardName(e.Record.Geo, e.Record.Pool)], feed.Cursor(e.Cursor))
	}
	if err == nil {
		for position, end := range b.ends {
			p.moveTo(position, end)
		}
	}
	return err
}

func (p *pass) moveTo(position *outputs.Position, cursor feed.Cursor) {
	p.moved = p.moved || position.Cursor != cursor
	position.Cursor = cursor
}
