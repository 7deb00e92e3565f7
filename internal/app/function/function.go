// Package function holds what the Lambda functions share. Each handler is in a
// package of its own beneath it, so that a function links only what it uses.
package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"trawl/internal/ops/deploy"
	"trawl/internal/port/queue"
	"trawl/internal/port/queue/sqs"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/state"
	"trawl/internal/state/budget"
)

// Env is what a handler works with. It lasts as long as its process.
type Env struct {
	Deployment deploy.Deployment
	Platform   stage.Platform
	// Crawls are those that are deployed, in order of name.
	Crawls []*state.State
	// Spill holds the messages that were too large for their queue.
	Spill sqs.Spill
	Log   *slog.Logger
	// Metrics is the log that CloudWatch reads metrics from.
	Metrics io.Writer
}

// Crawl returns the crawl of that name, or nil if it is not deployed.
func (e *Env) Crawl(name string) *state.State {
	for _, s := range e.Crawls {
		if s.Crawl.Name == name {
			return s
		}
	}
	return nil
}

// Sender returns a function that sends messages to a queue, each with its format number.
func Sender[Message any](to queue.Sender) func(context.Context, *Message) error {
	return func(ctx context.Context, message *Message) error {
		body, err := table.Marshal(message)
		if err != nil {
			return err
		}
		return to.Send(ctx, body)
	}
}

// Open reads a message that a Sender sent.
func (e *Env) Open(ctx context.Context, record *events.SQSMessage, message any) error {
	body, err := sqs.Open(ctx, record.Body, e.Spill)
	if err == nil {
		err = table.Unmarshal(body, message)
	}
	if err != nil {
		return fmt.Errorf("read message: %w", err)
	}
	return nil
}

// Each handles an event's messages side by side, and replies with those that
// failed, so that only they are delivered again.
func (e *Env) Each(event events.SQSEvent, handle func(*events.SQSMessage) error) events.SQSEventResponse {
	failures := make([]error, len(event.Records))
	var group sync.WaitGroup
	for i := range event.Records {
		group.Go(func() { failures[i] = handle(&event.Records[i]) })
	}
	group.Wait()
	reply := events.SQSEventResponse{BatchItemFailures: []events.SQSBatchItemFailure{}}
	for i, err := range failures {
		if id := event.Records[i].MessageId; err != nil {
			e.Log.Error("message failed", "id", id, "error", err)
			reply.BatchItemFailures = append(reply.BatchItemFailures, events.SQSBatchItemFailure{ItemIdentifier: id})
		}
	}
	e.reportFailures(failures)
	return reply
}

// reportFailures counts the failed messages, which Lambda's own metrics do not. One that
// only waits for the budget is not among them.
func (e *Env) reportFailures(outcomes []error) {
	failed := 0
	for _, err := range outcomes {
		if err != nil && !errors.Is(err, budget.ErrSpent) {
			failed++
		}
	}
	if failed == 0 {
		return
	}
	if err := e.Report("", map[string]float64{deploy.MetricFailedMessages: float64(failed)}); err != nil {
		e.Log.Error("cannot report a metric", "error", err)
	}
}

// Report writes the metrics of one crawl, or of the deployment if crawl is empty. They
// are a log line in CloudWatch's embedded metric format, which needs no call and no permission.
func (e *Env) Report(crawl string, metrics map[string]float64) error {
	line, dimensions := map[string]any{}, []string{}
	if crawl != "" {
		line[deploy.Dimension], dimensions = crawl, []string{deploy.Dimension}
	}
	var declared []map[string]string
	for _, name := range slices.Sorted(maps.Keys(metrics)) {
		line[name], declared = metrics[name], append(declared, map[string]string{"Name": name})
	}
	line["_aws"] = map[string]any{
		"Timestamp":         time.Now().UnixMilli(),
		"CloudWatchMetrics": []map[string]any{{"Namespace": e.Deployment.String(), "Dimensions": [][]string{dimensions}, "Metrics": declared}},
	}
	return json.NewEncoder(e.Metrics).Encode(line)
}
