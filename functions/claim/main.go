// Command claim is the Lambda function that the schedule starts each minute.
package main

import (
	"os"

	"trawl/internal/app/function"
	"trawl/internal/app/function/claimfunc"
	"trawl/internal/ops/deploy"
)

func main() {
	function.Start(func(env *function.Env, settings *function.Settings) (any, error) {
		return claimfunc.New(env, claimfunc.Config{
			Fetch: settings.Queue(deploy.EnvFetchQueue), Slots: settings.Number(deploy.EnvFetchSlots),
			Unstored: settings.Queue(deploy.EnvStoreQueue).Waiting,
			Poll:     settings.Duration(deploy.EnvPoll, deploy.Poll), Bucket: os.Getenv(deploy.EnvBucket),
		}).Tick, nil
	})
}
