package reader

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"trawl/internal/crawl/trap"
	"trawl/internal/extract"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/web/redirect"
	"trawl/internal/web/weburl"
)

const (
	// A calendar is followed no further after maxBarren pages in a row with nothing new.
	maxBarren      = 24
	reasonCalendar = "endless calendar"
	reasonLogout   = "logout guard"
	// A page is compared with the last trailLength, which covers a calendar's day, week and month views.
	trailLength = 3
)

// links picks the page's links that the crawl should take up, and notes what the trap guards cut.
func (r *Reader) links(o *message.Observation, a *Answer, read *reading, progress frontier.Progress) []frontier.Request {
	from := &o.Request
	barren, trail := r.barren(from, a.URL, read)
	var links []frontier.Request
	for i := range read.Links {
		link := &read.Links[i]
		if r.pool.Members() {
			if link.Logout && !extract.IsLogout(link.URL) && r.shard.Scope.Allows(link.URL) {
				// Only the link's text suggests a logout. That is a guess, so it is reported.
				o.Mark(frontier.GroupCut, reasonLogout)
			}
			if link.Logout || r.IsLogin(link.URL) {
				continue
			}
			// A session ID in a link is a cookie by another name, and must not be stored.
			if plain, err := link.URL.Resolve(link.URL.Canonical(), nil); err == nil {
				link.URL = plain
			}
		}
		next := r.linked(from, link, a.At)
		if link.Cursor {
			next.Progress = progressFor(progress, link, read.Listing)
		}
		if link.Cursor && !r.shard.Scope.Allows(link.URL) {
			o.Mark(frontier.GroupCut, reasonNextOutOfScope)
		}
		if r.shard.Knows(&next, link.URL.Host(), next.Identity(link.URL)) || !r.shard.Scope.Allows(link.URL) {
			continue
		}
		var reason frontier.Reason
		// A cursor is opaque, and may look like any trap. A chain that has items to go by finds its own end.
		if !link.Cursor || !read.Listing.Selected {
			reason = frontier.Reason(trap.Check(link.URL))
		}
		if trail != "" && !link.Paginate && trap.Dated(link.URL) {
			next.Barren, next.Trail = barren, trail
			if barren > maxBarren {
				reason = reasonCalendar
			}
		}
		if reason != "" {
			o.Mark(frontier.GroupCut, reason)
			continue
		}
		links = append(links, next)
	}
	if read.LongLinks {
		o.Mark(frontier.GroupCut, "URL length limit")
	}
	if read.Refresh != nil {
		next := a.Request
		next.URL, next.Method, next.Body, next.ContentType, next.Parent = read.Refresh.String(), "", "", "", ""
		if next.Hops <= redirect.BrowserLimit && r.shard.Refusal(&next, *read.Refresh).Reason == "" && trap.Check(*read.Refresh) == "" {
			links = append(links, next)
		}
	}
	return links
}

// linked is the request that a link of a page stands for.
func (r *Reader) linked(from *frontier.Request, link *extract.Link, at stamp.Time) frontier.Request {
	next := frontier.Request{URL: link.URL.String(), Depth: from.Depth + 1, Priority: link.Priority, Carry: from.Carry, Cursor: link.Cursor}
	if link.Paginate {
		next.Depth = from.Depth
	}
	if link.Post != nil {
		next.Method, next.Body, next.ContentType = http.MethodPost, link.Post.Body, link.Post.ContentType
		if len(r.seedBodies) > 0 {
			next.Body = cmp.Or(r.seedBodies[linkDigest(link)], next.Body)
		}
	}
	if len(link.Carry) > 0 {
		next.Carry = make(map[string]string, len(from.Carry)+len(link.Carry))
		maps.Copy(next.Carry, from.Carry)
		maps.Copy(next.Carry, link.Carry)
	}
	switch {
	case link.Cursor && from.Cursor:
		next.Pass = from.Pass
	case link.Cursor, len(link.Carry) > 0, len(next.Carry) > 0 && r.crawl.Follow != nil:
		next.Pass = frontier.PassAt(at)
	}
	return next
}

// barren counts how many calendar pages in a row, this one included, have led to
// nothing but each other. The trail holds digests of what the last few led to, and
// is empty for a page that is not a calendar's.
func (r *Reader) barren(from *frontier.Request, page weburl.URL, read *reading) (barren int, trail string) {
	if !trap.Dated(page) {
		return 0, ""
	}
	var content []string
	for i := range read.Links {
		if u := read.Links[i].URL; r.shard.Scope.Allows(u) && !trap.Dated(u) {
			content = append(content, u.Path())
		}
	}
	for _, found := range slices.Concat(read.Records, read.Filtered) {
		if rule := &r.rules[found.Rule]; hasContent(rule) && len(found.Fields) > 0 {
			content = append(content, found.ID)
		}
	}
	digest := table.Digest(content...)
	if strings.Contains(from.Trail, digest) {
		return from.Barren + 1, from.Trail
	}
	recent := strings.Fields(digest + " " + from.Trail)
	return 0, strings.Join(recent[:min(len(recent), trailLength)], " ")
}
