// Package storefunc is the handler of the store function, which stores the results of
// fetch and admits the URLs of the intake queue.
package storefunc

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/app/function"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/queue/sqs"
	"trawl/internal/stage/message"
	"trawl/internal/stage/store"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
)

// Handler serves all the deployed crawls.
type Handler struct {
	Env *function.Env
	// Intake is the queue of URLs from outside, or nil if there is none. IntakeDead takes its unusable messages.
	Intake, IntakeDead *sqs.Queue
}

// Handle takes messages from either queue.
func (h *Handler) Handle(ctx context.Context, event events.SQSEvent) (events.SQSEventResponse, error) {
	return h.Env.Each(event, func(record *events.SQSMessage) error {
		if h.Intake != nil && strings.HasSuffix(record.EventSourceARN, ":"+h.Intake.Name()) {
			return h.admit(ctx, record)
		}
		return h.store(ctx, record)
	}), nil
}

func (h *Handler) store(ctx context.Context, record *events.SQSMessage) error {
	var result message.Result
	if err := h.Env.Open(ctx, record, &result); err != nil {
		return err
	}
	if result.Lease.ID == "" {
		return errors.New("the message holds no result")
	}
	s := h.Env.Crawl(result.Lease.Crawl)
	if s == nil {
		h.Env.Log.Warn("dropped a result of a crawl that is not deployed", "crawl", result.Lease.Crawl)
		return nil
	}
	err := store.New(s, h.Env.Platform).Apply(ctx, &result)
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
	return h.Env.Report(s.Crawl.Name, metrics)
}
