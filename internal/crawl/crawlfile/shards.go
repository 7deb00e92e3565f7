package crawlfile

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"trawl/internal/crawl"
)

var (
	regionPattern = regexp.MustCompile(`^[a-z]{2,4}(-[a-z]+)?-(central|(north|south)(east|west)?|east|west)-\d{1,2}$`)

	// knownRegions only serves hints: AWS adds regions, so any well-formed name is taken.
	knownRegions = strings.Fields(`us-east-1 us-east-2 us-west-1 us-west-2 af-south-1 ap-east-1 ap-east-2 ap-south-1 ap-south-2
		ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-southeast-1 ap-southeast-2 ap-southeast-3 ap-southeast-4 ap-southeast-5
		ap-southeast-6 ap-southeast-7 ca-central-1 ca-west-1 cn-north-1 cn-northwest-1 eu-central-1 eu-central-2 eu-north-1
		eu-south-1 eu-south-2 eu-west-1 eu-west-2 eu-west-3 il-central-1 me-central-1 me-south-1 mx-central-1 sa-east-1
		us-gov-east-1 us-gov-west-1`)
)

// shards reads what every shard inherits, then the shards.
func (r *reader) shards(top *node) {
	base := crawl.Shard{Geo: crawl.Default, Pool: crawl.Default}
	r.requests(top, &base)
	entries := r.list(top.get("shards"))
	if len(entries) == 0 {
		r.crawl.Shards = []crawl.Shard{base}
	}
	lines := map[[2]string]int{}
	for _, entry := range entries {
		s := r.shard(r.section(entry, shardKeys), base)
		if line, ok := lines[[2]string{s.Geo, s.Pool}]; ok {
			r.fail(entry, "the shard on line %d already has geo %q and pool %q; give this one another geo or pool", line, s.Geo, s.Pool)
		}
		lines[[2]string{s.Geo, s.Pool}] = entry.line
		r.crawl.Shards = append(r.crawl.Shards, s)
	}
	for _, pool := range r.named(top.get("pools"), "") {
		if !slices.ContainsFunc(r.crawl.Shards, func(s crawl.Shard) bool { return s.Pool == pool.key }) {
			r.warn(&node{line: pool.keyLine}, "no shard uses pool %q; name it in one, as in shards: [{pool: %s}]", pool.key, pool.key)
		}
	}
}

func (r *reader) shard(n *node, s crawl.Shard) crawl.Shard {
	s.Geo = r.name(n.get("geo"), crawl.Default)
	s.Pool = r.poolName(n.get("pool"))
	s.Locale = r.locale(n.get("locale"))
	s.Region = r.region(n.get("region"))
	for _, entry := range r.list(n.get("failover")) {
		standby := r.region(entry)
		if standby == s.Region || slices.Contains(s.Failover, standby) {
			r.fail(entry, "failover repeats %s; list each standby once, and not the shard's own region", standby)
		}
		s.Failover = append(s.Failover, standby)
	}
	r.requests(n, &s)
	if _, ok := s.Headers["Accept-Language"]; !ok && s.Locale != "" {
		s.Headers = overlay(s.Headers, map[string]crawl.Value{"Accept-Language": {Text: s.Locale}})
	}
	return s
}

// requests reads the keys that both the top level and a shard may have, over the values that s inherited.
func (r *reader) requests(n *node, s *crawl.Shard) {
	if n.has("seeds") || n.has("seeds_file") {
		s.Seeds = r.seeds(n)
	}
	if n.has("sitemaps") {
		s.Sitemaps, s.AutoSitemaps = r.sitemaps(n.get("sitemaps"))
	}
	if n.has("setup") {
		s.Setup = r.setup(n.get("setup"))
	}
	s.Headers = overlay(s.Headers, r.headers(n.get("headers")))
	if given := n.get("cookies"); given.is(scalar) {
		s.CookiesFile = r.cookiesFile(given)
	} else {
		s.Cookies = overlay(s.Cookies, r.cookies(given))
	}
}

// overlay returns a new map, or nil when it would be empty.
func overlay(under, over map[string]crawl.Value) map[string]crawl.Value {
	if len(under)+len(over) == 0 {
		return nil
	}
	merged := map[string]crawl.Value{}
	maps.Copy(merged, under)
	maps.Copy(merged, over)
	return merged
}

// checkStarts makes sure that every shard has somewhere to begin.
func (r *reader) checkStarts(top *node) {
	entries := r.list(top.get("shards"))
	for i, s := range r.crawl.Shards {
		if s.Seeds.Len() > 0 || len(s.Sitemaps) > 0 {
			continue
		}
		at, who := top, "the crawl"
		if len(entries) > 0 {
			at, who = entries[i], "this shard"
		}
		if s.AutoSitemaps {
			r.fail(at, "%s has no seeds, and sitemaps: auto needs one to find robots.txt; add the site's home page to seeds", who)
		}
		if r.crawl.Intake != nil {
			if len(r.crawl.Scope.Hosts) == 0 {
				r.fail(at, "%s has no seeds, so no URL of the intake would be in scope; name the hosts under scope.hosts", who)
			}
			continue
		}
		r.fail(at, "%s has nowhere to start; add seeds, a seeds_file, or URLs under sitemaps", who)
	}
}

func (r *reader) poolName(n *node) string {
	name := r.name(n, crawl.Default)
	if _, declared := r.crawl.Pools[name]; declared || name == crawl.Default {
		return name
	}
	if near := nearest(name, slices.Sorted(maps.Keys(r.crawl.Pools))); near != "" {
		r.fail(n, "unknown pool %q; did you mean %q?", name, near)
	}
	r.warn(n, "pool %q is not declared under pools, so it is only a label: it has no accounts and no proxy", name)
	return name
}

func (r *reader) locale(n *node) string {
	if n.absent() {
		return ""
	}
	text := r.text(n)
	tag, err := language.Raw.Parse(text)
	if err != nil || tag == language.Und {
		r.fail(n, "locale must be one language tag, such as en-US or de-DE, not %q", text)
	}
	return tag.String()
}

func (r *reader) region(n *node) string {
	if n.absent() {
		return ""
	}
	name := strings.ToLower(r.text(n))
	if slices.Contains(knownRegions, name) {
		return name
	}
	hint := "use an AWS region, such as us-east-1"
	if nearest(name, knownRegions) != "" {
		hint = suggest(name, knownRegions)
	}
	if !IsRegion(name) {
		r.fail(n, "unknown region %q; %s", n.text, hint)
	}
	r.warn(n, "region %q is not one that this version knows; %s", name, hint)
	return name
}

// IsRegion reports whether text has the form of an AWS region's name, down to its point of the compass.
func IsRegion(text string) bool { return regionPattern.MatchString(text) }
