package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app"
	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/extract"
	"trawl/internal/extract/expression"
	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

// define gives a command its action, and checks the arguments against those that its
// Use line names: "NAME" is required, "[NAME]" is not, and "..." allows more.
func (a *cli) define(command *cobra.Command, action func(ctx context.Context, args []string) error) *cobra.Command {
	names := strings.Fields(command.Use)[1:]
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
			return fmt.Errorf("%s is missing: %s", names[len(args)], command.UseLine())
		}
		if len(args) > len(names) && !strings.Contains(command.Use, "...") {
			return fmt.Errorf("unexpected argument %q: %s", backend.Shown(args[len(names)]), command.UseLine())
		}
		return nil
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		a.started = true
		return action(command.Context(), args)
	}
	return command
}

// onFile defines a command whose first argument is a crawl file, and gives it the flags that choose a backend.
func (a *cli) onFile(command *cobra.Command, action func(ctx context.Context, c *crawl.Crawl, args []string) error) *cobra.Command {
	command.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	flags := addStateFlags(command)
	return a.define(command, func(ctx context.Context, args []string) error {
		if strings.Contains(args[0], "://") {
			return usageError("FILE is a crawl file, not a URL; `trawl init URL` writes one")
		}
		if err := a.chooseBackend(flags); err != nil {
			return err
		}
		c, err := loader().Load(args[0])
		if err != nil {
			return err
		}
		return action(ctx, c, args[1:])
	})
}

// loader reads crawl files with every check.
func loader() crawlfile.Loader {
	return crawlfile.Loader{Software: app.Software, CheckSource: extract.Check, CheckWhen: expression.CheckWhen, CheckRule: expression.CheckRule}
}

// warn passes on the faults of a crawl file that do not stop it.
func (a *cli) warn(c *crawl.Crawl) {
	for _, warning := range c.Warnings {
		a.say("warning: %s", warning)
	}
}

// inGeo returns the shards of a geo, or all of them if it is empty.
func inGeo(shards []*frontier.Shard, geo string) ([]*frontier.Shard, error) {
	picked := slices.DeleteFunc(slices.Clone(shards), func(s *frontier.Shard) bool { return geo != "" && s.Spec.Geo != geo })
	if len(picked) > 0 {
		return picked, nil
	}
	var geos []string
	for _, s := range shards {
		geos = append(geos, s.Spec.Geo)
	}
	slices.Sort(geos)
	return nil, usageError("the crawl has no geo %q; it has %s", geo, strings.Join(slices.Compact(geos), ", "))
}

// parseSince reads a time, a date, or a duration before now. Empty is zero.
func parseSince(text string) (stamp.Time, error) {
	if at, ok := changes.ParseTime(text); ok {
		return at, nil
	}
	return 0, usageError("--since %q is not a time; use 24h, 7d, 2026-12-01 or 2026-12-01T06:00:00Z", text)
}
