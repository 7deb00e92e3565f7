package crawlfile

import (
	"math"
	"time"

	"golang.org/x/net/http/httpguts"

	"trawl/internal/crawl"
)

const (
	// maxTimeout leaves a batch time to finish within the fetch function's own timeout.
	maxTimeout     = 60 * time.Second
	maxBodyBytes   = 300 << 20
	maxConcurrency = 1000
	maxAttempts    = 1000
)

func defaults(path, userAgent string) *crawl.Crawl {
	return &crawl.Crawl{
		Path:       path,
		UserAgent:  userAgent,
		Scope:      crawl.Scope{MaxDepth: -1, MaxPages: crawl.DefaultMaxPages},
		Politeness: crawl.Politeness{Rate: 1, Concurrency: 2},
		Retries:    crawl.Retries{Attempts: 4, Backoff: 5 * time.Second},
		Limits:     crawl.Limits{Timeout: 30 * time.Second, BodyBytes: 10 << 20},
	}
}

// top reads the whole file. Pools come before the shards that name them, and
// seeds and follow rules before the records that read their columns.
func (r *reader) top(n *node) {
	if !n.is(mapping) {
		r.fail(n, "a crawl file is a mapping, with at least name and seeds; a list of URLs belongs in its seeds_file")
		return
	}
	r.section(n, topKeys)
	c := r.crawl
	c.Name = r.name(r.need(n, "name", "a crawl file"), "")
	r.scope(r.section(n.get("scope"), scopeKeys))
	r.pace(n)
	r.limits(r.section(n.get("limits"), limitsKeys))
	c.Revisit = r.revisit(n.get("revisit"))
	c.Unconditional = !n.get("conditional").absent() && !r.boolean(n.get("conditional"))
	budget := r.section(n.get("budget"), budgetKeys)
	c.WritesPerDay = r.integer(budget.get("writes_per_day"), 0, 1, math.MaxInt64>>10)
	c.RewriteUnchanged = r.period(budget.get("rewrite_unchanged"), "always")
	c.DollarsPerDay = r.dollars(budget.get("dollars_per_day"))
	c.KeepHistory = r.period(r.section(n.get("history"), historyKeys).get("keep"), "forever")
	c.Archive = r.boolean(n.get("archive"))
	c.Render = r.pathPatterns(n.get("render"))
	r.browser(n.get("browser"))
	r.userAgent(n)
	r.pools(n.get("pools"))
	r.shards(n)
	c.Follow = r.follow(n.get("follow"))
	for _, entry := range r.list(n.get("records")) {
		c.Rules = append(c.Rules, r.rule(entry))
	}
	r.outputs(n.get("outputs"))
	r.intake(n.get("intake"))
	r.checkStarts(n)
}

func (r *reader) pace(top *node) {
	n, p := r.section(top.get("politeness"), politenessKeys), &r.crawl.Politeness
	p.Rate = r.rate(n.get("rate"), p.Rate)
	p.Concurrency = r.count(n.get("concurrency"), p.Concurrency, 1, maxConcurrency)

	n, retries := r.section(top.get("retries"), retriesKeys), &r.crawl.Retries
	retries.Attempts = r.count(n.get("attempts"), retries.Attempts, 1, maxAttempts)
	retries.Backoff = r.duration(n.get("backoff"), retries.Backoff)
}

func (r *reader) limits(n *node) {
	l := &r.crawl.Limits
	l.Timeout = r.duration(n.get("timeout"), l.Timeout)
	if l.Timeout <= 0 || l.Timeout > maxTimeout {
		r.fail(n.get("timeout"), "timeout must be more than 0 and at most 60s")
	}
	l.BodyBytes = r.bytes(n.get("body"), l.BodyBytes)
	if l.BodyBytes > maxBodyBytes {
		r.fail(n.get("body"), "body must be at most 300MB")
	}
}

func (r *reader) browser(n *node) {
	if n.absent() {
		return
	}
	if !n.is(mapping) {
		r.fail(n, "browser must be {secret: env:NAME} or {secret: secretsmanager:NAME}, because a remote browser's address gives control of it")
		return
	}
	r.crawl.Browser = r.value(n).Secret
}

// userAgent also takes a User-Agent under headers, so that robots.txt is read for the name that is sent.
func (r *reader) userAgent(top *node) {
	header := r.headers(top.get("headers"))["User-Agent"].Text
	n := top.get("user_agent")
	agent := r.text(n)
	switch {
	case agent == "":
		agent = header
	case !httpguts.ValidHeaderFieldValue(agent):
		r.fail(n, "user_agent must be one line of text")
	case header != "" && header != agent:
		r.fail(n, "user_agent disagrees with the User-Agent under headers; keep one of them")
	}
	if agent != "" {
		r.crawl.UserAgent = agent
	}
}
