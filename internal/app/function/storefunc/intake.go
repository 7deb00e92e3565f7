package storefunc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/stage/intake"
	"trawl/internal/state/budget"
)

// postponement is how long a message waits while the budget is spent.
const postponement = time.Hour

// admit handles a message of the intake queue. What it can use it admits; if
// there is anything else, the message goes to the dead-letter queue with the reason.
func (h *Handler) admit(ctx context.Context, record *events.SQSMessage) error {
	message, err := intake.Parse([]byte(record.Body))
	if err != nil {
		return h.IntakeDead.Reject(ctx, record.Body, err.Error())
	}
	s := h.Env.Crawl(message.Crawl)
	if s == nil {
		return h.IntakeDead.Reject(ctx, record.Body, fmt.Sprintf("no crawl named %.80q is deployed", message.Crawl))
	}
	if s.Meter.Config().Share == 0 {
		return h.IntakeDead.Reject(ctx, record.Body, fmt.Sprintf("crawl %s has no shard in %s; use the intake queue of one of its regions", s.Crawl.Name, s.Region))
	}
	requests, faults := intake.Requests(s.Shards, message)
	cut := 0
	for i, shard := range s.Shards {
		_, n, err := intake.AdmitOrPost(ctx, s, shard, requests[i])
		if errors.Is(err, budget.ErrSpent) {
			return cmp.Or(h.Intake.Postpone(ctx, record.ReceiptHandle, postponement), err)
		}
		if err != nil {
			return err
		}
		cut += n
	}
	if reason := intake.Reason(faults, cut); reason != "" {
		return h.IntakeDead.Reject(ctx, record.Body, reason)
	}
	return nil
}
