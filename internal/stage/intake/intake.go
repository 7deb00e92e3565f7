// Package intake admits URLs from outside the crawl: `trawl add`, and the intake queue.
package intake

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"trawl/internal/crawl"
	"trawl/internal/crawl/scope"
	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
	"trawl/shared"
)

// Parse reads a message of the intake queue.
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
