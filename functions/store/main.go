// Command store is the Lambda function that stores results, and admits the intake queue's URLs.
package main

import (
	"trawl/internal/app/function"
	"trawl/internal/app/function/storefunc"
	"trawl/internal/ops/deploy"
)

func main() {
	function.Start(func(env *function.Env, settings *function.Settings) (any, error) {
		h := &storefunc.Handler{Env: env, Intake: settings.Queue(deploy.EnvIntakeQueue), IntakeDead: settings.Queue(deploy.EnvIntakeDeadQueue)}
		return h.Handle, nil
	})
}
