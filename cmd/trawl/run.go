package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/ops/report"
)

func (a *cli) runCommand() *cobra.Command {
	var watch bool
	command := a.onFile(&cobra.Command{
		Use:   "run FILE",
		Short: "Crawl, or resume a crawl",
		Long: `Crawl until nothing is in flight and no retry falls due within a minute, then say
what still waits and why. Run again, it resumes: stopping it in any way loses nothing.
Revisits that fall due after it began wait for the next run. Changes go to the
outputs as they are stored, and once more before it exits.

With --aws this machine is one more worker on the deployed tables.`,
		Example: "  trawl run shoes.yaml\n  trawl run shoes.yaml --watch\n  AWS_REGION=eu-central-1 trawl run shoes.yaml --aws",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error { return a.run(ctx, c, watch) })
	command.Flags().BoolVar(&watch, "watch", false, "keep going: make revisits as they fall due, and wait out pauses")
	return command
}

func (a *cli) run(ctx context.Context, c *crawl.Crawl, watch bool) error {
	a.warn(c)
	s, err := a.open(ctx, c, backend.Running)
	if err != nil {
		return err
	}
	presence, err := a.backend.Announce(ctx, c)
	if err != nil {
		return err
	}
	clean := false
	defer func() { presence.Close(clean) }()
	presence.LogCrashes()
	options := worker.Options{Presence: presence, Watch: watch}
	if watch && a.backend.Traits().Remote {
		options.Survive = a.warnOccasionally()
	}
	w, err := worker.New(s.State, options)
	if err != nil {
		return err
	}
	delivery, err := worker.Delivery(ctx, s.State, c.Outputs, a.sayWarning)
	if err != nil {
		return err
	}
	began := time.Now()
	var ending worker.Ending
	err = delivery.During(ctx, func() (err error) {
		defer a.showProgress(ctx, s, w)()
		if watch {
			defer a.watchHealth(ctx, s)()
		}
		ending, err = w.Run(ctx)
		return err
	})
	if err != nil {
		return err
	}
	clean = true
	if ctx.Err() != nil && len(c.Outputs) > 0 {
		// The crawl may have finished, and the interrupt have come while its changes were delivered.
		ending = worker.Interrupted
	}
	status, err := report.Read(context.WithoutCancel(ctx), s.State, report.Options{Hosts: statusHosts, Detail: true, NoWorker: presence.Alone})
	if err != nil {
		return err
	}
	return a.conclude(context.WithoutCancel(ctx), summary{Status: status, state: s, worker: w, ending: ending, took: time.Since(began)})
}
