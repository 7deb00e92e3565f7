package frontier

import (
	"context"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
	"strings"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// stripes is how many partitions of the due index a shard's lanes are spread over. DynamoDB never splits a
// partition whose sort key only rises, so one alone would run hot.
const stripes = 4

// Forever is later than any due time.
const Forever = stamp.Time(math.MaxInt64)

// A lane's slot, its sort key in the due index, starts with one of these. Leased lanes sort first, so one
// read of a stripe shows both what is in flight and what is due.
const (
	slotLeased  = "leased"
	slotWaiting = "waiting"
)

// ailingMark ends the slot of an ailing lane.
const ailingMark = "#ailing"

// ailing reports whether the lane's next lease is likely to be spent waiting for a host that does not answer.
func (l *Lane) ailing() bool {
	return l.Down || l.Troubles > 1 || l.LastRequest != 0 && l.LastSuccess == 0
}

// Index implements table.Indexed.
func (l *Lane) Index(key table.Key) (stripe, slot string) {
	if h := l.Lease; h != nil {
		slot = table.Join(slotLeased, h.Expires.String(), h.Holder, h.Message, strconv.FormatInt(h.Cost, 10), h.Ends.String())
	} else if due := l.Due(Forever); due != 0 {
		slot = table.Join(slotWaiting, due.String())
	} else {
		return "", ""
	}
	if l.ailing() {
		slot += ailingMark
	}
	return stripeName(key.PK, crc32.ChecksumIEEE([]byte(key.SK))%stripes), slot
}

func stripeName(shard string, n uint32) string { return shard + "#" + strconv.Itoa(int(n)) }

// Listed is a lane as the due index shows it, which may be a little out of date.
type Listed struct {
	Host string
	// At is when it is due, or when its lease expires.
	At stamp.Time
	// Holder is empty for a lane that is not leased.
	Holder, Message string
	Cost            int64
	Ends            stamp.Time
	// Ailing is set when the host has not been answering.
	Ailing bool
}

// List returns the leased lanes and those due by a time: up to limit from each stripe.
func (s *Shard) List(ctx context.Context, until stamp.Time, limit int) ([]Listed, error) {
	var lanes []Listed
	for n := range uint32(stripes) {
		entries, err := s.store.Due(ctx, stripeName(s.name, n), table.Join(slotWaiting, until.String()), limit)
		if err != nil {
			return nil, fmt.Errorf("list due lanes: %w", err)
		}
		for _, e := range entries {
			parts := strings.Split(e.Slot, "#")
			lane := Listed{Host: strings.TrimPrefix(e.SK, lanePrefix), Ailing: strings.HasSuffix(e.Slot, ailingMark)}
			if len(parts) < 2 || lane.At.UnmarshalText([]byte(parts[1])) != nil {
				return nil, fmt.Errorf("lane %s has the unreadable slot %q", lane.Host, e.Slot)
			}
			if len(parts) >= 6 {
				lane.Holder, lane.Message = parts[2], parts[3]
				lane.Cost, _ = strconv.ParseInt(parts[4], 10, 64)
				_ = lane.Ends.UnmarshalText([]byte(parts[5])) // Both are only estimates.
			}
			lanes = append(lanes, lane)
		}
	}
	return lanes, nil
}

// Given is when a leased lane's lease was given.
func (s *Shard) Given(lease Listed) stamp.Time {
	return lease.At.Add(-leaseTime - s.crawl.Limits.Timeout - storeTime)
}
