// Package redis keeps one crawl's tables in Redis or Valkey. Each call is one script, and so atomic.
//
// A table is a hash of its items and sorted sets of their keys, due slots and expiries. All the keys
// share a hash tag, so a cluster keeps them on one node. None has a TTL, so no volatile policy evicts one.
package redis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"trawl/internal/port/table"
	"trawl/internal/port/table/remote"
)

// defaultConnections is enough for a worker, since the server runs one script at a time.
const defaultConnections = 4

// errAddress says nothing of the text, since a password in a malformed address could be any part of it.
var errAddress = errors.New("the Redis address or one of its options is not valid: " +
	"write redis://USER:PASSWORD@HOST:PORT/NUMBER, or rediss:// for TLS, and percent-encode any of / ? # % within a part")

// Config is a parsed address.
type Config struct{ options goredis.Options }

// Parse reads an address.
func Parse(address string) (*Config, error) {
	// An unescaped / ? or # would make part of a password into a host name, which errors do show.
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 && strings.ContainsAny(rest[:at], "/?#") {
		return nil, errAddress
	}
	options, err := goredis.ParseURL(address)
	if err != nil {
		return nil, errAddress
	}
	// redis-cli reads redis://PASSWORD@HOST so, and providers hand out that form.
	if options.Password == "" && options.Username != "default" {
		options.Username, options.Password = "", options.Username
	}
	if options.PoolSize == 0 {
		options.PoolSize = defaultConnections
	}
	// remote.Patient does the retrying.
	options.MaxRetries, options.DialerRetries = -1, 1
	options.ReadTimeout, options.WriteTimeout, options.PoolTimeout = remote.CallTimeout, remote.CallTimeout, remote.CallTimeout
	options.Protocol, options.DisableIdentity = 2, true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	return &Config{options: *options}, nil
}

// String names the place for people.
func (c *Config) String() string {
	if c.options.DB != 0 {
		return "Redis at " + c.options.Addr + "/" + strconv.Itoa(c.options.DB)
	}
	return "Redis at " + c.options.Addr
}

// Store implements remote.Tables.
type Store struct {
	config *Config
	client goredis.UniversalClient
	// prefix begins every key.
	prefix  string
	scripts scripts

	mu sync.Mutex
	// seen is the furthest that the server is known to have come. Its Generation is empty until there is one.
	seen Position
	lost bool
}

// Open connects to the tables that go by a name. It writes nothing.
func Open(ctx context.Context, config *Config, name string) (*Store, error) {
	// The library would print each failed connection, which the caller reports better.
	logging.Disable()
	options := config.options
	client := goredis.NewClient(&options)
	s := &Store{config: config, client: client, prefix: "trawl:{" + name + "}:", scripts: newScripts()}
	err := client.Ping(ctx).Err()
	if err == nil && client.ClusterInfo(ctx).Err() == nil {
		_ = client.Close()
		s.client = config.clusterClient()
	}
	if err != nil {
		s.Close()
		return nil, s.explainRefusal(ctx, err)
	}
	return s, nil
}

func (c *Config) clusterClient() *goredis.ClusterClient {
	o := c.options
	if o.TLSConfig != nil {
		// Each node has a name of its own.
		o.TLSConfig = o.TLSConfig.Clone()
		o.TLSConfig.ServerName = ""
	}
	return goredis.NewClusterClient(&goredis.ClusterOptions{
		Addrs: []string{o.Addr}, Username: o.Username, Password: o.Password, TLSConfig: o.TLSConfig,
		PoolSize: o.PoolSize, PoolTimeout: o.PoolTimeout, DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout, WriteTimeout: o.WriteTimeout,
		Protocol: o.Protocol, DisableIdentity: o.DisableIdentity, MaintNotificationsConfig: o.MaintNotificationsConfig,
	})
}

// Close ends the connections.
func (s *Store) Close() { _ = s.client.Close() }

// keys are those that every script on a table is given.
func (s *Store) keys(name table.Name) []string {
	base := s.prefix + string(name)
	return []string{s.positionKey(), base, base + ":keys", base + ":due", base + ":expiries"}
}

// join makes one string of several that sorts as they do.
func join(parts ...string) string {
	for i := range parts {
		parts[i] = remote.Escape(parts[i])
	}
	return strings.Join(parts, "\x00")
}

func splitKey(member string) table.Key {
	pk, sk, _ := strings.Cut(member, "\x00")
	return table.Key{PK: remote.Unescape(pk), SK: remote.Unescape(sk)}
}

// encodeItem spells an item as its token, stripe, slot, expiry and body, with NUL between them.
func encodeItem(it table.Item) []byte {
	head := join(it.Token, it.Stripe, it.Slot, strconv.FormatInt(it.Expires, 10), "")
	if len(it.Body) == 0 {
		return []byte(head + "{}")
	}
	return append(append(make([]byte, 0, len(head)+len(it.Body)), head...), it.Body...)
}

func (s *Store) decodeItem(key table.Key, value string) (table.Item, error) {
	if value == "" {
		return table.Item{Key: key}, nil
	}
	parts := strings.SplitN(value, "\x00", 5)
	if len(parts) < 5 {
		return table.Item{}, fmt.Errorf("%s: item %.80q %.80q was not written by this version of trawl", s.config, key.PK, key.SK)
	}
	expires, _ := strconv.ParseInt(parts[3], 10, 64)
	return table.Item{
		Key: key, Token: parts[0], Stripe: remote.Unescape(parts[1]), Slot: remote.Unescape(parts[2]), Expires: expires, Body: []byte(parts[4]),
	}, nil
}
