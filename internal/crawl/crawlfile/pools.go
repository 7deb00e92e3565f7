package crawlfile

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/crawl"
)

var (
	placeholders    = []string{"username", "password"}
	placeholderLike = regexp.MustCompile(`\{(\w+)\}`)
	proxySchemes    = []string{"http", "https", "socks5", "socks5h"}
)

func (r *reader) pools(n *node) {
	for _, entry := range r.named(n, "{members: {accounts: [...]}}") {
		r.checkName(entry.keyLine, "pool", entry.key)
		if r.crawl.Pools == nil {
			r.crawl.Pools = map[string]crawl.Pool{}
		}
		r.crawl.Pools[entry.key] = r.pool(r.section(entry, poolKeys))
	}
}

func (r *reader) pool(n *node) crawl.Pool {
	pool := crawl.Pool{
		Login:              r.login(r.section(n.get("login"), loginKeys)),
		LoggedOut:          r.condition(n.get("logged_out")),
		RequestsPerAccount: r.count(n.get("requests_per_account"), 0, 1, unbounded),
		Proxy:              r.proxy(n.get("proxy")),
	}
	for _, entry := range r.list(n.get("accounts")) {
		account := r.account(entry)
		if slices.ContainsFunc(pool.Accounts, func(a crawl.Account) bool { return a.Name == account.Name }) {
			r.fail(entry, "the pool already has an account named %q; give this one another name", account.Name)
		}
		pool.Accounts = append(pool.Accounts, account)
	}
	for _, key := range []string{"login", "requests_per_account"} {
		if n.has(key) && len(pool.Accounts) == 0 {
			r.failAt(n.get(key).keyLine, "%s needs accounts; add accounts: [{name: first, secret: env:NAME}] to the pool", key)
		}
	}
	return pool
}

func (r *reader) account(n *node) crawl.Account {
	for _, key := range []string{"username", "password", "proxy"} {
		if n.has(key) {
			r.fail(n.get(key), `an account's %s belongs in its secret, as JSON: {"username": ..., "password": ..., "proxy": ...}`, key)
		}
	}
	n = r.section(n, accountKeys)
	return crawl.Account{
		Name:   r.name(r.need(n, "name", "an account"), ""),
		Secret: r.secretName(r.need(n, "secret", "an account")),
	}
}

func (r *reader) login(n *node) *crawl.Login {
	if n == nil {
		return nil
	}
	login := &crawl.Login{URL: r.url(r.need(n, "url", "login")).String(), Form: map[string]string{}}
	for _, entry := range r.named(r.need(n, "form", "login"), `{user: "{username}", pass: "{password}"}`) {
		login.Form[entry.key] = r.formValue(entry)
	}
	if selector := n.get("selector"); selector != nil {
		r.refuseLostSelector(selector)
		login.Selector = r.selector(selector)
		r.check(selector, crawl.Source{CSS: login.Selector})
	}
	if len(login.Form) == 0 {
		r.fail(n, `login needs the form's inputs, such as form: {user: "{username}", pass: "{password}"}`)
	}
	return login
}

func (r *reader) formValue(n *node) string {
	var value string
	switch {
	case n.has("secret"):
		r.fail(n, `a login form takes its secrets from the account; write "{username}" or "{password}"`)
	case n.is(mapping) && len(n.items) == 1 && n.items[0].absent():
		// Without quotes, YAML reads {username} as a mapping.
		value = "{" + n.items[0].key + "}"
	case !n.absent():
		value = r.verbatim(n)
	}
	for _, m := range placeholderLike.FindAllStringSubmatch(value, -1) {
		if !slices.Contains(placeholders, m[1]) {
			r.fail(n, "unknown placeholder %q; %s", m[1], suggest(m[1], placeholders))
		}
	}
	return value
}

// proxy reads a proxy's URL or secret. Its messages never repeat the URL, which may hold a password.
func (r *reader) proxy(n *node) crawl.Value {
	if n.absent() {
		return crawl.Value{}
	}
	proxy := r.value(n)
	if proxy.Secret != "" {
		return proxy
	}
	if !strings.Contains(proxy.Text, "://") {
		proxy.Text = "http://" + proxy.Text
	}
	u, err := url.Parse(proxy.Text)
	_, address, _ := strings.Cut(proxy.Text, "://")
	switch at := strings.LastIndex(address, "@"); {
	case at >= 0 && strings.Contains(address[:at], ":"):
		r.fail(n, "the proxy's URL holds a password; keep the whole URL in a secret, and write proxy: {secret: env:NAME}")
	case err != nil || u.Hostname() == "" || !slices.Contains(proxySchemes, u.Scheme):
		r.fail(n, "proxy must be {secret: env:NAME}, or a URL such as http://proxy.example:8080 whose scheme is %s", choices(proxySchemes))
	}
	return proxy
}
