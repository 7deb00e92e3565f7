package frontier

import (
	"context"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const walkSize = 500

// walk is a visit to every stored URL of a shard, in steps. After an edit it applies the new scope and
// revisit. A repair also rebuilds the hints: items replicate one by one, and tables are restored one by
// one, so any chunk or lane may be missing.
type walk struct {
	Repair bool `json:"repair,omitempty"`
	// Since is from when stored pages are fetched again; zero is none.
	Since stamp.Time `json:"since,omitempty"`
	// Foreign narrows that to the pages that another region stored.
	Foreign bool `json:"foreign,omitempty"`
	// Wider is set when a limit was raised, so pages whose links it cut are fetched again.
	Wider bool `json:"wider,omitempty"`

	// Scanned is set once every host has a lane; until then Scan is the cursor.
	Scanned bool      `json:"scanned,omitempty"`
	Scan    table.Key `json:"scan,omitzero"`
	// Host is the lane being walked, After the last key done in it, and Counts its total so far.
	Host   string `json:"host,omitempty"`
	After  string `json:"after,omitempty"`
	Counts Counts `json:"counts,omitempty"`

	// region is where this step runs.
	region string
	// allowed is how many more pages this step may rewrite.
	allowed int
}

// restart returns the next walk, widened to also do what w, if unfinished, was for.
func (w *walk) restart(next walk) *walk {
	if w != nil {
		next.Foreign = (next.Foreign || next.Since == 0) && (w.Foreign || w.Since == 0)
		next.Repair, next.Wider, next.Since = next.Repair || w.Repair, next.Wider || w.Wider, stamp.Earliest(next.Since, w.Since)
	}
	next.Scanned = !next.Repair
	return &next
}

// walk goes on with the plan's walk for one step, in which it rewrites up to about limit pages.
func (s *Shard) walk(ctx context.Context, p *plan, limit int) error {
	w, until := p.Walk, stamp.Now().Add(stepTime)
	w.allowed = limit
	for stamp.Now() < until && w.allowed > 0 {
		step := s.walkPages
		if !w.Scanned {
			step = s.findLanes
		}
		ended, err := step(ctx, w)
		if err != nil {
			return fmt.Errorf("walk shard %s: %w", s, err)
		}
		if !ended {
			continue
		}
		if err := s.resetQuota(ctx); err != nil {
			return err
		}
		p.Walk = nil
		if w.Repair {
			p.RepairedBy = stamp.Now()
		}
		break
	}
	return nil
}

// findLanes creates the lanes that some items lack.
func (s *Shard) findLanes(ctx context.Context, w *walk) (ended bool, err error) {
	items, next, err := s.store.Scan(ctx, table.Frontier, s.partition(""), w.Scan)
	if err != nil {
		return false, err
	}
	var hosts []string
	for i, it := range items {
		if host := s.hostOf(it.Key); isHost(host) && (i == 0 || it.PK != items[i-1].PK) {
			hosts = append(hosts, host)
		}
	}
	lanes, err := s.ReadLanes(ctx, hosts)
	if err != nil {
		return false, err
	}
	missing := wakes{}
	for i, lane := range lanes {
		if !lane.Exists() {
			missing.of(hosts[i])
		}
	}
	if _, err := s.wake(ctx, missing, ""); err != nil {
		return false, err
	}
	w.Scan, w.Scanned = next, next == table.Key{}
	return false, nil
}

// walkPages handles the next few URLs, and moves on to the next lane after the last.
func (s *Shard) walkPages(ctx context.Context, w *walk) (ended bool, err error) {
	if w.Host != "" {
		size := min(walkSize, w.allowed)
		rows, err := s.pages.Range(ctx, table.Range{PK: s.partition(w.Host), Prefix: pagePrefix, After: w.After, Limit: size})
		if err != nil {
			return false, err
		}
		now := stamp.Now()
		err = s.revisePages(ctx, rows, func(p *Page, at located) (*entry, bool) {
			next, write := s.reconcile(w, p, at, now)
			if write {
				w.allowed--
			}
			return next, write
		})
		if err != nil {
			return false, err
		}
		for _, row := range rows {
			w.Counts.count(&row.Value, 1)
			w.After = row.SK
		}
		if len(rows) == size {
			return false, nil
		}
		if err := s.closeLane(ctx, w); err != nil {
			return false, err
		}
	}
	next, err := s.lanes.Range(ctx, table.Range{PK: s.name, Prefix: lanePrefix, After: lanePrefix + w.Host, Limit: 1})
	if err != nil || len(next) == 0 {
		return err == nil, err
	}
	w.Host, w.After, w.Counts = next[0].Value.Host, "", nil
	return false, nil
}

// closeLane ends a repair of one lane: it wakes it if it has chunks, and sets its counts.
func (s *Shard) closeLane(ctx context.Context, w *walk) error {
	if !w.Repair {
		return nil
	}
	_, err := s.lanes.Update(ctx, s.laneKey(w.Host), func(row *table.Row[Lane]) (bool, error) {
		l := &row.Value
		l.Host, l.Counts, l.CountsInDoubt = w.Host, w.Counts, l.Lease != nil
		return true, s.readDueTimes(ctx, l)
	})
	return err
}

// revisePages edits stored pages outside any lease.
func (s *Shard) revisePages(ctx context.Context, rows []*table.Row[Page], change func(*Page, located) (*entry, bool)) error {
	requests := make([]located, len(rows))
	for i, row := range rows {
		var err error
		requests[i], err = s.locate(row.Value.Request)
		if err != nil {
			return err
		}
	}
	return s.Begin(LeaseRef{}).apply(ctx, rows, func(i int, row *table.Row[Page]) (*entry, bool) {
		if !row.Exists() {
			return nil, false
		}
		return change(&row.Value, requests[i])
	})
}

// reconcile decides what one page needs from a walk.
func (s *Shard) reconcile(w *walk, p *Page, at located, now stamp.Time) (*entry, bool) {
	doubted := w.Since != 0 && p.Stored >= w.Since && (!w.Foreign || p.Region != w.region)
	cut := p.Marked(GroupCut, ReasonMaxDepth) || p.Marked(GroupCut, ReasonMaxPages)
	keptOut := p.State == Skipped && (p.Reason == ReasonOutOfScope || p.Reason == ReasonPrivate || p.Reason == ReasonMaxDepth)
	if doubted && !p.retired() || w.Wider && (cut || p.Reason == ReasonMaxPages) || keptOut && s.Refusal(&p.Request, at.url) == (Refusal{}) {
		return reopened(p, at, now), true
	}
	write := p.queue() == queueRevisit && s.reschedule(p, at.url)
	if p.Due == 0 || !write && !w.Repair {
		return nil, write
	}
	next := &entry{located: at, queue: p.queue(), due: roundedUp(p.Due, now)}
	if write {
		next.again = max(now, p.Observed+1)
	}
	if p.State == Pending && p.Attempts == 0 {
		next.queue = queueNew
	}
	return next, write
}

// roundedUp rounds a due time up so that scattered pages share chunks. An entry
// that is later than its URL is still kept.
func roundedUp(due, now stamp.Time) stamp.Time {
	if due <= now {
		return now
	}
	step := time.Second
	for step*32 < due.Sub(now) {
		step *= 2
	}
	return stamp.Of(due.Std().Add(step - 1).Truncate(step))
}
