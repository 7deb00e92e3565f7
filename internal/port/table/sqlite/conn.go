package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
)

// conn is one connection and its prepared statements. It calls the driver
// directly: database/sql would add a pool, locks and copies to every key read.
// Statements get no context, since the driver starts a goroutine to watch one.
type conn struct {
	raw        driver.Conn
	statements map[string]statement
	args       []driver.NamedValue
}

type statement interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// dial opens the store's file, with SQLite's URI options, and applies pragmas.
func (s *Store) dial(options string, pragmas ...string) (*conn, error) {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.file), "/"), RawQuery: options}
	raw, err := s.engine.Open(uri.String())
	if err != nil {
		return nil, err
	}
	c := &conn{raw: raw, statements: map[string]statement{}}
	wait := fmt.Sprint("busy_timeout = ", busyTimeout.Milliseconds())
	for _, pragma := range append([]string{wait}, pragmas...) {
		if _, err := c.exec("PRAGMA " + pragma); err != nil {
			_ = c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *conn) close() error {
	for _, s := range c.statements {
		_ = s.Close()
	}
	return c.raw.Close()
}

func (c *conn) prepare(sql string, args []any) (statement, error) {
	c.args = c.args[:0]
	for i, arg := range args {
		c.args = append(c.args, driver.NamedValue{Ordinal: i + 1, Value: arg})
	}
	if s, ok := c.statements[sql]; ok {
		return s, nil
	}
	prepared, err := c.raw.Prepare(sql)
	if err != nil {
		return nil, err
	}
	s := prepared.(statement)
	c.statements[sql] = s
	return s, nil
}

// exec returns the number of rows that changed.
func (c *conn) exec(sql string, args ...any) (int64, error) {
	s, err := c.prepare(sql, args)
	if err != nil {
		return 0, err
	}
	result, err := s.ExecContext(context.Background(), c.args)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// query visits rows until there are no more or visit returns false.
func (c *conn) query(sql string, visit func(row) bool, args ...any) error {
	s, err := c.prepare(sql, args)
	if err != nil {
		return err
	}
	rows, err := s.QueryContext(context.Background(), c.args)
	if err != nil {
		return err
	}
	defer rows.Close()
	values := make(row, len(rows.Columns()))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || !visit(values) {
			return err
		}
	}
}

// transact commits what do did, or none of it.
func (c *conn) transact(begin string, do func() error) error {
	if _, err := c.exec(begin); err != nil {
		return err
	}
	err := do()
	if err == nil {
		_, err = c.exec("COMMIT")
	}
	if err != nil {
		// After some errors SQLite has rolled back already, and this fails harmlessly.
		_, _ = c.exec("ROLLBACK")
	}
	return err
}

// row reads a NULL as the zero value.
type row []driver.Value

func (r row) text(i int) string {
	value, _ := r[i].(string)
	return value
}

func (r row) blob(i int) []byte {
	value, _ := r[i].([]byte)
	return value
}

func (r row) integer(i int) int64 {
	value, _ := r[i].(int64)
	return value
}
