package sessions

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/table/memory"
	"trawl/internal/state/regions"
	"trawl/internal/web/cookies"
	"trawl/internal/web/weburl"
)

const file = `
name: test
seeds: [https://shop.example/]
shards: [{geo: us, pool: members, region: us-east-1}, {geo: de, pool: members, region: eu-central-1}]
pools:
  members:
    login: {url: https://shop.example/login, form: {user: "{username}", pass: "{password}"}}
    accounts: [{name: first, secret: "env:FIRST"}, {name: second, secret: "env:SECOND"}]
`

type vault map[string]string

func (v vault) Get(_ context.Context, name string) (string, error) {
	if v[name] == "" {
		return "", fmt.Errorf("%s is not set", name)
	}
	return v[name], nil
}

// fixture is the tables that several workers share.
type fixture struct {
	t       *testing.T
	crawl   *crawl.Crawl
	region  string
	tables  *memory.Store
	secrets vault
	home    weburl.URL
	logins  atomic.Int64
}

// inBubble runs a test on a fake clock. More continues the crawl file.
func inBubble(t *testing.T, more string, test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, region: regions.Local, tables: memory.New(), secrets: vault{
			"env:FIRST": `{"username":"ann","password":"first-Pa55"}`, "env:SECOND": `{"username":"bob","password":"second-Pa55"}`,
		}}
		var err error
		f.crawl, err = new(crawlfile.Loader).Parse("test.yaml", []byte(file+more))
		f.must(err)
		f.home, err = weburl.Parse("https://shop.example/")
		f.must(err)
		test(t, f)
	})
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) worker() *Store { return New(f.tables, f.crawl, f.region, f.secrets) }

func (f *fixture) tryOpen(shard int) (*Session, error) {
	return f.worker().Open(f.t.Context(), &f.crawl.Shards[shard], "shop.example", true, 10)
}

// open starts a batch in a worker of its own.
func (f *fixture) open(shard int) *Session {
	f.t.Helper()
	s, err := f.tryOpen(shard)
	f.must(err)
	return s
}

// unavailable wants no account to be usable.
func (f *fixture) unavailable() Unavailable {
	f.t.Helper()
	var unavailable *Unavailable
	if _, err := f.tryOpen(0); !errors.As(err, &unavailable) {
		f.t.Fatalf("got %v, want no usable account", err)
	}
	return *unavailable
}

func (f *fixture) setCookie(jar *cookies.Jar, cookie string) {
	jar.Receive(f.home, http.Header{"Set-Cookie": {cookie}}, time.Now())
}

func (f *fixture) cookie(s *Session) string { return s.Login().Jar.Header(f.home, time.Now()) }

// accept is a site that takes a second to log anyone in.
func (f *fixture) accept(_ context.Context, login *Login) (string, error) {
	jar := login.Jar
	n := f.logins.Add(1)
	time.Sleep(time.Second)
	f.setCookie(jar, fmt.Sprint("sid=session-number-", n))
	return "", nil
}

func (f *fixture) refuse(context.Context, *Login) (string, error) {
	f.logins.Add(1)
	return "its login was refused", nil
}

func (f *fixture) logIn(s *Session) *Session {
	f.t.Helper()
	if renewed, err := s.Renew(f.t.Context(), s.Login(), f.accept); err != nil || !renewed {
		f.t.Errorf("the login gave %v, %v", renewed, err)
	}
	return s
}

func (f *fixture) failLogin(s *Session) {
	f.t.Helper()
	if _, err := s.Renew(f.t.Context(), s.Login(), f.refuse); !errors.Is(err, ErrAccount) {
		f.t.Errorf("a refused login gave %v", err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
