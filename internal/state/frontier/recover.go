package frontier

import (
	"context"
	"maps"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Recover prepares a shard for a worker that is starting. It takes back the
// leases of dead holders, and gives hosts that were down another try at once.
// When no other worker can be running, it also puts right what a crash did to the counts.
func (s *Shard) Recover(ctx context.Context, fate Fate, alone bool) error {
	job, err := s.plans().One(ctx, s.planKey())
	if err != nil {
		return err
	}
	crashed := job.Value.Lock != nil
	var hosts []string
	err = s.lanes.Each(ctx, table.Range{PK: s.name, Prefix: lanePrefix}, func(rows []*table.Row[Lane]) error {
		for _, row := range rows {
			if l := &row.Value; l.Lease != nil {
				if dead, blame := fate(l.Lease.Holder); dead {
					if err := s.Reclaim(ctx, row, blame); err != nil {
						return err
					}
				}
			}
			crashed, hosts = crashed || row.Value.CountsInDoubt, append(hosts, row.Value.Host)
		}
		return s.lanes.UpdateAll(ctx, rows, func(rows []*table.Row[Lane]) (changed []*table.Row[Lane], _ error) {
			for _, row := range rows {
				if s.refresh(&row.Value) {
					changed = append(changed, row)
				}
			}
			return changed, nil
		})
	})
	if err != nil || !crashed || !alone {
		return err
	}
	for _, host := range hosts {
		if err := s.adoptAndRecount(ctx, host); err != nil {
			return err
		}
	}
	return s.resetQuota(ctx)
}

// Fate says whether a holder is known to be dead, and whether its work may be to blame.
type Fate func(holder string) (dead, blame bool)

// refresh ends a back-off that the host did not ask for, and applies an edited rate. It reports whether
// the lane is now due sooner.
func (s *Shard) refresh(l *Lane) bool {
	before := l.Due(Forever)
	if l.Lease != nil || before <= stamp.Now() {
		return false
	}
	if !l.Asked {
		l.PausedUntil, l.Troubles = 0, min(l.Troubles, 1)
	}
	s.setNextRequest(l)
	return l.Due(Forever) < before
}

// adoptAndRecount gives an item to each entry that a crash left without one, so
// that the counts, and with them max_pages, are exact again.
func (s *Shard) adoptAndRecount(ctx context.Context, host string) error {
	err := s.chunks.Each(ctx, table.Range{PK: s.partition(host), Prefix: string(queueNew)}, func(chunks []*table.Row[chunk]) error {
		for _, c := range chunks {
			pages := map[table.Key]*table.Row[Page]{}
			entries, err := s.readEntries(ctx, []*table.Row[chunk]{c}, pages, nil)
			if err != nil {
				return err
			}
			var orphans []*table.Row[Page]
			for _, e := range entries[0] {
				if row := pages[e.key]; row.Value.State == "" {
					row.Value = Page{Request: e.Request, State: Pending, Due: c.Value.Due}
					orphans = append(orphans, row)
				}
			}
			if _, err := s.pages.items.Put(ctx, orphans...); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, err = s.lanes.Update(ctx, s.laneKey(host), func(row *table.Row[Lane]) (bool, error) {
		l := &row.Value
		counts, err := s.recount(ctx, host)
		changed := l.CountsInDoubt || !maps.Equal(counts, l.Counts)
		l.Counts, l.CountsInDoubt = counts, false
		return changed, err
	})
	return err
}
