package sim

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/aws/aws-lambda-go/events"

	lambda "trawl/internal/app/function"
	"trawl/internal/app/function/claimfunc"
	"trawl/internal/app/function/fetchfunc"
	"trawl/internal/app/function/storefunc"
	"trawl/internal/app/worker"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/state"
)

const maxReceives = 3

// function is a Lambda function: warm environments, a timeout, and a concurrency.
type function struct {
	region  *region
	name    string
	timeout time.Duration
	slots   chan struct{}
	// waiting counts the invocations that wait for a slot.
	waiting atomic.Int64
	// start makes a new environment's handler.
	start func(*process) func(body []byte) error
	warm  []environment
	// billed adds up the invocations' nanoseconds.
	billed atomic.Int64
}

type environment struct {
	*process
	handle func(body []byte) error
}

func (f *function) invoke(body []byte) error {
	w := f.region.world
	f.waiting.Add(1)
	f.slots <- struct{}{}
	f.waiting.Add(-1)
	defer func() { <-f.slots }()
	var env environment
	w.mu.Lock()
	for len(f.warm) > 0 && env.process == nil {
		last := f.warm[len(f.warm)-1]
		f.warm = f.warm[:len(f.warm)-1]
		if !last.dead() && last.Crawl == w.crawl {
			env = last
		}
	}
	w.mu.Unlock()
	if env.process == nil {
		env.process = f.region.newProcess(f.name)
		env.handle = f.start(env.process)
	}
	defer time.AfterFunc(f.timeout, env.kill).Stop()
	began := time.Now()
	err := env.handle(body)
	f.billed.Add(int64(time.Since(began)))
	if env.dead() {
		return errDead
	}
	if err != nil && !errors.Is(err, table.ErrConflict) {
		w.t.Errorf("%s failed for no injected reason: %v", env.name, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	f.warm = append(f.warm, env)
	if err != nil {
		w.outraced++
	}
	return err
}

// sender is a function's queue as one process reaches it.
type sender struct {
	from *process
	to   *function
}

// Send puts a message on the function's queue, which may repeat it, delay it past
// any lease, or dead-letter it and have it redriven much later.
func (s sender) Send(_ context.Context, body []byte) error {
	w, from, f := s.to.region.world, s.from, s.to
	if w.suffers(func(f faults) float64 { return f.crash }) {
		from.kill()
	}
	if !sleep(from.ctx, w.between(5*time.Millisecond, 20*time.Millisecond)) || from.dead() {
		return errDead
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
		receives++
		if f.invoke(body) == nil {
			return
		}
	}
}

// deployment is a region's three functions, wired as the stack wires them.
type deployment struct {
	claim, fetch, store *function
	// metrics holds the latest value of each metric.
	metrics map[string]any
}

// deployFunctions creates the functions, with no schedule.
func (r *region) deployFunctions() *deployment {
	w, d := r.world, &deployment{metrics: map[string]any{}}
	function := func(name string, timeout time.Duration, slots int, start func(*process) func([]byte) error) *function {
		return &function{region: r, name: name, timeout: timeout, slots: make(chan struct{}, slots), start: start}
	}
	d.store = function("store", deploy.StoreTimeout, w.slots, d.storeHandler)
	d.fetch = function("fetch", deploy.FetchTimeout, w.slots, d.fetchHandler)
	d.claim = function("claim", deploy.ClaimTimeout, 4, d.claimHandler)
	return d
}

func (r *region) runFunctions() *deployment {
	w, d := r.world, r.deployFunctions()
	w.running.Go(func() {
		for wait := w.between(0, time.Minute); w.sleep(wait); wait = time.Minute {
			for again := !r.down(); again; again = w.suffers(func(f faults) float64 { return f.duplicate }) {
				w.running.Go(func() { _ = d.claim.invoke(nil) })
			}
		}
	})
	return d
}

// Write takes a line of metrics, as CloudWatch would.
func (d *deployment) Write(line []byte) (int, error) {
	w := d.claim.region.world
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(line), json.Unmarshal(line, &d.metrics)
}

func (d *deployment) metric(name string) any {
	w := d.claim.region.world
	w.mu.Lock()
	defer w.mu.Unlock()
	return d.metrics[name]
}

func (d *deployment) env(p *process) *lambda.Env {
	platform := stage.Lambda()
	platform.LanesPerMessage = p.region.world.pack
	return &lambda.Env{Platform: platform, Crawls: []*state.State{p.State}, Metrics: d, Log: slog.New(slog.DiscardHandler)}
}

func (d *deployment) claimHandler(p *process) func([]byte) error {
	unstored := func(context.Context) (int, error) { return int(d.store.waiting.Load()), nil }
	h := claimfunc.New(d.env(p), claimfunc.Config{Unstored: unstored, Fetch: sender{p, d.fetch}, Slots: p.region.world.slots, Poll: deploy.Poll})
	return func([]byte) error { return h.Tick(p.ctx) }
}

func (d *deployment) fetchHandler(p *process) func([]byte) error {
	env := d.env(p)
	h, err := fetchfunc.New(env, fetchfunc.Config{Store: sender{p, d.store}, Client: p.client})
	if err != nil {
		return func([]byte) error { return err }
	}
	return fromQueue(p, env, h.Handle)
}

func (d *deployment) storeHandler(p *process) func([]byte) error {
	h := &storefunc.Handler{Env: d.env(p)}
	return fromQueue(p, h.Env, h.Handle)
}

// fromQueue delivers a message as an event. A handler's reply only says that a message
// failed, so the reason is taken from its log.
func fromQueue(p *process, env *lambda.Env, handle func(context.Context, events.SQSEvent) (events.SQSEventResponse, error)) func([]byte) error {
	log := &errorLog{Handler: slog.DiscardHandler}
	env.Log = slog.New(log)
	return func(body []byte) error {
		log.last = errors.New("the message failed, and no error was logged")
		reply, err := handle(p.ctx, events.SQSEvent{Records: []events.SQSMessage{{Body: string(body)}}})
		if len(reply.BatchItemFailures) > 0 {
			return log.last
		}
		return err
	}
}

// errorLog keeps the last error that was logged.
type errorLog struct {
	slog.Handler
	last error
}

func (*errorLog) Enabled(context.Context, slog.Level) bool { return true }

func (l *errorLog) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if err, ok := attr.Value.Any().(error); ok {
			l.last = err
		}
	}
	return nil
}

// runWorker is `trawl run --aws` in a restart loop, on a machine of its own. Unlike a
// function it stores a batch in parts.
func (r *region) runWorker() {
	w, machine := r.world, r.world.t.TempDir()
	w.running.Go(func() {
		for wait := w.between(0, time.Second); w.sleep(wait); {
			p, presence := r.newProcess("run"), worker.Announce(machine)
			run, err := worker.New(p.State, worker.Options{Presence: presence, Client: p.client})
			if err == nil {
				_, err = run.Run(p.ctx)
			}
			wait = w.between(time.Minute, 3*time.Minute)
			if p.dead() {
				wait = w.between(time.Second, 10*time.Second)
			} else if err != nil {
				w.t.Errorf("%s failed for no injected reason: %v", p.name, err)
			}
			// This stands in for the Go runtime, which writes the file as a process crashes.
			if p.crashed.Load() && os.WriteFile(presence.CrashLog, []byte("panic"), 0o600) != nil {
				w.t.Errorf("%s could not write its crash log", p.name)
			}
			presence.Close(!p.dead())
		}
	})
}
