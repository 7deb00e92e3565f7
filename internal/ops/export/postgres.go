package export

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
	"trawl/internal/port/pgconf"
	"trawl/shared"
)

// A batch is sent at either size, which bounds the memory and the length of a transaction.
const (
	batchRows  = 1000
	batchBytes = 8 << 20
)

// PostgresSink upserts records into one table for each type. Each batch commits
// by itself, so an export may be interrupted, repeated or run twice at once.
type PostgresSink struct {
	// ctx bounds the whole export, since a Sink's methods take none.
	ctx    context.Context
	config *pgx.ConnConfig
	conn   *pgx.Conn
	crawl  *crawl.Crawl
	tables []*pgTable
}

// pgKey is the part of the primary key that varies within one table and one export.
type pgKey struct{ id, geo, pool string }

// Postgres connects, and creates or extends a table for each of the crawl's types.
// No error holds the password.
func Postgres(ctx context.Context, dsn string, c *crawl.Crawl) (*PostgresSink, error) {
	return PostgresThrough(ctx, nil, dsn, c, c.Types())
}

// PostgresThrough is Postgres for some of the types, with connections made by dial unless it is nil.
func PostgresThrough(ctx context.Context, dial pgconn.DialFunc, dsn string, c *crawl.Crawl, types []string) (*PostgresSink, error) {
	config, err := pgconf.Parse(dsn)
	if err != nil {
		return nil, err
	}
	if dial != nil {
		config.DialFunc = dial
	}
	s := &PostgresSink{ctx: ctx, config: config, crawl: c}
	s.conn, err = pgconf.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	for _, recordType := range types {
		if _, err := s.table(recordType); err != nil {
			_ = s.conn.Close(ctx)
			return nil, err
		}
	}
	return s, nil
}

// Tables names the tables, in the order of the crawl's types.
func (s *PostgresSink) Tables() []string {
	var names []string
	for _, t := range s.tables {
		names = append(names, t.name)
	}
	return names
}

// table returns a record type's table, and prepares it on first use. Stored records may
// be of a type that the rules no longer have.
func (s *PostgresSink) table(recordType string) (*pgTable, error) {
	for _, t := range s.tables {
		if t.recordType == recordType {
			return t, nil
		}
	}
	t := &pgTable{recordType: recordType, name: pgName(recordType), batch: map[pgKey]shared.Record{}}
	err := s.run(func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(s.ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			return t.prepare(s.ctx, tx, expression.TypedFields(s.crawl, recordType))
		})
	})
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL table %q: %w", t.name, err)
	}
	s.tables = append(s.tables, t)
	return t, nil
}

// Write adds the record to a batch, which is sent when it is full.
func (s *PostgresSink) Write(r shared.Record) error {
	t, err := s.table(r.Type)
	if err != nil {
		return err
	}
	// One statement may not touch a row twice.
	key := pgKey{r.ID, r.Geo, r.Pool}
	if held, ok := t.batch[key]; ok && cmp.Or(cmp.Compare(r.LastSeen, held.LastSeen), cmp.Compare(r.Version, held.Version)) < 0 {
		return nil
	}
	t.batch[key] = r
	t.batchSize += len(r.Fields)
	if len(t.batch) < batchRows && t.batchSize < batchBytes {
		return nil
	}
	return s.flush(t)
}

// Flush commits all that was written. After an error it may be called again.
func (s *PostgresSink) Flush() error {
	for _, t := range s.tables {
		if err := s.flush(t); err != nil {
			return err
		}
	}
	return nil
}

// Close flushes and disconnects.
func (s *PostgresSink) Close() error {
	err := s.Flush()
	_ = s.conn.Close(s.ctx)
	return err
}

// byKey is the order in which rows are written. Two exports that lock rows in the same order cannot deadlock.
func byKey(a, b shared.Record) int {
	return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Geo, b.Geo), cmp.Compare(a.Pool, b.Pool))
}

func (s *PostgresSink) flush(t *pgTable) error {
	if len(t.batch) == 0 {
		return nil
	}
	records := slices.SortedFunc(maps.Values(t.batch), byKey)
	arguments, err := t.arguments(s.crawl.Name, records)
	if err != nil {
		return err
	}
	err = s.run(func(conn *pgx.Conn) error {
		_, err := conn.Exec(s.ctx, t.upsert(), arguments...)
		return err
	})
	if err != nil {
		return fmt.Errorf("write to PostgreSQL table %q: %w", t.name, err)
	}
	clear(t.batch)
	t.batchSize = 0
	return nil
}

// run repeats a step on a new connection if the old one was lost, as it may be
// between the passes of --follow. Every step is idempotent.
func (s *PostgresSink) run(step func(*pgx.Conn) error) error {
	err := step(s.conn)
	if err == nil || !s.conn.IsClosed() || s.ctx.Err() != nil {
		return err
	}
	conn, err := pgconf.Connect(s.ctx, s.config)
	if err != nil {
		return err
	}
	s.conn = conn
	return step(conn)
}
