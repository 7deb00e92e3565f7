package worker

import (
	"context"
	"fmt"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/crawl"
	"trawl/internal/ops/sink"
	"trawl/internal/port/awsconf"
	"trawl/internal/port/secrets"
	"trawl/internal/stage/deliver"
	"trawl/internal/state"
)

// Sinks returns the receivers of a crawl's outputs as this machine reaches them.
func Sinks(ctx context.Context, c *crawl.Crawl, source secrets.Source) (*sink.Sinks, error) {
	load := sync.OnceValues(func() (aws.Config, error) { return awsconf.Load(ctx) })
	return sink.New(sink.Config{Crawl: c, Secrets: source, PrivateHosts: true, AWS: func(context.Context) (aws.Config, error) { return load() }})
}

// Delivery returns the stage that delivers some of a crawl's outputs from this machine.
// It fails at once if one of their secrets is missing, which no retry would mend.
func Delivery(ctx context.Context, s *state.State, outputs []crawl.Output, warn func(string)) (*deliver.Stage, error) {
	sinks, err := Sinks(ctx, s.Crawl, s.Secrets)
	if err != nil {
		return nil, err
	}
	for i := range outputs {
		if err := sinks.Check(ctx, &outputs[i]); err != nil {
			return nil, fmt.Errorf("output %s: %w", outputs[i].Name, err)
		}
	}
	return &deliver.Stage{State: s, Sinks: sinks, Warn: warn}, nil
}
