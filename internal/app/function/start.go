package function

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/app"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/blob/s3"
	"trawl/internal/port/queue/sqs"
	"trawl/internal/port/secrets"
	"trawl/internal/port/secrets/secretsmanager"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/stage"
	"trawl/internal/state"
)

// Start loads the crawls in the function's zip, connects them to AWS, and serves the
// handler that build returns. It exits if anything is missing or wrong.
func Start(build func(*Env, *Settings) (handler any, err error)) {
	env := &Env{Platform: stage.Lambda(), Log: slog.New(slog.NewJSONHandler(os.Stderr, nil)), Metrics: os.Stdout}
	limitMemory()
	var handler any
	settings, err := env.load(context.Background())
	if err == nil {
		handler, err = build(env, settings)
		err = errors.Join(err, settings.err)
	}
	if err != nil {
		env.Log.Error("the function cannot start", "error", err)
		os.Exit(1)
	}
	lambda.Start(handler)
}

// limitMemory has the collector work harder as the function's memory fills, which it can't see by itself.
// A fifth is left for the binary and the runtime.
func limitMemory() {
	if mb, err := strconv.ParseInt(os.Getenv("AWS_LAMBDA_FUNCTION_MEMORY_SIZE"), 10, 32); err == nil && mb > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(mb << 20 * 4 / 5)
	}
}

func (e *Env) load(ctx context.Context) (*Settings, error) {
	config, err := awsconf.Load(ctx)
	if err != nil {
		return nil, err
	}
	e.Deployment = deploy.Deployment(os.Getenv(deploy.EnvDeployment))
	e.Spill = sqs.Spill{Blobs: s3.New(config, os.Getenv(deploy.EnvBucket)), Prefix: deploy.SpillPrefix}
	settings := &Settings{config: config, spill: e.Spill}
	manager := secretsmanager.New(config)
	ports := state.Ports{
		Tables: dynamo.New(config, e.Deployment.String()), Archive: e.Spill.Blobs, Replicas: settings.Number(deploy.EnvReplicas),
		Secrets: app.Secrets(func() (secrets.Source, error) { return manager, nil }),
		Region:  config.Region, Home: cmp.Or(os.Getenv(deploy.EnvHomeRegion), config.Region),
	}
	dir := filepath.Join(os.Getenv("LAMBDA_TASK_ROOT"), deploy.CrawlsDir)
	folders, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("the function's zip has no crawls: %w", err)
	}
	for _, folder := range folders {
		// The selectors were checked when the zip was made.
		c, err := crawlfile.Loader{Software: app.Software}.LoadBundled(filepath.Join(dir, folder.Name()))
		if err != nil {
			return nil, err
		}
		e.Crawls = append(e.Crawls, state.New(c, ports))
	}
	return settings, nil
}

// Settings reads the function's environment variables. It collects their faults, and Start reports them.
type Settings struct {
	config aws.Config
	spill  sqs.Spill
	err    error
}

func (s *Settings) need(ok bool, name, kind string) {
	if !ok {
		s.err = errors.Join(s.err, fmt.Errorf("%s must be %s, not %q", name, kind, os.Getenv(name)))
	}
}

// AWS returns the settings with which the function reaches AWS.
func (s *Settings) AWS() aws.Config { return s.config }

// Number reads a positive number.
func (s *Settings) Number(name string) int {
	n, err := strconv.Atoi(os.Getenv(name))
	s.need(err == nil && n > 0, name, "a positive number")
	return n
}

// Duration reads a Go duration, or returns the default if the variable is not set.
func (s *Settings) Duration(name string, byDefault time.Duration) time.Duration {
	d, err := time.ParseDuration(cmp.Or(os.Getenv(name), byDefault.String()))
	s.need(err == nil, name, "a duration such as 30s")
	return d
}

// Queue reads a queue's URL.
func (s *Settings) Queue(name string) *sqs.Queue {
	s.need(os.Getenv(name) != "", name, "a queue's URL")
	return sqs.New(s.config, os.Getenv(name), s.spill)
}
