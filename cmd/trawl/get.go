package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/changes"
	"trawl/shared"
)

func (a *cli) getCommand() *cobra.Command {
	var asJSON bool
	command := a.onFile(&cobra.Command{
		Use:     "get FILE ID",
		Short:   "Show one ID in every shard, with what changed",
		Example: "  trawl get shoes.yaml SKU-1\n  trawl get shoes.yaml SKU-1 --json",
	}, func(ctx context.Context, c *crawl.Crawl, args []string) error {
		s, err := a.openExisting(ctx, c, backend.Reading)
		if err != nil {
			return err
		}
		versions, err := versionsOf(ctx, s, args[0])
		if err != nil {
			return err
		}
		if !asJSON {
			return a.printVersions(c, versions)
		}
		for _, version := range versions {
			if err := a.printJSON(version); err != nil {
				return err
			}
		}
		return nil
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print each version as export does, one a line")
	return command
}

// versionsOf returns the kept versions of an ID in every type and shard, of which there is at least one.
func versionsOf(ctx context.Context, s *backend.Opened, id string) ([]shared.Record, error) {
	versions, err := s.Records.Lookup(ctx, id)
	if err == nil && len(versions) == 0 {
		err = fmt.Errorf("crawl %s has no record with the ID %q; `trawl export` lists them", s.Crawl.Name, id)
	}
	return versions, err
}

func recordTitle(r shared.Record) string {
	return fmt.Sprintf("%s %s in %s/%s", r.Type, r.ID, r.Geo, r.Pool)
}

func (a *cli) printVersions(c *crawl.Crawl, all []shared.Record) error {
	out := newSheet(a.stdout)
	for _, versions := range changes.ByRecord(all) {
		current := versions[len(versions)-1]
		out.section(fmt.Sprintf("%s: %s, last seen %s", recordTitle(current), current.State, current.LastSeen))
		out.row("", "url", current.URL)
		printFields(out, c, current, nil)
		for i, version := range slices.Backward(versions) {
			change := "the oldest kept"
			if i > 0 {
				change = changes.Between(versions[i-1], version)
			} else if version.Version == 1 {
				change = "first seen"
			}
			out.row("", fmt.Sprintf("version %d", version.Version), version.LastChanged+"  "+change)
		}
	}
	return out.print()
}

// printFields lists a record's fields in the rules' order, with their origins if there are any.
func printFields(out *sheet, c *crawl.Crawl, r shared.Record, origins map[string]string) {
	fields := changes.Fields(r)
	for _, f := range c.Fields(r.Type) {
		if origin := origins[f.Name]; origin != "" {
			out.row("", f.Name, changes.Value(fields[f.Name]), "← "+origin)
		} else {
			out.row("", f.Name, changes.Value(fields[f.Name]))
		}
	}
}
