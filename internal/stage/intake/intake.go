// Package intake admits URLs from outside the crawl: `trawl add`, the intake queue, and a Kafka topic.
package intake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/crawl/scope"
	"trawl/internal/crawl/seedfile"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// Parse reads a message of the intake queue or topic.
func Parse(body []byte) (shared.Intake, error) {
	const shape = `{"crawl": "NAME", "urls": ["https://..."]}`
	var message shared.Intake
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\ufeff")), &message); err != nil {
		return message, fmt.Errorf("the message is not JSON like %s: %w", shape, err)
	}
	if message.Crawl == "" || message.URLs == nil {
		return message, errors.New("the message needs both crawl and urls, as in " + shape)
	}
	return message, nil
}

// Requests is Sort for the URLs of a message.
func Requests(shards []*frontier.Shard, message shared.Intake) (requests [][]frontier.Request, faults []string) {
	var seeds []crawl.Seed
	for i, text := range message.URLs {
		if u, err := seedfile.ParseURL(text); err != nil {
			faults = append(faults, fmt.Sprintf("urls[%d]: %v", i, err))
		} else {
			seeds = append(seeds, crawl.Seed{URL: u.String()})
		}
	}
	requests, refused := Sort(shards, seeds)
	return requests, append(faults, refused...)
}

// Reason says why a message was not admitted whole, given its faults and how many of its URLs
// were over max_pages. It is empty if there is nothing to say.
func Reason(faults []string, cut int) string {
	const named = 3
	if cut > 0 {
		faults = append(faults, fmt.Sprintf("%d URLs are over scope.max_pages", cut))
	}
	if len(faults) == 0 {
		return ""
	}
	if len(faults) > named {
		faults = append(faults[:named:named], fmt.Sprintf("and %d more", len(faults)-named))
	}
	return strings.Join(faults, "; ") + "; any other URLs were admitted"
}

// Sort returns, for each shard, the seeds that its scope allows. For each seed that no shard takes, it gives the reason.
func Sort(shards []*frontier.Shard, seeds []crawl.Seed) (requests [][]frontier.Request, refused []string) {
	requests = make([][]frontier.Request, len(shards))
	for _, seed := range seeds {
		u, err := weburl.Parse(seed.URL)
		if err != nil {
			refused = append(refused, err.Error())
			continue
		}
		reason, fits := "", false
		for i, shard := range shards {
			reason = shard.Scope.Refusal(u, scope.Link)
			if reason == "" {
				requests[i], fits = append(requests[i], frontier.SeedRequest(seed)), true
			}
		}
		if !fits {
			refused = append(refused, fmt.Sprintf("%s is out of scope: %s", seed.URL, reason))
		}
	}
	return requests, refused
}

// Admit queues requests in a shard that this region owns. It returns how many
// were new, and how many were over max_pages.
func Admit(ctx context.Context, shard *frontier.Shard, requests []frontier.Request) (added, cut int, err error) {
	standing, err := shard.Standing(ctx, nil)
	if err != nil {
		return 0, 0, err
	}
	update := shard.Begin(frontier.LeaseRef{Epoch: standing.Epoch})
	cuts, err := update.Admit(ctx, requests)
	return update.Admitted, len(cuts), err
}

// AdmitOrPost is Admit for any shard. If another region owns it, the requests go to its inbox, and are not counted.
func AdmitOrPost(ctx context.Context, s *state.State, shard *frontier.Shard, requests []frontier.Request) (added, cut int, err error) {
	view, err := s.Control.View(ctx)
	if err != nil {
		return 0, 0, err
	}
	// The rest of an unfinished delete would take these URLs with it.
	if err := view.CheckWhole(); err != nil {
		return 0, 0, err
	}
	if view.Barred(shard.Spec) != "" {
		return 0, 0, shard.Post(ctx, requests)
	}
	return Admit(ctx, shard, requests)
}
