package main

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

func (a *cli) runCommand() *cobra.Command {
	var watch bool
	command := a.onFile(&cobra.Command{
		Use:   "run FILE",
		Short: "Crawl, or resume a crawl",
		Long: `Crawl until nothing is in flight and no retry falls due within a minute, then say
what still waits and why. Run again, it resumes: stopping it in any way loses nothing.
Revisits that fall due after it began wait for the next run.

With --aws this machine is one more worker on the deployed tables.`,
		Example: "  trawl run shoes.yaml\n  trawl run shoes.yaml --watch\n  AWS_REGION=eu-central-1 trawl run shoes.yaml --aws",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error { return a.run(ctx, c, watch) })
	command.Flags().BoolVar(&watch, "watch", false, "keep going: make revisits as they fall due, and wait out pauses")
	return command
}

func (a *cli) run(ctx context.Context, c *crawl.Crawl, watch bool) error {
	a.warn(c)
	s, err := a.open(ctx, c, running)
	if err != nil {
		return err
	}
	options := worker.Options{Watch: watch}
	clean := false
	if a.aws {
		presence := worker.Announce(workersDir())
		defer func() { presence.Close(clean) }()
		options.Holder, options.Fate = presence.Holder, presence.Fate
	} else if err := a.runAlone(ctx, s, &options); err != nil {
		return err
	}
	if watch && a.aws {
		options.Survive = a.occasionally()
	}
	w, err := worker.New(s.State, options)
	if err != nil {
		return err
	}
	began := time.Now()
	stopProgress := a.showProgress(ctx, s, w, watch)
	ending, err := w.Run(ctx)
	stopProgress()
	if err != nil {
		return err
	}
	clean = true
	status, err := report.Read(context.WithoutCancel(ctx), s.State, report.Options{Hosts: 5, Detail: true, NoWorker: !a.aws})
	if err != nil {
		return err
	}
	return a.conclude(context.WithoutCancel(ctx), summary{Status: status, state: s, worker: w, ending: ending, took: time.Since(began)})
}

// runAlone takes the local state for this run, after which every other holder is dead.
func (a *cli) runAlone(ctx context.Context, s *opened, options *worker.Options) error {
	if err := a.lockRun(ctx, s.Crawl); err != nil {
		return err
	}
	// Only a crash of the last run's own making counts against its pages; a kill does not.
	path := a.statePath(s.Crawl, ".crash")
	info, err := os.Stat(path)
	crashed := err == nil && info.Size() > 0
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err == nil {
		_ = debug.SetCrashOutput(file, debug.CrashOptions{})
		_ = file.Close()
		a.closers = append(a.closers, func() {
			_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
			_ = os.Remove(path)
		})
	}
	holder := "run-" + table.NewID()
	options.Holder, options.Alone = holder, true
	options.Fate = func(other string) (dead, blame bool) { return other != holder, crashed }
	return expire(ctx, s.Tables)
}

func workersDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "trawl", "workers")
}

// occasionally reports errors that a watch survives, at most one a minute.
func (a *cli) occasionally() func(error) {
	var next stamp.Time
	return func(err error) {
		if stamp.Now() >= next {
			next = stamp.Now().Add(time.Minute)
			a.say("warning: %s; trying again", firstError(err))
		}
	}
}
