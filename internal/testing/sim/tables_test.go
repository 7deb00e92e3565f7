package sim

import (
	"context"
	"errors"
	"strings"
	"time"

	"trawl/internal/ops/deploy"
	blobs "trawl/internal/port/blob/memory"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state/regions"
	"trawl/internal/state/visits"
)

// region is one replica of the tables, and the functions that use it.
type region struct {
	world  *world
	name   string
	tables *memory.Store
	blobs  *blobs.Store
	// written holds when each item was last written anywhere: the last writer wins.
	written map[address]time.Time
	// index holds recent answers of the due index, which may be given again.
	index map[string]indexAnswer
	// life ends when the region goes down.
	life      context.Context
	goDown    func()
	processes int
	// parked holds the replication that waits for a link to heal.
	parked []func()
}

type address struct {
	table table.Name
	table.Key
}

type indexAnswer struct {
	at      time.Time
	entries []table.Entry
}

// written is a write as DynamoDB saw it.
type written struct {
	address
	region   *region
	old, new table.Item
	refused  bool
	// units is for one replica, without the index.
	units int
}

// holdsTimes reports whether the item is a record or a group of visits.
func (e written) holdsTimes() bool {
	return e.table == table.Records || strings.HasPrefix(e.PK, visits.Prefix("sim"))
}

func (w *world) addRegion(name string) *region {
	r := &region{world: w, name: name, tables: memory.New(), blobs: blobs.New(), written: map[address]time.Time{}, index: map[string]indexAnswer{}}
	r.life, r.goDown = context.WithCancel(w.ctx)
	w.regions = append(w.regions, r)
	return r
}

// port is a process's way to its region's tables, with latency and faults.
type port struct{ *process }

// travel is one leg of a call. A write takes one each way, so rivals can get in
// between a read and the write that depends on it.
func (p *port) travel() error {
	w := p.region.world
	d := w.between(time.Millisecond, 8*time.Millisecond)
	if w.suffers(func(f faults) float64 { return f.stall }) {
		d = w.between(time.Second, 20*time.Second)
	}
	if !sleep(p.ctx, d) || p.dead() {
		return errDead
	}
	return nil
}

func (p *port) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	p.authorise(name, deploy.GetItems)
	if err := p.travel(); err != nil {
		return nil, err
	}
	return p.region.tables.Get(context.WithoutCancel(ctx), name, keys)
}

func (p *port) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	p.authorise(name, deploy.Query)
	if err := p.travel(); err != nil {
		return nil, err
	}
	return p.region.tables.Range(context.WithoutCancel(ctx), name, r)
}

func (p *port) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	p.authorise(name, deploy.Scan)
	if err := p.travel(); err != nil {
		return nil, table.Key{}, err
	}
	return p.region.tables.Scan(context.WithoutCancel(ctx), name, prefix, after)
}

func (p *port) Due(ctx context.Context, stripe, upTo string, limit int) ([]table.Entry, error) {
	p.authorise(table.Frontier, deploy.QueryDue)
	if err := p.travel(); err != nil {
		return nil, err
	}
	r := p.region
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	if last := r.index[stripe]; time.Since(last.at) < 400*time.Millisecond {
		return last.entries, nil
	}
	entries, err := r.tables.Due(ctx, stripe, upTo, limit)
	r.index[stripe] = indexAnswer{time.Now(), entries}
	return entries, err
}

// Write applies the writes one by one in any order, and may die between two.
func (p *port) Write(_ context.Context, name table.Name, writes []table.Write) []error {
	p.authoriseWrites(name, writes)
	w := p.region.world
	outcomes := table.Refuse(writes, errDead)
	if p.travel() != nil {
		return outcomes
	}
	first := w.intN(len(writes))
	for n := range writes {
		// The adapter has 16 writes in flight.
		if n%16 == 0 && n > 0 && !sleep(p.ctx, w.between(4*time.Millisecond, 8*time.Millisecond)) {
			return outcomes
		}
		if w.suffers(func(f faults) float64 { return f.crash }) {
			w.trace("%s crashes", p.name)
			p.kill()
		}
		if p.dead() {
			return outcomes
		}
		i := (first + n) % len(writes)
		switch unconfirmed := w.suffers(func(f faults) float64 { return f.unconfirmed }); {
		case w.suffers(func(f faults) float64 { return f.throttle }):
			outcomes[i] = table.ErrThrottled
		case unconfirmed && w.chance(0.5):
			outcomes[i] = table.ErrUnknown
		default:
			outcomes[i] = p.apply(name, writes[i])
			if unconfirmed {
				outcomes[i] = table.ErrUnknown
			}
		}
	}
	if err := p.travel(); err != nil {
		return table.Refuse(writes, err)
	}
	return outcomes
}

// apply writes one item, bills it by what the table holds, and replicates it.
func (p *port) apply(name table.Name, write table.Write) error {
	r, w := p.region, p.region.world
	w.mu.Lock()
	defer w.mu.Unlock()
	old, _ := r.tables.Get(context.Background(), name, []table.Key{write.Key})
	err := r.tables.Write(context.Background(), name, []table.Write{write})[0]
	if err != nil && !errors.Is(err, table.ErrConflict) {
		w.t.Errorf("%s: %v", p.name, err)
	}
	event := written{address: address{name, write.Key}, region: r, old: old[0], new: write.Item, refused: err != nil}
	if write.Delete {
		event.new = table.Item{Key: write.Key}
	}
	event.units = table.WriteUnits(max(event.old.Size(), event.new.Size()))
	if w.tracing {
		w.trace("%s %s %s %s refused=%t %s", p.name, name, write.PK, write.SK, event.refused, event.new.Body)
	}
	// Heartbeats and owners are the documented allowance outside the budget.
	if name != table.Control || write.PK != w.crawl.Name {
		w.bills[time.Now().UTC().Format(time.DateOnly)] += event.billed(len(w.regions))
	}
	if w.watch != nil {
		w.watch(event)
	}
	if err == nil && name.Global() {
		r.replicate(event)
	}
	return err
}

func (e written) billed(replicas int) int64 {
	if e.refused || !e.table.Global() {
		return int64(e.units)
	}
	return int64((e.units + e.indexUnits()) * replicas)
}

func (e written) indexUnits() int {
	if e.refused || e.old.Slot == e.new.Slot {
		return 0
	}
	return min(len(e.old.Slot), 1) + min(len(e.new.Slot), 1)
}

// replicate sends an item to each other region after a lag of its own, so that
// items overtake each other. The caller holds the world's lock.
func (r *region) replicate(e written) {
	w := r.world
	if len(w.regions) == 1 {
		return
	}
	at := time.Now()
	if !at.After(r.written[e.address]) {
		at = r.written[e.address].Add(1)
	}
	r.written[e.address] = at
	for _, to := range w.regions {
		if to == r {
			continue
		}
		var send func()
		send = func() {
			lag := time.Duration(w.random.Int64N(int64(time.Second)))
			if w.random.IntN(4) == 0 {
				lag = time.Duration(w.random.Int64N(int64(regions.MaxLag)))
			}
			time.AfterFunc(lag, func() {
				w.mu.Lock()
				defer w.mu.Unlock()
				if w.cut[r] || w.cut[to] {
					to.parked = append(to.parked, send)
				} else if at.After(to.written[e.address]) {
					to.written[e.address] = at
					to.tables.Set(e.table, e.new)
				}
			})
		}
		send()
	}
}

// isolate cuts the region's replication, both ways. With down, its functions stop too.
func (r *region) isolate(down bool) {
	r.world.trace("%s is cut off, down=%t", r.name, down)
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	r.world.cut[r] = true
	if down {
		r.goDown()
	}
}

// rejoin brings the region back, and with it every write that was held up.
func (r *region) rejoin() {
	w := r.world
	w.trace("%s is back", r.name)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.cut, r)
	if r.life.Err() != nil {
		r.life, r.goDown = context.WithCancel(w.ctx)
	}
	for _, other := range w.regions {
		for _, send := range other.parked {
			send()
		}
		other.parked = nil
	}
}

func (r *region) down() bool {
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	return r.life.Err() != nil
}
