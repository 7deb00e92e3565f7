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
	login.Token, login.Basic = r.selection(n.get("token"), tokenKeys), r.boolean(n.get("basic"))
	if token := n.get("token"); token.is(scalar) {
		r.fail(token, "token says where the login's answer has it, as in token: {json: $.access_token}")
	}
	if n.has("json") {
		var names []string
		login.JSON, _, names = r.bodyTemplate(n)
		r.checkPlaceholders(n.get("json"), names)
	}
	for _, entry := range r.named(n.get("form"), `{user: "{username}", pass: "{password}"}`) {
		login.Form[entry.key] = r.formValue(entry)
	}
	if selector := n.get("selector"); selector != nil {
		r.refuseLostSelector(selector)
		login.Selector = r.selector(selector)
		r.check(selector, crawl.Source{CSS: login.Selector})
	}
	switch {
	case len(login.Form) == 0 && login.JSON == "" && !login.Basic:
		r.fail(n, `login needs the form's inputs, such as form: {user: "{username}", pass: "{password}"}, or json`)
	case login.Basic && !login.Direct():
		r.fail(n.get("basic"), "basic is for a login that gives a token; add token: {json: $.access_token}")
	case login.Selector != "" && login.Direct():
		r.fail(n.get("selector"), "a login with json or token is posted straight to its url, so it has no form to select; remove selector")
	}
	return login
}

func (r *reader) checkPlaceholders(n *node, names []string) {
	for _, name := range names {
		if !slices.Contains(placeholders, name) {
			r.fail(n, "unknown placeholder %q; %s", name, suggest(name, placeholders))
		}
	}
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
		r.checkPlaceholders(n, m[1:])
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
