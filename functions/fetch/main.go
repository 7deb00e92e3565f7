// Command fetch is the Lambda function that downloads a message's batches.
package main

import (
	"trawl/internal/app/function"
	"trawl/internal/app/function/fetchfunc"
	"trawl/internal/ops/deploy"
)

func main() {
	function.Start(func(env *function.Env, settings *function.Settings) (any, error) {
		h, err := fetchfunc.New(env, fetchfunc.Config{Store: settings.Queue(deploy.EnvStoreQueue)})
		return h.Handle, err
	})
}
