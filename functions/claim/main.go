// Command claim is the Lambda function that the schedule starts each minute.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"trawl/internal/app/lambdaenv"
	"trawl/internal/app/wire"
	"trawl/internal/ops/deploy"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
)

type handler struct {
	*lambdaenv.Env
	stage *claim.Stage
	poll  time.Duration
	// fillRead is when the fill rates were last reported.
	fillRead time.Time
}

func main() { lambdaenv.Start(build) }

func build(env *lambdaenv.Env) (any, error) {
	queue, err := env.Queue(deploy.EnvFetchQueue)
	if err != nil {
		return nil, err
	}
	slots, err := lambdaenv.Number(deploy.EnvFetchSlots)
	if err != nil {
		return nil, err
	}
	h := &handler{Env: env, poll: deploy.Poll, stage: &claim.Stage{
		Holder: "lambda", Slots: slots, Pack: deploy.Pack, Paced: true, Fate: claim.NoFate, RevisitsUntil: frontier.Forever,
		Send: func(ctx context.Context, batch *message.Pack) error { return lambdaenv.Send(ctx, queue, batch) },
	}}
	if poll := os.Getenv(deploy.EnvPoll); poll != "" {
		if h.poll, err = time.ParseDuration(poll); err != nil {
			return nil, fmt.Errorf("%s: %w", deploy.EnvPoll, err)
		}
	}
	for _, p := range env.Pipelines {
		h.stage.Crawls = append(h.stage.Crawls, wire.Claim(p))
	}
	return h.tick, nil
}

func (h *handler) tick(ctx context.Context) error {
	var failures []error
	for _, p := range h.Pipelines {
		failures = append(failures, p.Control.Tick(ctx, os.Getenv(deploy.EnvBucket)))
	}
	if errors.Join(failures...) == nil {
		failures = append(failures, h.reportRegions(ctx))
	}
	rounds := h.stage.Tick(ctx, h.poll)
	withFill := time.Since(h.fillRead) > fillEvery
	if withFill {
		h.fillRead = time.Now()
	}
	for i, p := range h.Pipelines {
		round := rounds[h.stage.Crawls[i]]
		failures = append(failures, round.Err, reportCrawl(ctx, p, round, withFill))
	}
	return errors.Join(failures...)
}
