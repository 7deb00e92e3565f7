package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/changes"
	"trawl/shared"
)

type diffOptions struct{ from, to, recordType, geo string }

func (a *cli) diffCommand() *cobra.Command {
	var o diffOptions
	command := a.onFile(&cobra.Command{
		Use:     "diff FILE ID",
		Short:   "Compare two versions of a record, long text as a unified diff",
		Example: "  trawl diff shoes.yaml SKU-1\n  trawl diff shoes.yaml SKU-1 --from 1 --to 4 --geo de\n  trawl diff terms.yaml https://shop.example/terms --from 7d",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error { return a.diff(ctx, c, args[0], &o) })
	flags := command.Flags()
	flags.StringVar(&o.from, "from", "", "a `version`'s number, or a time at which it was current (default: the one before --to)")
	flags.StringVar(&o.to, "to", "", "the `version` to compare it with, named in the same way (default: the current one)")
	flags.StringVar(&o.recordType, "type", "", "only the record of this type")
	flags.StringVar(&o.geo, "geo", "", "only this geo")
	return command
}

func (a *cli) diff(ctx context.Context, c *crawl.Crawl, id string, o *diffOptions) error {
	from, err := parseVersion("--from", o.from)
	if err != nil {
		return err
	}
	to, err := parseVersion("--to", o.to)
	if err != nil {
		return err
	}
	s, err := a.openExisting(ctx, c, backend.Reading)
	if err != nil {
		return err
	}
	if _, err := pickRecords(ctx, s, o.recordType, o.geo); err != nil {
		return err
	}
	all, err := versionsOf(ctx, s, id)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(r shared.Record) bool {
		return cmp.Or(o.geo, r.Geo) != r.Geo || cmp.Or(o.recordType, r.Type) != r.Type
	})
	if len(all) == 0 {
		return fmt.Errorf("the ID %q has no record of that type or geo; `%s` shows where it has one", id, a.commandLine("get", c))
	}
	var blocks []string
	for _, versions := range changes.ByRecord(all) {
		block, err := diffVersions(versions, from, to)
		if err != nil {
			// Each shard numbers its own versions, so another may have them.
			a.say("%s: %v", recordTitle(versions[0]), err)
			continue
		}
		blocks = append(blocks, block)
	}
	if len(blocks) == 0 {
		return &exitError{status: exitFailed}
	}
	_, err = fmt.Fprint(a.stdout, printable(strings.Join(blocks, "\n")))
	return err
}

// versionName is a version's number, or a time in shared.TimeLayout. The zero value leaves the choice open.
type versionName struct {
	number int
	time   string
}

func parseVersion(flag, text string) (versionName, error) {
	if n, err := strconv.Atoi(strings.TrimPrefix(text, "v")); err == nil && n > 0 {
		return versionName{number: n}, nil
	} else if at, notTime := parseSince(text); err != nil && notTime == nil {
		return versionName{time: at.String()}, nil
	}
	return versionName{}, usageError("%s %q is no version; use its number, from 1, or a time such as 7d or 2026-12-01", flag, text)
}

// find returns the position of the named version, or otherwise if none is named.
func (v versionName) find(versions []shared.Record, otherwise int) (int, error) {
	if v == (versionName{}) {
		return otherwise, nil
	}
	for i, r := range slices.Backward(versions) {
		if r.Version == v.number || r.LastChanged <= v.time {
			return i, nil
		}
	}
	kept := fmt.Sprintf("the oldest kept is version %d of %s, and the current one is version %d", versions[0].Version, versions[0].LastChanged, versions[len(versions)-1].Version)
	if v.number > 0 {
		return 0, fmt.Errorf("it has no version %d; %s", v.number, kept)
	}
	return 0, fmt.Errorf("it has no version as old as %s; %s", v.time, kept)
}

func diffVersions(versions []shared.Record, from, to versionName) (string, error) {
	last, err := to.find(versions, len(versions)-1)
	if err != nil {
		return "", err
	}
	first, err := from.find(versions, last-1)
	if err != nil {
		return "", err
	}
	after := versions[last]
	if first < 0 {
		return fmt.Sprintf("%s: version %d (%s) has no earlier version to compare with\n", recordTitle(after), after.Version, after.LastChanged), nil
	}
	before := versions[first]
	title := fmt.Sprintf("%s: version %d (%s) → version %d (%s)\n", recordTitle(after), before.Version, before.LastChanged, after.Version, after.LastChanged)
	return title + cmp.Or(changes.Diff(before, after), "  no difference\n"), nil
}
