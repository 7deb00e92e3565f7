// Package postgres keeps the tables in a schema of a PostgreSQL database, which any number of
// crawls and processes may share. It keeps nothing in a session, so it works behind a pooler.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"trawl/internal/port/pgconf"
	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

const (
	// defaultSchema is not "trawl": a user of that name would find it on the search path, and export into it.
	defaultSchema = "trawl_state"
	// defaultConnections is enough for a worker, whose every call is a batch.
	defaultConnections = 4
)

// Config is a parsed address.
type Config struct {
	pool   *pgxpool.Config
	schema string
}

var schemaName = regexp.MustCompile(`^[a-z_][a-z0-9_]{0,62}$`)

// Parse reads an address. Beside PostgreSQL's own options it takes schema and pool_max_conns.
func Parse(address string) (*Config, error) {
	conn, err := pgconf.Parse(address)
	if err != nil {
		return nil, err
	}
	option := func(name, otherwise string) string {
		defer delete(conn.RuntimeParams, name)
		return cmp.Or(conn.RuntimeParams[name], otherwise)
	}
	schema := option("schema", defaultSchema)
	if !schemaName.MatchString(schema) {
		return nil, errors.New("the option schema must be up to 63 lower-case letters, digits and underscores")
	}
	connections, err := strconv.ParseInt(option("pool_max_conns", strconv.Itoa(defaultConnections)), 10, 32)
	if err != nil || connections < 1 {
		return nil, errors.New("the option pool_max_conns must be a number from 1")
	}
	conn.RuntimeParams["application_name"] = option("application_name", "trawl")
	// This sends values in binary, in one round trip, and still names no statement.
	conn.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	pool, err := pgxpool.ParseConfig("sslmode=disable")
	if err != nil {
		return nil, errors.New("one of the PG variables in the environment is not valid")
	}
	pool.ConnConfig, pool.MaxConns = conn, int32(connections)
	return &Config{pool: pool, schema: schema}, nil
}

// String names the place for people.
func (c *Config) String() string {
	conn := c.pool.ConnConfig
	where := fmt.Sprintf("PostgreSQL at %s/%s", pgconf.Address(conn), cmp.Or(conn.Database, conn.User))
	if c.schema != defaultSchema {
		where += ", schema " + c.schema
	}
	return where
}

// Store implements remote.Tables.
type Store struct {
	config *Config
	pool   *pgxpool.Pool
	tables map[table.Name]*queries
}

// Open connects, and creates or upgrades the tables.
func Open(ctx context.Context, config *Config) (*Store, error) {
	return open(ctx, config, (*Store).migrate)
}

// OpenReadOnly changes nothing, and needs no right to. It returns fs.ErrNotExist if there are no tables yet.
func OpenReadOnly(ctx context.Context, config *Config) (*Store, error) {
	return open(ctx, config, (*Store).checkVersion)
}

func open(ctx context.Context, config *Config, prepare func(*Store, context.Context) error) (*Store, error) {
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config.pool.Copy())
	if err != nil {
		return nil, err
	}
	s := &Store{config: config, pool: pool, tables: map[table.Name]*queries{}}
	for _, name := range table.Names() {
		s.tables[name] = queriesFor(config.schema, name)
	}
	err = s.checkServer(ctx)
	if err == nil {
		err = prepare(s, ctx)
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) checkServer(ctx context.Context) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return cmp.Or(ctx.Err(), pgconf.Explain(s.config.pool.ConnConfig, err))
	}
	defer conn.Release()
	// SQL_ASCII keeps any bytes, so it does as well as UTF8.
	encoding := conn.Conn().PgConn().ParameterStatus("server_encoding")
	if encoding != "" && encoding != "UTF8" && encoding != "SQL_ASCII" {
		return fmt.Errorf("%s has the encoding %s, which can't hold every page's text: use a database created with ENCODING 'UTF8'", s.config, encoding)
	}
	return nil
}

// ClockAhead is how far this machine's clock is ahead of the server's.
func (s *Store) ClockAhead(ctx context.Context) (time.Duration, error) {
	var server time.Time
	sent := time.Now()
	err := s.pool.QueryRow(ctx, "SELECT clock_timestamp()").Scan(&server)
	return remote.ClockAhead(server, sent, time.Now()), s.explain(ctx, err)
}

// Close waits for the calls in progress.
func (s *Store) Close() { s.pool.Close() }

// use lends a connection to one call.
func (s *Store) use(ctx context.Context, name table.Name, do func(context.Context, *pgx.Conn, *queries) error) error {
	q, ok := s.tables[name]
	if !ok {
		return fmt.Errorf("there is no table %q", name)
	}
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return s.explain(ctx, err)
	}
	defer conn.Release()
	timed, cancel := context.WithTimeout(ctx, remote.CallTimeout)
	defer cancel()
	return s.explain(ctx, do(timed, conn.Conn(), q))
}
