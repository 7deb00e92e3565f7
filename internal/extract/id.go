package extract

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/web/weburl"
)

// identify returns an item's ID, or nothing if it lacks a part of it.
func (d *document) identify(r *rule, it item, readings []reading) string {
	var id string
	switch {
	case len(r.ID) > 0:
		id = joinID(r.ID, r.values(readings))
	case it.preset != nil:
		id = d.presetID(it.preset)
	case it.position > 0:
		id = d.pageID() + "#" + strconv.Itoa(it.position)
	default:
		id = d.pageID()
	}
	if len(id) > maxIDBytes {
		d.exceed("id limit", "a %s's id is longer than %d bytes; choose a shorter field", r.Type, maxIDBytes)
	}
	return id
}

func joinID(names []string, valueOf func(name string) json.RawMessage) string {
	parts := make([]string, len(names))
	for i, name := range names {
		parts[i] = strings.TrimSpace(unquoted(valueOf(name)))
		if parts[i] == "" {
			return ""
		}
	}
	return crawl.JoinID(parts)
}

func (d *document) pageID() string {
	id := shortened(d.URL.Canonical())
	if d.Post != nil {
		id += "#" + shortHash(d.Post.Body)
	}
	return id
}

// shortened makes a long URL fit an ID, with room for a host before it and a position after.
func shortened(id string) string {
	const keep = maxIDBytes - 320
	if len(id) <= keep {
		return id
	}
	return strings.ToValidUTF8(id[:keep], "") + "#" + shortHash(id)
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// reachesManySites reports whether a crawl's seeds, sitemaps and scope name more than one host, www. aside.
func reachesManySites(c *crawl.Crawl) bool {
	sites := map[string]bool{}
	add := func(address string) {
		if u, err := weburl.Parse(address); err == nil {
			sites[siteOf(u)] = true
		}
	}
	for _, shard := range c.Shards {
		for _, seed := range shard.Seeds.Starts() {
			add(seed)
			if len(sites) > 1 {
				return true
			}
		}
		for _, sitemap := range shard.Sitemaps {
			add(sitemap)
		}
	}
	scoped := map[string]bool{}
	for _, host := range c.Scope.Hosts {
		if strings.HasPrefix(host, "*") {
			return true
		}
		scoped[strings.TrimPrefix(host, "www.")] = true
	}
	return len(sites) > 1 || len(scoped) > 1
}

func siteOf(u weburl.URL) string { return strings.TrimPrefix(u.Host(), "www.") }
