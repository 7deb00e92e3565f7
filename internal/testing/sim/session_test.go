package sim

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/web/download"
)

// grocer shows the prices of the store that a session has chosen, and begins a new session for a cookie that it does not know.
type grocer struct {
	stores   map[string]string
	sessions int
	// served counts the product pages, and the grocer forgets all sessions before the one numbered forgetAt.
	served, forgetAt int
	// closed makes the store picker fail.
	closed bool
}

func (g *grocer) serve(request download.Request) (*download.Response, error) {
	n, isProduct := numberAfter(request, "/p/")
	if isProduct {
		g.served++
	}
	if isProduct && g.served == g.forgetAt {
		clear(g.stores)
	}
	sid, cookies := fmt.Sprint(numberIn(download.Request{Body: request.Header.Get("Cookie")}, "sid", 0)), []string{fmt.Sprint("seen=", time.Now().UnixMilli(), "; Path=/")}
	if g.stores[sid] == "" {
		g.sessions++
		sid = fmt.Sprint(g.sessions)
		g.stores[sid], cookies = "default", append(cookies, "sid="+sid+"; Path=/")
	}
	response, err := reply(http.StatusOK, each(`<a href="/p/%d">x</a>`, 0, 30))
	switch {
	case isProduct:
		response.Body = fmt.Appendf(nil, "<h1>P%d</h1><p>%s</p>", n, g.stores[sid])
	case request.URL.Path() == "/store" && g.closed:
		response.Status = http.StatusBadRequest
	case request.URL.Path() == "/store":
		g.stores[sid] = request.Body
	}
	response.Header["Set-Cookie"] = cookies
	return response, err
}

const grocerFile = `name: sim
seeds: [http://shop.test/]
politeness: {rate: 10, concurrency: 4}
revisit: 30m
shards:
  - {geo: berlin, setup: [http://shop.test/hello, {url: 'http://shop.test/store', form: {zip: 10115}}]}
  - {geo: munich, setup: [{url: 'http://shop.test/store', form: {zip: 80331}}]}
records: [{type: product, match: ^/p/, id: name, fields: {name: h1, store: p}}]
`

func TestSetupComesBeforeAnyPageAndAgainWhenTheSessionIsLost(t *testing.T) {
	for name, c := range map[string]struct{ forgetAt, setups int }{"kept": {0, 2}, "lost": {20, 4}} {
		t.Run(name, func(t *testing.T) {
			eachRunner(t, func(w *world, r *region, start func()) {
				w.script = (&grocer{stores: map[string]string{}, forgetAt: c.forgetAt}).serve
				w.deploy(grocerFile)
				start()
				w.sleep(45 * time.Minute)
				r.wantRecords("are of Berlin", holding("zip=10115"), 30)
				r.wantRecords("are of Munich", holding("zip=80331"), 30)
				r.wantRecords("have changed", hasChanged, 0)
				if setups := countAsked(w.takeAsked(), "/store"); setups != c.setups {
					w.t.Errorf("the stores were chosen %d times, want %d", setups, c.setups)
				}
			})
		})
	}
}

func TestNoPageIsFetchedWhileTheSetupFails(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		g := &grocer{stores: map[string]string{}, closed: true}
		w.script = g.serve
		w.deploy(grocerFile)
		start()
		w.sleep(5 * time.Minute)
		r.wantRecords("exist", anyRecord, 0)
		if status := fmt.Sprintf("%+v", r.status()); !strings.Contains(status, "the setup request to http://shop.test/store got HTTP 400") {
			w.t.Errorf("the status is %s", status)
		}
		w.change(func() { g.closed = false })
		w.sleep(time.Hour)
		r.wantRecords("are of a chosen store", holding("zip="), 60)
	})
}

func TestAPageThatPicksAnotherStoreSpoilsNoOther(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = func(request download.Request) (*download.Response, error) {
			if n, ok := numberAfter(request, "/store/"); ok {
				return reply(http.StatusOK, "", "Set-Cookie", fmt.Sprint("store=", n, "; Path=/"))
			}
			links := each(`<a href="/p/%d">x</a>`, 0, 10) + each(`<a href="/store/%d">x</a>`, 2, 6) + each(`<a href="/p/%d">x</a>`, 10, 20)
			return reply(http.StatusOK, fmt.Sprintf("<h1>%s</h1><p>%s</p>%s", request.URL.Path(), request.Header.Get("Cookie"), links))
		}
		w.deploy("name: sim\nseeds: [http://shop.test/]\nsetup: [http://shop.test/store/1]\nrevisit: 20m\n" + fastPace +
			"records: [{type: product, match: ^/p/, id: name, fields: {name: h1, store: p}}]")
		start()
		w.sleep(50 * time.Minute)
		r.wantRecords("are of the first store", holding("store=1"), 20)
		r.wantRecords("have changed", hasChanged, 0)
	})
}

// issuer is an API whose tokens last ten minutes. It repeats the caller's token in each answer.
type issuer struct {
	// login is what a login must hold, in its body or its Authorization header, and answer is the format of the reply.
	login, answer string
	expires       map[string]time.Time
	// refused counts the 401s, and leaked the tokens that reached another origin.
	refused, leaked int
}

func (i *issuer) serve(request download.Request) (*download.Response, error) {
	authorization := request.Header.Get("Authorization")
	token := strings.TrimPrefix(authorization, "Bearer ")
	switch {
	case request.URL.Path() == "/robots.txt":
		return reply(http.StatusNotFound, "")
	case request.URL.Host() == "auth.test" && request.Body != i.login && authorization != i.login:
		return reply(http.StatusBadRequest, `{"error":"invalid_client"}`)
	case request.URL.Host() == "auth.test":
		token = fmt.Sprint("secret-token-", len(i.expires))
		i.expires[token] = time.Now().Add(10 * time.Minute)
		return replyJSON(fmt.Sprintf(i.answer, token))
	case request.URL.Host() == "cdn.test":
		i.leaked += len(token)
		return replyJSON("{}")
	case time.Now().After(i.expires[token]):
		i.refused++
		return reply(http.StatusUnauthorized, "")
	}
	return replyJSON(fmt.Sprintf(`{"id":%q,"echo":%q,"logo":"http://cdn.test/logo"}`, request.URL.String(), token), "X-Echo", token)
}

func tokenFile(login string) string {
	return "name: sim\nseeds: [" + each("http://api%[1]d.test/a, http://api%[1]d.test/b, ", 0, 4) + "]\nrevisit: 4m\n" + fastPace + `
scope: {hosts: ['*.test']}
follow: [{json: $.logo}]
shards: [{pool: api}]
pools: {api: {accounts: [{name: first, secret: env:SIM_ACCOUNT}], login: {url: 'http://auth.test/token', token: {json: $.access_token}, ` + login + `}}}
records: [{type: item, match: '^/[ab]', id: id, fields: {id: {json: $.id}, echo: {json: $.echo}, header: {header: X-Echo}}}]`
}

func TestATokenIsRenewedOnceForAllWorkersAndIsKeptSecret(t *testing.T) {
	const timed, untimed = `{"access_token":%q,"expires_in":600}`, `{"access_token":%q}`
	for name, c := range map[string]struct{ login, wants, answer string }{
		"client credentials": {
			"form: {grant_type: client_credentials, client_id: {username}, client_secret: '{password}'}",
			"client_id=watcher&client_secret=sesame-opens&grant_type=client_credentials", timed,
		},
		"Basic":             {"basic: true", "Basic " + base64.StdEncoding.EncodeToString([]byte("watcher:sesame-opens")), timed},
		"JSON, until a 401": {"json: {user: {username}, pass: '{password}'}", `{"pass":"sesame-opens","user":"watcher"}`, untimed},
	} {
		t.Run(name, func(t *testing.T) {
			eachRunner(t, func(w *world, r *region, start func()) {
				api := &issuer{login: c.wants, answer: c.answer, expires: map[string]time.Time{}}
				w.script = api.serve
				w.deploy(tokenFile(c.login))
				start()
				w.sleep(31 * time.Minute)
				r.wantRecords("exist", anyRecord, 8)
				r.wantRecords("hold a token", holding("secret-token"), 0)
				r.wantRecords("have changed", hasChanged, 0)
				w.change(func() {
					if len(api.expires) != 3 || api.leaked > 0 || (api.refused == 0) != (c.answer == timed) {
						w.t.Errorf("%d tokens, %d refusals, %d bytes leaked", len(api.expires), api.refused, api.leaked)
					}
				})
			})
		})
	}
}

func TestARefusedTokenLoginRestsItsAccountAndSaysWhy(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		w.script = (&issuer{login: "another"}).serve
		w.deploy(tokenFile("json: {pass: '{password}'}"))
		start()
		w.sleep(10 * time.Minute)
		if status := fmt.Sprintf("%+v", r.status()); !strings.Contains(status, "refused with HTTP 400 (invalid_client)") || countAsked(w.takeAsked(), "/token") != 1 {
			w.t.Errorf("the status is %s", status)
		}
	})
}
