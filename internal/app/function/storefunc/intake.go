package storefunc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/crawl"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/stage/intake"
	"trawl/internal/state"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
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
	var seeds []crawl.Seed
	var faults []string
	for i, text := range message.URLs {
		if u, err := seedfile.ParseURL(text); err != nil {
			faults = append(faults, fmt.Sprintf("urls[%d]: %v", i, err))
		} else {
			seeds = append(seeds, crawl.Seed{URL: u.String()})
		}
	}
	requests, refused := intake.Sort(s.Shards, seeds)
	cut, err := admitAll(ctx, s, requests)
	if errors.Is(err, budget.ErrSpent) {
		return cmp.Or(h.Intake.Postpone(ctx, record.ReceiptHandle, postponement), err)
	}
	faults = append(faults, refused...)
	if cut > 0 {
		faults = append(faults, fmt.Sprintf("%d URLs are over scope.max_pages", cut))
	}
	if err != nil || len(faults) == 0 {
		return err
	}
	if len(faults) > 3 {
		faults = append(faults[:3], fmt.Sprintf("and %d more", len(faults)-3))
	}
	return h.IntakeDead.Reject(ctx, record.Body, strings.Join(faults, "; ")+"; any other URLs were admitted")
}

// admitAll admits each shard's requests, or leaves them in its inbox if another region owns it.
// It returns how many were over max_pages.
func admitAll(ctx context.Context, s *state.State, requests [][]frontier.Request) (cut int, err error) {
	view, err := s.Control.View(ctx)
	if err == nil {
		// The rest of an unfinished delete would take these URLs with it.
		err = view.CheckWhole()
	}
	for i := 0; i < len(s.Shards) && err == nil; i++ {
		if shard := s.Shards[i]; view.Barred(shard.Spec) != "" {
			err = shard.Post(ctx, requests[i])
		} else {
			var n int
			_, n, err = intake.Admit(ctx, shard, requests[i])
			cut += n
		}
	}
	return cut, err
}
