// Package claimfunc is the handler of the claim function, which a schedule starts each minute.
package claimfunc

import (
	"context"
	"errors"
	"time"

	"trawl/internal/app/function"
	"trawl/internal/port/queue"
	"trawl/internal/port/stamp"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/message"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

// Config is the function's part of the deployment.
type Config struct {
	// Fetch is the fetch function's queue, and Slots how many invocations of it may run at once.
	Fetch queue.Sender
	Slots int
	// Unstored counts the messages that wait in the store function's queue.
	Unstored func(context.Context) (int, error)
	// Poll is how long a tick keeps looking while there is work.
	Poll time.Duration
	// Bucket goes into the heartbeat, from which the command line learns it.
	Bucket string
}

// Handler handles one tick at a time. Ticks in different processes may overlap.
type Handler struct {
	env    *function.Env
	config Config
	stage  *claim.Stage
	// checkups holds the last reading of each crawl's health.
	checkups map[*state.State]checkup
	// active is set if the last tick found work.
	active bool
}

// New returns a handler for all the deployed crawls.
func New(env *function.Env, config Config) *Handler {
	return &Handler{env: env, config: config, checkups: map[*state.State]checkup{}, stage: &claim.Stage{
		Platform: env.Platform, Crawls: env.Crawls, Holder: "lambda", Slots: config.Slots, Unstored: config.Unstored,
		RevisitsUntil: frontier.Forever, Send: function.Sender[message.Pack](config.Fetch),
	}}
}

// Tick writes the heartbeats, starts new outputs, claims for as long as there is work, and reports the metrics.
// It returns at once when every crawl is idle, paused or out of budget.
func (h *Handler) Tick(ctx context.Context) error {
	var failures []error
	// What every tick reads is part of the fixed cost.
	fixed := budget.FreeReads(ctx)
	for _, s := range h.env.Crawls {
		failures = append(failures, s.Control.Tick(fixed, h.config.Bucket), s.Outputs.Enroll(fixed))
	}
	if errors.Join(failures...) == nil {
		failures = append(failures, h.reportRegions(fixed))
	}
	until, last, active := stamp.Now().Add(h.config.Poll), map[*state.State]claim.Round{}, map[*state.State]bool{}
	h.stage.Poll(ctx, until, nil, func(s *state.State, round claim.Round) bool {
		last[s] = round
		if round.Busy() && !round.Spent {
			active[s] = true
		}
		return round.Wanted(until)
	})
	h.active = len(active) > 0
	for _, s := range h.env.Crawls {
		failures = append(failures, last[s].Err, h.reportCrawl(ctx, s, last[s], active[s]))
	}
	return errors.Join(failures...)
}
