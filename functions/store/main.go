// Command store is the Lambda function that stores results, and admits the intake queue's URLs.
package main

import (
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/app/emf"
	"trawl/internal/app/lambdaenv"
	"trawl/internal/app/wire"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/queue/sqs"
	"trawl/internal/stage"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

type handler struct {
	*lambdaenv.Env
	intake, intakeDead *sqs.Queue
}

func main() { lambdaenv.Start(build) }

func build(env *lambdaenv.Env) (any, error) {
	intake, err := env.Queue(deploy.EnvIntakeQueue)
	intakeDead, deadErr := env.Queue(deploy.EnvIntakeDeadQueue)
	h := &handler{Env: env, intake: intake, intakeDead: intakeDead}
	return h.handle, errors.Join(err, deadErr)
}

func (h *handler) handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	return h.Each(event, func(record *events.SQSMessage) error {
		if strings.HasSuffix(record.EventSourceARN, ":"+path.Base(os.Getenv(deploy.EnvIntakeQueue))) {
			return h.admit(ctx, record)
		}
		return h.store(ctx, record)
	}), nil
}

func (h *handler) store(ctx context.Context, record *events.SQSMessage) error {
	var result message.Result
	if err := h.Open(ctx, record, &result); err != nil {
		return err
	}
	if result.Lease.ID == "" {
		return errors.New("the message holds no result")
	}
	p := h.Pipeline(result.Lease.Crawl)
	if p == nil {
		h.Log.Warn("dropped a result of a crawl that is not deployed", "crawl", result.Lease.Crawl)
		return nil
	}
	err := wire.Store(p, stage.Lambda()).Apply(ctx, &result)
	if errors.Is(err, budget.ErrSpent) {
		// Its URLs are still queued. Delivering it again would only fill the dead-letter queue.
		return nil
	}
	if err != nil {
		return err
	}
	metrics := map[string]float64{deploy.MetricPages: float64(len(result.Observations)), deploy.MetricFailures: 0}
	for i := range result.Observations {
		if r := result.Observations[i].Result; r == frontier.Retry || r == frontier.Refused {
			metrics[deploy.MetricFailures]++
		}
	}
	return emf.Write(os.Stdout, p.Crawl.Name, metrics)
}
