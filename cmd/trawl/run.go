package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/ops/monitor"
	"trawl/internal/ops/rebuild"
	"trawl/internal/ops/report"
	"trawl/internal/port/table/remote"
)

// runMode is what the flags ask of a run.
type runMode struct {
	watch bool
	// monitor is nil without --metrics.
	monitor *monitor.Monitor
}

func (a *cli) runCommand() *cobra.Command {
	var mode runMode
	var metrics string
	var command *cobra.Command
	command = a.onFile(&cobra.Command{
		Use:   "run FILE",
		Short: "Crawl, or resume a crawl",
		Long: `Crawl until nothing is in flight and no retry falls due within a minute, then say
what still waits and why. Run again, it resumes: stopping it in any way loses nothing.
Revisits that fall due after it began wait for the next run. Changes go to the
outputs as they are stored, and once more before it exits.

Any number of runs, on any machines, can share a crawl whose --state is PostgreSQL or
Redis. With --aws this machine is one more worker on the deployed tables.`,
		Example: "  trawl run shoes.yaml\n  trawl run shoes.yaml --watch --state env:DATABASE_URL\n  AWS_REGION=eu-central-1 trawl run shoes.yaml --aws",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) (err error) {
		if command.Flags().Changed("metrics") {
			mode.monitor, err = a.serveMetrics(ctx, c, metrics)
			if err != nil {
				return err
			}
		}
		return a.run(ctx, c, mode)
	})
	command.Flags().StringVar(&metrics, "metrics", "", "serve Prometheus metrics at /metrics and a health check at /healthz on this `address`, such as 127.0.0.1:9464")
	command.Flags().BoolVar(&mode.watch, "watch", false, "keep going: make revisits as they fall due, read the intake topic, and wait out pauses")
	return command
}

func (a *cli) run(ctx context.Context, c *crawl.Crawl, mode runMode) error {
	a.warn(c)
	if c.Intake != nil && !mode.watch {
		a.say("warning: the intake topic %s is read only with --watch; its messages wait in Kafka", c.Intake.Name)
	}
	for {
		err := a.runOnce(ctx, c, mode)
		if !errors.Is(err, remote.ErrLost) || ctx.Err() != nil {
			return err
		}
		// All that the worker remembers, such as which URLs are known, may now be wrong.
		a.say("warning: %s; going on from what is left", firstError(err))
	}
}

// runOnce opens the state, and crawls until the run is over or the state has lost writes.
func (a *cli) runOnce(ctx context.Context, c *crawl.Crawl, mode runMode) error {
	s, err := a.backend.Open(ctx, c, backend.Running)
	if err != nil {
		return err
	}
	defer s.Close()
	presence, err := a.backend.Announce(ctx, c)
	if err != nil {
		return err
	}
	clean := false
	defer func() { presence.Close(clean) }()
	presence.LogCrashes()
	options := worker.Options{Presence: presence, Watch: mode.watch}
	if mode.watch && a.backend.Traits().Remote {
		options.Survive = a.warnOccasionally()
	}
	if mode.watch && c.Intake != nil {
		options.Intake, err = worker.Intake(ctx, s.State, a.sayLine)
		if err != nil {
			return err
		}
	}
	if mode.monitor != nil {
		options.Round = mode.monitor.NoteRound
	}
	if s.Rebuilt != nil {
		options.AfterSeeds = func(ctx context.Context) error { return a.finishRebuild(ctx, s) }
	}
	if err := worker.OutwaitLostLeases(ctx, c, s.LostAt); err != nil {
		return err
	}
	w, err := worker.New(s.State, options)
	if err != nil {
		return err
	}
	if mode.monitor != nil {
		mode.monitor.Follow(countsOf(s, w))
	}
	delivery, err := worker.Delivery(ctx, s.State, c.Outputs, a.sayWarning)
	if err != nil {
		return err
	}
	began := time.Now()
	var ending worker.Ending
	err = delivery.During(ctx, func() (err error) {
		defer a.showProgress(ctx, s, w)()
		if mode.watch || mode.monitor != nil {
			defer a.watchHealth(ctx, s, mode)()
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

// finishRebuild gives a queue that was lost the pages which the seeds have not led back to.
func (a *cli) finishRebuild(ctx context.Context, s *backend.Opened) error {
	result, err := rebuild.FromRecords(ctx, s.State)
	if err != nil {
		return err
	}
	a.say("the queue is rebuilt, with %s that only the records named", plural(result.Admitted, "page"))
	if result.Unsafe > 0 {
		a.say("warning: no link leads to the pages of %s any more, and their requests had a body or carried values that were lost with the queue; they are kept, but not revisited",
			plural(result.Unsafe, "record"))
	}
	if result.Cut > 0 {
		a.say("warning: scope.max_pages left no room for %s of the records; they are kept, but not revisited", plural(result.Cut, "page"))
	}
	return s.Rebuilt(ctx)
}
