package export

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"trawl/internal/crawl"
	"trawl/shared"
)

const (
	maxIdentifier = 63
	crawlColumn   = "crawl"
	primaryKey    = "crawl, type, id, geo, pool"
	// fieldComment marks a column as a field's, so that one that a user adds is left alone.
	fieldComment = "trawl field "
	// schemaLock is the advisory lock under which exports change tables. It is "trawl" in ASCII.
	schemaLock = 0x747261776c
)

var pgTypes = [...]string{
	textKind: "text", integerKind: "bigint", decimalKind: "numeric",
	booleanKind: "boolean", timeKind: "timestamp with time zone", jsonKind: "jsonb",
}

var errForeignTable = errors.New("it exists and is not trawl's, so it was left as it is: " +
	"rename it or the record type, or export to another schema by adding search_path=NAME to the address's options")

type pgTable struct {
	recordType, name string
	// quoted is the name as SQL spells it, with its schema.
	quoted string
	// fields are the table's columns for fields. Their types may be those of earlier rules.
	fields []column

	batch     map[pgKey]shared.Record
	batchSize int
}

// pgColumn is a column as the catalogue lists it.
type pgColumn struct {
	Name, Type, Comment string
	Key                 bool
}

// pgName keeps a long name distinct, where PostgreSQL would just cut it.
func pgName(name string) string {
	if len(name) <= maxIdentifier {
		return name
	}
	return withDigest(name, maxIdentifier)
}

// withDigest returns at most size bytes: the start of text, and a digest of it all.
func withDigest(text string, size int) string {
	digest := fmt.Sprintf("_%.8x", sha256.Sum256([]byte(text)))
	text = pgText(text)
	return strings.ToValidUTF8(text[:min(len(text), size-len(digest))], "") + digest
}

func quote(names ...string) string { return pgx.Identifier(names).Sanitize() }

func ownColumns() []column { return append([]column{{name: crawlColumn}}, recordColumns()...) }

// prepare creates the table or adds the columns that it lacks. It never changes or drops one.
func (t *pgTable) prepare(ctx context.Context, tx pgx.Tx, fields []crawl.Field) error {
	var schema *string
	if err := tx.QueryRow(ctx, "SELECT current_schema()::text FROM pg_advisory_xact_lock($1)", int64(schemaLock)).Scan(&schema); err != nil {
		return err
	}
	if schema == nil {
		return errors.New("no schema of the search_path exists and may be used: create it, or grant this user its use")
	}
	t.quoted = quote(*schema, t.name)
	existing, err := t.describe(ctx, tx)
	if err != nil {
		return err
	}
	if len(existing) > 0 && !isExportTable(existing) {
		return errForeignTable
	}
	if script := t.changes(existing, fields); script != "" {
		if _, err := tx.Exec(ctx, script); err != nil {
			return err
		}
		existing, err = t.describe(ctx, tx)
		if err != nil {
			return err
		}
	}
	t.fields, err = heldFields(existing)
	return err
}

func (t *pgTable) describe(ctx context.Context, tx pgx.Tx) ([]pgColumn, error) {
	rows, err := tx.Query(ctx, `
		SELECT attname::text, format_type(atttypid, atttypmod), coalesce(col_description(attrelid, attnum), ''),
			EXISTS (SELECT FROM pg_index WHERE indrelid = attrelid AND indisprimary AND attnum = ANY (indkey))
		FROM pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`, t.quoted)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[pgColumn])
}

func isExportTable(existing []pgColumn) bool {
	for _, want := range append(ownColumns(), column{name: extraColumn, kind: jsonKind}) {
		key := slices.Contains(strings.Split(primaryKey, ", "), want.name)
		if !slices.ContainsFunc(existing, func(c pgColumn) bool { return c.Name == want.name && c.Type == pgTypes[want.kind] && c.Key == key }) {
			return false
		}
	}
	return true
}

// changes is the SQL that gives the table a column for each field.
func (t *pgTable) changes(existing []pgColumn, fields []crawl.Field) string {
	var script strings.Builder
	if len(existing) == 0 {
		fmt.Fprintf(&script, "CREATE TABLE %s (", t.quoted)
		for _, c := range ownColumns() {
			fmt.Fprintf(&script, "%s %s, ", quote(c.name), pgTypes[c.kind])
		}
		fmt.Fprintf(&script, "%s jsonb, PRIMARY KEY (%s));", extraColumn, primaryKey)
	}
	// PostgreSQL keeps six column names for itself.
	for _, c := range fieldColumns(fields, crawlColumn, "tableoid", "xmin", "cmin", "xmax", "cmax", "ctid") {
		if c.list {
			c.kind = jsonKind
		}
		name, comment := pgName(c.name), fieldComment+c.field
		i := slices.IndexFunc(existing, func(e pgColumn) bool { return e.Name == name })
		if i < 0 {
			fmt.Fprintf(&script, "ALTER TABLE %s ADD COLUMN %s %s;", t.quoted, quote(name), pgTypes[c.kind])
		}
		if i < 0 || existing[i].Comment != comment {
			literal := strings.NewReplacer(`\`, `\\`, "'", "''").Replace(comment)
			fmt.Fprintf(&script, "COMMENT ON COLUMN %s.%s IS E'%s';", t.quoted, quote(name), literal)
		}
	}
	return script.String()
}

// heldFields returns the columns that hold fields. Those of earlier rules are among them, so that
// an upsert clears them and no row keeps a value from an older version.
func heldFields(existing []pgColumn) ([]column, error) {
	var fields []column
	for _, c := range existing {
		field, ok := strings.CutPrefix(c.Comment, fieldComment)
		if !ok {
			continue
		}
		k := slices.Index(pgTypes[:], c.Type)
		if k < 0 {
			return nil, fmt.Errorf("column %q has type %s, which could change its values: drop it, or give it one of %s",
				c.Name, c.Type, strings.Join(pgTypes[:], ", "))
		}
		fields = append(fields, column{name: c.Name, kind: kind(k), field: field})
	}
	return fields, nil
}
