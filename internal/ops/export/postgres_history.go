package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"trawl/shared"
)

// HistoryTable has a row for each event that a postgres output was given, of every type and crawl.
const HistoryTable = "trawl_history"

func historyColumns() []column { return append(eventColumns(), column{name: "fields", kind: jsonKind}) }

// WriteHistory adds events to HistoryTable, which it creates if need be. An event that is there already is left alone.
func (s *PostgresSink) WriteHistory(events []shared.Event) error {
	columns := historyColumns()
	var rows [][]*string
	for _, e := range events {
		e.Record.ID = pgID(e.Record.ID)
		r, err := eventRow(e)
		if err != nil {
			return err
		}
		var cells []*string
		for i, text := range append(r.own, string(e.Record.Fields)) {
			if columns[i].kind == jsonKind {
				text = pgJSON([]byte(text))
			}
			cells = append(cells, pgValue(columns[i].kind, text))
		}
		rows = append(rows, cells)
	}
	names, values := unnested(columns)
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s ON CONFLICT (event_id) DO NOTHING", HistoryTable, names, values)
	err := s.run(func(conn *pgx.Conn) error {
		if err := s.createHistory(conn); err != nil {
			return err
		}
		_, err := conn.Exec(s.ctx, insert, byColumn(rows, len(columns))...)
		return err
	})
	if err != nil {
		return fmt.Errorf("write to PostgreSQL table %q: %w", HistoryTable, err)
	}
	return nil
}

// createHistory looks first, so that a user who may only write to the tables needs no right to create any.
func (s *PostgresSink) createHistory(conn *pgx.Conn) error {
	var exists bool
	err := conn.QueryRow(s.ctx, "SELECT to_regclass(quote_ident(current_schema()) || '.' || $1) IS NOT NULL", HistoryTable).Scan(&exists)
	if exists || err != nil {
		return err
	}
	var definitions []string
	for _, c := range historyColumns() {
		definitions = append(definitions, quote(c.name)+" "+pgTypes[c.kind])
	}
	// Statements that are sent together are one transaction, which holds the lock to its end.
	_, err = conn.Exec(s.ctx, fmt.Sprintf(`
		SELECT pg_advisory_xact_lock(%d);
		CREATE TABLE IF NOT EXISTS %[2]s (%[3]s, PRIMARY KEY (event_id));
		CREATE INDEX IF NOT EXISTS %[2]s_record ON %[2]s (%[4]s, version)`,
		schemaLock, HistoryTable, strings.Join(definitions, ", "), primaryKey))
	return err
}

// Touch sets last_seen and state in the rows that hold these very versions. It adds no row.
func (s *PostgresSink) Touch(records []shared.Record) error {
	names, values := unnested(ownColumns())
	for _, t := range s.tables {
		var rows [][]*string
		for _, r := range slices.SortedFunc(slices.Values(records), byKey) {
			if r.Type != t.recordType {
				continue
			}
			cells, err := pgCells(ownColumns(), s.crawl.Name, r)
			if err != nil {
				return err
			}
			rows = append(rows, cells)
		}
		update := fmt.Sprintf(`
			UPDATE %s AS stored SET last_seen = seen.last_seen, state = seen.state FROM (SELECT %s) AS seen (%s)
			WHERE (stored.crawl, stored.type, stored.id, stored.geo, stored.pool, stored.version)
					= (seen.crawl, seen.type, seen.id, seen.geo, seen.pool, seen.version)
				AND seen.last_seen >= stored.last_seen AND (seen.last_seen, seen.state) <> (stored.last_seen, stored.state)`,
			t.quoted, values, names)
		err := s.run(func(conn *pgx.Conn) error {
			_, err := conn.Exec(s.ctx, update, byColumn(rows, len(ownColumns()))...)
			return err
		})
		if err != nil {
			return fmt.Errorf("write to PostgreSQL table %q: %w", t.name, err)
		}
	}
	return nil
}
