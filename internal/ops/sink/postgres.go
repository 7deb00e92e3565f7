package sink

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"trawl/internal/crawl"
	"trawl/internal/ops/export"
	"trawl/internal/stage/deliver"
	"trawl/shared"
)

func (s *Sinks) postgres(ctx context.Context, r *receiver, events []shared.Event) (deliver.Receipt, error) {
	err := s.withDatabase(ctx, r, func(database *export.PostgresSink) error {
		for _, e := range events {
			// A sample must not be taken for a product.
			if e.Kind == testKind {
				continue
			}
			if err := database.Write(e.Record); err != nil {
				return err
			}
		}
		if err := database.Flush(); err != nil {
			return err
		}
		return database.WriteHistory(events)
	})
	if refusesRow(err) {
		err = &deliver.Error{Message: err.Error(), Refused: true}
	}
	return deliver.Receipt{Taken: len(events), Answer: "PostgreSQL stored it in " + export.HistoryTable}, err
}

// refusesRow reports whether an error is of the classes for bad data and for a broken constraint, such as one that the user has added.
func refusesRow(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (strings.HasPrefix(failure.Code, "22") || strings.HasPrefix(failure.Code, "23"))
}

// Refresh implements deliver.Sinks.
func (s *Sinks) Refresh(ctx context.Context, o *crawl.Output, records []shared.Record) error {
	return s.call(ctx, o, func(r *receiver) error {
		if o.When == "" {
			// With no condition the tables mirror the records, so a row that is missing or old is put right too.
			err := s.withDatabase(ctx, r, func(database *export.PostgresSink) error { return writeAll(database, records) })
			// A row that is refused was set aside with its event. It must not hold up the refresh for good.
			if !refusesRow(err) {
				return err
			}
		}
		return s.withDatabase(ctx, r, func(database *export.PostgresSink) error { return database.Touch(records) })
	})
}

func writeAll(database *export.PostgresSink, records []shared.Record) error {
	for _, record := range records {
		if err := database.Write(record); err != nil {
			return err
		}
	}
	return nil
}

// withDatabase connects for one request. A connection that was kept would not survive a frozen function.
func (s *Sinks) withDatabase(ctx context.Context, r *receiver, use func(*export.PostgresSink) error) error {
	database, err := export.PostgresThrough(ctx, s.dial, r.address, s.config.Crawl, s.types(r.Output))
	if err != nil {
		return err
	}
	return cmp.Or(use(database), database.Close())
}
