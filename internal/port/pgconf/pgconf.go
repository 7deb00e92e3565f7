// Package pgconf connects to PostgreSQL, with errors that name the cause and never the password.
package pgconf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const connectTimeout = 10 * time.Second

// errDSN says nothing of the text, since a password in a malformed address could be any part of it.
var errDSN = errors.New("the PostgreSQL address or one of its options is not valid: " +
	"write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any of @ / ? # % within a part")

// Parse reads a URL, or the keyword=value form.
func Parse(dsn string) (*pgx.ConnConfig, error) {
	if strings.TrimSpace(dsn) == "" {
		return nil, errDSN
	}
	// An unescaped / ? # or @ would make part of a password into a host or database name, which errors do show.
	if scheme, rest, _ := strings.Cut(dsn, "://"); !strings.Contains(scheme, "=") {
		if at := strings.LastIndex(rest, "@"); at >= 0 {
			if strings.ContainsAny(rest[:at], "/?#") {
				return nil, errDSN
			}
			dsn = scheme + "://" + strings.ReplaceAll(rest[:at], "@", "%40") + rest[at:]
		}
		if scheme != "postgres" && scheme != "postgresql" {
			return nil, errDSN
		}
	}
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		return nil, errDSN
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	// Without named statements it also works through a pooler such as PgBouncer.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return config, nil
}

// Address is the server's host and port.
func Address(config *pgx.ConnConfig) string {
	return net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
}

// Connect opens one connection.
func Connect(ctx context.Context, config *pgx.ConnConfig) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), Explain(config, err))
	}
	return conn, nil
}

// Explain says why a connection could not be made.
func Explain(config *pgx.ConnConfig, err error) error {
	var (
		address = Address(config)
		refusal *pgconn.PgError
		network *net.OpError
	)
	switch {
	case errors.As(err, &refusal):
		return fmt.Errorf("PostgreSQL at %s refused the connection (%s): check the user, password and database", address, refusal.Message)
	case errors.As(err, &network):
		return fmt.Errorf("cannot reach PostgreSQL at %s (%w): check the host and port, and that the server is running", address, network.Err)
	default:
		return fmt.Errorf("cannot connect to PostgreSQL at %s: %w", address, cmp.Or(errors.Unwrap(err), err))
	}
}
