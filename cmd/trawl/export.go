package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/export"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/shared"
)

type exportOptions struct {
	records.Filter
	format, since, output, to string
	pages, bom, follow        bool
	interval                  time.Duration
}

// fileFormats are those that a file's extension can choose.
func fileFormats() []string { return []string{"jsonl", "csv", "parquet"} }

func exportFormats() []string { return append(fileFormats(), "markdown") }

func (a *cli) exportCommand() *cobra.Command {
	var o exportOptions
	command := a.onFile(&cobra.Command{
		Use:   "export FILE",
		Short: "Write the records as JSONL, CSV, Parquet or Markdown, or into PostgreSQL",
		Example: `  trawl export shoes.yaml --type product --geo de --since 24h
  trawl export shoes.yaml -o shoes.parquet
  trawl export docs.yaml --format markdown -o pages
  trawl export shoes.yaml --pages --format csv
  trawl export shoes.yaml --to env:DATABASE_URL --follow`,
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error { return a.export(ctx, c, &o) })
	flags := command.Flags()
	flags.StringVar(&o.format, "format", "", "jsonl, csv, parquet or markdown (default: by the extension of -o, else jsonl)")
	flags.StringVarP(&o.output, "output", "o", "", "write to this `path`, whole or not at all; for markdown, a folder")
	flags.StringVar(&o.Type, "type", "", "only records of this type")
	flags.StringVar(&o.Geo, "geo", "", "only this geo")
	flags.StringVar(&o.since, "since", "", "only what changed since a `time`: 24h, 2026-12-01 or RFC 3339")
	flags.BoolVar(&o.History, "history", false, "every kept version, not only the current one")
	flags.BoolVar(&o.pages, "pages", false, "URLs with their outcomes, instead of records")
	flags.BoolVar(&o.bom, "bom", false, "start a CSV with the byte order mark that Excel needs")
	flags.StringVar(&o.to, "to", "", "upsert into PostgreSQL: a postgres:// `URL`, or env:NAME")
	flags.BoolVar(&o.follow, "follow", false, "with --to, keep the tables in step until interrupted")
	flags.DurationVar(&o.interval, "interval", 10*time.Second, "with --follow, the wait between passes")
	_ = command.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(exportFormats(), cobra.ShellCompDirectiveNoFileComp))
	return command
}

func (o *exportOptions) check() (err error) {
	named, extension := o.format != "", strings.ToLower(strings.TrimPrefix(filepath.Ext(o.output), "."))
	if !named && slices.Contains(fileFormats(), extension) {
		o.format = extension
	}
	o.format = cmp.Or(strings.ToLower(o.format), "jsonl")
	switch {
	case !slices.Contains(exportFormats(), o.format):
		return usageError("unknown format %q; use %s", o.format, strings.Join(exportFormats(), ", "))
	case !named && slices.Contains([]string{"xlsx", "xls", "ods", "tsv", "xml", "gz", "zst", "zip"}, extension):
		return usageError("trawl does not write .%s; name the file .%s, or give --format to keep its name", extension, strings.Join(fileFormats(), ", ."))
	case o.to != "" && (named || o.output != "" || o.pages || o.History || o.bom):
		return usageError("--to writes current records into tables, so it does not go with --format, -o, --bom, --pages or --history")
	case o.format == "markdown" && (o.output == "" || o.output == "-"):
		return usageError("--format markdown writes a file for each record; name their folder with -o DIR")
	case o.format == "markdown" && o.pages:
		return usageError("--pages lists URLs, so it does not go with --format markdown")
	case o.follow && o.to == "":
		return usageError("--follow needs --to")
	case o.interval <= 0:
		return usageError("--interval must be above zero")
	case o.bom && o.format != "csv":
		return usageError("--bom needs --format csv")
	case o.pages && (o.Type != "" || o.History):
		return usageError("--pages lists URLs, so it does not go with --type or --history")
	}
	o.Since, err = parseSince(o.since)
	return err
}

func (a *cli) export(ctx context.Context, c *crawl.Crawl, o *exportOptions) error {
	if err := o.check(); err != nil {
		return err
	}
	if isSameFile(o.output, c.Path) {
		return usageError("-o %s is the crawl file; choose another path", o.output)
	}
	if o.format == "parquet" && o.output == "" && isTerminal(a.stdout) {
		return usageError("Parquet is not for a terminal; add -o PATH")
	}
	s, err := a.open(ctx, c, backend.Reading)
	if err != nil {
		return err
	}
	if err := s.Control.CheckWhole(ctx); err != nil {
		return err
	}
	if s.Missing && (o.output != "" || o.to != "") {
		// An empty file must not take the place of yesterday's.
		return errors.New(a.noState(c))
	} else if s.Missing {
		a.say("%s", a.noState(c))
	}
	shards, err := pickRecords(ctx, s, o.Type, o.Geo)
	if err != nil {
		return err
	}
	if o.to != "" {
		return a.exportToPostgres(ctx, s, o)
	}
	if o.format == "markdown" {
		return a.exportMarkdown(ctx, s, o)
	}
	write := func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 64<<10)
		if o.pages {
			err = writePages(ctx, shards, o, buffered)
		} else {
			err = writeRecords(ctx, s, o, buffered)
		}
		return errors.Join(err, buffered.Flush())
	}
	if o.output == "" {
		return write(a.stdout)
	}
	return export.ToFile(o.output, write)
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return err == nil && other == nil && os.SameFile(first, second)
}

func writeRecords(ctx context.Context, s *backend.Opened, o *exportOptions, w io.Writer) error {
	var sink export.Sink
	switch columns := export.Columns(s.Crawl, strings.Fields(o.Type)); o.format {
	case "csv":
		sink = export.CSV(w, columns, o.bom)
	case "parquet":
		sink = export.Parquet(w, columns)
	default:
		sink = export.JSONL(w)
	}
	return fillSink(ctx, s, o, sink)
}

func (a *cli) exportMarkdown(ctx context.Context, s *backend.Opened, o *exportOptions) error {
	folder, err := export.MarkdownFolder(o.output, s.Crawl, o.History)
	if err != nil {
		return err
	}
	if err := fillSink(ctx, s, o, folder); err != nil {
		return err
	}
	a.say("%s: wrote %s in %s", s.Crawl.Name, plural(folder.Written, "file"), o.output)
	return nil
}

func fillSink(ctx context.Context, s *backend.Opened, o *exportOptions, sink export.Sink) error {
	if err := s.Feed.EachRecord(ctx, o.Filter, func(r shared.Record) error { return errors.Join(ctx.Err(), sink.Write(r)) }); err != nil {
		return err
	}
	return sink.Close()
}

func writePages(ctx context.Context, shards []*frontier.Shard, o *exportOptions, w io.Writer) error {
	var sink export.PageSink
	switch o.format {
	case "csv":
		sink = export.PagesCSV(w, o.bom)
	case "parquet":
		sink = export.PagesParquet(w)
	default:
		sink = export.PagesJSONL(w)
	}
	for _, shard := range shards {
		err := shard.EachPage(ctx, func(rows []*table.Row[frontier.Page]) error {
			for _, row := range rows {
				// Sitemaps are listed, since their outcomes matter. The robots.txt that is queued to find them is not.
				if p := &row.Value; p.Kind != frontier.KindRobots && p.Observed >= o.Since {
					if err := sink.Write(exportedPage(shard, p)); err != nil {
						return err
					}
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	return sink.Close()
}

func exportedPage(shard *frontier.Shard, p *frontier.Page) export.Page {
	return export.Page{
		URL: p.URL, Geo: shard.Spec.Geo, Pool: shard.Spec.Pool, State: p.State, Reason: string(p.Reason), Status: p.Status,
		Attempts: p.Attempts, Depth: p.Depth, Parent: p.Parent, FetchedAt: p.Observed.String(), Due: p.Due.String(),
	}
}
