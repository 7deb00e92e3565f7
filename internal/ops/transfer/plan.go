package transfer

import (
	"context"
	"errors"
	"fmt"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/regions"
)

// Plan is what a copy will write.
type Plan struct {
	// Items counts them all. Records and Versions count those that are records, and older versions.
	Items, Records, Versions int
	// Bytes and WriteUnits are as DynamoDB counts them in one replica.
	Bytes, WriteUnits int64
	// Files counts files and long texts, and Archives the archive files that hold some page's latest response.
	Files, Archives int
	// Resumed is set if the target holds half a copy of this source, and Done if it holds all of it.
	Resumed, Done bool

	route
	// source sums up the items as the source has them, and target as they will be written.
	source, target fingerprint
}

// The refusals that a caller can add a command to.
var (
	ErrSame      = errors.New("the source and the target are the same state")
	ErrNotPaused = errors.New("the crawl is not paused")
	ErrOccupied  = errors.New("the target holds another state of this crawl")
)

// Survey checks that a copy may be made, and counts what it would write. It writes nothing.
func Survey(ctx context.Context, source, target Place, say func(string, ...any)) (*Plan, error) {
	from, err := look(ctx, source)
	if err != nil {
		return nil, err
	}
	to, err := look(ctx, target)
	if err != nil {
		return nil, err
	}
	if from.Name == to.Name || from.view.SamePause(to.view) {
		return nil, ErrSame
	}
	if err := checkIdle(ctx, from); err != nil {
		return nil, err
	}
	p := &Plan{route: route{from: from, to: to, now: stamp.Now()}, Resumed: to.view.Arriving.From != ""}
	if err := to.view.CheckDeletion(); err != nil {
		return nil, fmt.Errorf("in the target, %w", err)
	}
	if p.Resumed && to.view.Arriving.From != from.Name {
		return nil, fmt.Errorf("%w, which is half copied from %s", ErrOccupied, to.view.Arriving.From)
	}
	// The pause has to reach every region, and then their last writes have to come back.
	for range 2 {
		if err := outwaitReplication(ctx, from, say); err != nil {
			return nil, err
		}
	}
	if err := p.count(ctx); err != nil {
		return nil, err
	}
	// A worker that had not heard of the pause may have taken a lease meanwhile.
	if err := checkIdle(ctx, from); err != nil {
		return nil, err
	}
	if p.Resumed {
		return p, nil
	}
	return p, p.checkTarget(ctx)
}

// checkIdle refuses a source that may still change, or whose unfinished work could not go on elsewhere.
func checkIdle(ctx context.Context, from end) error {
	if err := from.view.CheckWhole(); err != nil {
		return fmt.Errorf("in the source, %w", err)
	}
	if !from.view.Paused {
		return ErrNotPaused
	}
	for _, shard := range from.Shards {
		owner := from.owner(shard.Spec.Geo, shard.Spec.Pool)
		view, err := owner.Control.View(ctx)
		if err != nil {
			return err
		}
		activity, err := shard.Activity(ctx, view.Repairs(shard.Spec))
		if err != nil {
			return err
		}
		if activity.BusyUntil > stamp.Now() {
			return fmt.Errorf("shard %s still has work in flight; wait a moment, and until %s at most. If its worker was killed, `trawl run` on that machine takes its leases back", shard, activity.BusyUntil)
		}
		owed, err := owner.Feed.OwesCatchUp(ctx, view)
		if err != nil {
			return err
		}
		if owed || activity.Repairing {
			return fmt.Errorf("a repair of shard %s is unfinished; resume the crawl, let it run until the repair has ended, and pause it again", shard)
		}
	}
	output, until, err := from.Outputs.Leased(ctx)
	if output != "" {
		return fmt.Errorf("changes are being delivered to output %s; wait a moment, and until %s at most", output, until)
	}
	return err
}

func (p *Plan) count(ctx context.Context) error {
	seen := map[string]bool{}
	for _, name := range itemTables() {
		err := p.scan(ctx, p.from.Unmetered, name, func(items []table.Item) error {
			for _, it := range items {
				moved, blobs, err := p.translate(name, it)
				if err != nil {
					return err
				}
				p.source.add(name, it)
				p.target.add(name, moved)
				p.tally(name, moved)
				p.tallyBlobs(blobs, seen)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for _, pair := range p.sessionPairs() {
		err := pair.scan(ctx, func(items []table.Item) error {
			for _, it := range items {
				p.tally(table.Sessions, it)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) tally(name table.Name, it table.Item) {
	p.Items++
	p.Bytes += int64(it.Size())
	p.WriteUnits += int64(table.Write{Item: it}.Units())
	switch {
	case name == table.Records:
		p.Records++
	case p.isVersion(name, it.Key):
		p.Versions++
	}
}

func (p *Plan) tallyBlobs(blobs []blobMove, seen map[string]bool) {
	for _, b := range blobs {
		switch {
		case seen[b.location]:
		case b.isArchive:
			p.Archives++
		default:
			p.Files++
		}
		seen[b.location] = true
	}
}

// checkTarget accepts a target that holds nothing of the crawl, or just what would be written.
func (p *Plan) checkTarget(ctx context.Context) error {
	var found fingerprint
	occupied := false
	for _, name := range itemTables() {
		err := p.scan(ctx, p.to.Unmetered, name, func(items []table.Item) error {
			// A delete leaves some control items behind.
			occupied = occupied || name != table.Control && len(items) > 0
			for _, it := range items {
				found.add(name, it)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	p.Done = occupied && found == p.target
	if occupied && !p.Done {
		return ErrOccupied
	}
	return nil
}

// LacksBucket reports whether the target is on AWS, and some shard's region has not told its bucket in a heartbeat yet.
func (p *Plan) LacksBucket() bool {
	for i := range p.to.Crawl.Shards {
		region := p.to.view.Owner(&p.to.Crawl.Shards[i])
		if region != regions.Local && p.to.view.Heartbeats[region].Bucket == "" {
			return true
		}
	}
	return false
}
