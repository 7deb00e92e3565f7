package main

import (
	"context"
	"errors"
	"hash/maphash"
	"os"
	"slices"
	"strings"

	"trawl/internal/ops/export"
	"trawl/internal/port/stamp"
	"trawl/shared"
)

func (a *cli) exportToPostgres(ctx context.Context, s *opened, o *exportOptions) error {
	dsn := o.to
	if name, ok := strings.CutPrefix(dsn, "env:"); ok {
		if dsn = os.Getenv(name); dsn == "" {
			return usageError("--to env:%s: that variable is not set", name)
		}
	} else if !strings.HasPrefix(dsn, "postgres://") && !strings.HasPrefix(dsn, "postgresql://") {
		return usageError("--to takes a postgres:// URL or env:NAME; for a file, use -o")
	}
	sink, err := export.Postgres(ctx, dsn, s.Crawl)
	if err != nil {
		return err
	}
	sync := syncer{opened: s, options: o, sink: sink, seed: maphash.MakeSeed()}
	for first := true; ; first = false {
		n, err := sync.pass(ctx)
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
		if err := stamp.Sleep(ctx, o.interval); err != nil {
			_ = sink.Close() // Each pass was flushed.
			return err
		}
	}
}

// syncer writes the records that differ from its last pass. Going by content and
// not by time, it also catches a result that was stored late, and a record gone stale.
type syncer struct {
	*opened
	options *exportOptions
	sink    *export.PostgresSink
	seed    maphash.Seed
	// written holds a hash of each record of the last pass, sorted.
	written []uint64
}

func (s *syncer) pass(ctx context.Context) (n int, err error) {
	var seen []uint64
	types := s.Crawl.Types()
	err = s.Records.Each(ctx, s.options.Filter, func(r shared.Record) error {
		if !slices.Contains(types, r.Type) {
			// A type that the crawl file has dropped has no table.
			return nil
		}
		hash := maphash.Comparable(s.seed, [...]string{r.Type, r.ID, r.Geo, r.Pool, r.State, r.LastSeen, r.LastChanged})
		if s.options.follow {
			seen = append(seen, hash)
		}
		if _, same := slices.BinarySearch(s.written, hash); same {
			return nil
		}
		n++
		return s.sink.Write(r)
	})
	if err == nil {
		err = s.sink.Flush()
	}
	if err == nil {
		slices.Sort(seen)
		s.written = seen
	}
	return n, err
}
