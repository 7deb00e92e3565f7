package fetch

import (
	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
	"trawl/internal/web/sitemap"
	"trawl/internal/web/weburl"
)

const (
	// The protocol allows 50,000 entries and no index within an index; real sites exceed both.
	maxSitemapEntries = 200_000
	maxSitemapHops    = 8
)

// listSitemaps observes a robots.txt for the sitemaps that it names.
func (c *chain) listSitemaps() (made, error) {
	o := c.origin(c.hop.url)
	if o.err != nil {
		return c.failed(o.err, true)
	}
	for _, name := range o.rules.Sitemaps {
		if u, err := c.hop.url.Resolve(name, nil); err == nil {
			c.listSitemap(u)
		}
	}
	if len(c.current.Links) == 0 {
		return c.end(frontier.Skip, "robots.txt names none", ""), nil
	}
	return c.end(frontier.Fetched, "", ""), nil
}

func (c *chain) listSitemap(u weburl.URL) {
	if hops := c.current.Request.Hops + 1; hops > maxSitemapHops {
		c.current.Mark(frontier.GroupCut, "sitemap nesting limit")
	} else {
		c.current.Links = append(c.current.Links,
			frontier.Request{URL: u.String(), Kind: frontier.KindSitemap, Priority: frontier.SitemapPriority, Hops: hops})
	}
}

// readSitemap observes a sitemap, an index or a feed. Its pages have depth 0.
func (c *chain) readSitemap(response *download.Response) made {
	o, entries := &c.current, 0
	err := sitemap.Read(c.session.Mask(response.Body), c.hop.url, func(e sitemap.Entry) bool {
		r := frontier.Request{URL: e.URL.String()}
		switch entries++; {
		case entries > maxSitemapEntries:
			o.Mark(frontier.GroupCut, "sitemap size limit")
			return false
		case e.Sitemap:
			c.listSitemap(e.URL)
		case c.shard.Scope.Allows(e.URL) && !c.shard.Knows(&r, e.URL.Host(), r.Identity(e.URL)):
			o.Links = append(o.Links, r)
		}
		return true
	})
	if err != nil {
		// What came before the damage is admitted all the same.
		return c.end(frontier.Refused, "unreadable", err.Error())
	}
	o.Checked = c.at
	c.keepValidators(response)
	return c.end(frontier.Fetched, "", "")
}
