package backend

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/port/table"
	"trawl/internal/port/table/postgres"
	"trawl/internal/port/table/redis"
	"trawl/internal/port/table/remote"
)

const (
	// The change feed allows for workers whose clocks are a quarter of a second apart.
	clockWarning = 125 * time.Millisecond
	// A lease ends half a minute after its holder's last request. Two clocks that are each wrong by this much use that up.
	clockRefusal = 15 * time.Second
)

// server keeps crawls in PostgreSQL or Redis, which any number of workers share.
type server struct {
	dialer dialer
	beside beside
	// flag is the value of --state, without a password.
	flag string
}

// dialer connects to one kind of server. Its String names the place for people.
type dialer interface {
	fmt.Stringer
	// dial returns a crawl's tables until o is closed, or fs.ErrNotExist if a reader finds none.
	dial(ctx context.Context, o *Opened, c *crawl.Crawl, access Access, say func(string)) (serverTables, error)
}

type serverTables interface {
	remote.Tables
	ClockAhead(ctx context.Context) (time.Duration, error)
}

func (s server) Traits() Traits {
	return Traits{Place: s.dialer.String(), Flags: append([]string{"--state", s.flag}, s.beside.flags...), Remote: true}
}

func (s server) Exists(ctx context.Context, c *crawl.Crawl) bool {
	o := &Opened{}
	defer o.Close()
	_, err := s.tables(ctx, o, c, Reading)
	return !errors.Is(err, fs.ErrNotExist)
}

func (server) NoWorker(*crawl.Crawl) bool { return false }

func (server) Announce(context.Context, *crawl.Crawl) (*worker.Presence, error) {
	return announceAmongOthers(), nil
}

func (s server) Open(ctx context.Context, c *crawl.Crawl, access Access) (*Opened, error) {
	o := &Opened{Where: s.dialer.String()}
	tables, err := s.tables(ctx, o, c, access)
	if errors.Is(err, fs.ErrNotExist) {
		o.readAsEmpty(ctx, c)
		return o, nil
	}
	if err == nil && access == Running {
		err = s.checkClock(ctx, tables)
	}
	if err == nil {
		err = s.beside.complete(ctx, o, c, access, s.beside.patient(ctx, tables), s.ownFolder())
	}
	if err != nil {
		o.Close()
		return nil, err
	}
	if access == Running && !o.Files.Chosen && (c.Archive || c.KeepsFiles()) {
		s.beside.say(o.Files.UnsharedWarning("--files"))
	}
	return o, nil
}

// ownFolder keeps a server's files apart from those of any other state of the crawl, which a delete would take with it.
func (s server) ownFolder() string {
	return fmt.Sprintf("%s/server-%.4x", DefaultFolder, sha256.Sum256([]byte(s.dialer.String())))
}

// tables returns fs.ErrNotExist if a reader finds nothing of the crawl.
func (s server) tables(ctx context.Context, o *Opened, c *crawl.Crawl, access Access) (serverTables, error) {
	tables, err := s.dialer.dial(ctx, o, c, access, s.beside.say)
	if err != nil || access != Reading {
		return tables, err
	}
	// Whatever is written for a crawl leaves a pause or a count of its writes in the control table.
	own, err := tables.Range(ctx, table.Control, table.Range{PK: c.Name, Limit: 1})
	if err == nil && len(own) == 0 {
		own, _, err = tables.Scan(ctx, table.Control, c.Name+"#", table.Key{})
	}
	if err == nil && len(own) == 0 {
		err = fs.ErrNotExist
	}
	return tables, err
}

// checkClock holds this machine's clock against the server's, which is the one that all workers can see.
func (s server) checkClock(ctx context.Context, tables serverTables) error {
	ahead, err := tables.ClockAhead(ctx)
	if err != nil || ahead.Abs() <= clockWarning {
		return err
	}
	fault := fmt.Sprintf("this machine's clock and that of %s are %v apart", s.dialer, ahead.Abs().Round(time.Millisecond))
	if ahead.Abs() > clockRefusal {
		return fmt.Errorf("%s, so one worker could take over a lease that another still holds: set both by NTP", fault)
	}
	s.beside.say("warning: " + fault + "; outputs can miss the changes of a worker whose clock is wrong, so set both by NTP")
	return nil
}

type postgresDialer struct{ *postgres.Config }

func newPostgresDialer(address string) (dialer, error) {
	config, err := postgres.Parse(address)
	return postgresDialer{config}, err
}

func (d postgresDialer) dial(ctx context.Context, o *Opened, _ *crawl.Crawl, access Access, _ func(string)) (serverTables, error) {
	open := postgres.Open
	if access == Reading {
		open = postgres.OpenReadOnly
	}
	tables, err := open(ctx, d.Config)
	if err != nil {
		return nil, err
	}
	o.closers = append(o.closers, tables.Close)
	return tables, nil
}

type redisDialer struct {
	*redis.Config
	// target is set for the place that a copy will write to.
	target bool
}

func newRedisDialer(address string, target bool) (dialer, error) {
	config, err := redis.Parse(address)
	return redisDialer{config, target}, err
}

func (d redisDialer) dial(ctx context.Context, o *Opened, c *crawl.Crawl, access Access, say func(string)) (serverTables, error) {
	if d.target && access == Reading {
		// A copy only reads its target at first, and a dry run never does more. Both must hear what a run would.
		access = Running
	}
	tables, err := openRedis(ctx, o, d.Config, c.Name, access, say)
	if err != nil {
		return nil, err
	}
	_, o.LostAt, err = tables.Look(ctx)
	return tables, err
}

// openRedis connects until o is closed. A server that may evict keys can still be read, so that a crawl can be copied off it.
func openRedis(ctx context.Context, o *Opened, config *redis.Config, name string, access Access, say func(string)) (*redis.Store, error) {
	tables, err := redis.Open(ctx, config, name)
	if err != nil {
		return nil, err
	}
	o.closers = append(o.closers, tables.Close)
	o.replaced = append(o.replaced, tables.Lost)
	if access == Reading {
		return tables, nil
	}
	safety, err := tables.Examine(ctx)
	if err != nil || access != Running {
		return tables, err
	}
	if safety.EvictionUnknown {
		say(fmt.Sprintf("warning: trawl can't find out whether %s evicts keys; make sure that its maxmemory-policy is noeviction", config))
	}
	say("note: " + safety.Loss)
	return tables, nil
}
