package export

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"trawl/internal/crawl"
	"trawl/internal/testing/emulator"
	"trawl/shared"
)

// database is a schema of its own on the shared server.
type database struct {
	*testing.T
	dsn  string
	conn *pgx.Conn
}

func TestPostgres(t *testing.T) {
	server := emulator.Postgres(t)
	for name, run := range map[string]func(database){
		"ColumnsAreTyped":                    columnsAreTyped,
		"NewerRowIsNeverReplaced":            newerRowIsNeverReplaced,
		"TableFollowsTheRules":               tableFollowsTheRules,
		"AwkwardNamesAndValuesSurvive":       awkwardNamesAndValuesSurvive,
		"ForeignTableIsLeftAlone":            foreignTableIsLeftAlone,
		"ExportsMayRunAtOnce":                exportsMayRunAtOnce,
		"InterruptedExportIsFinishedByRerun": interruptedExportIsFinishedByRerun,
		"LostConnectionIsMadeAgain":          lostConnectionIsMadeAgain,
		"ErrorsNeverHoldThePassword":         errorsNeverHoldThePassword,
	} {
		t.Run(name, func(t *testing.T) {
			db := database{T: t, dsn: server + "&timezone=UTC&search_path=" + strings.ToLower(name)}
			var err error
			db.conn, err = pgx.Connect(t.Context(), db.dsn)
			must(t, err)
			defer db.conn.Close(t.Context())
			db.expect("CREATE SCHEMA " + name)
			run(db)
		})
	}
}

func shop(fields ...crawl.Field) *crawl.Crawl {
	return &crawl.Crawl{Name: "shoes", Rules: []crawl.Rule{{Type: "product", Fields: fields}}}
}

func (db database) export(c *crawl.Crawl, records ...shared.Record) error {
	sink, err := Postgres(db.Context(), db.dsn, c)
	if err != nil {
		return err
	}
	return writeAll(sink, records...)
}

// expect compares rows as psql would print them, with "|" between values.
func (db database) expect(sql string, want ...string) {
	db.Helper()
	results, err := db.conn.PgConn().Exec(db.Context(), sql).ReadAll()
	must(db, err)
	var got []string
	for _, values := range results[0].Rows {
		got = append(got, string(bytes.Join(values, []byte("|"))))
	}
	equal(db.T, want, got)
}

func many(count int) []shared.Record {
	records := make([]shared.Record, count)
	for i := range records {
		records[i] = record(fmt.Sprint(i), typedValues)
	}
	return records
}

func columnsAreTyped(db database) {
	must(db, db.export(shop(typedFields()...), record("A1", typedValues)))
	db.expect(`SELECT crawl, id, last_seen, name, price, stock, sold, listed, sizes, field_url, _extra FROM product`,
		"shoes|A1|2026-12-25 12:00:00.123+00|<Mug>|-12.50|9007199254740993|t|2026-12-01 00:00:00+00|[1, null, 3]|u|")
	db.expect(`SELECT pg_typeof(name), pg_typeof(price), pg_typeof(stock), pg_typeof(sold), pg_typeof(listed), pg_typeof(sizes) FROM product`,
		"text|numeric|bigint|boolean|timestamp with time zone|jsonb")
}

func newerRowIsNeverReplaced(db database) {
	c := shop(crawl.Field{Name: "name"})
	version := func(name, day string, version int, state string) shared.Record {
		r := record("A1", `{"name":"`+name+`"}`)
		r.LastSeen, r.Version, r.State = "2026-12-"+day+"T00:00:00.000Z", version, state
		return r
	}
	step := func(want string, records ...shared.Record) {
		db.Helper()
		must(db, db.export(c, records...))
		db.expect(`SELECT name, state FROM product`, want)
	}
	step("b|live", version("b", "10", 2, shared.Live), version("a", "09", 1, shared.Live))
	step("b|live", version("seen earlier", "09", 3, shared.Live))
	step("b|live", version("lower version", "10", 1, shared.Live))
	step("b|stale", version("b", "10", 2, shared.Stale))
	step("c|live", version("c", "11", 1, shared.Live))

	db.expect(`CREATE TABLE before AS SELECT ctid AS place FROM product`)
	step("c|live", version("c", "11", 1, shared.Live))
	db.expect(`SELECT product.ctid = place FROM product, before`, "t")

	c.Name = "boots"
	must(db, db.export(c, version("d", "01", 1, shared.Live)))
	db.expect(`SELECT crawl, name FROM product ORDER BY 1`, "boots|d", "shoes|c")
}

func tableFollowsTheRules(db database) {
	must(db, db.export(shop(crawl.Field{Name: "size", Type: crawl.Integer}, crawl.Field{Name: "old"}), record("A1", `{"size":1,"old":"x"}`)))
	db.expect(`ALTER TABLE product ADD COLUMN note text`)
	db.expect(`UPDATE product SET note = 'mine'`)

	edited := shop(crawl.Field{Name: "size", Type: crawl.Decimal}, crawl.Field{Name: "new"})
	changed, retired := record("A1", `{"size":1.5,"new":"y"}`), record("B1", `{"a":1}`)
	changed.Version, retired.Type = 2, "review"
	must(db, db.export(edited, changed, retired))
	db.expect(`SELECT size, "old", "new", note, _extra FROM product`, `||y|mine|{"size": 1.5}`)
	db.expect(`SELECT id, _extra FROM review`, `B1|{"a": 1}`)

	db.expect(`ALTER TABLE product DROP COLUMN size`)
	must(db, db.export(edited, changed))
	db.expect(`SELECT size, _extra FROM product`, "1.5|")

	db.expect(`ALTER TABLE product ALTER COLUMN size TYPE numeric(5, 0)`)
	if err := db.export(edited, changed); err == nil || !strings.Contains(err.Error(), `"size" has type numeric(5,0)`) {
		db.Errorf("got %v", err)
	}
}

func awkwardNamesAndValuesSurvive(db database) {
	long := strings.Repeat("é", 40)
	names := []string{`a"; DROP --'\ $1 %s`, "select", "xmin", "crawl", "_extra", long + "1", long + "2"}
	c, values := shop(crawl.Field{Name: "list", Many: true}), map[string]any{"list": json.RawMessage(`["\u0000","\ud800",1e999999]`)}
	for i, name := range names {
		c.Rules[0].Fields = append(c.Rules[0].Fields, crawl.Field{Name: name})
		values[name] = fmt.Sprint(i, "\x00")
	}
	c.Rules[0].Type = `Odd "type"`
	var longID strings.Builder
	for range 300 {
		longID.WriteString(rand.Text())
	}
	var records []shared.Record
	for _, id := range []string{"a\x00", "a␀", longID.String() + "1", longID.String() + "2"} {
		r := record(id, string(marshal(values)))
		r.Type = c.Rules[0].Type
		records = append(records, r)
	}
	must(db, db.export(c, records...))
	db.expect(`SELECT count(*), max(length(_extra->>'$id')) FROM "Odd ""type"""`, fmt.Sprint("4|", longID.Len()+1))
	db.expect(`SELECT string_agg(value, '' ORDER BY value) FROM "Odd ""type""" t, jsonb_each_text(to_jsonb(t)) WHERE id = 'a␀' AND key <> 'id' AND value LIKE '%␀%'`,
		"0␀1␀2␀3␀4␀5␀6␀[\"␀\", \"\uFFFD\", \"1e999999\"]")
}

func foreignTableIsLeftAlone(db database) {
	db.expect(`CREATE TABLE product AS SELECT 7 AS id`)
	if err := db.export(shop(typedFields()...), many(1)...); !errors.Is(err, errForeignTable) {
		db.Errorf("got %v", err)
	}
	db.expect(`SELECT * FROM product`, "7")
}

func exportsMayRunAtOnce(db database) {
	var exports errgroup.Group
	for i := range 4 {
		records := many(2500)
		if i%2 == 1 {
			slices.Reverse(records)
		}
		exports.Go(func() error { return db.export(shop(typedFields()[:i+3]...), records...) })
	}
	must(db, exports.Wait())
	db.expect(`SELECT count(price) FROM product`, "2500")
}

func interruptedExportIsFinishedByRerun(db database) {
	ctx, interrupt := context.WithCancel(db.Context())
	defer interrupt()
	sink, err := Postgres(ctx, db.dsn, shop())
	must(db, err)
	records := many(batchRows + 10)
	for _, r := range records {
		must(db, sink.Write(r))
	}
	interrupt()
	if err := sink.Close(); !errors.Is(err, context.Canceled) {
		db.Errorf("got %v", err)
	}
	db.expect(`SELECT count(*) FROM product`, fmt.Sprint(batchRows))
	must(db, db.export(shop(), records...))
	db.expect(`SELECT count(*) FROM product`, fmt.Sprint(len(records)))
}

func lostConnectionIsMadeAgain(db database) {
	sink, err := Postgres(db.Context(), db.dsn, shop())
	must(db, err)
	equal(db.T, []string{"product"}, sink.Tables())
	db.expect(fmt.Sprintf(`SELECT pg_terminate_backend(%d, 60000)`, sink.conn.PgConn().PID()), "t")
	must(db, writeAll(sink, many(3)...))
	db.expect(`SELECT count(*) FROM product`, "3")
}

func errorsNeverHoldThePassword(db database) {
	closed := emulator.FreeAddress(db)
	for dsn, want := range map[string]string{
		strings.Replace(db.dsn, emulator.PostgresPassword, "hunter2", 1): "password authentication failed",
		"postgres://u:hunter2@" + closed + "/db":                         "cannot reach PostgreSQL at " + closed,
		"postgres://u:x@hunter2@" + closed + "/db":                       "cannot reach PostgreSQL at " + closed,
		"postgres://" + closed + "/hunter2@" + closed + "/db":            "percent-encode",
		"postgres://u:hunter2%zz@" + closed + "/db":                      "percent-encode",
		"mysql://u:hunter2@" + closed + "/db":                            "postgres://USER",
		"host=127.0.0.1 password=x hunter2":                              "postgres://USER",
	} {
		if _, err := Postgres(db.Context(), dsn, shop()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			db.Errorf("%s: got %v", dsn, err)
		}
	}
}
