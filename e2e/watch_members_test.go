package e2e

import (
	"crypto/rand"
	"fmt"
	"html"
	"net/http"
	"strings"
	"sync"
	"testing"
)

const (
	membersPassword = `c0rrect&h"orse`
	membersForm     = `<title>Sign in</title><form id=login method=post action=/session>
		<input type=hidden name=token value="%s"><input name=user><input type=password name=pass></form>`
)

// members is a shop behind a login that lasts for a number of pages.
type members struct {
	*boutique
	// These are set before the first request.
	lasts    int
	password string
	// deny answers a visitor who is not logged in.
	deny func(m *members, w http.ResponseWriter, r *http.Request)
	// rotates gives each page a new cookie. The old ones stay good while the login lasts.
	rotates bool
	// scripted wants the CSRF token as a header, copied from its cookie.
	scripted bool
	// echo adds to each page.
	echo func(r *http.Request) string

	mu       sync.Mutex
	sessions map[string]*membersLogin
	// attempts counts logins by user, refused or not, and served their pages.
	attempts, served map[string]int
	mixed            []string
}

type membersLogin struct {
	user, language string
	left           int
}

func denyWithForm(status int) func(*members, http.ResponseWriter, *http.Request) {
	return func(m *members, w http.ResponseWriter, r *http.Request) { m.form(status, w, r) }
}

func denyByRedirect(_ *members, w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, "/login?next="+r.URL.Path, http.StatusFound)
}

func newMembers(t *testing.T, products int) *members {
	m := &members{
		boutique: &boutique{site: newSite(t)}, lasts: 25, password: membersPassword, deny: denyWithForm(200),
		sessions: map[string]*membersLogin{}, attempts: map[string]int{}, served: map[string]int{},
	}
	links := []string{"/logout", "/login"}
	for i := range products {
		links = append(links, fmt.Sprint("/p/", i))
		m.handle(fmt.Sprint("/p/", i), m.guarded(boutiquePage(i, "5")))
	}
	m.handle("/", m.guarded(linking("Home", links...)+`<a href="/account?do=7">Sign out</a>`))
	m.handle("/login", func(w http.ResponseWriter, r *http.Request) { m.form(200, w, r) })
	m.handle("/session", m.logIn)
	m.page("/welcome", "<title>Welcome</title>")
	return m
}

func (m *members) form(status int, w http.ResponseWriter, r *http.Request) {
	token := rand.Text()
	reply(status, fmt.Sprintf(membersForm, token), "Set-Cookie", "XSRF-TOKEN="+token+"; Path=/")(w, r)
}

func (m *members) logIn(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	user, token := r.PostFormValue("user"), r.PostFormValue("token")
	if m.scripted {
		token = r.Header.Get("X-XSRF-Token")
	}
	m.attempts[user]++
	if cookie, err := r.Cookie("XSRF-TOKEN"); err != nil || cookie.Value != token {
		http.Error(w, "forged", http.StatusForbidden)
	} else if r.PostFormValue("pass") != m.password {
		m.form(200, w, r)
	} else {
		m.issue(w, &membersLogin{user, r.Header.Get("Accept-Language"), m.lasts})
		http.Redirect(w, r, "/welcome", http.StatusSeeOther)
	}
}

func (m *members) issue(w http.ResponseWriter, login *membersLogin) {
	id := "cookie-" + rand.Text()
	m.sessions[id] = login
	http.SetCookie(w, &http.Cookie{Name: "sid", Value: id, Path: "/", HttpOnly: true})
}

func (m *members) guarded(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		var login *membersLogin
		if cookie, err := r.Cookie("sid"); err == nil {
			login = m.sessions[cookie.Value]
		}
		if login == nil || login.left == 0 {
			m.deny(m, w, r)
			return
		}
		login.left--
		m.served[login.user]++
		if login.language != r.Header.Get("Accept-Language") {
			m.mixed = append(m.mixed, r.URL.Path)
		}
		if m.rotates {
			m.issue(w, login)
		}
		shown := login.user + " " + login.language
		if m.echo != nil {
			shown = m.echo(r)
		}
		m.conditional(body+"<u>"+html.EscapeString(shown)+"</u>")(w, r)
	}
}

// counts returns the logins tried and the pages served, by user.
func (m *members) counts() (attempts, served map[string]int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	attempts, served = m.attempts, m.served
	m.attempts, m.served = map[string]int{}, map[string]int{}
	return attempts, served
}

// pool declares a pool with an account for each user, whose secret is in the variable of that name.
func (m *members) pool(name, more string, users ...string) string {
	var accounts []string
	for _, user := range users {
		accounts = append(accounts, fmt.Sprintf(`{name: %s, secret: "env:%[1]s"}`, user))
	}
	return fmt.Sprintf("  %s: {login: {url: '%s/login', form: {user: '{username}', pass: '{password}'}}, accounts: [%s], %s}\n",
		name, m.URL, strings.Join(accounts, ", "), more)
}

const (
	membersLoggedOut = "logged_out: 'form#login'"
	// Any page yields a record, so a login page that got through would show.
	membersRules = "records: [{type: page, fields: {title: title, shown: u}}]\n"
)

// project crawls as these users. Options go into their pool, and more continues the crawl file.
func (m *members) project(t *testing.T, options, more string, users ...string) *project {
	p := m.boutique.project(t, "shards: [{pool: members}]\npools:\n"+m.pool("members", options, users...)+membersRules+more)
	for _, user := range users {
		p.account(user, m.password, "")
	}
	return p
}

func (p *project) account(user, password, proxy string) {
	p.env = append(p.env, fmt.Sprintf(`%s={"username":%[1]q,"password":%q,"proxy":%q}`, user, password, proxy))
}

// wantsWhole checks that the home page and n products are stored, and nothing else.
func (m *members) wantsWhole(t *testing.T, p *project, n int) {
	t.Helper()
	titles := map[any]int{}
	for _, r := range p.records() {
		titles[r.Fields["title"]]++
	}
	equal(t, "titles", titles, map[any]int{"Home": 1, "Mug": n})
	equal(t, "pages", p.status().Pages, pageCounts{Done: n + 1})
	equal(t, "requests to log out", len(m.asked("/logout"))+len(m.asked("/account?do=7")), 0)
}
