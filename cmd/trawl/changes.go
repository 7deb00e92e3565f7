package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
	"trawl/internal/ops/changes"
	"trawl/internal/port/stamp"
	"trawl/internal/state/feed"
	"trawl/internal/state/frontier"
	"trawl/shared"
)

type changesOptions struct {
	query              feed.Query
	since, after, when string
	follow, asJSON     bool

	// from and condition are since and when, once they have been read.
	from      stamp.Time
	condition *expression.When
}

func (a *cli) changesCommand() *cobra.Command {
	var o changesOptions
	command := a.onFile(&cobra.Command{
		Use:   "changes FILE",
		Short: "List what changed, oldest first, with old and new values",
		Long: `List each new version of a record: new, changed, gone or back. Changes are kept
for 30 days, or for a shorter history.keep in a crawl with no outputs.`,
		Example: `  trawl changes shoes.yaml --since 24h
  trawl changes shoes.yaml --when 'new.price < old.price * 0.95' --follow
  trawl changes shoes.yaml --json --after "$cursor"`,
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error { return a.changes(ctx, c, &o) })
	flags := command.Flags()
	flags.StringVar(&o.since, "since", "", "only what changed since a `time`: 24h, 2026-12-01 or RFC 3339")
	flags.StringVar(&o.after, "after", "", "go on after the event with this `cursor`, which --json prints")
	flags.BoolVar(&o.follow, "follow", false, "keep listing changes as they are stored, until interrupted")
	flags.StringVar(&o.query.Type, "type", "", "only records of this type")
	flags.StringVar(&o.query.Geo, "geo", "", "only this geo")
	flags.StringVar(&o.when, "when", "", "only events for which this `expression` holds")
	flags.BoolVar(&o.asJSON, "json", false, "print an event a line")
	return command
}

func (o *changesOptions) check(c *crawl.Crawl) (err error) {
	o.from, err = parseSince(o.since)
	if err != nil {
		return err
	}
	o.query.After = feed.Cursor(strings.TrimSpace(o.after))
	if err := o.query.After.Check(); err != nil {
		return usageError("--after %q: %v", o.after, err)
	}
	if o.from != 0 && o.query.After == "" {
		o.query.After = feed.Since(o.from)
	}
	o.condition, err = expression.CompileWhen(o.when, c, o.query.Type)
	if err != nil {
		return usageError("--when: %v", err)
	}
	return nil
}

func (a *cli) changes(ctx context.Context, c *crawl.Crawl, o *changesOptions) error {
	if err := o.check(c); err != nil {
		return err
	}
	s, err := a.openExisting(ctx, c, backend.Reading)
	if err != nil {
		return err
	}
	if _, err := pickRecords(ctx, s, o.query.Type, o.query.Geo); err != nil {
		return err
	}
	coverage, err := s.Feed.Coverage(ctx)
	if err != nil {
		return err
	}
	for _, region := range coverage.Silent {
		a.say("warning: %s runs trawl 0.1.0, which writes no change feed; its changes are listed once it is upgraded", region)
	}
	printer := eventPrinter{cli: a, options: o, out: bufio.NewWriter(a.stdout)}
	if o.follow {
		return s.Feed.Follow(ctx, o.query, printer.page)
	}
	if err := s.Feed.Each(ctx, o.query, printer.page); err != nil {
		return err
	}
	switch {
	case printer.gap && o.after != "":
		// A program that goes on from a cursor must not take these events for all there were.
		return &exitError{exitFailed, fmt.Sprintf("`%s` gives the records as they are now; then go on with --after %s", a.commandLine("export", c), printer.next)}
	case coverage.Began == 0:
		a.say("%s: no change has been stored yet, or only by trawl 0.1.0, whose versions `%s --history` lists", c.Name, a.commandLine("export", c))
	case printer.printed == 0 && !o.asJSON:
		a.say("%s: no changes", c.Name)
	}
	return nil
}

// pickRecords checks the values of --type and --geo, and returns the geo's shards.
// A type or a shard that has left the crawl file can still be read.
func pickRecords(ctx context.Context, s *backend.Opened, recordType, geo string) ([]*frontier.Shard, error) {
	orphans, err := frontier.Orphans(ctx, s.Unmetered, s.Crawl)
	// The records are whole without the queue, which only adds the names of former shards.
	if err != nil && !errors.Is(err, backend.ErrNoQueue) {
		return nil, err
	}
	if types := s.Crawl.Types(); recordType != "" && !slices.Contains(types, recordType) && !s.Records.Has(ctx, recordType) {
		return nil, usageError("the crawl has no type %q; it has %s", recordType, strings.Join(types, ", "))
	}
	return inGeo(slices.Concat(s.Shards, orphans), geo)
}

// eventPrinter prints the pages of the feed, and remembers what they came to.
type eventPrinter struct {
	cli     *cli
	options *changesOptions
	out     *bufio.Writer

	printed int
	gap     bool
	next    feed.Cursor
}

func (p *eventPrinter) page(page feed.Page) error {
	if page.Gap != "" && (!p.gap || p.options.follow) {
		p.gap = true
		p.cli.say("warning: a gap: %s", page.Gap)
	}
	p.next = page.Next
	for _, event := range page.Events {
		if event.Record.LastChanged < p.options.from.String() {
			continue
		}
		holds, err := p.options.condition.Holds(event)
		if err != nil {
			p.cli.say("warning: --when: %v; left out version %d of %s %s", err, event.Record.Version, event.Record.Type, event.Record.ID)
		}
		if !holds {
			continue
		}
		p.printed++
		if err := p.event(event); err != nil {
			return err
		}
	}
	return p.out.Flush()
}

func (p *eventPrinter) event(e shared.Event) error {
	if p.options.asJSON {
		encoder := json.NewEncoder(p.out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(e)
	}
	line := fmt.Sprintf("%s  %-7s  %s  %s", e.Record.LastChanged, e.Kind, recordTitle(e.Record), changes.Event(e))
	_, err := fmt.Fprintln(p.out, printable(strings.TrimRight(strings.ReplaceAll(line, "\n", " "), " ")))
	return err
}
