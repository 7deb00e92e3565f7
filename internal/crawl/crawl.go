// Package crawl describes a validated crawl file, with its defaults filled in.
// Package crawlfile reads one; everything else only looks at it.
package crawl

import (
	"net/netip"
	"time"
)

// Default names the geo and the pool of a shard that gives none.
const Default = "default"

// DefaultAWSBudget is the day's write budget on AWS when the file sets none.
const DefaultAWSBudget = 1_000_000

// DefaultMaxPages bounds a shard when the file sets no max_pages.
const DefaultMaxPages = 1_000_000

// Crawl is one crawl file.
type Crawl struct {
	Name string
	// Path is the crawl file as the user named it.
	Path string
	// Files lists the other files that it reads (seed lists, cookies.txt), as written in it.
	Files []string
	// Warnings are faults that do not stop the crawl, such as a bad line in a seed list.
	Warnings []string

	// Follow is nil to follow every link, and empty to follow none.
	Follow    []Follow
	Scope     Scope
	UserAgent string
	// Shards has at least one entry.
	Shards []Shard
	// Pools holds the declared pools; the default pool need not be among them.
	Pools      map[string]Pool
	Politeness Politeness
	Retries    Retries
	Limits     Limits
	// Unconditional is set by `conditional: false`: no request carries validators.
	Unconditional bool
	// Revisit is tried in order; the first match wins.
	Revisit []Revisit
	// WritesPerDay is zero when the file sets no budget.
	WritesPerDay int64
	// DollarsPerDay bounds a day's modelled bill on AWS; zero is no limit.
	DollarsPerDay float64 `json:",omitempty"`
	// RewriteUnchanged is how long an unchanged record's item may go unwritten; zero writes it on each visit.
	RewriteUnchanged time.Duration `json:",omitempty"`
	// KeepHistory is how long a replaced version is kept; zero is for ever.
	KeepHistory time.Duration
	Archive     bool
	// Render matches the path and query of the pages that go through a browser.
	Render []*Pattern
	// Browser names the secret that holds a remote CDP endpoint; empty uses Chromium from PATH.
	Browser string
	// Rules is empty when the file has no records; each page then yields a "page" record.
	Rules []Rule
	// Outputs are where the changes are delivered.
	Outputs []Output
	// Intake is the topic whose messages add URLs, or nil.
	Intake *KafkaTopic `json:",omitempty"`
}

// Shard is a geo and a pool. What it inherits from the top of the file is merged in.
type Shard struct {
	Geo, Pool string
	Locale    string
	// Region is empty for the home region.
	Region   string
	Failover []string
	// Seeds are its own if it has any, else those of seeds and seeds_file.
	Seeds *Seeds
	// Setup is sent in order before any page, and again when the session is lost.
	Setup []Seed
	// Sitemaps are absolute URLs.
	Sitemaps []string
	// AutoSitemaps reads the sitemaps that the robots.txt of each seed's host names.
	AutoSitemaps bool
	// Headers has canonical names, and includes the Accept-Language that Locale implies.
	Headers map[string]Value
	// Cookies are sent to every host in scope until the site replaces them.
	Cookies map[string]Value
	// CookiesFile is the text of a cookies.txt.
	CookiesFile string
}

// Value is text given in the file, or the name of a secret that holds it.
type Value struct {
	Text string
	// Secret is "env:NAME" or "secretsmanager:NAME".
	Secret string
}

// Seed is a request that starts the crawl.
type Seed struct {
	// URL is absolute and as weburl spells it.
	URL string
	// Method is empty for GET.
	Method      string
	Body        string
	ContentType string
	// Carry holds the other columns of its row in the seeds file, for its page and those that it links to.
	Carry map[string]string
}

// Scope bounds a crawl.
type Scope struct {
	// Hosts are lower-case ASCII: "name", "name:port" or "*.name". Empty means the seeds' hosts.
	Hosts            []string
	Include, Exclude []*Pattern
	// MaxDepth is negative when there is no limit.
	MaxDepth      int
	MaxPages      int
	AllowNetworks []netip.Prefix
}

// Pool is a set of accounts, a proxy, or both.
type Pool struct {
	// Login is nil when the accounts need none.
	Login *Login
	// LoggedOut recognises a page served to a visitor who is not logged in.
	LoggedOut *Condition
	// RequestsPerAccount is a quota for each UTC day; zero is none.
	RequestsPerAccount int
	Accounts           []Account
	// Proxy is a proxy URL for the accounts that have none of their own.
	Proxy Value
}

// Members reports whether the pool's requests are those of someone logged in.
func (p *Pool) Members() bool { return p.Login != nil || p.LoggedOut != nil }

// Login is a form to submit, or a body to post to an API. Its values may hold {username} and {password}.
type Login struct {
	URL  string
	Form map[string]string
	// Selector is a CSS selector of the form. If it is empty the form is found by its inputs, and
	// it is left out of the digest of these settings, which must stay what earlier releases stored.
	Selector string `json:",omitempty"`
	// JSON is the template of a body that is sent in place of Form.
	JSON string `json:",omitempty"`
	// Token says where the answer has a bearer token. It is nil for a login that gives only cookies.
	Token *Source `json:",omitempty"`
	// Basic also sends the username and password in an Authorization header.
	Basic bool `json:",omitempty"`
}

// Direct reports whether the login is posted straight to its URL, which then is no page with a form.
func (l *Login) Direct() bool { return l.JSON != "" || l.Token != nil }

// Account names a secret that holds JSON with username, password and proxy.
type Account struct {
	Name, Secret string
}

// Politeness is what one host may see from all workers together.
type Politeness struct {
	// Rate is in requests a second; zero is unlimited.
	Rate        float64
	Concurrency int
}

// Retries says how often a URL is tried, the first time included.
type Retries struct {
	Attempts int
	Backoff  time.Duration
}

// Limits are those that a file may change.
type Limits struct {
	// Timeout bounds one request, from dialling to the last byte.
	Timeout time.Duration
	// BodyBytes bounds a page after decompression.
	BodyBytes int64
}
