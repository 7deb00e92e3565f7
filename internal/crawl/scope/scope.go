// Package scope decides which URLs belong to a shard.
package scope

import (
	"fmt"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/web/weburl"
)

// Scope is one shard's bounds. It is safe for concurrent use.
type Scope struct {
	rules crawl.Scope
	// hosts holds "name" for any port, and "name:port"; suffixes holds ".name".
	hosts    map[string]bool
	suffixes []string
	// started holds the hosts, with their ports, that the shard's own seeds and sitemaps are on.
	started map[string]bool
	// named holds the host names that the crawl file itself gives.
	named map[string]bool
	// origins has a URL for each origin that the shard starts from, and trusted those that may get secret headers.
	origins []weburl.URL
	trusted map[string]bool
}

// New works out a shard's scope.
func New(c *crawl.Crawl, shard *crawl.Shard) *Scope {
	s := &Scope{rules: c.Scope, hosts: map[string]bool{}, started: map[string]bool{}, named: map[string]bool{}, trusted: map[string]bool{}}
	for _, seed := range shard.Seeds.Starts() {
		s.start(seed, true)
	}
	for _, sitemap := range shard.Sitemaps {
		s.start(sitemap, shard.Seeds.Len() == 0)
	}
	for _, host := range c.Scope.Hosts {
		if suffix, ok := strings.CutPrefix(host, "*"); ok {
			s.suffixes = append(s.suffixes, suffix)
			s.hosts[suffix[1:]] = true
			continue
		}
		s.hosts[host] = true
		if u, err := weburl.Parse("http://" + host); err == nil {
			s.named[u.Hostname()] = true
		}
	}
	if login := c.Pools[shard.Pool].Login; login != nil {
		if u, err := weburl.Parse(login.URL); err == nil {
			s.named[u.Hostname()] = true
		}
	}
	for _, request := range shard.Setup {
		if u, err := weburl.Parse(request.URL); err == nil {
			s.named[u.Hostname()] = true
		}
	}
	return s
}

func (s *Scope) start(raw string, trusted bool) {
	u, err := weburl.Parse(raw)
	if err != nil || s.trusted[u.Origin()] {
		return
	}
	s.started[u.Host()], s.named[u.Hostname()] = true, true
	if trusted {
		s.origins = append(s.origins, u)
		s.trusted[u.Origin()], s.trusted["https://"+u.Host()] = true, true
	}
	if len(s.rules.Hosts) == 0 {
		bare := strings.TrimPrefix(u.Host(), "www.")
		s.hosts[bare], s.hosts["www."+bare] = true, true
	}
}

// Origins returns one URL for each origin that the shard starts from.
func (s *Scope) Origins() []weburl.URL { return s.origins }

// Names reports whether the crawl file itself names the host.
func (s *Scope) Names(hostname string) bool { return s.named[hostname] }

// Trusts reports whether secret headers may be sent to the URL's origin.
func (s *Scope) Trusts(u weburl.URL) bool { return s.trusted[u.Origin()] }

// HasHost reports whether a host, as weburl spells it, is within the scope.
func (s *Scope) HasHost(host string) bool {
	if s.hosts[host] {
		return true
	}
	name := host
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		name = host[:i]
	} else if s.hosts[host+":80"] || s.hosts[host+":443"] {
		return true
	}
	return s.hosts[name] || slices.ContainsFunc(s.suffixes, func(suffix string) bool {
		return strings.HasSuffix(name, suffix) || strings.HasSuffix(host, suffix)
	})
}

// Reaches reports whether the shard may send any request to the host.
func (s *Scope) Reaches(host string) bool { return s.started[host] || s.HasHost(host) }

// Allows reports whether a link is within the scope.
func (s *Scope) Allows(u weburl.URL) bool {
	return s.HasHost(u.Host()) && s.included(u) && s.excluding(u) == nil
}

func (s *Scope) included(u weburl.URL) bool {
	return len(s.rules.Include) == 0 || firstMatch(s.rules.Include, u) != nil
}

func (s *Scope) excluding(u weburl.URL) *crawl.Pattern { return firstMatch(s.rules.Exclude, u) }

func firstMatch(patterns []*crawl.Pattern, u weburl.URL) *crawl.Pattern {
	for _, pattern := range patterns {
		if pattern.Matches(u.Target()) {
			return pattern
		}
	}
	return nil
}

// Standing is how much of the scope applies to a URL.
type Standing int

const (
	// Link is bound by every rule.
	Link Standing = iota
	// SeedRedirect is where a seed leads: include does not apply, since a home
	// page seldom matches it.
	SeedRedirect
	// Seed was asked for by name, so only its host counts.
	Seed
)

// Refusal names the rule that keeps a URL out. It is empty when none does.
func (s *Scope) Refusal(u weburl.URL, standing Standing) string {
	if !s.HasHost(u.Host()) && (standing == Link || !s.started[u.Host()]) {
		return fmt.Sprintf("host %s is not in scope.hosts", u.Host())
	}
	if pattern := s.excluding(u); pattern != nil && standing != Seed {
		return fmt.Sprintf("it matches scope.exclude '%s'", pattern)
	}
	if standing == Link && !s.included(u) {
		return "it matches no pattern of scope.include"
	}
	return ""
}

// Assume treats a saved page's host as a seed's, so that its links are in scope unless scope.hosts says otherwise. It must be called
// before any other method.
func (s *Scope) Assume(u weburl.URL) { s.start(u.String(), false) }
