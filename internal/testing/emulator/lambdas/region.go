// Package lambdas does what Lambda and EventBridge do for a deployment, on
// loopback: it runs the compiled functions under AWS's runtime emulator, fires
// the schedule, and feeds them from their queues.
package lambdas

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/testing/emulator"
)

// Deployment is one region's functions and what triggers them.
type Deployment struct {
	Region    string
	Functions map[string]Function
	Sources   []Source
	// Scheduled names the functions that the schedule invokes.
	Scheduled []string
}

// Function is a deployed function.
type Function struct {
	Name string
	// Dir holds its zip, unpacked.
	Dir      string
	Env      map[string]string
	Timeout  time.Duration
	MemoryMB int
}

// Invocation is one call of a function that has ended.
type Invocation struct {
	Function string
	Took     time.Duration
	// Err is an error, a crash or a timeout. It is nil when the reply only lists failed messages.
	Err error
}

// Region runs a Deployment. Nothing is invoked until Tick, Schedule, Pump or Invoke.
type Region struct {
	deployment Deployment
	rie        string
	gateway    *Gateway
	// ctx ends the background work.
	ctx        context.Context
	cancel     context.CancelFunc
	background sync.WaitGroup

	mu          sync.Mutex
	idle        map[string][]*instance
	invocations []Invocation
	faults      []error
	logs        bytes.Buffer
}

// NewRegion takes the path of aws-lambda-rie. The region must be closed.
func NewRegion(d Deployment, rie string, gateway *Gateway) *Region {
	ctx, cancel := context.WithCancel(context.Background())
	return &Region{deployment: d, rie: rie, gateway: gateway, ctx: ctx, cancel: cancel, idle: map[string][]*instance{}}
}

// Invoke sends an event to a warm instance of the function, or to a new one if all are busy.
func (r *Region) Invoke(ctx context.Context, function string, event any) ([]byte, error) {
	payload, err := json.Marshal(event)
	if err != nil {
		return nil, err
	}
	in, err := r.acquire(ctx, function)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function, err)
	}
	began := time.Now()
	reply, err := in.invoke(ctx, payload)
	ended := Invocation{Function: function, Took: time.Since(began), Err: err}
	if err != nil {
		in.stop()
		err = fmt.Errorf("%s: %w", function, err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() == nil {
		r.invocations = append(r.invocations, ended)
	}
	if err == nil {
		r.idle[function] = append(r.idle[function], in)
	}
	return reply, err
}

func (r *Region) acquire(ctx context.Context, function string) (*instance, error) {
	r.mu.Lock()
	if warm := r.idle[function]; len(warm) > 0 {
		defer r.mu.Unlock()
		r.idle[function] = warm[:len(warm)-1]
		return warm[len(warm)-1], nil
	}
	r.mu.Unlock()

	f, deployed := r.deployment.Functions[function]
	if !deployed {
		return nil, errors.New("no such function")
	}
	env := emulator.Env(r.gateway.Endpoint(Caller{Function: function, Region: r.deployment.Region}), r.deployment.Region)
	in, err := startInstance(ctx, r.rie, f, env, logWriter{r})
	if errors.Is(err, errExited) {
		// Another process may have taken one of its ports first.
		return startInstance(ctx, r.rie, f, env, logWriter{r})
	}
	return in, err
}

// Tick fires the schedule once, and waits for each function in turn.
func (r *Region) Tick(ctx context.Context) error {
	var failures []error
	for _, function := range r.deployment.Scheduled {
		failures = append(failures, r.tick(ctx, function))
	}
	return errors.Join(failures...)
}

func (r *Region) tick(ctx context.Context, function string) error {
	_, err := r.Invoke(ctx, function, events.EventBridgeEvent{
		Version: "0", Source: "aws.events", DetailType: "Scheduled Event",
		Region: r.deployment.Region, Time: time.Now().UTC(), Detail: json.RawMessage("{}"),
	})
	return err
}

// Schedule ticks until Close. As on AWS a tick can overlap the one before, but
// no more than that one, however short the interval.
func (r *Region) Schedule(every time.Duration) {
	for _, function := range r.deployment.Scheduled {
		r.schedule(function, every)
	}
}

func (r *Region) schedule(function string, every time.Duration) {
	running := make(chan struct{}, 2)
	r.background.Go(func() {
		for r.ctx.Err() == nil {
			select {
			case running <- struct{}{}:
				r.background.Go(func() {
					r.report(r.tick(r.ctx, function))
					<-running
				})
			default:
			}
			r.wait(every, nil)
		}
	})
}

func (r *Region) wait(d time.Duration, sooner <-chan struct{}) {
	select {
	case <-r.ctx.Done():
	case <-sooner:
	case <-time.After(d):
	}
}

func (r *Region) report(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil && r.ctx.Err() == nil {
		r.faults = append(r.faults, err)
	}
}

// Err is what has gone wrong in the background so far, failed invocations included.
func (r *Region) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.faults...)
}

// Invocations lists the calls that have ended so far.
func (r *Region) Invocations() []Invocation {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.invocations)
}

// Logs is all that the functions and the emulator have printed.
func (r *Region) Logs() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.String()
}

type logWriter struct{ region *Region }

func (w logWriter) Write(p []byte) (int, error) {
	w.region.mu.Lock()
	defer w.region.mu.Unlock()
	return w.region.logs.Write(p)
}

// Close ends the triggers and every process, as if the region had died.
func (r *Region) Close() {
	r.cancel()
	r.background.Wait()
	r.mu.Lock()
	idle := r.idle
	r.idle = map[string][]*instance{}
	r.mu.Unlock()

	var stopping sync.WaitGroup
	for _, warm := range idle {
		for _, in := range warm {
			stopping.Go(in.stop)
		}
	}
	stopping.Wait()
}
