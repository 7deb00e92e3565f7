package fetch

import (
	"maps"
	"net/http"
	"strings"

	"trawl/internal/crawl/trap"
	"trawl/internal/extract"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
)

const (
	// maxBarren calendar pages in a row with nothing new end the calendar.
	maxBarren      = 24
	reasonCalendar = "endless calendar"
	reasonLogout   = "logout guard"
	// trailLength covers a calendar's day, week and month pages.
	trailLength = 3
)

// links picks the page's links that the crawl should take up, and notes what the trap guards cut.
func (c *chain) links(read *reading) []frontier.Request {
	from := &c.current.Request
	barren, trail := c.barren(read)
	var links []frontier.Request
	for i := range read.Links {
		link := &read.Links[i]
		if c.pool.Members() {
			if link.Logout && !extract.IsLogout(link.URL) && c.shard.Scope.Allows(link.URL) {
				// This one is a guess, so it is reported.
				c.current.Mark(frontier.GroupCut, reasonLogout)
			}
			if link.Logout || c.pool.isLogin(link.URL) {
				continue
			}
			// A session ID in a link is a cookie by another name, and must not be stored.
			if plain, err := link.URL.Resolve(link.URL.Canonical(), nil); err == nil {
				link.URL = plain
			}
		}
		r := c.linked(from, link)
		if c.explain == nil && c.shard.Knows(&r, link.URL.Host(), r.Identity(link.URL)) || !c.shard.Scope.Allows(link.URL) {
			continue
		}
		reason := frontier.Reason(trap.Check(link.URL))
		if trail != "" && !link.Paginate && trap.Dated(link.URL) {
			if r.Barren, r.Trail = barren, trail; barren > maxBarren {
				reason = reasonCalendar
			}
		}
		if reason != "" {
			c.current.Mark(frontier.GroupCut, reason)
			continue
		}
		links = append(links, r)
	}
	if read.LongLinks {
		c.current.Mark(frontier.GroupCut, "URL length limit")
	}
	if read.Refresh != nil {
		r := c.target()
		r.URL, r.Method, r.Body, r.ContentType, r.Parent = read.Refresh.String(), "", "", "", ""
		if r.Hops <= maxRedirects && c.shard.Refusal(&r, *read.Refresh).Reason == "" && trap.Check(*read.Refresh) == "" {
			links = append(links, r)
		}
	}
	return links
}

// linked is the request that a link of a page stands for.
func (c *chain) linked(from *frontier.Request, link *extract.Link) frontier.Request {
	r := frontier.Request{URL: link.URL.String(), Depth: from.Depth + 1, Priority: link.Priority, Carry: from.Carry, Cursor: link.Cursor}
	if link.Paginate {
		r.Depth = from.Depth
	}
	if link.Post != nil {
		r.Method, r.Body, r.ContentType = http.MethodPost, link.Post.Body, link.Post.ContentType
	}
	if len(link.Carry) > 0 {
		r.Carry = make(map[string]string, len(from.Carry)+len(link.Carry))
		maps.Copy(r.Carry, from.Carry)
		maps.Copy(r.Carry, link.Carry)
	}
	switch {
	case link.Cursor && from.Cursor:
		r.Pass = from.Pass
	case link.Cursor, len(link.Carry) > 0, len(r.Carry) > 0 && c.Crawl.Follow != nil:
		r.Pass = frontier.PassAt(c.at)
	}
	return r
}

// barren counts how many calendar pages in a row, this one included, have led to
// nothing but each other. The trail is empty for any other page.
func (c *chain) barren(read *reading) (barren int, trail string) {
	if !trap.Dated(c.hop.url) {
		return 0, ""
	}
	var content []string
	for i := range read.Links {
		if u := read.Links[i].URL; c.shard.Scope.Allows(u) && !trap.Dated(u) {
			content = append(content, u.Path())
		}
	}
	for _, r := range read.Records {
		if rule := &c.rules[r.Rule]; hasContent(rule) && len(r.Fields) > 0 {
			content = append(content, r.ID)
		}
	}
	digest, from := table.Digest(content...), &c.current.Request
	if strings.Contains(from.Trail, digest) {
		return from.Barren + 1, from.Trail
	}
	recent := strings.Fields(digest + " " + from.Trail)
	return 0, strings.Join(recent[:min(len(recent), trailLength)], " ")
}
