package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/web/weburl"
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
		versions, err := s.Records.Versions(ctx, args[0])
		if u, notURL := weburl.Parse(args[0]); err == nil && len(versions) == 0 && notURL == nil {
			// A record without an id is kept under its URL, which has many spellings.
			versions, err = s.Records.Versions(ctx, u.Canonical())
		}
		if err != nil {
			return err
		}
		if len(versions) == 0 {
			return fmt.Errorf("crawl %s has no record with the ID %q; `trawl export` lists them", c.Name, args[0])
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

func (a *cli) printVersions(c *crawl.Crawl, versions []shared.Record) error {
	out := newSheet(a.stdout)
	for len(versions) > 0 {
		first, n := versions[0], 1
		for n < len(versions) && versions[n].Type == first.Type && versions[n].Geo == first.Geo && versions[n].Pool == first.Pool {
			n++
		}
		current := versions[n-1]
		out.section(fmt.Sprintf("%s %s in %s/%s: %s, last seen %s", current.Type, current.ID, current.Geo, current.Pool, current.State, current.LastSeen))
		out.row("", "url", current.URL)
		printFields(out, c, current, nil)
		for i := n - 1; i >= 0; i-- {
			change := "the oldest kept"
			if i > 0 {
				change = describeChange(versions[i-1], versions[i])
			} else if versions[i].Version == 1 {
				change = "first seen"
			}
			out.row("", fmt.Sprintf("version %d", versions[i].Version), versions[i].LastChanged+"  "+change)
		}
		versions = versions[n:]
	}
	return out.print()
}

func fieldsOf(r shared.Record) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.Fields, &fields) // We wrote it.
	return fields
}

// printFields lists a record's fields in the rules' order, with their origins if there are any.
func printFields(out *sheet, c *crawl.Crawl, r shared.Record, origins map[string]string) {
	fields := fieldsOf(r)
	for _, f := range c.Fields(r.Type) {
		if origin := origins[f.Name]; origin != "" {
			out.row("", f.Name, shown(fields[f.Name]), "← "+origin)
		} else {
			out.row("", f.Name, shown(fields[f.Name]))
		}
	}
}

func shown(value json.RawMessage) string {
	text := []rune(string(value))
	switch {
	case len(text) == 0:
		return "(none)"
	case len(text) > 100:
		return string(text[:100]) + "…"
	}
	return string(text)
}

func describeChange(before, after shared.Record) string {
	var changes []string
	if gone := after.State == shared.Gone; gone != (before.State == shared.Gone) {
		changes = append(changes, map[bool]string{true: "gone", false: "back"}[gone])
	}
	was, is := fieldsOf(before), fieldsOf(after)
	names := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if string(was[name]) != string(is[name]) {
			changes = append(changes, fmt.Sprintf("%s: %s → %s", name, shown(was[name]), shown(is[name])))
		}
	}
	return strings.Join(changes, "; ")
}
