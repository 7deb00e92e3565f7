package main

import (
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
func (h *handler) admit(ctx context.Context, record *events.SQSMessage) error {
	message, err := intake.Parse([]byte(record.Body))
	if err != nil {
		return h.intakeDead.Reject(ctx, record.Body, err.Error())
	}
	p := h.Pipeline(message.Crawl)
	if p == nil {
		return h.intakeDead.Reject(ctx, record.Body, fmt.Sprintf("no crawl named %.80q is deployed", message.Crawl))
	}
	if p.Meter.Config().Share == 0 {
		return h.intakeDead.Reject(ctx, record.Body, fmt.Sprintf("crawl %s has no shard in %s; use the intake queue of one of its regions", p.Crawl.Name, p.Region))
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
	requests, refused := intake.Sort(p.Shards, seeds)
	cut, err := admitAll(ctx, p, requests)
	if errors.Is(err, budget.ErrSpent) {
		return errors.Join(err, h.intake.Postpone(ctx, record.ReceiptHandle, postponement))
	}
	if faults = append(faults, refused...); cut > 0 {
		faults = append(faults, fmt.Sprintf("%d URLs are over scope.max_pages", cut))
	}
	if err != nil || len(faults) == 0 {
		return err
	}
	if len(faults) > 3 {
		faults = append(faults[:3], fmt.Sprintf("and %d more", len(faults)-3))
	}
	return h.intakeDead.Reject(ctx, record.Body, strings.Join(faults, "; ")+"; any other URLs were admitted")
}

func admitAll(ctx context.Context, p *state.State, requests [][]frontier.Request) (cut int, err error) {
	view, err := p.Control.View(ctx)
	for i := 0; i < len(p.Shards) && err == nil; i++ {
		if shard := p.Shards[i]; view.Barred(shard.Spec) != "" {
			err = shard.Post(ctx, requests[i])
		} else {
			var n int
			_, n, err = intake.Admit(ctx, shard, requests[i])
			cut += n
		}
	}
	return cut, err
}
