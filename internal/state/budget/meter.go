// Package budget keeps a crawl's writes, and its modelled bill, under their daily ceilings. The meter wraps
// the table port, so no code above it can write without paying first.
package budget

import (
	"context"
	"errors"
	"math"
	"sync"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// ErrSpent refuses a write that today's budget cannot pay for.
var ErrSpent = errors.New("today's budget is spent")

// Unlimited is the share of a crawl that has no budget. Its writes are still counted.
const Unlimited = math.MaxInt64 / 4

// Config says whose budget a meter spends.
type Config struct {
	Crawl, Region string
	// Share is the region's part of the day's billed write units.
	Share int64
	// Replicas is how many regions bill each write to a global table.
	Replicas int
	// Allowance is what an operator's command may write beyond the share.
	Allowance int64
	// Dollars is nil unless the crawl has a budget in dollars too.
	Dollars *Dollars
}

// Meter is a table.Store that charges each write before it is attempted.
type Meter struct {
	next     table.Store
	config   Config
	counters table.Of[Counter]

	// turn is held while reserving, so that two goroutines never race each other for the counter.
	turn chan struct{}
	// spender is held by a caller that must know that what Remaining reports stays its own.
	spender chan struct{}

	mu sync.Mutex
	// day is the UTC day that left, spent and counter are for.
	day string
	// left is what this worker has reserved and not spent. It is negative when refused writes cost more
	// than was paid.
	left  int64
	spent int64
	// counter is the region's counter as last seen, at seenAt.
	counter int64
	seenAt  stamp.Time
	// counted is the usage on that counter, and posting what is on its way there.
	counted, posting Usage
	// block is the least to reserve at a time. It grows when this worker loses races for the counter.
	block int64
	usage Usage
	// lean is how many more of the pages in hand, since the counter was last written, are revisits than are not.
	lean int
	// overdrawn is how much of the Allowance has been spent beyond the budget in dollars.
	overdrawn int64
}

// New wraps next.
func New(next table.Store, config Config) *Meter {
	config.Replicas = max(config.Replicas, 1)
	return &Meter{
		next: next, config: config, turn: make(chan struct{}, 1), spender: make(chan struct{}, 1),
		counters: table.Of[Counter]{Store: next, Table: table.Control},
		block:    minBlock * int64(config.Replicas),
	}
}

// Config returns what the meter was made with.
func (m *Meter) Config() Config { return m.config }

type closingKey struct{}

// Closing marks the writes that give back a lease or a lock. A small part of the
// budget is kept for them, so that a crawl which stops at its ceiling can go on
// at once when the budget renews.
func Closing(ctx context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(ctx), closingKey{}, true)
}

// Write charges for the writes and then attempts them. Those that the budget
// does not stretch to are refused with ErrSpent.
func (m *Meter) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	replicas := int64(1)
	if name.Global() {
		replicas = int64(m.config.Replicas)
	}
	charges := make([]int64, len(writes))
	var total int64
	for i, w := range writes {
		charges[i] = int64(w.Units()) * replicas
		total += charges[i]
	}
	var day string
	err := m.affordDollars(ctx, total)
	if err == nil {
		day, err = m.take(ctx, total)
	}
	if half := len(writes) / 2; errors.Is(err, ErrSpent) && half > 0 {
		// Write as many as the budget allows. Using up the last units also tells claim that there are
		// none.
		return append(m.Write(ctx, name, writes[:half]), m.Write(ctx, name, writes[half:])...)
	}
	if err != nil {
		return table.Refuse(writes, err)
	}
	outcomes := m.next.Write(ctx, name, writes)

	var refund int64
	var created Usage
	var refused []table.Key
	var paid []int64
	for i, err := range outcomes {
		switch {
		case err == nil && writes[i].If == "":
			created.noteCreated(name, &writes[i])
		case errors.Is(err, table.ErrThrottled):
			refund += charges[i]
		case errors.Is(err, table.ErrConflict):
			refused, paid = append(refused, writes[i].Key), append(paid, charges[i])
		}
	}
	refund -= m.surcharge(ctx, name, refused, paid)
	addToTally(ctx, total-refund)

	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage.Add(created)
	if m.day == day {
		m.left += refund
		m.spent -= refund
	}
	return outcomes
}

// surcharge is what refused writes cost beyond what was paid: DynamoDB bills
// them by the item that was in their way, whose size no one knew beforehand.
func (m *Meter) surcharge(ctx context.Context, name table.Name, keys []table.Key, paid []int64) int64 {
	if len(keys) == 0 {
		return 0
	}
	items, err := m.Get(ctx, name, keys)
	if err != nil {
		return 0
	}
	var owed int64
	for i, it := range items {
		owed += max(0, int64(table.WriteUnits(it.Size()))-paid[i])
	}
	return owed
}

// Count adds to the usage that the next reservation reports.
func (m *Meter) Count(used Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage.Add(used)
}

// Expect tells the meter what the next writes are for: so many pages, of which some are revisits.
func (m *Meter) Expect(pages, revisits int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lean += revisits - (pages - revisits)
}

type freeKey struct{}

// FreeReads marks reads that AWS would not bill, so that they are not counted.
func FreeReads(ctx context.Context) context.Context { return context.WithValue(ctx, freeKey{}, true) }

func (m *Meter) countReads(ctx context.Context, units float64) {
	if ctx.Value(freeKey{}) == nil {
		m.Count(Usage{Reads: units})
	}
}

// Get implements table.Store.
func (m *Meter) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	items, err := m.next.Get(ctx, name, keys)
	units := 0
	for _, it := range items {
		if len(it.Body) < 2048 {
			units++
		} else {
			units += table.ReadUnits(it.Size())
		}
	}
	m.countReads(ctx, float64(units))
	return items, err
}

// Range implements table.Store.
func (m *Meter) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	items, err := m.next.Range(ctx, name, r)
	m.countPage(ctx, items)
	return items, err
}

// Scan implements table.Store.
func (m *Meter) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	items, next, err := m.next.Scan(ctx, name, prefix, after)
	m.countPage(ctx, items)
	return items, next, err
}

func (m *Meter) countPage(ctx context.Context, items []table.Item) {
	size := 0
	for _, it := range items {
		size += it.Size()
	}
	m.countReads(ctx, float64(table.ReadUnits(size)))
}

// Due implements table.Store.
func (m *Meter) Due(ctx context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	entries, err := m.next.Due(ctx, stripe, upTo, limit)
	size := 0
	for _, e := range entries {
		size += table.Item{Key: e.Key, Stripe: stripe, Slot: e.Slot}.Size()
	}
	m.countReads(ctx, float64(table.ReadUnits(size))/2)
	return entries, err
}
