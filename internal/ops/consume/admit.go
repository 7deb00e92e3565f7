package consume

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/intake"
	"trawl/internal/state/frontier"
	"trawl/internal/state/topic"
)

const (
	// maxStep bounds the URLs that are admitted between two looks at a pause, a signal and the budget.
	maxStep = 512
	// stepsPerDay keeps one step a small part of a small budget.
	stepsPerDay = 16
	// maxReason bounds a reason, which may quote the message and is stored.
	maxReason = 400
)

// message is one of the topic's, read.
type message struct {
	offset int64
	// requests has those of each shard. It is nil if the message is refused whole, for a reason.
	requests [][]frontier.Request
	reason   string
	faults   []string
}

func (r *Reader) parse(record *kgo.Record) message {
	m := message{offset: record.Offset}
	parsed, err := intake.Parse(record.Value)
	switch {
	case err != nil:
		m.reason = err.Error()
	case parsed.Crawl != r.state.Crawl.Name:
		m.reason = fmt.Sprintf("the message is for the crawl %.80q, and this one is %q", parsed.Crawl, r.state.Crawl.Name)
	default:
		m.requests, m.faults = intake.Requests(r.state.Shards, parsed)
	}
	return m
}

// take stores the URLs of one partition's messages, and then notes that they are read.
func (r *Reader) take(ctx context.Context, group string, p kgo.FetchPartition) error {
	messages := make([]message, len(p.Records))
	// Admitted together, the URLs of many messages share their chunks and round trips.
	together := make([][]frontier.Request, len(r.state.Shards))
	for i, record := range p.Records {
		messages[i] = r.parse(record)
		for shard, requests := range messages[i].requests {
			together[shard] = append(together[shard], requests...)
		}
	}
	batch := &topic.Batch{Partition: p.Partition, Start: p.LogStartOffset, End: p.HighWatermark}
	cutOfAll, err := r.admit(ctx, batch, together)
	if err != nil {
		return err
	}
	for _, m := range messages {
		cut := 0
		if cutOfAll > 0 {
			// Only admitting a message alone tells whether max_pages kept out any of its URLs.
			cut, err = r.admit(ctx, batch, m.requests)
			if err != nil {
				return err
			}
		}
		batch.Offsets = append(batch.Offsets, m.offset)
		if reason := m.reason + intake.Reason(m.faults, cut); reason != "" {
			batch.Refusals = append(batch.Refusals, topic.Refusal{Partition: p.Partition, Offset: m.offset, At: stamp.Now(), Reason: oneLine(reason)})
		}
	}
	return r.finish(ctx, group, batch)
}

// admit stores each shard's requests, adds the new ones to the batch's count, and returns how many were over max_pages.
func (r *Reader) admit(ctx context.Context, batch *topic.Batch, requests [][]frontier.Request) (cut int, err error) {
	size := int(min(maxStep, max(1, r.state.Meter.Daily()/stepsPerDay)))
	for i := range requests {
		for step := range slices.Chunk(requests[i], size) {
			if err := r.yieldToPages(ctx); err != nil {
				return 0, err
			}
			var over int
			err := r.afford(ctx, func(ctx context.Context) (err error) {
				var added int
				added, over, err = intake.AdmitOrPost(ctx, r.state, r.state.Shards[i], step)
				batch.Added += added
				return err
			})
			if err != nil {
				return 0, err
			}
			cut += over
		}
	}
	return cut, nil
}

// finish says what was set aside before it notes the batch, so that a crash can repeat a reason and never lose one.
func (r *Reader) finish(ctx context.Context, group string, batch *topic.Batch) error {
	for _, refusal := range batch.Refusals {
		r.sayf("warning: intake topic %s: set aside the message at %s", refusal)
	}
	return r.afford(ctx, func(ctx context.Context) error {
		expired, err := r.state.Topic.Advance(ctx, group, batch)
		if expired > 0 {
			r.sayf("warning: intake topic %s: Kafka deleted %d messages of partition %d before they were read; raise the topic's retention", expired, batch.Partition)
		}
		return err
	})
}

func oneLine(reason string) string {
	reason = strings.Join(strings.Fields(reason), " ")
	if len(reason) > maxReason {
		reason = reason[:maxReason] + "…"
	}
	return strings.ToValidUTF8(reason, "")
}
