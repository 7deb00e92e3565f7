// Package deliverfunc is the handler of the deliver function, which a schedule starts each minute.
package deliverfunc

import (
	"context"
	"errors"
	"sync"

	"trawl/internal/app/function"
	"trawl/internal/ops/deploy"
	"trawl/internal/stage/deliver"
	"trawl/internal/state"
)

// Handler delivers the changes of every deployed crawl that has outputs.
type Handler struct {
	env    *function.Env
	stages []*deliver.Stage
}

// New returns a handler that reaches each crawl's receivers through what sinks returns for it.
func New(env *function.Env, sinks func(*state.State) (deliver.Sinks, error)) (*Handler, error) {
	h := &Handler{env: env}
	for _, s := range env.Crawls {
		// A crawl with no share of the budget has no shard that could run here.
		if len(s.Crawl.Outputs) == 0 || s.Meter.Config().Share == 0 {
			continue
		}
		receivers, err := sinks(s)
		if err != nil {
			return nil, err
		}
		warn := func(message string) { env.Log.Warn(message, "crawl", s.Crawl.Name) }
		h.stages = append(h.stages, &deliver.Stage{State: s, Sinks: receivers, Warn: warn})
	}
	return h, nil
}

// Tick delivers what is due, and reports for each crawl whether its outputs are well.
func (h *Handler) Tick(ctx context.Context) error {
	well, failures := make([]bool, len(h.stages)), make([]error, len(h.stages))
	var running sync.WaitGroup
	for i, stage := range h.stages {
		running.Go(func() { well[i], failures[i] = stage.Tick(ctx) })
	}
	running.Wait()
	for i, stage := range h.stages {
		metrics := map[string]float64{deploy.MetricOutputsWell: 0}
		if well[i] {
			metrics[deploy.MetricOutputsWell] = 1
		}
		failures = append(failures, h.env.Report(stage.State.Crawl.Name, metrics))
	}
	return errors.Join(failures...)
}
