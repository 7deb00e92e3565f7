package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"trawl/internal/state/content"
	"trawl/internal/state/records"
	"trawl/shared"
)

// verdict is what a reader does with an entry.
type verdict int

const (
	pass verdict = iota
	tell
	await
)

// tell turns the queue into events, and moves the places past what it is done with.
func (r *reading) tell(ctx context.Context, queue []entry) error {
	var versions []records.Version
	for _, e := range queue {
		if e.wanted {
			versions = append(versions, e.Version)
		}
	}
	resolved, err := r.feed.records.Resolve(ctx, versions)
	if err != nil {
		return err
	}
	halted, size := map[*log]bool{}, 0
	for _, e := range queue {
		if size > content.PageBytes {
			r.page.More = true
			break
		}
		var found records.Resolved
		v := pass
		if e.wanted {
			found, resolved = resolved[0], resolved[1:]
			v = r.judge(e, found)
		}
		if halted[e.log] || v == await && r.mustWait(e) {
			halted[e.log] = true
			r.page.Waiting = r.page.Waiting || !e.log.foreign
			continue
		}
		r.advance(e, v)
		if v == tell {
			if err := r.load(ctx, &found.Event); err != nil {
				return err
			}
			size += content.Size(&found.Event)
			found.Event.Cursor = string(r.places.cursor(r.ceilings))
			r.page.Events = append(r.page.Events, found.Event)
		}
	}
	r.page.More = r.page.More && len(halted) == 0
	return nil
}

// load puts an event's long values in place of their references. One that is lost for good must not stop the feed, so it counts as a gap.
func (r *reading) load(ctx context.Context, e *shared.Event) error {
	err := r.feed.records.Content.LoadEvent(ctx, e)
	if lost, ok := errors.AsType[*content.LostError](err); ok {
		r.page.Gap = fmt.Sprintf("%s is missing or damaged, so an event of %s %s names it in place of a value", lost.Address, e.Record.Type, e.Record.ID)
		return nil
	}
	return err
}

func (r *reading) judge(e entry, found records.Resolved) verdict {
	standing := found.Standing
	// The writer or replication may still bring what is missing.
	open := e.log.age(e.name) < stragglerLife
	switch {
	case standing == records.Whole:
		return tell
	case standing == records.ToldElsewhere:
		return pass
	case standing == records.Awaited && open, e.log.foreign && open:
		return await
	case found.OvertakenBy != "" && e.log.age(found.OvertakenBy) < stragglerLife:
		// However old the hint is, its version left the records only just now, and may be on its way to history.
		return await
	case standing != records.Alone:
		return pass
	case e.At < r.cutoff:
		// The version before it has expired, and the event with it.
		if r.query.After != "" && r.query.asOf == 0 {
			r.noteGap(e.At)
		}
		return pass
	}
	return tell
}

// mustWait reports whether the reader stops at an awaited entry, and does not go on with a straggler.
func (r *reading) mustWait(e entry) bool {
	if e.straggler != nil || r.beyondHorizon(e) {
		return false
	}
	stragglers := r.places.regions[e.log.region].stragglers
	known := slices.ContainsFunc(stragglers, func(s *straggler) bool { return s.name == e.name })
	// A reader that goes no further than now must not wait for minutes.
	full := len(stragglers) >= maxStragglers && r.query.asOf == 0
	return !known && (full || !e.log.foreign && e.log.age(e.name) < patience)
}

// beyondHorizon reports whether the entry is one that no event's cursor passes, so that it needs no straggler.
func (r *reading) beyondHorizon(e entry) bool { return timeOf(e.name) >= e.log.horizon }

func (r *reading) advance(e entry, v verdict) {
	at, age := r.places.regions[e.log.region], max(1, int(e.log.age(e.name)/time.Second))
	if s := e.straggler; s != nil {
		if v != await {
			s.entries.SetBit(&s.entries, e.index, 0)
		}
		if e.last {
			s.checked = age
		}
		return
	}
	if v == await && !r.beyondHorizon(e) {
		at.await(e.name, age, e.index)
	}
	at.key, at.read = e.name, e.index+1
	if e.last {
		at.read = 0
	}
}
