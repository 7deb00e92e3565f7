package budget

import (
	"context"
	"errors"
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

const (
	// A worker reserves units from its region's counter in blocks: a sixteenth of what it has spent today,
	// within these bounds. One that dies with a block wastes little, and a busy one seldom writes the
	// counter.
	minBlock = 24
	maxBlock = 20_000
	// staleAfter is how long a reading of the counter is trusted.
	staleAfter = 2 * time.Second
	// With lastUnits or fewer left, a reading is trusted only for lastStaleAfter. Other workers could spend them
	// all within staleAfter, and claim would go on leasing pages that store has no units for.
	lastUnits      = 1000
	lastStaleAfter = 50 * time.Millisecond
	maxRaces       = 12
)

// margin is held back from the share twice: once for reservations that lose a race, which are billed but
// on no counter, and once for Closing writes.
func (m *Meter) margin() int64 {
	return min(max(m.config.Share/100, 40*int64(m.config.Replicas)), m.config.Share/8)
}

func (m *Meter) ceiling(ctx context.Context) int64 {
	if ctx.Value(closingKey{}) != nil {
		return m.config.Share - m.margin()
	}
	return m.dailyWrites()
}

// roll returns today, and drops the blocks of an earlier day. The caller holds mu.
func (m *Meter) roll() string {
	if day := stamp.Now().Day(); day != m.day {
		m.day, m.left, m.spent, m.counter, m.seenAt = day, 0, 0, 0, 0
		// Blocks that a lost race has enlarged would otherwise only grow, and be reserved and left unspent each day.
		m.counted, m.block = Usage{}, minBlock*int64(m.config.Replicas)
	}
	return m.day
}

// spend takes units from the worker's blocks, or says how many are missing.
func (m *Meter) spend(units int64) (day string, missing int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	day = m.roll()
	if m.left < units {
		return day, units - m.left
	}
	m.left -= units
	m.spent += units
	return day, 0
}

// take pays for units, and returns the day that was charged.
func (m *Meter) take(ctx context.Context, units int64) (string, error) {
	if day, missing := m.spend(units); missing == 0 {
		return day, nil
	}
	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	for races := 0; ; {
		day, missing := m.spend(units)
		if missing == 0 {
			return day, nil
		}
		err := m.reserve(ctx, day, missing)
		if err == nil {
			continue
		}
		races++
		if !worthRetrying(err) || races == maxRaces {
			return "", err
		}
		if err := stamp.BackOff(ctx, 4*time.Millisecond, races); err != nil {
			return "", err
		}
	}
}

func worthRetrying(err error) bool {
	return errors.Is(err, table.ErrConflict) || errors.Is(err, table.ErrThrottled) || errors.Is(err, table.ErrUnknown)
}

// reserve makes one attempt to add a block of at least missing units.
func (m *Meter) reserve(ctx context.Context, day string, missing int64) error {
	fee := int64(m.config.Replicas)
	need, ceiling := missing+fee, m.ceiling(ctx)

	m.mu.Lock()
	hopeless := m.fresh() && m.counter+need > ceiling && need > m.config.Allowance
	m.mu.Unlock()
	if hopeless {
		return ErrSpent
	}
	// Reading first means that a worker at the ceiling writes nothing at all.
	row, err := m.read(ctx, day)
	if err != nil {
		return err
	}
	room := ceiling - row.Value.Writes

	m.mu.Lock()
	spare := min(max(m.block, m.spent/16), maxBlock, max(room/16, m.spareFloor(row.Value.Writes+need)))
	block := min(need+spare, room)
	if room < need && need <= m.config.Allowance {
		block = need
		m.config.Allowance -= need
	}
	m.mu.Unlock()
	if block < need {
		return ErrSpent
	}
	return m.post(ctx, row, block)
}

// spareFloor keeps blocks from shrinking to nothing as the day's units run out, since each block costs a write of
// the counter. reserved is what the counter will hold without the spare units.
func (m *Meter) spareFloor(reserved int64) int64 {
	// An idle worker keeps its block, so a few full ones would hold all of a very small budget.
	floor := min(minBlock*int64(m.config.Replicas), m.dailyWrites()/16)
	// The floor stops short of the margin for Closing writes, which has to serve every worker.
	return max(0, min(floor, m.dailyWrites()-reserved))
}

// post writes the counter with units and this worker's usage added, and gives the worker those units. The
// write itself is charged to the worker, whether it wins or not.
func (m *Meter) post(ctx context.Context, row *table.Row[Counter], units int64) error {
	m.mu.Lock()
	used := m.usage
	if m.lean != 0 {
		row.Value.Revisiting = m.lean > 0
	}
	m.usage, m.posting, m.lean = Usage{}, used, 0
	m.mu.Unlock()

	row.Value.record(units, used, stamp.Now())
	lost, err := m.counters.Put(ctx, row)
	if len(lost) > 0 {
		err = table.ErrConflict
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	today := row.Value.Day == m.day
	m.posting = Usage{}
	if today && !errors.Is(err, table.ErrThrottled) {
		m.left -= int64(m.config.Replicas)
	}
	if err != nil {
		m.usage.Add(used)
		if len(lost) > 0 {
			m.block = min(m.block*2, maxBlock)
		}
		return fmt.Errorf("count writes against the budget: %w", err)
	}
	if today {
		m.left += units
		m.counter, m.counted = row.Value.Writes, row.Value.Usage
	}
	return nil
}

func (m *Meter) fresh() bool { return stamp.Now() < m.seenAt.Add(staleAfter) }

func (m *Meter) read(ctx context.Context, day string) (*table.Row[Counter], error) {
	row, err := m.counters.One(ctx, table.Key{PK: counterPartition(m.config.Crawl), SK: table.Join(day, m.config.Region)})
	if err != nil {
		return nil, err
	}
	row.Value.Day, row.Value.Region, row.Value.Replicas = day, m.config.Region, m.config.Replicas
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Value(freeKey{}) == nil {
		m.usage.Reads++
	}
	if day == m.day {
		m.counter, m.counted, m.seenAt = row.Value.Writes, row.Value.Usage, stamp.Now()
	}
	return row, nil
}

// refresh reads the counter, unless that was done just now.
func (m *Meter) refresh(ctx context.Context) error {
	m.mu.Lock()
	day, fresh := m.roll(), m.fresh()
	if room := m.dailyWrites() - m.counter; room > 0 && room <= lastUnits {
		fresh = stamp.Now() < m.seenAt.Add(lastStaleAfter)
	}
	m.mu.Unlock()
	if fresh {
		return nil
	}
	_, err := m.read(ctx, day)
	return err
}

// Remaining is how many units this worker could still get today, by the tighter of the two budgets.
func (m *Meter) Remaining(ctx context.Context) (int64, error) {
	if err := m.refresh(ctx); err != nil {
		return 0, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return min(m.writesLeft(ctx), m.dollarsLeft()), nil
}

// Written is the region's write units today, as last seen.
func (m *Meter) Written() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.counter
}

// writesLeft is what the budget of writes still allows. The caller holds mu.
func (m *Meter) writesLeft(ctx context.Context) int64 {
	return max(0, m.ceiling(ctx)-m.counter) + m.left
}

func (m *Meter) dailyWrites() int64 { return m.config.Share - 2*m.margin() }

// Daily is how many units a whole day allows for ordinary writes.
func (m *Meter) Daily() int64 { return min(m.dailyWrites(), m.dailyDollars()) }

// TakeTurn waits for this worker's other large jobs, until release is called. Side by
// side they would each get part of the last units, and none would finish.
func (m *Meter) TakeTurn() (release func()) {
	m.spender <- struct{}{}
	return func() { <-m.spender }
}

// Close gives back what is left of the worker's blocks, and reports its last usage.
// It follows the worker's last write.
func (m *Meter) Close(ctx context.Context) error {
	m.turn <- struct{}{}
	defer func() { <-m.turn }()
	for races := 1; ; races++ {
		m.mu.Lock()
		day, idle := m.roll(), m.spent == 0
		units := int64(m.config.Replicas) - m.left
		m.mu.Unlock()
		if idle {
			return nil
		}
		row, err := m.read(ctx, day)
		if err != nil || units > 0 && row.Value.Writes+units > m.ceiling(Closing(ctx)) {
			return err
		}
		// An unconfirmed refund is not repeated: twice would undercount.
		err = m.post(ctx, row, units)
		if !worthRetrying(err) || errors.Is(err, table.ErrUnknown) || races == maxRaces {
			return err
		}
		if err := stamp.BackOff(ctx, 4*time.Millisecond, races); err != nil {
			return err
		}
	}
}
