package reader

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/web/sitemap"
	"trawl/internal/web/weburl"
)

const (
	// The protocol allows 50,000 entries and no index within an index; real sites exceed both.
	maxSitemapEntries = 200_000
	maxSitemapHops    = 8
	// A lastmod further ahead than this is a mistake, which would hide every later one.
	maxLastmodLead = 3 * 24 * time.Hour
)

// ReadRobots observes a robots.txt at u for the sitemaps that it names.
func ReadRobots(o *message.Observation, u weburl.URL, sitemaps []string) {
	for _, name := range sitemaps {
		if named, err := u.Resolve(name, nil); err == nil {
			linkSitemap(o, named)
		}
	}
	o.Result = frontier.Fetched
	if len(o.Links) == 0 {
		o.End(frontier.Skip, "robots.txt names none", "")
	}
}

func linkSitemap(o *message.Observation, u weburl.URL) {
	if hops := o.Request.Hops + 1; hops > maxSitemapHops {
		o.Mark(frontier.GroupCut, "sitemap nesting limit")
	} else {
		o.Links = append(o.Links, frontier.Request{URL: u.String(), Kind: frontier.KindSitemap, Priority: frontier.SitemapPriority, Hops: hops})
	}
}

// readSitemap observes a sitemap, an index or a feed. Its pages have depth 0.
func (r *Reader) readSitemap(o *message.Observation, a *Answer) {
	entries, listed := 0, fnv.New64a()
	err := sitemap.Read(a.Body, a.URL, func(e sitemap.Entry) bool {
		link := frontier.Request{URL: e.URL.String()}
		if !e.Modified.IsZero() && e.Modified.Before(a.At.Std().Add(maxLastmodLead)) && r.adapts(e.URL) {
			link.Lastmod = stamp.Of(e.Modified)
		}
		if r.crawl.Adapts() {
			_, _ = fmt.Fprintln(listed, link.URL, int64(link.Lastmod)) // A hash takes every write.
		}
		entries++
		switch {
		case entries > maxSitemapEntries:
			o.Mark(frontier.GroupCut, "sitemap size limit")
			return false
		case e.Sitemap:
			linkSitemap(o, e.URL)
		case r.shard.Scope.Allows(e.URL) && !r.shard.Knows(&link, e.URL.Host(), link.Identity(e.URL)):
			o.Links = append(o.Links, link)
		}
		return true
	})
	if err != nil {
		// What came before the damage is admitted all the same.
		o.End(frontier.Refused, "unreadable", err.Error())
		return
	}
	o.Result = frontier.Fetched
	if r.crawl.Adapts() {
		o.Content = frontier.ContentOf(r.digest[:settingsLength], strconv.FormatUint(listed.Sum64(), 36))
	}
	if r.saysNothingNew(o, a) {
		o.Result, o.Links = frontier.Unchanged, nil
		return
	}
	// An answer that lists nothing may be an error page, which a 304 must not preserve.
	if entries > 0 {
		o.Checked, o.Validators = a.At, r.validators(a)
	}
}

// saysNothingNew reports whether a revisited sitemap may count as a 304. An adaptive crawl reads its sitemaps
// far more often than most of its pages, and would otherwise spend more on looking up their entries than on the pages.
// As with validators, they are looked up all the same after a few such visits.
func (r *Reader) saysNothingNew(o *message.Observation, a *Answer) bool {
	same := o.Content != "" && o.Content == o.Basis.Changes.Content
	recent := a.At.Sub(a.Before.Checked)/maxUses < r.crawl.ShortestRevisit()
	// A sitemap whose links were cut has some left to give.
	return same && recent && o.Basis.Scheduled != 0 && len(a.Before.Tally) == 0
}
