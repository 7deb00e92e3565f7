package deliver

import (
	"context"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/outputs"
	"trawl/shared"
)

const (
	// digestLines is how many events a digest describes. It only counts the rest.
	digestLines = 15

	// While changes keep coming, each digest waits digestGrowth times as long as the one before.
	// A first crawl that takes a whole day is then eight messages.
	firstDigestWait = 10 * time.Second
	digestGrowth    = 5
	// The wait stops growing at one of these: the longer while only new records wait.
	maxDigestWait    = 15 * time.Minute
	maxNewDigestWait = 24 * time.Hour
	// digestPause is a break in the changes. It sends what waits, and the waits start short again.
	digestPause = 10 * time.Minute
)

// digest adds the feed's changes to the stored tallies, and posts them when a digest is due.
func (p *pass) digest(ctx context.Context) error {
	if err := p.readFeed(ctx, p.tally); err != nil {
		return err
	}
	all := p.sumOfTallies()
	if all.Total() == 0 || !p.digestDue(all) {
		return nil
	}
	text := digestText(p.output.stage.State.Crawl.Name, all)
	err := p.request(ctx, func(ctx context.Context) error { return p.output.stage.Sinks.Post(ctx, p.output.spec, text) })
	if err != nil {
		return err
	}
	for _, shard := range p.work.Shards {
		p.work.Position(shard).Tally = outputs.Tally{}
	}
	p.work.Delivered += int64(all.Total())
	p.work.SentAt = stamp.Now()
	p.work.Streak++
	return nil
}

func (p *pass) tally(_ context.Context, events []shared.Event) (int, error) {
	all := p.sumOfTallies()
	newLines, otherLines := len(all.New), len(all.Other)
	for _, e := range events {
		if stamp.Now() >= p.work.TalliedAt.Add(digestPause) {
			p.work.Streak = 0
		}
		p.work.TalliedAt = stamp.Now()
		t := &p.work.Positions[outputs.ShardName(e.Record.Geo, e.Record.Pool)].Tally
		if t.Counts == nil {
			t.Counts = map[string]int{}
		}
		t.Counts[e.Kind]++
		switch {
		case e.Kind == shared.New && newLines < digestLines:
			t.New = append(t.New, digestLine(e))
			newLines++
		case e.Kind != shared.New && otherLines < digestLines:
			t.Other = append(t.Other, digestLine(e))
			otherLines++
		}
	}
	return len(events), nil
}

func (p *pass) sumOfTallies() outputs.Tally {
	sum := outputs.Tally{Counts: map[string]int{}}
	for _, shard := range p.work.Shards {
		t := p.work.Position(shard).Tally
		for kind, n := range t.Counts {
			sum.Counts[kind] += n
		}
		sum.New, sum.Other = append(sum.New, t.New...), append(sum.Other, t.Other...)
	}
	return sum
}

func (p *pass) digestDue(waiting outputs.Tally) bool {
	now := stamp.Now()
	switch {
	case p.output.flush:
		return !p.settling
	case p.output.spec.Every > 0:
		return now >= p.work.SentAt.Add(p.output.spec.Every)
	case p.work.Streak == 0, now >= p.work.TalliedAt.Add(digestPause):
		return true
	}
	limit := maxDigestWait
	if waiting.Counts[shared.New] == waiting.Total() {
		limit = maxNewDigestWait
	}
	wait := firstDigestWait
	for n := 1; n < p.work.Streak && wait < limit; n++ {
		wait *= digestGrowth
	}
	return now >= p.work.SentAt.Add(min(wait, limit))
}
