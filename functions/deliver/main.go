// Command deliver is the Lambda function that hands the crawls' changes to their outputs, each minute.
package main

import (
	"context"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"

	"trawl/internal/app/function"
	"trawl/internal/app/function/deliverfunc"
	"trawl/internal/ops/sink"
	"trawl/internal/stage/deliver"
	"trawl/internal/state"
)

func main() {
	function.Start(func(env *function.Env, settings *function.Settings) (any, error) {
		handler, err := deliverfunc.New(env, func(s *state.State) (deliver.Sinks, error) {
			return sink.New(sink.Config{
				Crawl: s.Crawl, Secrets: s.Secrets, RuntimeAPI: os.Getenv("AWS_LAMBDA_RUNTIME_API"),
				AWS: func(context.Context) (aws.Config, error) { return settings.AWS(), nil },
			})
		})
		if err != nil {
			return nil, err
		}
		return handler.Tick, nil
	})
}
