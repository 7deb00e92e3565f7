package scaffold

import (
	"context"
	"slices"
	"strings"

	"trawl/internal/web/sitemap"
	"trawl/internal/web/weburl"
)

const (
	// maxSitemaps bounds the sitemap files that are read, and maxEntries the URLs taken from each.
	maxSitemaps = 3
	maxEntries  = 2000
)

// readSitemaps finds out whether the site has a sitemap, and takes leads from it.
func (s *survey) readSitemaps(ctx context.Context) {
	var queue []weburl.URL
	for _, ref := range s.visitor.rules[s.seed.Origin()].Sitemaps {
		if u, err := s.seed.Resolve(ref, nil); err == nil {
			queue, s.sitemap = append(queue, u), "auto"
		}
	}
	if usual, err := s.seed.Resolve("/sitemap.xml", nil); err == nil && len(queue) == 0 {
		queue = append(queue, usual)
	}
	for read := 0; read < maxSitemaps && len(queue) > 0; read++ {
		// A sitemap whose name suggests products goes first.
		i := max(slices.IndexFunc(queue, func(u weburl.URL) bool { return strings.Contains(strings.ToLower(u.Target()), "produ") }), 0)
		u := queue[i]
		queue = slices.Delete(queue, i, i+1)
		children, ok := s.readSitemap(ctx, u)
		if ok && s.sitemap == "" {
			s.sitemap = u.String()
		}
		queue = append(children, queue...)
	}
}

// readSitemap returns the sitemaps that an index lists, and whether the file listed anything.
func (s *survey) readSitemap(ctx context.Context, u weburl.URL) (children []weburl.URL, ok bool) {
	p, err := s.visitor.get(ctx, u, anywhere)
	if err != nil || p.Status/100 != 2 {
		return nil, false
	}
	entries := 0
	// A damaged sitemap still gives leads up to the damage, and the crawl itself will report it.
	_ = sitemap.Read(p.Body, p.url, func(e sitemap.Entry) bool {
		if e.Sitemap {
			children = append(children, e.URL)
		} else if sameSite(e.URL, s.seed) {
			s.leads.add(e.URL, true)
		}
		entries++
		return entries < maxEntries
	})
	return children, entries > 0
}
