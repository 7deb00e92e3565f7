package sim

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/state"
)

var errDead = errors.New("the process is dead")

// faults holds the chance of each, per write or per message.
type faults struct {
	crash, unconfirmed, throttle, stall float64
	duplicate, delay, deadLetter        float64
}

// world is one seed's AWS and web.
type world struct {
	t    testing.TB
	seed uint64
	// mu guards everything below, and is never held across a sleep.
	mu     sync.Mutex
	random *rand.Rand
	faults faults
	crawl  *crawl.Crawl
	site   *site
	// script, if set, answers in place of site, and asked logs its requests.
	script script
	asked  []asked
	// machine is the folder that `trawl run` keeps its locks in.
	machine string
	regions []*region
	// cut holds the regions that replication does not reach.
	cut map[*region]bool
	// bills holds each day's write units.
	bills map[string]int64
	// watch, if set, sees each write that reaches a table, applied or refused.
	watch func(written)
	// outraced counts the invocations that failed for losing one race too often.
	outraced int
	// slots and pack size the fetch function.
	slots, pack int
	tracing     bool
	// quiet adds budget.rewrite_unchanged to a crawl file that does not mention it.
	quiet bool

	ctx     context.Context
	end     func()
	running sync.WaitGroup
}

func newWorld(t testing.TB, seed uint64) *world {
	w := &world{t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 1)), cut: map[*region]bool{}, bills: map[string]int64{}, slots: 3, pack: 4, machine: t.TempDir()}
	w.ctx, w.end = context.WithCancel(context.Background())
	return w
}

// stop ends every process, and waits for them.
func (w *world) stop() {
	w.end()
	w.running.Wait()
}

// deploy replaces the crawl file. Processes that are warm keep the old one until they are next used.
func (w *world) deploy(text string) {
	c, err := new(crawlfile.Loader).Parse("sim.yaml", []byte(text))
	if err != nil {
		w.t.Fatalf("%v\n%s", err, text)
	}
	if w.quiet && !strings.Contains(text, "rewrite_unchanged") {
		c.RewriteUnchanged = 30 * day
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.crawl = c
}

func (w *world) chance(p float64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.Float64() < p
}

// suffers draws one of the faults.
func (w *world) suffers(pick func(faults) float64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.Float64() < pick(w.faults)
}

func (w *world) setFaults(f faults) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.faults = f
}

func (w *world) intN(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.IntN(n)
}

// between is to the nanosecond, so that two events seldom tie and a seed replays.
func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.intN(int(most-least)))
}

// sleep reports false if the world ended first.
func (w *world) sleep(d time.Duration) bool { return sleep(w.ctx, d) }

func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

func (w *world) trace(format string, args ...any) {
	if w.tracing {
		fmt.Printf("%s %s\n", time.Now().UTC().Format("02 15:04:05.000"), fmt.Sprintf(format, args...))
	}
}

// process is one Lambda environment, or one `trawl run`. Once dead, all its ports fail.
type process struct {
	*state.State
	region *region
	name   string
	ctx    context.Context
	kill   func()
	// access is what its function's role allows. It is nil for a command.
	access map[table.Name][]deploy.TableCall
	// crashed is set when a page killed it.
	crashed atomic.Bool
}

func (r *region) newProcess(name string) *process {
	w := r.world
	w.mu.Lock()
	c, life := w.crawl, r.life
	r.processes++
	p := &process{region: r, access: deploy.TableAccess(name), name: fmt.Sprintf("%s/%s-%d", r.name, name, r.processes)}
	w.mu.Unlock()
	p.ctx, p.kill = context.WithCancel(life)
	p.State = state.New(c, state.Ports{Tables: &port{p}, Archive: bucket{r, p}, Secrets: clubSecret{}, Region: r.name, Home: w.regions[0].name, Replicas: len(w.regions)})
	return p
}

func (p *process) dead() bool { return p.ctx.Err() != nil }

// view is a pipeline that reads the region's replica without faults, latency or cost.
func (r *region) view() *state.State {
	return state.New(r.world.crawl, state.Ports{Tables: r.tables, Archive: bucket{region: r}, Region: r.name, Home: r.world.regions[0].name, Replicas: len(r.world.regions)})
}
