package sqlite

import (
	"fmt"
	"io/fs"
	"strings"

	"trawl/internal/port/table"
)

const (
	// format is the version of the layout below, kept in user_version.
	format = 1
	// application marks the file as trawl's: "trwl".
	application = 0x7472776c
)

// These are ordinary tables with a separate key index. In a WITHOUT ROWID table, every search that passed a large item, such as a
// chunk, would read all of it.
const createTable = `
CREATE TABLE {table} (pk TEXT, sk TEXT, token TEXT, body BLOB, stripe TEXT, slot TEXT, expires INTEGER);
CREATE UNIQUE INDEX {table}_key ON {table} (pk, sk);
CREATE INDEX {table}_expires ON {table} (expires) WHERE expires IS NOT NULL;`

const (
	createDueIndex = `CREATE INDEX frontier_due ON frontier (stripe, slot, pk, sk) WHERE stripe IS NOT NULL`
	selectDue      = `SELECT pk, sk, slot FROM frontier WHERE stripe = ? AND slot <= ? ORDER BY slot, pk, sk`
)

// queries is one table's SQL.
type queries struct {
	get, between, scan, insert, update, remove, expire string
}

func queriesFor(name table.Name) *queries {
	sql := strings.NewReplacer("{table}", string(name), "{item}", "token, body, stripe, slot, expires").Replace
	return &queries{
		get:     sql(`SELECT {item} FROM {table} WHERE pk = ? AND sk = ?`),
		between: sql(`SELECT {item}, sk FROM {table} WHERE pk = ? AND sk >= ? AND sk < ? ORDER BY sk`),
		scan:    sql(`SELECT {item}, sk, pk FROM {table} WHERE (pk, sk) > (?, ?) AND pk < ? ORDER BY pk, sk`),
		insert:  sql(`INSERT OR IGNORE INTO {table} ({item}, pk, sk) VALUES (?, ?, ?, ?, ?, ?, ?)`),
		update:  sql(`UPDATE OR IGNORE {table} SET ({item}) = (?, ?, ?, ?, ?) WHERE pk = ? AND sk = ? AND token = ?`),
		remove:  sql(`DELETE FROM {table} WHERE pk = ? AND sk = ? AND token = ?`),
		expire:  sql(`DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE expires <= ? LIMIT 1000)`),
	}
}

// item reads the {item} columns at the start of a row.
func (r row) item(key table.Key) table.Item {
	return table.Item{Key: key, Token: r.text(0), Body: r.blob(1), Stripe: r.text(2), Slot: r.text(3), Expires: r.integer(4)}
}

// checkFormat returns fs.ErrNotExist for a file that has no tables yet.
func (c *conn) checkFormat() error {
	var version, owner, objects int64
	err := c.query(`SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id`, func(r row) bool {
		version, owner, objects = r.integer(0), r.integer(1), r.integer(2)
		return false
	})
	switch {
	case err != nil:
		return err
	case version > format:
		return fmt.Errorf("it has format %d, and this trawl reads up to format %d: upgrade trawl", version, format)
	case objects == 0:
		return fs.ErrNotExist
	case owner != application:
		return errForeign
	default:
		return nil
	}
}

func (c *conn) createTables() error {
	var script strings.Builder
	for _, name := range table.Names() {
		script.WriteString(strings.ReplaceAll(createTable, "{table}", string(name)))
	}
	fmt.Fprintf(&script, "%s; PRAGMA user_version = %d; PRAGMA application_id = %d", createDueIndex, format, application)
	_, err := c.exec(script.String())
	return err
}
