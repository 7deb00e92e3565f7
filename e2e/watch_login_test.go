package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestLoginsThatExpireEvery25PagesAreRenewedWithoutAStorm(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ concurrency, workers int }{{2, 1}, {16, 1}, {64, 1}, {16, 3}} {
		t.Run(fmt.Sprintf("%+v", c), func(t *testing.T) {
			t.Parallel()
			shop := newMembers(t, 199)
			file := fmt.Sprintf("politeness: {rate: unlimited, concurrency: %d}\n", c.concurrency)
			// With no retries, a page that lost its login once would fail. At 64, most pages lose most logins.
			if c.concurrency == 2 {
				file += "retries: {attempts: 1}\n"
			} else {
				file += "retries: {attempts: 20, backoff: 10ms}\n"
			}
			// Of several workers, one that starts late would make the others' revisits.
			if c.workers == 1 {
				file += everyPeriod
			}
			p := shop.project(t, membersLoggedOut, file, "ann")
			if c.workers > 1 {
				p.onAWS()
			}
			var workers []*process
			for range c.workers {
				workers = append(workers, p.start("run"))
			}
			for _, worker := range workers {
				worker.wait().exits(0)
			}
			shop.wantsWhole(t, p, 199)
			attempts, served := shop.counts()
			equal(t, "logins", attempts["ann"], 8)
			equal(t, "pages served", served["ann"], 200)
			if c.workers > 1 {
				return
			}
			shop.nextDay()
			p.run()
			attempts, _ = shop.counts()
			equal(t, "logins on day two", attempts["ann"], 8)
			equal(t, "304s", shop.notModified.Load(), 200)
			equal(t, "pages", p.status().Pages, pageCounts{Done: 200})
		})
	}
}

func TestALostLoginIsNoticedHoweverTheSiteSaysIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		options string
		prepare func(*members)
	}{
		"redirect":             {"", func(m *members) { m.deny = denyByRedirect }},
		"redirect and address": {"logged_out: {from_url: '/(login|session)'}", func(m *members) { m.deny = denyByRedirect }},
		"401":                  {"", func(m *members) { m.deny = denyWithForm(401) }},
		"403":                  {membersLoggedOut, func(m *members) { m.deny = denyWithForm(403) }},
		"rotating cookie":      {membersLoggedOut, func(m *members) { m.rotates = true }},
		"CSRF header":          {membersLoggedOut, func(m *members) { m.scripted = true }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := newMembers(t, 60)
			c.prepare(shop)
			p := shop.project(t, c.options, "", "ann")
			p.run()
			shop.wantsWhole(t, p, 60)
			attempts, _ := shop.counts()
			equal(t, "logins", attempts["ann"], 3)
		})
	}
}

func TestALoginLastsFromRunToRun(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newMembers(t, 3)
		p := place(shop.project(t, membersLoggedOut, everyPeriod, "ann"))
		p.run()
		shop.nextDay()
		p.run()
		attempts, served := shop.counts()
		equal(t, "logins and pages", []int{attempts["ann"], served["ann"]}, []int{1, 8})
	})
}

func TestAWrongPasswordIsTriedOnceAndTheCorrectedOneAtOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newMembers(t, 3)
		p := place(shop.project(t, membersLoggedOut, "", "ann"))
		p.account("ann", "mistyped-1", "")
		for range 2 {
			p.do("run").exits(1).says("ann: its login was refused", "its secret")
		}
		p.do("status").exits(0).prints("members/ann", "its login was refused")
		attempts, _ := shop.counts()
		equal(t, "logins", attempts["ann"], 1)
		equal(t, "pages", p.status().Pages, pageCounts{Pending: 1})
		p.do("try", shop.URL).exits(1).says("account ann can't log in")

		p.account("ann", membersPassword, "")
		p.run()
		shop.wantsWhole(t, p, 3)
	})
}

func TestAWrongPasswordIsNoticedWithoutLoggedOut(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 3)
	p := shop.project(t, "", "", "ann")
	p.account("ann", "mistyped-1", "")
	p.do("run").exits(1).says("its login was refused")
	equal(t, "records", len(p.records()), 0)
}

func TestAMissingSecretIsNamedBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 1)
	p := shop.project(t, membersLoggedOut, "", "ann")
	p.env = p.env[:len(p.env)-1]
	p.do("run").exits(1).says("ann", "not set")
	equal(t, "requests", len(shop.requests()), 0)
}

func TestASecondAccountTakesOverAndTheFirstsTroubleIsReported(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 30)
	p := shop.project(t, membersLoggedOut, "", "ann", "bob")
	p.account("ann", "mistyped-1", "")
	p.run().says("members/ann: its login was refused")
	shop.wantsWhole(t, p, 30)
	attempts, _ := shop.counts()
	equal(t, "logins", attempts, map[string]int{"ann": 1, "bob": 2})
	p.do("status").exits(0).prints("members/ann", "its login was refused")
}

func TestAPageThatNoLoginOpensFailsAloneAndCausesFewLogins(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 40)
	shop.lasts = 1000
	for i := 0; i < 40; i += 4 {
		shop.handle(fmt.Sprint("/p/", i), func(w http.ResponseWriter, r *http.Request) { denyByRedirect(shop, w, r) })
	}
	p := shop.project(t, membersLoggedOut, "retries: {backoff: 10ms}", "ann")
	p.run().says("failed: logged out (10)")
	equal(t, "pages", p.status().Pages, pageCounts{Done: 31, Failed: 10})
	// The 40 tries take 20 logins in four batches, and a few more for each batch that a busy machine splits.
	if attempts, _ := shop.counts(); attempts["ann"] > 30 {
		t.Errorf("%d logins", attempts["ann"])
	}
}

func TestQuotasAreUsedInTurnAndThenThePagesWait(t *testing.T) {
	t.Parallel()
	for _, rate := range []string{"unlimited", "40"} {
		t.Run(rate, func(t *testing.T) {
			t.Parallel()
			shop := newMembers(t, 50)
			p := shop.project(t, membersLoggedOut+", requests_per_account: 20", "politeness: {concurrency: 4, rate: "+rate+"}", "ann", "bob")
			p.run().says("17 pages", "quota of 20 requests is used until 00:00 UTC")
			// Each account's login takes three requests.
			_, served := shop.counts()
			equal(t, "pages served", served, map[string]int{"ann": 17, "bob": 17})
			equal(t, "pages", p.status().Pages, pageCounts{Done: 34, Pending: 17})
			p.do("run")
			equal(t, "requests", len(shop.targets()), 40)
		})
	}
}

func TestGeosAndPoolsShareNoCookieAndNoPage(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newMembers(t, 30)
		file := archiving + `
			shards:
			- {geo: us, pool: gold, headers: {Accept-Language: us-gold}}
			- {geo: de, pool: gold, headers: {Accept-Language: de-gold}}
			- {geo: us, pool: basic, headers: {Accept-Language: us-basic}}
			pools:
			` + shop.pool("gold", membersLoggedOut, "ann") + shop.pool("basic", membersLoggedOut, "bob") + membersRules
		p := place(shop.boutique.project(t, file))
		p.account("ann", membersPassword, "")
		p.account("bob", membersPassword, "")
		p.run()
		shop.edit(p, strings.Replace(file, "shown: u", "shown: u, again: u", 1))
		p.do("reextract").exits(0)
		records := p.records()
		equal(t, "records", len(records), 93)
		for _, r := range records {
			want := map[string]string{"gold": "ann", "basic": "bob"}[r.Pool] + " " + r.Geo + "-" + r.Pool
			equal(t, r.ID, []any{r.Fields["shown"], r.Fields["again"]}, []any{want, want})
		}
		shop.counts()
		equal(t, "pages asked for with another shard's cookie", shop.mixed, nil)
	})
}

func TestADisguisedLogoutLinkFailsAlone(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 12)
	shop.lasts = 1000
	shop.handle("/p/0", func(w http.ResponseWriter, r *http.Request) {
		shop.mu.Lock()
		clear(shop.sessions)
		shop.mu.Unlock()
		denyByRedirect(shop, w, r)
	})
	p := shop.project(t, membersLoggedOut, "politeness: {rate: 50, concurrency: 1}\nretries: {backoff: 10ms}", "ann")
	p.run().says("failed: logged out (1)")
	equal(t, "pages", p.status().Pages, pageCounts{Done: 12, Failed: 1})
}

func TestARedirectToTheLogoutPageIsNotFollowed(t *testing.T) {
	t.Parallel()
	shop := newMembers(t, 3)
	shop.handle("/p/0", reply(302, "", "Location", "/users/sign_out"))
	p := shop.project(t, membersLoggedOut, "retries: {backoff: 10ms}", "ann")
	p.run()
	equal(t, "requests for it", len(shop.asked("/users/sign_out")), 0)
	equal(t, "pages", p.status().Pages, pageCounts{Done: 3, Failed: 1})
}
