package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/transfer"
	"trawl/internal/state/content"
	"trawl/internal/state/regions"
)

// copyProgressEvery is the time between two lines of progress.
const copyProgressEvery = 10 * time.Second

type copyOptions struct {
	to, frontier, files, deployment string
	dryRun, allowMissing            bool
}

func (a *cli) copyCommand() *cobra.Command {
	var o copyOptions
	var command *cobra.Command
	command = a.onFile(&cobra.Command{
		Use:   "copy FILE",
		Short: "Move a paused crawl to another store, with its history",
		Long: `Copy a paused crawl from --state, or from --aws, to another store: its URLs, records,
history, change feed, cookies, files and the outputs' progress. Both stay paused, and the
source is not changed. Before it writes, it says what DynamoDB will cost.

If it is interrupted, run it again. Until then no other command uses the target.`,
		Example: "  trawl copy shoes.yaml --to env:DATABASE_URL\n  trawl copy shoes.yaml --to aws --dry-run\n  trawl copy shoes.yaml --aws --to ./state",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		for _, name := range []string{"to-frontier", "to-files", "to-deployment"} {
			// An unset variable in a script must not lead to another place.
			if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
				return usageError("--%s needs a value", name)
			}
		}
		target, err := a.chooseTarget(&o)
		if err != nil {
			return err
		}
		return a.copy(ctx, c, target, &o)
	})
	flags := command.Flags()
	flags.StringVar(&o.to, "to", "", "the `place` to copy to: a folder, postgres://…, redis://…, env:NAME, or aws")
	flags.StringVar(&o.frontier, "to-frontier", "", "keep the target's queue and sessions in the Redis at this `address`, or env:NAME")
	flags.StringVar(&o.files, "to-files", "", "keep the target's archives and files in this `place`, a folder or s3://BUCKET/FOLDER")
	flags.StringVar(&o.deployment, "to-deployment", "", "with --to aws, the `name` of the target's deployment (default $"+deploy.EnvDeployment+", or trawl)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "check, count and say the cost, and write nothing")
	flags.BoolVar(&o.allowMissing, "allow-missing", false, "go on without the files and long texts that the source has lost")
	return command
}

func (a *cli) chooseTarget(o *copyOptions) (backend.Backend, error) {
	choice := backend.Choice{State: o.to, Frontier: o.frontier, Files: o.files, Target: true, Say: a.sayLine}
	switch {
	case o.to == "":
		return nil, usageError("--to needs a folder, a server's address, or aws")
	case o.to != "aws" && o.deployment != "":
		return nil, usageError("--to-deployment goes with --to aws")
	case o.to == "aws" && (o.frontier != "" || strings.Contains(o.files, "://")):
		return nil, usageError("a deployment keeps everything in its own tables and buckets, so --to aws does not go with --to-frontier, or with --to-files in S3")
	case o.to == "aws":
		name, err := deploy.ParseDeployment(cmp.Or(o.deployment, os.Getenv(deploy.EnvDeployment)))
		if err != nil {
			return nil, usageError("the target's deployment: %v", err)
		}
		choice.AWS, choice.Deployment = true, name
		choice.State, choice.Files = cmp.Or(o.files, backend.DefaultFolder), ""
	}
	target, err := backend.Choose(choice)
	if err != nil {
		return nil, usageError("%v", err)
	}
	return target, nil
}

func (a *cli) copy(ctx context.Context, c *crawl.Crawl, target backend.Backend, o *copyOptions) error {
	from, err := a.openExisting(ctx, c, backend.Reading)
	if err != nil {
		return err
	}
	if from.QueueLost {
		return errors.New("the source's queue has to be rebuilt first: resume the crawl, run it until it says that this is done, and pause it again")
	}
	// The target is only read until every check has passed, so that a refusal or a dry run creates nothing.
	preview, err := a.openAsItIs(ctx, target, c, backend.Reading)
	if err != nil {
		return err
	}
	plan, err := transfer.Survey(ctx, placeOf(from), placeOf(preview), a.say)
	if err != nil {
		return a.explainCopy(err, c, target)
	}
	if plan.Done {
		a.say("%s holds this state of %s already, so nothing was written", preview.Where, c.Name)
		return nil
	}
	a.sayPlan(plan, from, preview)
	if plan.Files+plan.Archives > 0 && plan.LacksBucket() && o.files == "" {
		return fmt.Errorf("the crawl has files, long texts or archives, and the target has not named a bucket for them: `%s`, deploy it, and wait a minute for its first tick. For tables without a deployment, --to-files FOLDER keeps them on this machine",
			commandOn(target, "pause", c))
	}
	if o.dryRun {
		a.say("this was a dry run, so nothing was written")
		return nil
	}
	if err := a.writeCopy(ctx, c, plan, from, target, o); err != nil {
		return a.explainCopy(err, c, target)
	}
	a.say("%s is copied, and is paused in both places; go on with `%s`", c.Name, commandOn(target, "resume", c))
	return a.sayBacklogs(ctx, from)
}

func (a *cli) writeCopy(ctx context.Context, c *crawl.Crawl, plan *transfer.Plan, from *backend.Opened, target backend.Backend, o *copyOptions) error {
	to, err := a.openAsItIs(ctx, target, c, backend.Operating)
	if err != nil {
		return err
	}
	presence, err := target.Announce(ctx, c)
	if err != nil {
		return err
	}
	defer presence.Close(true)
	switch place := filesOf(to); {
	case plan.Files+plan.Archives == 0:
	case place == filesOf(from):
		a.say("warning: both states keep their files in %s, so `trawl delete` on one takes them from the other too; --to-files gives the target a place of its own", place)
	case !to.InFolder && to.Region == regions.Local && !to.Files.Chosen:
		a.say("%s", to.Files.UnsharedWarning("--to-files"))
	}
	said := time.Now()
	err = plan.Run(ctx, placeOf(to), transfer.Options{AllowMissing: o.allowMissing, Say: a.say, Progress: func(items int) {
		if time.Since(said) > copyProgressEvery {
			said = time.Now()
			a.say("copied %s of %s", count(items), plural(plan.Items, "item"))
		}
	}})
	if err != nil || to.Rebuilt == nil {
		return err
	}
	// The target's Redis lost the queue of an earlier attempt, and this one has written all of it.
	return to.Rebuilt(ctx)
}

// placeOf names a folder by its whole path, so that a copy can be run again from any working folder.
func placeOf(s *backend.Opened) transfer.Place {
	name := s.Where
	if s.InFolder {
		whole, _ := filepath.Abs(name) // Without a working folder, the name stays as it was given.
		name = cmp.Or(whole, name)
	}
	return transfer.Place{State: s.State, Name: name, InRegion: s.InRegion}
}

// filesOf is the address under which a state keeps the crawl's files.
func filesOf(s *backend.Opened) string {
	return s.Archive.Address(s.Archive.Locate(content.Prefix + s.Crawl.Name))
}

// explainCopy adds the way out to a refusal.
func (a *cli) explainCopy(err error, c *crawl.Crawl, target backend.Backend) error {
	switch {
	case errors.Is(err, transfer.ErrSame):
		return usageError("%v; --to takes another place", err)
	case errors.Is(err, transfer.ErrNotPaused):
		return fmt.Errorf("%w; `%s` first", err, a.commandLine("pause", c))
	case errors.Is(err, transfer.ErrOccupied):
		return fmt.Errorf("%w; choose another target, or empty this one with `%s`", err, commandOn(target, "delete", c))
	case errors.Is(err, transfer.ErrMissing):
		return fmt.Errorf("%w; restore it and run the copy again, or go on without it with --allow-missing", err)
	case errors.Is(err, backend.ErrNoQueue):
		return fmt.Errorf("%w (--to-frontier for the target)", err)
	}
	return err
}
