package postgres

import (
	"context"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jackc/pgx/v5"

	"trawl/internal/port/table"
)

//go:embed v1.sql
var version1 string

// migrations lists the scripts that bring a schema from each version to the next. Never edit one that was released.
func migrations() []string { return []string{version1} }

// migrationLock is the advisory lock under which a schema is changed. It is "trawl-db" in ASCII.
const migrationLock int64 = 0x747261776c2d6462

// byIndex is the settings of a function that leave the planner no way but the index.
const byIndex = `SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off SET plan_cache_mode = force_generic_plan`

// spell fills in the names of a script or query.
func spell(sql, schema string, name table.Name) string {
	return strings.NewReplacer(
		"{schema}", pgx.Identifier{schema}.Sanitize(), "{table}", string(name), "{by_index}", byIndex,
		"{item}", `pk, sk, token, coalesce(format, 0), body::text, exact, size, coalesce(stripe, ''), coalesce(slot, ''), coalesce(expires, 0)`,
	).Replace(sql)
}

// queries is one table's SQL.
type queries struct {
	get, between, scan, due, write, expire string
}

func queriesFor(schema string, name table.Name) *queries {
	sql := func(text string) string { return spell(text, schema, name) }
	return &queries{
		get:     sql(`SELECT {item} FROM {schema}.{table}_get($1, $2)`),
		between: sql(`SELECT {item} FROM {schema}.{table}_range($1, $2, $3, $4, $5)`),
		scan:    sql(`SELECT {item} FROM {schema}.{table}_scan($1, $2, $3, $4, $5)`),
		due:     sql(`SELECT pk, sk, slot FROM {schema}.{table}_list_due($1, $2, $3)`),
		write:   sql(`SELECT {schema}.{table}_write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`),
		// Skipping locked rows keeps it out of any deadlock with a write.
		expire: sql(`DELETE FROM {schema}.{table} WHERE ctid = ANY (ARRAY (
			SELECT ctid FROM {schema}.{table} WHERE expires <= $1 ORDER BY expires LIMIT 1000 FOR UPDATE SKIP LOCKED))`),
	}
}

const (
	createVersions = `CREATE TABLE IF NOT EXISTS {schema}.trawl_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`
	selectVersion  = `SELECT coalesce(max(version), 0) FROM {schema}.trawl_migrations`
	insertVersion  = `INSERT INTO {schema}.trawl_migrations (version) VALUES ($1)`
)

var errOlder = errors.New("its tables are from an older trawl: `trawl run` upgrades them")

// checkVersion returns fs.ErrNotExist if there are no tables, and errOlder if they need a migration.
func (s *Store) checkVersion(ctx context.Context) error {
	var version int
	err := s.pool.QueryRow(ctx, spell(selectVersion, s.config.schema, "")).Scan(&version)
	switch latest := len(migrations()); {
	case code(err) == codeNoTable, err == nil && version == 0:
		return fs.ErrNotExist
	case err != nil:
		return s.explain(ctx, err)
	case version > latest:
		return fmt.Errorf("%s: its tables have version %d, and this trawl reads up to version %d: upgrade trawl", s.config, version, latest)
	case version < latest:
		return fmt.Errorf("%s: %w", s.config, errOlder)
	}
	return nil
}

// migrate brings the schema up to date. Of several processes that start together, one does it and the others wait.
func (s *Store) migrate(ctx context.Context) error {
	err := s.checkVersion(ctx)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errOlder) {
		return err
	}
	// At a stricter level, a process that has waited for the lock would not see what its holder made.
	err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, "SELECT pg_advisory_xact_lock($1)", migrationLock); err != nil {
			return err
		}
		return applyMigrations(ctx, tx, s.config.schema)
	})
	if err != nil {
		return s.explain(ctx, err)
	}
	return s.checkVersion(ctx)
}

func applyMigrations(ctx context.Context, tx pgx.Tx, schema string) error {
	var exists bool
	if err := tx.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1)", schema).Scan(&exists); err != nil {
		return err
	}
	setUp := createVersions
	// Even IF NOT EXISTS needs the right to create schemas, which a user who was given one may lack.
	if !exists {
		setUp = "CREATE SCHEMA {schema}; " + setUp
	}
	if _, err := tx.Exec(ctx, spell(setUp, schema, "")); err != nil {
		return err
	}
	var version int
	if err := tx.QueryRow(ctx, spell(selectVersion, schema, "")).Scan(&version); err != nil {
		return err
	}
	for ; version < len(migrations()); version++ {
		for _, name := range table.Names() {
			if _, err := tx.Exec(ctx, spell(migrations()[version], schema, name)); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(ctx, spell(insertVersion, schema, ""), version+1); err != nil {
			return err
		}
	}
	return nil
}
