package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"trawl/internal/app/backend"
	"trawl/internal/ops/cost"
	"trawl/internal/ops/export"
	"trawl/internal/port/stamp"
)

func (a *cli) exportToPostgres(ctx context.Context, s *backend.Opened, o *exportOptions) error {
	dsn := o.to
	if name, ok := strings.CutPrefix(dsn, "env:"); ok {
		dsn = os.Getenv(name)
		if dsn == "" {
			return usageError("--to env:%s: that variable is not set", name)
		}
	} else if !strings.HasPrefix(dsn, "postgres://") && !strings.HasPrefix(dsn, "postgresql://") {
		return usageError("--to takes a postgres:// URL or env:NAME; for a file, use -o")
	}
	sink, err := export.Postgres(ctx, dsn, s.Crawl)
	if err != nil {
		return err
	}
	sync := export.Sync{From: s.State, Filter: o.Filter, To: sink, Repeated: o.follow}
	for first := true; ; first = false {
		n, err := sync.Update(ctx)
		switch {
		case err != nil && (first || ctx.Err() != nil):
			return errors.Join(err, sink.Close())
		case err != nil:
			a.say("warning: %s; trying again", firstError(err))
		case first || n > 0:
			a.say("wrote %s to %s", plural(n, "record"), strings.Join(sink.Tables(), ", "))
		}
		if !o.follow {
			return sink.Close()
		}
		if first && a.backend.Traits().BilledReads {
			a.say("note: --follow scans the whole records table every %s, which costs about $%.2f a month for these records, and more for any others "+
				"in the table. A postgres entry under outputs keeps the tables in step with no scan", o.interval, cost.RepeatedScan(sync.Scanned, o.interval))
		}
		if err := stamp.Sleep(ctx, o.interval); err != nil {
			_ = sink.Close() // Each update was flushed.
			return err
		}
	}
}
