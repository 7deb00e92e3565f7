package e2e

import "testing"

func TestAWorkerWithAnOlderCrawlFileStopsAndSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(10)
	p := newProject(t, "seeds: [%s/p/0]\nrevisit: 1h", s.URL).onAWS()
	older := p.start("run", "--watch")
	eventually(t, "the first pass", func() bool { return p.status().Pages.Done == 10 })
	p.crawl("seeds: [%s/p/0]\nrevisit: 2h", s.URL)
	p.run()
	older.wait().exits(1).says("a newer version of the crawl file", "save this one again")
	equal(t, "requests", len(s.targets()), 10)
}
