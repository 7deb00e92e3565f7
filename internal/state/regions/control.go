// Package regions decides which region may work on a shard, and whether the crawl
// is paused. A global table can't lock across regions, so each shard has one
// owner at a time, and a change of owner waits out the replication lag.
package regions

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// Local is the region of a laptop, which owns every shard.
const Local = "local"

// Together reports whether two regions' items can reach each other by replication. A laptop's
// and a deployment's meet only in a crawl that was copied, where one of the two writes no more.
func Together(a, b string) bool { return (a == Local) == (b == Local) }

const (
	// MaxLag is the longest replication lag under which the promises hold.
	MaxLag = 30 * time.Second
	// MaxWork is the longest that a worker may go on with one message. The functions' timeouts enforce it.
	MaxWork = 150 * time.Second
	// Handover lets the old owner hear the news, finish, and be heard.
	Handover = 2*MaxLag + MaxWork
	// Gap is a break in heartbeats that a late tick can't explain.
	Gap = 150 * time.Second
	// Silence is how long an owner goes unheard before a standby takes over.
	Silence = 5 * time.Minute
	// DeployTime is how long a region that was never heard is taken to be on its way, as stacks are created one after another.
	DeployTime = 30 * time.Minute
	// viewAge is how long a reading of the control items is used.
	viewAge = time.Second
)

// Control reads and writes one crawl's control items. Its store is unmetered: a
// crawl that is out of budget must still be able to pause and to show that it lives.
type Control struct {
	store        table.Store
	crawl        *crawl.Crawl
	region, home string

	mu     sync.Mutex
	cached *View
}

// New returns the control of a crawl as seen from region. An empty home is learnt
// from the deployment's heartbeats, and failing that is region itself.
func New(store table.Store, c *crawl.Crawl, region, home string) *Control {
	return &Control{store: store, crawl: c, region: region, home: home}
}

type pause struct {
	Paused bool       `json:"paused"`
	At     stamp.Time `json:"at"`
}

// Repair asks for the frontier to be checked.
type Repair struct {
	At stamp.Time `json:"at"`
	// Since is from when stored pages are fetched again; zero is none.
	Since stamp.Time `json:"since,omitempty"`
	// Foreign narrows that to the pages that another region stored.
	Foreign bool `json:"foreign,omitempty"`
}

type repairs struct {
	Repairs []Repair `json:"repairs"`
}

// remember adds a repair to a short list. The oldest is folded into the next, not lost.
func remember(list []Repair, r Repair) []Repair {
	list = append(slices.Clone(list), r)
	if len(list) > 6 {
		list[1].Since = stamp.Earliest(list[0].Since, list[1].Since)
		list = list[1:]
	}
	return list
}

func (c *Control) key(parts ...string) table.Key {
	return table.Key{PK: c.crawl.Name, SK: table.Join(parts...)}
}

// View returns the control items, read at most a second ago.
func (c *Control) View(ctx context.Context) (*View, error) {
	c.mu.Lock()
	cached := c.cached
	c.mu.Unlock()
	if cached != nil && stamp.Now() < cached.read.Add(viewAge) {
		return cached, nil
	}
	return c.refresh(ctx)
}

func (c *Control) refresh(ctx context.Context) (*View, error) {
	v := &View{Region: c.region, Home: c.home, Heartbeats: map[string]Heartbeat{}, owners: map[string]owner{}, read: stamp.Now()}
	items, err := c.store.Range(ctx, table.Control, table.Range{PK: c.crawl.Name})
	if err != nil {
		return nil, err
	}
	for _, it := range items {
		if err := v.add(it); err != nil {
			return nil, err
		}
	}
	if v.Home == "" {
		v.Home = c.region
	}
	v.Shifts = v.shiftsOf(c.crawl)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cached = v
	return v, nil
}

func (v *View) add(it table.Item) (err error) {
	switch kind, name, _ := strings.Cut(it.SK, "#"); kind {
	case "pause":
		var p pause
		p, err = value[pause](it)
		v.Paused, v.pauseToken = p.Paused, it.Token
	case "copy":
		v.Arriving, err = value[Arrival](it)
	case "delete":
		v.deletion, err = value[deletion](it)
	case "repair":
		v.requested, err = value[repairs](it)
	case "owner":
		v.owners[name], err = value[owner](it)
	case "heartbeat":
		v.Heartbeats[name], err = value[Heartbeat](it)
		if v.Home == "" {
			v.Home = v.Heartbeats[name].Home
		}
	}
	return err
}

func value[T any](it table.Item) (zero T, err error) {
	row, err := table.Decode[T](it)
	if err != nil {
		return zero, err
	}
	return row.Value, nil
}

// update changes a control item, and makes the change visible to this worker at once.
func update[T any](ctx context.Context, c *Control, key table.Key, change func(*T) bool) error {
	_, err := table.Of[T]{Store: c.store, Table: table.Control}.Update(ctx, key, func(row *table.Row[T]) (bool, error) {
		return change(&row.Value), nil
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cached = nil
	return err
}

// SetPaused pauses or resumes the crawl in every region.
func (c *Control) SetPaused(ctx context.Context, paused bool) error {
	return update(ctx, c, c.key("pause"), func(p *pause) bool {
		*p = pause{Paused: paused, At: stamp.Now()}
		return true
	})
}

// RequestRepair has each shard's owner repair it.
func (c *Control) RequestRepair(ctx context.Context, since stamp.Time) error {
	return update(ctx, c, c.key("repair"), func(r *repairs) bool {
		r.Repairs = remember(r.Repairs, Repair{At: stamp.Now(), Since: since})
		return true
	})
}
