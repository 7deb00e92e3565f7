// Package sessions keeps what a shard's requests carry: headers, cookies, and for
// a pool its accounts with their logins, quotas and rests.
package sessions

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"trawl/internal/crawl"
	"trawl/internal/port/secrets"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/cookies"
	"trawl/internal/web/redact"
)

// Store holds one crawl's sessions in one region.
type Store struct {
	crawl    *crawl.Crawl
	region   string
	secrets  secrets.Source
	tables   table.Store
	jars     table.Of[savedJar]
	accounts table.Of[Account]

	mu  sync.Mutex
	key []byte
}

// New returns the sessions of a crawl.
func New(store table.Store, c *crawl.Crawl, region string, source secrets.Source) *Store {
	return &Store{
		crawl: c, region: region, secrets: source, tables: store,
		jars:     table.Of[savedJar]{Store: store, Table: table.Sessions},
		accounts: table.Of[Account]{Store: store, Table: table.Sessions},
	}
}

// Unavailable means that the lane can't be worked on for now, through no fault of its URLs.
type Unavailable struct {
	Reason string
	// Until is zero when there is no telling.
	Until stamp.Time
}

func (u *Unavailable) Error() string { return u.Reason }

// Session is one batch's identity. It is safe for concurrent use.
type Session struct {
	// Account is empty for a pool without accounts.
	Account string
	Proxy   string
	// Header may go to any host, and SecretHeader only to the origins that the seeds name.
	Header, SecretHeader http.Header
	// Secrets are the texts that must never be stored.
	Secrets []string

	store    *Store
	pool     crawl.Pool
	poolName string
	login    credentials
	jarKey   table.Key
	// lockKey is the item that is held during a login: the account's, or else one for the site.
	lockKey table.Key
	// setup is what this session must send, and allSetup all that the shard has.
	setup, allSetup []crawl.Seed
	// base holds the crawl file's own cookies.
	base []cookies.Cookie

	// turn is held while logging in, and guards spareLogins and failed: why the last login did not happen.
	turn        chan struct{}
	failed      error
	spareLogins int

	// quotaTurn guards the requests in hand, their day, and how many to ask for next.
	quotaTurn chan struct{}
	credit    int
	creditOn  string
	wanted    int

	mu      sync.Mutex
	current *Login
	proven  bool
	// bearers are the bearer tokens held so far, and mask hides them with the Secrets.
	bearers []string
	mask    redact.Mask
	// tokens are the session cookies seen so far, and tokenMask hides them with all that mask does.
	tokens    []string
	tokenMask *redact.Mask
}

// Open prepares a session for about this many requests to a host. The crawl
// file's cookies are for hosts in scope only.
func (s *Store) Open(ctx context.Context, shard *crawl.Shard, hostname string, inScope bool, requests int) (*Session, error) {
	session := &Session{
		Header: http.Header{"User-Agent": {s.crawl.UserAgent}}, SecretHeader: http.Header{},
		store: s, pool: s.crawl.Pools[shard.Pool], poolName: shard.Pool, allSetup: shard.Setup,
		turn: make(chan struct{}, 1), quotaTurn: make(chan struct{}, 1),
	}
	site := cookies.Site(hostname)
	if err := session.resolve(ctx, shard, site, inScope); err != nil {
		return nil, &Unavailable{Reason: err.Error()}
	}
	session.jarKey = table.Key{PK: table.Join(s.crawl.Name, shard.Geo, shard.Pool), SK: table.Join("site", site)}
	session.lockKey = table.Key{PK: session.jarKey.PK, SK: table.Join("setup", site)}
	if len(session.pool.Accounts) > 0 {
		if err := session.chooseAccount(ctx, requests); err != nil {
			return nil, err
		}
		session.jarKey.SK = table.Join("account", session.Account)
	}
	session.mask = redact.New(session.Secrets...)
	var err error
	session.current, err = session.load(ctx)
	return session, err
}

func (s *Session) resolve(ctx context.Context, shard *crawl.Shard, site string, inScope bool) (err error) {
	for name, value := range shard.Headers {
		text, err := s.value(ctx, value)
		if err != nil {
			return err
		}
		if strings.ContainsAny(text, "\r\n\x00") {
			return fmt.Errorf("the secret %s has a line break in it, so it can't be the header %s", value.Secret, name)
		}
		if value.Secret != "" || name == "Authorization" || name == "Cookie" {
			s.SecretHeader.Set(name, text)
		} else {
			s.Header.Set(name, text)
		}
	}
	s.base, err = cookies.ParseFile(shard.CookiesFile)
	if err != nil && shard.CookiesFile != "" {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(shard.Cookies)) {
		text, err := s.value(ctx, shard.Cookies[name])
		if err != nil {
			return err
		}
		if inScope {
			s.base = append(s.base, cookies.Fixed(site, name, text))
		}
	}
	proxy, err := s.value(ctx, s.pool.Proxy)
	s.useProxy(proxy)
	return err
}

func (s *Session) value(ctx context.Context, v crawl.Value) (string, error) {
	if v.Secret == "" {
		return v.Text, nil
	}
	text, err := s.store.secrets.Get(ctx, v.Secret)
	text = strings.TrimSpace(text)
	// The token of "Bearer TOKEN" is as secret as the whole, and so is a long value of "a=1; b=2".
	s.keepSecret(text, text[strings.LastIndexByte(text, ' ')+1:])
	for pair := range strings.SplitSeq(text, ";") {
		if _, value, _ := strings.Cut(pair, "="); len(value) >= 12 {
			s.keepSecret(value)
		}
	}
	return text, err
}

// Close saves the cookies and gives back what is left of the quota. It follows the last request.
func (s *Session) Close(ctx context.Context) error {
	login := s.Login()
	if err := s.save(ctx, login, false); err != nil {
		return fmt.Errorf("save cookies: %w", err)
	}
	if s.Account == "" {
		return nil
	}
	return s.updateAccount(ctx, func(a *Account) bool {
		changed := s.proven && (!a.Proven || a.Failures > 0 && a.RestUntil <= stamp.Now())
		if changed {
			a.Proven, a.Failures, a.Reason = true, 0, ""
		}
		if s.credit > 0 && a.Day == s.creditOn {
			a.Used, changed = a.Used-s.credit, true
		}
		return changed
	})
}
