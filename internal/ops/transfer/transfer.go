// Package transfer copies a paused crawl from one store to another. docs/design.md gives the rules.
//
// It reads the source twice: once to count and price it, and once to write it. Items keep their
// tokens, so the two readings show whether the source stood still, and a second attempt writes only what differs.
package transfer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state"
	"trawl/internal/state/regions"
)

// noticeTime is enough for a running function to read the control items again.
const noticeTime = 2 * time.Second

// Place is one end of a copy.
type Place struct {
	*state.State
	// Name is for people, and is the same whenever the place is given in the same way.
	Name string
	// InRegion returns the state as another region sees it.
	InRegion func(region string) *state.State
}

// end is a Place as it was found.
type end struct {
	Place
	view *regions.View
}

func look(ctx context.Context, p Place) (end, error) {
	view, err := p.Control.Fresh(ctx)
	return end{p, view}, err
}

// owner returns the state in the region that works on a shard. One that the crawl file has dropped goes with the first.
func (e end) owner(geo, pool string) *state.State {
	shard := &e.Crawl.Shards[0]
	for i := range e.Crawl.Shards {
		if s := &e.Crawl.Shards[i]; s.Geo == geo && s.Pool == pool {
			shard = s
		}
	}
	return e.InRegion(e.view.Owner(shard))
}

// deployed reports whether functions have ticked for the crawl here.
func (e end) deployed() bool { return len(e.view.Heartbeats) > 0 }

// Options steer a copy.
type Options struct {
	// AllowMissing goes on without the files and long texts that the source has lost.
	AllowMissing bool
	// Say takes what the user should know, and Progress the count of items that are done.
	Say      func(format string, args ...any)
	Progress func(items int)
}

// ErrChanged means that the source did not stand still.
var ErrChanged = errors.New("the source changed while it was copied; see that it stays paused and that nothing adds to it, and run the copy again")

// Run writes what the Plan has counted. The target is the same as the plan's, opened for writing.
func (p *Plan) Run(ctx context.Context, target Place, options Options) error {
	to, err := look(ctx, target)
	if err != nil {
		return err
	}
	w := &writer{route: route{from: p.from, to: to, now: p.now}, options: options, resumed: p.Resumed}
	w.note = regions.Arrival{From: p.from.Name, Attempt: table.NewID()}
	if err := to.Control.NoteArrival(ctx, w.note); err != nil {
		return err
	}
	if err := outwaitReplication(ctx, to, options.Say); err != nil {
		return err
	}
	if to.deployed() {
		if err := stamp.Sleep(ctx, noticeTime); err != nil {
			return err
		}
	}
	read, err := w.writeItems(ctx)
	if err != nil {
		return err
	}
	after, err := look(ctx, p.from.Place)
	if err != nil {
		return err
	}
	if read != p.source || !after.view.Paused {
		return ErrChanged
	}
	if err := w.writeRegional(ctx); err != nil {
		return err
	}
	if err := outwaitReplication(ctx, to, options.Say); err != nil {
		return err
	}
	if err := to.Control.EndArrival(ctx, w.note); err != nil {
		return fmt.Errorf("end the copy: %w", err)
	}
	return nil
}

// outwaitReplication lets every region of a deployment hear what any of them has written. Items replicate in any order.
func outwaitReplication(ctx context.Context, e end, say func(string, ...any)) error {
	if e.Replicas <= 1 {
		return nil
	}
	say("waiting %v for the regions of %s to replicate", regions.MaxLag, e.Name)
	return stamp.Sleep(ctx, regions.MaxLag)
}
