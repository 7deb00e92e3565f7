package frontier

import (
	"fmt"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/web/weburl"
)

// Kind says what a request is for. Only pages count towards max_pages and the page totals.
type Kind string

const (
	// KindPage yields records and links.
	KindPage Kind = ""
	// KindSitemap lists pages and other sitemaps.
	KindSitemap Kind = "sitemap"
	// KindRobots is a robots.txt, read for the sitemaps that it names.
	KindRobots Kind = "robots"
)

// SitemapPriority is above any follow rule's, so that the crawl learns its size early.
const SitemapPriority = 1000

// Request is what to fetch, and how the crawl came to it.
type Request struct {
	URL string `json:"url"`
	// Method is empty for GET.
	Method      string `json:"method,omitempty"`
	Body        string `json:"body,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Kind        Kind   `json:"kind,omitempty"`

	Depth    int    `json:"depth,omitempty"`
	Priority int    `json:"priority,omitempty"`
	Parent   string `json:"parent,omitempty"`
	// Seed marks a URL that the crawl file names, or where one redirects to.
	Seed bool `json:"seed,omitempty"`
	// Hops counts the redirects, or the sitemap indexes, that led here.
	Hops int `json:"hops,omitempty"`
	// Carry holds the seed's columns and what follow rules carried here.
	Carry map[string]string `json:"carry,omitempty"`
	// Cursor marks a page of a chain that is revisited from its start.
	Cursor bool `json:"cursor,omitempty"`
	// Pass is the pass over the chain, or over the listing, that gave this request its
	// cursor or its Carry. It is zero for a Carry that was only handed down.
	Pass Pass `json:"round,omitzero"`
	// Listing names the first page of a cursor's chain, in a crawl that has `unlisted: gone`.
	Listing string `json:"listing,omitempty"`
	// PassEnds is when a cursor's page retires.
	PassEnds stamp.Time `json:"pass_ends,omitempty"`
	// Progress is what a cursor's page knows of the pages before it.
	Progress Progress `json:"progress,omitzero"`
	// Lastmod is when a sitemap says that the page changed, at the latest. Only an adaptive rule keeps it.
	Lastmod stamp.Time `json:"lastmod,omitempty"`
	// FromDead is set on a link of a dead page, so that dead pages don't keep each other alive.
	FromDead bool `json:"-"`
	// Barren counts the calendar pages in a row before this one that yielded nothing new, and Trail holds
	// digests of what the last few did yield. They end an endless calendar.
	Barren int    `json:"barren,omitempty"`
	Trail  string `json:"trail,omitempty"`
}

// Identity tells the request apart from others to the same host. The scheme is no part of it, so a site's
// http and https addresses are one page.
func (r *Request) Identity(u weburl.URL) string {
	id := table.Shorten(u.Key())
	if r.Method != "" {
		id += "#" + r.Method + "#" + table.Digest(r.Body)
	}
	if r.Kind != KindPage {
		id += "#" + string(r.Kind)
	}
	return id
}

// located is a request with its URL parsed, and the key of its item.
type located struct {
	Request
	url weburl.URL
	key table.Key
}

func (s *Shard) locate(r Request) (located, error) {
	u, err := weburl.Parse(r.URL)
	if err != nil {
		return located{}, fmt.Errorf("queued URL %.200q: %w", r.URL, err)
	}
	return located{Request: r, url: u, key: table.Key{PK: s.partition(u.Host()), SK: pagePrefix + r.Identity(u)}}, nil
}

func keysOf(requests []located) []table.Key {
	keys := make([]table.Key, len(requests))
	for i := range requests {
		keys[i] = requests[i].key
	}
	return keys
}
