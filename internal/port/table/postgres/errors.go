package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

// PostgreSQL's error codes. One of two characters stands for a class.
const (
	classConnection      = "08"
	classRolledBack      = "40"
	classShutDown        = "57P"
	codeReadOnly         = "25006"
	codeNoSchema         = "3F000"
	codeNotAllowed       = "42501"
	codeNoFunction       = "42883"
	codeNoTable          = "42P01"
	codeTableExists      = "42P07"
	codeDiskFull         = "53100"
	codeTooManyClients   = "53300"
	codeLimitExceeded    = "54000"
	codeLockNotAvailable = "55P03"
	codeTimedOut         = "57014"
)

// code is empty for an error that the server did not send.
func code(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

// explain names the server, the cause and the way out.
func (s *Store) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if network, ok := errors.AsType[*net.OpError](err); ok {
			err = network.Err
		}
		return fmt.Errorf("%s %w (%s)", s.config, remote.ErrUnreachable, err.Error())
	}
	switch c := refusal.Code; {
	case strings.HasPrefix(c, classConnection), strings.HasPrefix(c, classShutDown), c == codeTooManyClients:
		return fmt.Errorf("%s %w (%s)", s.config, remote.ErrUnreachable, refusal.Message)
	case strings.HasPrefix(c, classRolledBack), c == codeLockNotAvailable, c == codeTimedOut:
		return fmt.Errorf("%s: %s: %w", s.config, refusal.Message, table.ErrThrottled)
	case c == codeDiskFull:
		return fmt.Errorf("%s %w: free some of its disk, then run again; nothing that was stored is lost", s.config, remote.ErrFull)
	case c == codeLimitExceeded:
		return fmt.Errorf("%s: an item is %w: %s", s.config, table.ErrExceeded, refusal.Message)
	case c == codeReadOnly:
		return fmt.Errorf("%s is read-only, as a standby is: give the primary's address", s.config)
	case c == codeNotAllowed:
		return fmt.Errorf("%s: %s: this user needs CREATE on the database, or to own the schema %s", s.config, refusal.Message, s.config.schema)
	case c == codeTableExists:
		return fmt.Errorf("%s: %s, and is not trawl's: add schema=NAME to the address's options to use another schema", s.config, refusal.Message)
	case c == codeNoTable, c == codeNoSchema, c == codeNoFunction:
		return fmt.Errorf("%s: %s: restore the schema %s from a backup, or drop it to crawl afresh", s.config, refusal.Message, s.config.schema)
	default:
		return fmt.Errorf("%s: %w", s.config, refusal)
	}
}
