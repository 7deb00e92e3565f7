package budget

import (
	"context"
	"math"
	"time"
)

// A budget in dollars is a second gate before the same writes. What is left of it is expressed in write units, so
// that claim, store and status need to know of one budget only. Time and reads are known only once they are spent,
// and other workers' only once they have reported them, so unlike the budget of writes it is not exact.

// The crawl file's keys, for messages.
const (
	WritesKey  = "budget.writes_per_day"
	DollarsKey = "budget.dollars_per_day"
)

const (
	// dollarsMargin is the part of the share that is held back for what is spent before it is known.
	dollarsMargin = 0.02
	// A worker reports its usage once that is worth settleAt of the share.
	settleAt = 0.005
)

// Dollars is a region's budget in dollars.
type Dollars struct {
	// Share is the region's part of what the day's budget leaves after the fixed cost. It may be zero.
	Share float64
	// Unit is the price of one billed write unit, and Usage prices everything else.
	Unit  float64
	Usage func(Usage) float64
}

func (d *Dollars) units(dollars float64) int64 { return int64(min(max(0, dollars/d.Unit), Unlimited)) }

// dailyDollars is the write units that a whole day's dollars would buy.
func (m *Meter) dailyDollars() int64 {
	d := m.config.Dollars
	if d == nil {
		return Unlimited
	}
	return d.units(d.Share * (1 - dollarsMargin))
}

// dollarsSpent is what the region has spent today, as far as this worker knows. The caller holds mu.
func (m *Meter) dollarsSpent() float64 {
	d, used := m.config.Dollars, m.counted
	used.Add(m.posting)
	used.Add(m.usage)
	return float64(m.counter-m.left)*d.Unit + d.Usage(used)
}

// dollarsLeft is the write units that the rest of today's dollars would buy. The caller holds mu.
func (m *Meter) dollarsLeft() int64 {
	d := m.config.Dollars
	if d == nil {
		return Unlimited
	}
	return d.units(d.Share*(1-dollarsMargin) - m.dollarsSpent())
}

// affordDollars refuses writes that the budget in dollars has no room for. Giving back a lease always has room.
func (m *Meter) affordDollars(ctx context.Context, units int64) error {
	if m.config.Dollars == nil || ctx.Value(closingKey{}) != nil {
		return nil
	}
	if err := m.refresh(ctx); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case units <= m.dollarsLeft():
	case m.overdrawn+units <= m.config.Allowance:
		m.overdrawn += units
	default:
		return ErrSpent
	}
	return nil
}

// Settle reports this worker's usage now, if other workers would otherwise misjudge a budget in
// dollars. If that fails the usage is kept for the next report, so there is no error to handle.
func (m *Meter) Settle(ctx context.Context) {
	d := m.config.Dollars
	if d == nil || d.Share == 0 {
		return
	}
	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	m.mu.Lock()
	day, owed := m.roll(), d.Usage(m.usage)
	// The fee of a report that lost its race is paid with this one.
	fee := int64(m.config.Replicas) + max(0, -m.left)
	m.mu.Unlock()
	if owed < max(settleAt*d.Share, minBlock*d.Unit) {
		return
	}
	if row, err := m.read(ctx, day); err == nil && row.Value.Writes+fee <= m.ceiling(Closing(ctx)) {
		_ = m.post(ctx, row, fee)
	}
}

// UnitsOfWaiting is what keeping claim and fetch up for a time takes of Remaining. It is zero without a budget in dollars.
func (m *Meter) UnitsOfWaiting(wait time.Duration) int64 {
	d := m.config.Dollars
	if d == nil {
		return 0
	}
	return int64(math.Ceil(d.Usage(Usage{InvocationMillis: wait.Milliseconds(), ClaimMillis: wait.Milliseconds()}) / d.Unit))
}

// DailyKey names the budget that allows a whole day fewer writes.
func (m *Meter) DailyKey() string {
	if m.dailyDollars() < m.dailyWrites() {
		return DollarsKey
	}
	return WritesKey
}

// Tightest names the budget that had less left when Remaining was last called, and
// returns the larger part that was then spent of either, from 0 to 1.
func (m *Meter) Tightest(ctx context.Context) (key string, used float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	key, used = WritesKey, 1
	if share := m.config.Share; share > 0 {
		used = float64(share-m.writesLeft(ctx)) / float64(share)
	}
	d := m.config.Dollars
	switch {
	case d == nil:
		return key, used
	case d.Share == 0:
		return DollarsKey, 1
	case m.dollarsLeft() < m.writesLeft(ctx):
		key = DollarsKey
	}
	return key, max(used, min(1, m.dollarsSpent()/d.Share))
}
