package frontier

import (
	"bytes"
	"context"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/regions"
)

// Activity is what keeps a shard from being copied to another store.
type Activity struct {
	// BusyUntil is when the last of its leases and locks expires. It may be in the past.
	BusyUntil stamp.Time
	// Repairing is set while a repair is owed or unfinished. Neither the request for it nor its scan would hold in another store.
	Repairing bool
}

// Activity reads the shard's lanes and its plan.
func (s *Shard) Activity(ctx context.Context, repairs []regions.Repair) (a Activity, _ error) {
	row, err := s.plans().One(ctx, s.planKey())
	if err != nil {
		return a, err
	}
	p := &row.Value
	_, owed := p.owed(repairs)
	a.Repairing = owed && row.Exists() || p.Walk != nil && p.Walk.Repair
	if p.Lock != nil {
		a.BusyUntil = p.Lock.Until
	}
	lanes, err := s.Lanes(ctx)
	for i := range lanes {
		if lease := lanes[i].Lease; lease != nil {
			a.BusyUntil = max(a.BusyUntil, lease.Expires)
		}
	}
	return a, err
}

// ReplaceArchive returns the body of an item of the frontier, with the location of its archive file, if it has one, passed through replace.
func ReplaceArchive(it table.Item, replace func(location string) string) ([]byte, error) {
	if !strings.HasPrefix(it.SK, pagePrefix) || !bytes.Contains(it.Body, []byte(`"archive"`)) {
		return it.Body, nil
	}
	row, err := table.Decode[Page](it)
	if err != nil || row.Value.Archive == nil {
		return it.Body, err
	}
	row.Value.Archive.File = replace(row.Value.Archive.File)
	return table.Marshal(&row.Value)
}
