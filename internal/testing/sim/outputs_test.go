package sim

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"trawl/internal/app/function/deliverfunc"
	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/table"
	"trawl/internal/stage/deliver"
	"trawl/internal/state"
	"trawl/internal/state/feed"
	"trawl/internal/state/regions"
	"trawl/shared"
)

const twoOutputs = "outputs: [{name: steady, webhook: 'https://a.test/'}, {name: flaky, webhook: 'https://b.test/'}]\n"

// receivers are the two webhooks of twoOutputs, which all regions share. The world's lock guards them.
type receivers struct {
	world *world
	heard map[string]*listener
	// trouble is the chance that a request to the flaky one goes wrong.
	trouble float64
}

func (w *world) newReceivers(made ledger) *receivers {
	all := &receivers{world: w, heard: map[string]*listener{}}
	for _, name := range []string{"steady", "flaky"} {
		all.heard[name] = &listener{region: w.regions[0], made: made, told: map[string]int{}}
	}
	return all
}

func (r *receivers) setTrouble(chance float64) {
	r.world.mu.Lock()
	defer r.world.mu.Unlock()
	r.trouble = chance
}

// untold names a version in a region's replica that an output has not had.
func (r *receivers) untold(output string, in *region, wanted func(geo string) bool) func() string {
	heard := *r.heard[output]
	heard.region = in
	return heard.untold(wanted)
}

// sinks is the receivers as one process reaches them. No output here is posted to or refreshed.
type sinks struct {
	deliver.Sinks
	from *process
	to   *receivers
}

// Send fails, throttles, hangs, or takes the events and loses its answer. The sender may die just after.
func (s sinks) Send(ctx context.Context, o *crawl.Output, events []shared.Event) (deliver.Receipt, error) {
	w, taken := s.to.world, events[:1+s.to.world.intN(len(events))]
	troubled := o.Name == "flaky" && w.suffers(func(faults) float64 { return s.to.trouble })
	switch kind := w.intN(4); {
	case !sleep(ctx, w.between(time.Millisecond, time.Second)):
		return deliver.Receipt{}, ctx.Err()
	case troubled && kind == 0:
		return deliver.Receipt{}, errors.New("503")
	case troubled && kind == 1:
		return deliver.Receipt{}, &deliver.Error{Message: "429", RetryAfter: w.between(time.Second, 5*time.Minute)}
	case troubled && kind == 2:
		<-ctx.Done()
		return deliver.Receipt{}, ctx.Err()
	}
	s.to.heard[o.Name].hear(feed.Page{Events: taken})
	if w.suffers(func(f faults) float64 { return f.crash }) {
		s.from.kill()
	}
	if troubled {
		return deliver.Receipt{}, errors.New("connection lost")
	}
	return deliver.Receipt{Taken: len(taken)}, nil
}

// runDeliver adds the deliver function to a deployment. Its first tick comes after a delay.
func (d *deployment) runDeliver(to *receivers, delay time.Duration) {
	r, w := d.claim.region, to.world
	f := &function{region: r, name: "deliver", timeout: deploy.DeliverTimeout, slots: make(chan struct{}, 2)}
	f.start = func(p *process) func([]byte) error {
		env := d.env(p)
		env.Log = slog.New(slog.DiscardHandler)
		h, err := deliverfunc.New(env, func(*state.State) (deliver.Sinks, error) { return sinks{from: p, to: to}, nil })
		if err != nil {
			return func([]byte) error { return err }
		}
		return func([]byte) error {
			// deliver gives its last write five seconds, which an injected stall can outlast. The next tick repeats those events.
			if err := h.Tick(p.ctx); !errors.Is(err, table.ErrUnknown) && !errors.Is(err, table.ErrThrottled) {
				return err
			}
			return nil
		}
	}
	w.running.Go(func() {
		for wait := delay; w.sleep(wait); wait = time.Minute {
			for again := !r.down(); again; again = w.suffers(func(f faults) float64 { return f.duplicate }) {
				w.running.Go(func() { _ = f.invoke(nil) })
			}
		}
	})
}

func TestEveryVersionReachesEachOutputThoughOneIsDead(t *testing.T) {
	eachSeedOf(t, max(1, *seeds/deliveryShare), func(w *world) {
		r := w.addRegion("us-east-1")
		p := plan{rate: 20, budget: ample, revisit: "4m", shards: []string{shard("us", ""), shard("de", "")}[:1+w.intN(2)]}
		if w.chance(0.25) {
			p.budget = 150 + w.intN(400)
		}
		w.grow(1+w.intN(2), 6+w.intN(15), false)
		clear(w.site.delays)
		w.deploy(p.String() + twoOutputs)
		made := ledger{}
		w.watch, w.faults = made.note, w.randomFaults(1)
		to, d := w.newReceivers(made), r.runFunctions()
		to.setTrouble(0.5)
		d.runDeliver(to, w.between(0, 8*time.Minute))
		for range 3 {
			w.sleep(w.between(time.Minute, 6*time.Minute))
			w.changePrices()
		}
		to.setTrouble(1)
		w.setFaults(faults{})
		w.sleep(5 * time.Minute)
		w.await(15*time.Minute, to.untold("steady", r, anyGeo))
		to.setTrouble(0)
		w.await(20*time.Minute, to.untold("flaky", r, anyGeo))
		w.await(10*time.Minute, func() string {
			if well := d.metric(deploy.MetricOutputsWell); well != 1.0 {
				return fmt.Sprint("OutputsWell is ", well)
			}
			return ""
		})
	})
}

func TestEveryVersionReachesEachOutputAcrossFailover(t *testing.T) {
	eachSeedOf(t, max(1, *seeds/deliveryShare), func(w *world) {
		p := w.regional()
		p.revisit = "10m"
		w.deploy(p.String() + twoOutputs)
		made := ledger{}
		w.watch, w.faults = made.note, w.randomFaults(0.2)
		to := w.newReceivers(made)
		// A receiver that is down makes the lost region leave a backlog behind.
		to.setTrouble([]float64{0.3, 1}[w.intN(2)])
		for _, r := range w.regions {
			r.runFunctions().runDeliver(to, w.between(0, time.Minute))
		}
		w.changePrices()
		w.sleep(w.between(30*time.Second, 13*time.Minute))
		victim := w.regions[0]
		victim.isolate(w.chance(0.6))
		w.changePrices()
		w.sleep(w.between(20*time.Second, 4*time.Minute))
		w.setFaults(faults{})
		to.setTrouble(0)
		if w.chance(0.7) {
			w.sleep(regions.Silence + 2*regions.Handover)
			for _, r := range w.regions[1:] {
				w.await(time.Hour, to.untold("flaky", r, r.owns()))
			}
		}
		victim.rejoin()
		w.changePrices()
		w.sleep(regions.Silence + regions.Handover)
		for _, r := range w.regions {
			w.await(time.Hour, to.untold("steady", r, anyGeo))
			w.await(time.Hour, to.untold("flaky", r, anyGeo))
		}
	})
}
