package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"testing"
)

func TestRobotsRulesAreObeyed(t *testing.T) {
	t.Parallel()
	all := []string{"/", "/a", "/b", "/list?page=2", "/list?sort=1"}
	for name, c := range map[string]struct {
		robots http.HandlerFunc
		want   []string
	}{
		"missing":       {reply(404, "User-agent: *\nDisallow: /"), all},
		"forbidden":     {reply(403, ""), all},
		"fallback page": {reply(200, linking("Home")), all},
		"endless move":  {reply(302, "", "Location", "/robots.txt"), all},
		"labelled HTML": {reply(200, "\ufeffUser-agent: *\r\nDisallow: /list"), all[:3]},
		"wildcards":     {reply(200, "User-agent: *\nDisallow: /*?\nAllow: /list?page="), all[:4]},
		"groups": {
			reply(200, "User-agent: TRAWL\nDisallow: /a\n\nUser-agent: *\nDisallow: /\n\nUser-agent: Trawl\nDisallow: /list"),
			[]string{"/", "/b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.handle("/robots.txt", c.robots)
			s.page("*", linking("Any", all...))
			p := newProject(t, "seeds: [%s]", s.URL)
			p.run()
			equal(t, "requests", s.targets(), c.want)
			equal(t, "counts", p.status().Pages, pageCounts{Done: len(c.want), Skipped: len(all) - len(c.want)})
		})
	}
}

func TestNothingIsFetchedWhileRobotsFails(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(5)
	s.handle("/robots.txt", reply(503, ""))
	p := newProject(t, "seeds: [%s/p/0]\nretries: {attempts: 2, backoff: 100ms}", s.URL)
	p.do("run").exits(1).says("robots.txt: HTTP 503")
	p.do("why", s.URL+"/p/0").exits(0).prints("pending", "robots.txt: HTTP 503")
	equal(t, "requests", s.targets(), nil)
	s.handle("/robots.txt", reply(200, ""))
	p.run()
	p.wantTree(s, 5, 1)
}

func TestCrawlDelayHoldsAndRobotsIsRemembered(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(8)
	s.handle("/robots.txt", reply(200, "User-agent: *\nCrawl-delay: 0.5"))
	p := newProject(t, "seeds: [%s/p/0]", s.URL)
	p.run()
	p.do("add", s.URL+"/a", s.URL+"/b").exits(0)
	p.run()
	wantRate(t, s.requests(), 2)
	equal(t, "requests for robots.txt", len(s.asked("/robots.txt")), 1)
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestSitemapsOfEveryFormAreRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("*", linking("Any", "/linked"))
	urlset := func(path string) string {
		return fmt.Sprintf("\n<?xml version=\"1.0\"?><urlset xmlns=\"urn:any\" xmlns:image=\"urn:image\"><url><loc> %s%s </loc>"+
			"<image:image><image:loc>%[1]s/photo</image:loc></image:image></url><url><loc>http://elsewhere.example/</loc></url></urlset>", s.URL, path)
	}
	maps := map[string]http.HandlerFunc{
		"/plain.xml":    reply(200, urlset("/1?a=1&amp;b=2")),
		"/once.xml.gz":  reply(200, gzipped(urlset("/2")), "Content-Type", "application/gzip"),
		"/twice.xml.gz": reply(200, gzipped(gzipped(urlset("/3"))), "Content-Encoding", "gzip"),
		"/named.xml.gz": reply(200, urlset("/4")),
		"/list.txt":     reply(200, "\ufeff"+s.URL+"/5\r\n\r\n"),
		"/feed.rss":     reply(200, "<rss><channel><item><link>"+s.URL+"/6</link></item></channel></rss>"),
		"/feed.atom":    reply(200, `<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/7"/></entry></feed>`),
		"/missing.xml":  http.NotFound,
	}
	index := "<sitemapindex><sitemap><loc>" + s.URL + "/index.xml</loc></sitemap>"
	for path, handler := range maps {
		s.handle(path, handler)
		index += "<sitemap><loc>" + s.URL + path + "</loc></sitemap>"
	}
	s.page("/index.xml", index+"</sitemapindex>")
	s.handle("/robots.txt", reply(200, "Sitemap: "+s.URL+"/index.xml"))
	p := newProject(t, "seeds: [%s]\nsitemaps: [auto]\nscope: {max_depth: 0}", s.URL)
	p.run().says("HTTP 404")
	var want []string
	for _, path := range []string{"/", "/1?a=1&b=2", "/2", "/3", "/4", "/5", "/6", "/7"} {
		want = append(want, s.URL+path)
	}
	equal(t, "records", ids(p.records()), want)
	equal(t, "counts", p.status().Pages, pageCounts{Done: 8})
	equal(t, "requests", len(s.targets()), 8+len(maps)+1)
}

func TestAutoWithoutASitemapSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(1)
	newProject(t, "seeds: [%s/p/0]\nsitemaps: [auto]", s.URL).run().says("robots.txt names none")
}
