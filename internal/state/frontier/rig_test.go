package frontier

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state/regions"
)

const host = "shop.test"

// hooked lets a test step in just before a write.
type hooked struct {
	*memory.Store
	before func(table.Write) error
	// These count items.
	writes, reads int
}

func (h *hooked) Get(ctx context.Context, name table.Name, keys []table.Key) ([]table.Item, error) {
	h.reads += len(keys)
	return h.Store.Get(ctx, name, keys)
}

func (h *hooked) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	outcomes := make([]error, len(writes))
	for i, w := range writes {
		if h.before != nil {
			outcomes[i] = h.before(w)
		}
		h.writes++
		if outcomes[i] == nil {
			outcomes[i] = h.Store.Write(ctx, name, writes[i:i+1])[0]
		}
	}
	return outcomes
}

// once runs do before the next write whose sort key has the prefix.
func (h *hooked) once(prefix string, do func() error) {
	h.before = func(w table.Write) error {
		if !strings.HasPrefix(w.SK, prefix) {
			return nil
		}
		h.before = nil
		return do()
	}
}

// rig is one shard on a fake clock.
type rig struct {
	*Shard
	t     *testing.T
	table *hooked
}

func withRig(t *testing.T, settings string, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, table: &hooked{Store: memory.New()}}
		r.edit(settings)
		test(t, r)
	})
}

// edit starts a new worker with other settings.
func (r *rig) edit(settings string) {
	c, err := new(crawlfile.Loader).Parse("t.yaml", []byte("name: t\nseeds: [http://shop.test/]\n"+settings))
	r.ok(err)
	r.Shard = New(r.table, c)[0]
}

func (r *rig) ok(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func requests(paths ...string) (all []Request) {
	for _, path := range paths {
		all = append(all, Request{URL: "http://" + host + path})
	}
	return all
}

func (r *rig) admit(all ...Request) []Cut {
	r.t.Helper()
	cuts, err := r.Begin(LeaseRef{}).Admit(r.t.Context(), all)
	r.ok(err)
	return cuts
}

func (r *rig) lane() *table.Row[Lane] {
	rows, err := r.ReadLanes(r.t.Context(), []string{host})
	r.ok(err)
	return rows[0]
}

func (r *rig) page(path string) Page {
	page, err := r.Lookup(r.t.Context(), requests(path)[0])
	r.ok(err)
	return page
}

// lease does what claim does, and returns nil if nothing is due.
func (r *rig) lease(limit int) *Lease {
	r.t.Helper()
	ctx, lane := r.t.Context(), r.lane()
	if lane.Value.Lease != nil {
		r.ok(r.Reclaim(ctx, lane, true))
	}
	if due := lane.Value.Due(Forever); due == 0 || due > stamp.Now() {
		return nil
	}
	if lane.Value.Limit > 0 {
		limit = min(limit, lane.Value.Limit)
	}
	draft, err := r.Pop(ctx, lane, limit, Forever)
	r.ok(err)
	if draft == nil {
		return r.lease(limit)
	}
	won, err := r.Lease(ctx, []*Draft{draft}, "test", "epoch")
	r.ok(err)
	return &won[0].Lease
}

func (r *rig) start(lease *Lease) bool {
	started, err := r.Start(r.t.Context(), lease.LeaseRef)
	r.ok(err)
	return started
}

func paths(lease *Lease) (all []string) {
	for i := 0; lease != nil && i < len(lease.Tasks); i++ {
		all = append(all, strings.TrimPrefix(lease.Tasks[i].Request.URL, "http://"+host))
	}
	return all
}

func (r *rig) want(lease *Lease, want ...string) {
	r.t.Helper()
	if got := paths(lease); !slices.Equal(got, want) {
		r.t.Fatalf("the batch is %v, want %v", got, want)
	}
}

// observe gives each task the same result, a little apart.
func observe(lease *Lease, result Result) (outcomes []Outcome) {
	for _, task := range lease.Tasks {
		time.Sleep(10 * time.Millisecond)
		outcomes = append(outcomes, Outcome{Request: task.Request, Basis: task.Basis, At: stamp.Now(), Result: result})
	}
	return outcomes
}

func (r *rig) store(lease *Lease, outcomes []Outcome) {
	r.t.Helper()
	update := r.Begin(lease.LeaseRef)
	r.ok(update.Complete(r.t.Context(), outcomes))
	r.ok(update.Release(r.t.Context(), Report{}))
}

// finish fetches all that is due.
func (r *rig) finish() (fetched []string) {
	for lease := r.lease(MaxBatch); lease != nil; lease = r.lease(MaxBatch) {
		fetched = append(fetched, paths(lease)...)
		r.store(lease, observe(lease, Fetched))
	}
	slices.Sort(fetched)
	return fetched
}

// advance runs the plan to its end.
func (r *rig) advance(repairs ...regions.Repair) {
	step := Step{Fate: func(string) (bool, bool) { return false, false }, Repairs: repairs, Affordable: func(n int) int { return n }}
	for standing := (Standing{Worked: true}); standing.Worked; {
		var err error
		standing, err = r.Advance(r.t.Context(), step)
		r.ok(err)
	}
}

const pastExpiry = 5 * time.Minute
