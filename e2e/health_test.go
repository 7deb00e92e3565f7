package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// health is the part of `status --json` that says what is wrong.
type health struct {
	Health struct {
		OK       bool
		Findings []struct{ Verdict, Message string }
	}
	Hosts []struct {
		Host, Verdict string
		Failures      map[string]int
	}
}

func (p *project) health() health { return jsonLines[health](p.do("status", "--json").exits(0))[0] }

func TestTheSummaryCountsNewChangedAndGoneRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("home", "/p/1", "/p/2", "/p/3"))
	for _, path := range []string{"/p/1", "/p/2", "/p/3"} {
		s.page(path, "<h1>"+path+"</h1><b>9</b>")
	}
	p := newProject(t, "seeds: [%s/]\nrecords: [{type: product, match: '^/p/', fields: {name: h1, price: b}}]", s.URL)
	p.run().says("records: 3 new, 0 changed, 0 gone")

	s.page("/p/1", "<h1>/p/1</h1><b>8</b>")
	s.handle("/p/2", reply(404, ""))
	p.do("recrawl").exits(0)
	p.run().says("records: 0 new, 1 changed, 1 gone")
	p.do("status").prints("health  ok")
	equal(t, "health.ok", p.health().Health.OK, true)
}

func TestStatusAndTheSummaryNameTheWorstHostFirst(t *testing.T) {
	t.Parallel()
	well, flawed, blocking := newSite(t), newSite(t), newSite(t)
	well.page("/", linking("home", "/1", "/2"))
	well.page("/1", linking("one"))
	well.page("/2", linking("two"))
	flawed.page("/", linking("home", "/missing"))
	blocking.handle("/", reply(403, ""))
	host := func(s *site) string { return strings.TrimPrefix(s.URL, "http://") }
	p := newProject(t, "seeds: [%s/, %s/, %s/]", well.URL, flawed.URL, blocking.URL)
	p.run().says("blocked: " + host(blocking))
	p.do("status").prints("health  blocked", "Needs attention", "Failures by host", "HTTP 403 (1)", "HTTP 404 (1)")

	got := p.health()
	equal(t, "health.ok", got.Health.OK, false)
	equal(t, "the order", []string{got.Hosts[0].Host, got.Hosts[1].Host, got.Hosts[2].Host}, []string{host(blocking), host(flawed), host(well)})
	equal(t, "the verdicts", []string{got.Health.Findings[0].Verdict, got.Hosts[0].Verdict, got.Hosts[1].Verdict}, []string{"blocked", "blocked", ""})
	equal(t, "the second host's failures", got.Hosts[1].Failures, map[string]int{"HTTP 404": 1})
}

func TestARunThatYieldsNothingSaysWhyEachTime(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("home", "/p/1"))
	s.page("/p/1", "<h1>Mug</h1>")
	p := newProject(t, "seeds: [%s/]\nrecords: [{type: product, match: '^/product/', fields: {name: h1}}]", s.URL)
	for range 2 {
		p.run().says("records: 0 new", "no-records: rule product has a match, ^/product/,", "`trawl try crawl.yaml URL`")
	}
}

func TestAWatchSaysWhenItFallsSick(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("/", reply(403, ""))
	watch := newProject(t, "seeds: [%s/]", s.URL).start("run", "--watch")
	eventually(t, "the verdict", func() bool { return strings.Contains(watch.stderr.String(), "health: blocked") })
}

func TestARedesignOfEverySeedExitsAsAMissedExpect(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	serve := func(class string) (seeds []string) {
		for i := range 12 {
			path := fmt.Sprintf("/p/%d", i)
			s.page(path, fmt.Sprintf("<div class=%s><h1>Mug %d</h1><b>9</b></div>", class, i))
			seeds = append(seeds, s.URL+path)
		}
		return seeds
	}
	p := newProject(t, `seeds: [%s]
		retries: {attempts: 1}
		records: [{type: product, fields: {name: .old h1, price: .old b}, expect: {price: 90%%}}]`, strings.Join(serve("old"), ", "))
	p.run()
	serve("new")
	p.do("recrawl").exits(0)
	p.do("run").exits(4).says("doubted: ", "expect missed: product.price")
}
