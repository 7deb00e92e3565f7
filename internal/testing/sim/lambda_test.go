package sim

import (
	"context"
	"errors"
	"sync"
	"time"

	"trawl/internal/app/fetcher"
	"trawl/internal/app/wire"
	"trawl/internal/app/worker"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/fetch"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

const maxReceives = 3

// function is a Lambda function: warm environments, a timeout, and a concurrency.
type function struct {
	region  *region
	name    string
	timeout time.Duration
	slots   chan struct{}
	// start makes a new environment's handler.
	start func(*process) func(body []byte) error
	warm  []environment
}

type environment struct {
	*process
	handle func(body []byte) error
}

func (f *function) invoke(body []byte) error {
	w := f.region.world
	f.slots <- struct{}{}
	defer func() { <-f.slots }()
	var env environment
	w.mu.Lock()
	for len(f.warm) > 0 && env.process == nil {
		last := f.warm[len(f.warm)-1]
		if f.warm = f.warm[:len(f.warm)-1]; !last.dead() && last.Crawl == w.crawl {
			env = last
		}
	}
	w.mu.Unlock()
	if env.process == nil {
		env.process = f.region.newProcess(f.name)
		env.handle = f.start(env.process)
	}
	defer time.AfterFunc(f.timeout, env.kill).Stop()
	err := env.handle(body)
	if env.dead() {
		return errDead
	}
	if err != nil && !errors.Is(err, table.ErrConflict) {
		w.t.Errorf("%s failed for no injected reason: %v", env.name, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if f.warm = append(f.warm, env); err != nil {
		w.outraced++
	}
	return err
}

// send puts a message on the function's queue, which may repeat it, delay it past
// any lease, or dead-letter it and have it redriven much later.
func (f *function) send(from *process, content any) error {
	w := f.region.world
	body, err := table.Marshal(content)
	if w.suffers(func(f faults) float64 { return f.crash }) {
		from.kill()
	}
	if err != nil || !sleep(from.ctx, w.between(5*time.Millisecond, 20*time.Millisecond)) || from.dead() {
		return errors.Join(err, errDead)
	}
	for again := true; again; again = w.suffers(func(f faults) float64 { return f.duplicate }) {
		wait := w.between(10*time.Millisecond, 200*time.Millisecond)
		if w.suffers(func(f faults) float64 { return f.delay }) {
			wait = w.between(time.Second, 6*time.Minute)
		}
		if w.suffers(func(f faults) float64 { return f.deadLetter }) {
			if w.chance(0.5) {
				continue
			}
			wait = w.between(10*time.Minute, 25*time.Minute)
		}
		w.running.Go(func() { f.deliver(body, wait) })
	}
	return nil
}

func (f *function) deliver(body []byte, wait time.Duration) {
	for receives := 0; receives < maxReceives && f.region.world.sleep(wait); wait = f.timeout + 30*time.Second {
		if f.region.down() {
			continue
		}
		if receives++; f.invoke(body) == nil {
			return
		}
	}
}

func ignoreSpent(err error) error {
	if errors.Is(err, budget.ErrSpent) {
		return nil
	}
	return err
}

// deployment is a region's three functions, wired as the stack wires them.
type deployment struct {
	claim, fetch, store *function
	// spent is set while claim finds the budget spent.
	spent bool
}

func (r *region) runFunctions() *deployment {
	w, d := r.world, &deployment{}
	function := func(name string, timeout time.Duration, slots int, start func(*process) func([]byte) error) *function {
		return &function{region: r, name: name, timeout: timeout, slots: make(chan struct{}, slots), start: start}
	}
	d.store = function("store", deploy.StoreTimeout, w.slots, storeHandler)
	d.fetch = function("fetch", deploy.FetchTimeout, w.slots, d.fetchHandler)
	d.claim = function("claim", deploy.ClaimTimeout, 4, d.claimHandler)
	w.running.Go(func() {
		for wait := w.between(0, time.Minute); w.sleep(wait); wait = time.Minute {
			for again := !r.down(); again; again = w.suffers(func(f faults) float64 { return f.duplicate }) {
				w.running.Go(func() { _ = d.claim.invoke(nil) })
			}
		}
	})
	return d
}

func (d *deployment) claimHandler(p *process) func([]byte) error {
	w := p.region.world
	stage := &claim.Stage{
		Crawls: []*claim.Crawl{wire.Claim(p.State)}, Holder: "lambda", Slots: w.slots, Pack: w.pack, Paced: true, Fate: claim.NoFate, RevisitsUntil: frontier.Forever,
		Send: func(_ context.Context, batch *message.Pack) error { return d.fetch.send(p, batch) },
	}
	return func([]byte) error {
		if err := p.Control.Tick(p.ctx, ""); err != nil {
			return err
		}
		round := stage.Tick(p.ctx, deploy.Poll)[stage.Crawls[0]]
		w.mu.Lock()
		defer w.mu.Unlock()
		d.spent = round.Spent
		return round.Err
	}
}

func (d *deployment) fetchHandler(p *process) func([]byte) error {
	stage, err := fetcher.New(p.State, fetch.Config{Platform: stage.Lambda(),
		Client: p.client,
		Send:   func(_ context.Context, result *message.Result) error { return d.store.send(p, result) },
	})
	return func(body []byte) error {
		var batch message.Pack
		if err := errors.Join(err, table.Unmarshal(body, &batch)); err != nil {
			return err
		}
		failures := make([]error, len(batch.Leases))
		var group sync.WaitGroup
		for i := range batch.Leases {
			group.Go(func() { failures[i] = ignoreSpent(stage.Run(p.ctx, &batch.Leases[i])) })
		}
		group.Wait()
		return errors.Join(failures...)
	}
}

func storeHandler(p *process) func([]byte) error {
	return func(body []byte) error {
		var result message.Result
		if err := table.Unmarshal(body, &result); err != nil {
			return err
		}
		return ignoreSpent(wire.Store(p.State, stage.Lambda()).Apply(p.ctx, &result))
	}
}

// runWorker is `trawl run --aws` in a restart loop. Unlike a function it stores a batch in parts.
func (r *region) runWorker() {
	w := r.world
	// Dead holders are known only on their own machine.
	dead := map[string]bool{}
	fate := func(holder string) (bool, bool) { return dead[holder], true }
	w.running.Go(func() {
		for wait := w.between(0, time.Second); w.sleep(wait); {
			p, holder := r.newProcess("run"), table.NewID()
			run, err := worker.New(p.State, worker.Options{Holder: holder, Fate: fate, Client: p.client})
			if err == nil {
				_, err = run.Run(p.ctx)
			}
			if wait = w.between(time.Minute, 3*time.Minute); p.dead() {
				wait = w.between(time.Second, 10*time.Second)
			} else if err != nil {
				w.t.Errorf("%s failed for no injected reason: %v", p.name, err)
			}
			dead[holder] = true
		}
	})
}
