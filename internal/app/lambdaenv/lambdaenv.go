// Package lambdaenv is what the three functions share: the crawls in their zip,
// wired to the resources that their environment names.
package lambdaenv

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/app"
	"trawl/internal/app/wire"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob"
	"trawl/internal/port/blob/s3"
	"trawl/internal/port/queue"
	"trawl/internal/port/queue/sqs"
	"trawl/internal/port/secrets"
	"trawl/internal/port/secrets/secretsmanager"
	"trawl/internal/port/table"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/state"
)

// Env is one function's world. It lasts as long as its process.
type Env struct {
	Log *slog.Logger
	// Pipelines are in order of name.
	Pipelines []*state.State

	config aws.Config
	bucket blob.Store
}

// Start runs the handler that build makes.
func Start(build func(*Env) (handler any, err error)) {
	env := &Env{Log: slog.New(slog.NewJSONHandler(os.Stderr, nil))}
	var handler any
	err := env.load(context.Background())
	if err == nil {
		handler, err = build(env)
	}
	if err != nil {
		env.Log.Error("the function cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler)
}

func (e *Env) load(ctx context.Context) (err error) {
	if e.config, err = awsconf.Load(ctx); err != nil {
		return err
	}
	e.bucket = s3.New(e.config, os.Getenv(deploy.EnvBucket))
	replicas, err := Number(deploy.EnvReplicas)
	if err != nil {
		return err
	}
	manager := secretsmanager.New(e.config)
	ports := state.Ports{
		Tables: dynamo.New(e.config), Archive: e.bucket, Replicas: replicas,
		Secrets: wire.Secrets{Manager: func() (secrets.Source, error) { return manager, nil }},
		Region:  e.config.Region, Home: cmp.Or(os.Getenv(deploy.EnvHomeRegion), e.config.Region),
	}
	dir := filepath.Join(os.Getenv("LAMBDA_TASK_ROOT"), deploy.CrawlsDir)
	folders, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("the function's zip has no crawls: %w", err)
	}
	for _, folder := range folders {
		c, err := crawlfile.Loader{Software: app.Software}.LoadBundled(filepath.Join(dir, folder.Name()))
		if err != nil {
			return err
		}
		e.Pipelines = append(e.Pipelines, state.New(c, ports))
	}
	return nil
}

// Number reads a positive number from the environment.
func Number(name string) (int, error) {
	n, err := strconv.Atoi(os.Getenv(name))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s must be a positive number, not %q", name, os.Getenv(name))
	}
	return n, nil
}

// Pipeline returns the crawl of that name, or nil if it is not deployed.
func (e *Env) Pipeline(name string) *state.State {
	for _, p := range e.Pipelines {
		if p.Crawl.Name == name {
			return p
		}
	}
	return nil
}

// Queue returns the queue whose URL is in an environment variable.
func (e *Env) Queue(variable string) (*sqs.Queue, error) {
	url := os.Getenv(variable)
	if url == "" {
		return nil, fmt.Errorf("%s is not set", variable)
	}
	return sqs.New(e.config, url, sqs.Spill{Blobs: e.bucket, Prefix: deploy.SpillPrefix}), nil
}

// Send sends a message with its format version.
func Send(ctx context.Context, to queue.Sender, message any) error {
	body, err := table.Marshal(message)
	if err != nil {
		return err
	}
	return to.Send(ctx, body)
}

// Open reads what Send sent.
func (e *Env) Open(ctx context.Context, record *events.SQSMessage, message any) error {
	body, err := sqs.Open(ctx, record.Body, sqs.Spill{Blobs: e.bucket, Prefix: deploy.SpillPrefix})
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
	return reply
}
