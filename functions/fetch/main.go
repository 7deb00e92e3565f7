// Command fetch is the Lambda function that downloads a message's batches.
package main

import (
	"context"
	"errors"
	"sync"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/app/fetcher"
	"trawl/internal/app/lambdaenv"
	"trawl/internal/ops/deploy"
	"trawl/internal/stage"
	"trawl/internal/stage/fetch"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
)

type handler struct {
	*lambdaenv.Env
	stages map[string]*fetcher.Fetcher
}

func main() { lambdaenv.Start(build) }

func build(env *lambdaenv.Env) (any, error) {
	queue, err := env.Queue(deploy.EnvStoreQueue)
	if err != nil {
		return nil, err
	}
	send := func(ctx context.Context, result *message.Result) error { return lambdaenv.Send(ctx, queue, result) }
	h := &handler{Env: env, stages: map[string]*fetcher.Fetcher{}}
	for _, p := range env.Pipelines {
		if h.stages[p.Crawl.Name], err = fetcher.New(p, fetch.Config{Platform: stage.Lambda(), Send: send}); err != nil {
			return nil, err
		}
	}
	return h.handle, nil
}

func (h *handler) handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	return h.Each(event, func(record *events.SQSMessage) error {
		var batch message.Pack
		if err := h.Open(ctx, record, &batch); err != nil {
			return err
		}
		if len(batch.Leases) == 0 {
			return errors.New("the message holds no lease")
		}
		failures := make([]error, len(batch.Leases))
		var group sync.WaitGroup
		for i := range batch.Leases {
			// The lease of a crawl that is no longer deployed is left to expire.
			if stage := h.stages[batch.Leases[i].Crawl]; stage != nil {
				group.Go(func() {
					if err := stage.Run(ctx, &batch.Leases[i]); !errors.Is(err, budget.ErrSpent) {
						failures[i] = err
					}
				})
			}
		}
		group.Wait()
		return errors.Join(failures...)
	}), nil
}
