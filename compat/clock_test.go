package compat

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"trawl/shared"
)

const (
	day = 24 * time.Hour
	// nextDay is long enough for every revisit and retry to fall due.
	nextDay = day + time.Hour
	// twoMonths is long enough for sessions and retired cursors to expire, but not history.
	twoMonths = 60 * day
)

// A shift moves every time in a fixture by one amount. The binaries read the real
// clock, so this is how a fixture has the same age on whatever date the tests run.
type shift struct {
	// from is a moment in the fixture, and to is the moment that it becomes.
	from, to time.Time
}

// aged returns the shift that makes a fixture this old.
func aged(t *testing.T, fixture string, age time.Duration) shift {
	t.Helper()
	taken, err := time.Parse(shared.TimeLayout, strings.TrimSpace(read(t, filepath.Join(fixture, "taken.txt"))))
	must(t, err)
	// Today's spend and quotas start again at midnight, which must not fall within a comparison.
	if left := time.Until(time.Now().Truncate(day).Add(day)); left < time.Minute {
		time.Sleep(left)
	}
	return shift{from: taken, to: time.Now().Add(-age).Truncate(time.Millisecond)}
}

func (s shift) amount() time.Duration { return s.to.Sub(s.from) }

// storedTime matches a time, a day that is a value or starts a key, and DynamoDB's
// time to live. It leaves out the day in an archive's path, since the files stay where they are.
var storedTime = regexp.MustCompile(`2\d{3}-\d\d-\d\dT[\d:.]{12}Z|(^|")2\d{3}-\d\d-\d\d["#]|"expires":\{"N":"\d+`)

func (s shift) text(text string) string {
	return storedTime.ReplaceAllStringFunc(text, func(found string) string {
		if moment, err := time.Parse(shared.TimeLayout, found); err == nil {
			return moment.Add(s.amount()).UTC().Format(shared.TimeLayout)
		}
		date := strings.Trim(found, `"#`)
		if midnight, err := time.Parse(time.DateOnly, date); err == nil {
			days := s.to.Truncate(day).Sub(s.from.Truncate(day))
			return strings.Replace(found, date, midnight.Add(days).Format(time.DateOnly), 1)
		}
		const attribute = `"expires":{"N":"`
		seconds, _ := strconv.ParseInt(strings.TrimPrefix(found, attribute), 10, 64) // The pattern admits only digits.
		return attribute + strconv.FormatInt(seconds+int64(s.amount().Seconds()), 10)
	})
}

// tableNames are the released tables, without DynamoDB's prefix "trawl-".
func tableNames() []string { return []string{"frontier", "records", "history", "control", "sessions"} }

// stateFolder shifts the SQLite files of a state folder in place.
func (s shift) stateFolder(t *testing.T, dir string) {
	t.Helper()
	for _, file := range []string{"shop.db", "lamps.db"} {
		must(t, os.Chmod(filepath.Join(dir, file), 0o600))
		db, err := sql.Open("sqlite", filepath.Join(dir, file))
		must(t, err)
		tx, err := db.Begin()
		must(t, err)
		for _, table := range tableNames() {
			s.sqliteTable(t, tx, table)
		}
		must(t, tx.Commit())
		must(t, db.Close())
	}
}

// sqliteTable takes all rows out before it puts any back, because a shifted key may be another row's old one.
func (s shift) sqliteTable(t *testing.T, tx *sql.Tx, table string) {
	t.Helper()
	rows, err := tx.Query("DELETE FROM " + table + " RETURNING pk, sk, token, body, stripe, slot, expires")
	must(t, err)
	var shifted [][]any
	for rows.Next() {
		var pk, sk, token, body string
		var stripe, slot sql.NullString
		var expires sql.NullInt64
		must(t, rows.Scan(&pk, &sk, &token, &body, &stripe, &slot, &expires))
		slot.String = s.text(slot.String)
		expires.Int64 += int64(s.amount().Seconds())
		shifted = append(shifted, []any{pk, s.text(sk), token, []byte(s.text(body)), stripe, slot, expires})
	}
	must(t, rows.Err())
	for _, row := range shifted {
		_, err := tx.Exec("INSERT INTO "+table+" VALUES (?, ?, ?, ?, ?, ?, ?)", row...)
		must(t, err)
	}
}
