package e2e

import (
	"os"
	"testing"
	"time"
)

const usAndDE = "shards: [{geo: us, locale: en-US}, {geo: de, locale: de-DE}]"

// race runs three workers at once, and wants the same exit status from each.
func (p *project) race(status int) []*result {
	p.t.Helper()
	var results []*result
	for _, run := range []*process{p.start("run"), p.start("run"), p.start("run")} {
		results = append(results, run.wait().exits(status))
	}
	return results
}

// wantRate wants no stretch of the log to be faster than the rate. A loaded server
// notes some arrivals late, which bunches them, so each stretch is given some leeway.
func wantRate(t *testing.T, log []request, perSecond float64) {
	t.Helper()
	const leeway = 400 * time.Millisecond
	for i := range log {
		for j := i + 1; j < len(log); j++ {
			if took := log[j].At.Sub(log[i].At); float64(j-i) > (took+leeway).Seconds()*perSecond {
				t.Fatalf("%d requests in %s, at a rate of %g", j-i+1, took, perSecond)
			}
		}
	}
}

func TestThreeWorkersAndTwoGeosShareOneRate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(40)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 10}\n%s", s.URL, usAndDE).onAWS()
	p.race(0)
	p.wantTree(s, 40, 2)
	seen := map[string]bool{}
	for _, r := range s.requests() {
		key := r.Header.Get("Accept-Language") + " " + r.Target
		if seen[key] {
			t.Errorf("%s was downloaded twice", key)
		}
		seen[key] = true
	}
	wantRate(t, s.requests(), 10)
}

func TestRacingWorkersStopAtTheBudget(t *testing.T) {
	t.Parallel()
	const file, pages = "seeds: [%s/p/0]\nbudget: {writes_per_day: %d}", 700
	s := newSite(t)
	s.tree(pages)
	p := newProject(t, file, s.URL, 1500)
	wire := p.onWire()
	for _, r := range p.race(3) {
		r.says("budget of 1,500 writes is spent", "raise budget.writes_per_day")
	}
	spent, known := wire.Writes(), p.pages()
	// The least that this work could cost: an item for each URL, then its record and its outcome.
	useful := len(known) + 2*inState(known, "done")
	t.Logf("%d units on the wire, %d of them useful", spent, useful)
	if spent > 1500 || useful < 750 {
		t.Errorf("%d units on the wire, %d of them useful", spent, useful)
	}
	if metered := p.status().Budget.WritesToday; metered < spent {
		t.Errorf("status shows %d units of %d", metered, spent)
	}
	p.do("run").exits(3)
	if wire.Writes() > 1500 {
		t.Errorf("another run brings it to %d units", wire.Writes())
	}
	p.crawl(file, s.URL, 100_000)
	p.race(0)
	p.wantTree(s, pages, 1)
}

func TestLocalRunStopsAtTheBudget(t *testing.T) {
	t.Parallel()
	const file = "seeds: [%s/p/0]\nbudget: {writes_per_day: %d}"
	for _, budget := range []int{5, 200, 1500} {
		s := newSite(t)
		s.tree(700)
		p := newProject(t, file, s.URL, budget)
		p.do("run").exits(3).says("is spent", "00:00 UTC")
		if b := p.status().Budget; b.WritesToday > int64(budget) || b.WritesPerDay != int64(budget) {
			t.Errorf("a budget of %d shows as %+v", budget, b)
		}
		if known := p.pages(); budget == 1500 && len(known)+2*inState(known, "done") < 750 {
			t.Errorf("it bought %d URLs, %d of them done", len(known), inState(known, "done"))
		}
		p.crawl(file, s.URL, 100_000)
		p.run()
		p.wantTree(s, 700, 1)
	}
}

func TestKilledWorkerOnAWSIsRelievedByTheNext(t *testing.T) {
	t.Parallel()
	p, s := newTreeProject(t, 250)
	p.onAWS()
	p.startUntil(s, 100).signal(os.Kill)
	p.run()
	p.wantTree(s, 250, 1)
}

func TestFailoverMovesAShardAndBack(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(1)
	p := newProject(t, "seeds: [%s/p/0]\nshards: [{geo: us, region: us-east-1, failover: [us-west-2]}]", s.URL)
	p.do("failover", "--to", "us-west-2").exits(2).says("add --aws")
	p.onAWS()
	p.do("tables").exits(2)
	p.trawl("tables", "create", crawlFile).exits(0).says("already exist")
	p.do("failover", "--to", "eu-west-1").exits(2).says("eu-west-1")
	p.do("failover", "--to", "us-west-2").exits(0).says("moved from us-east-1 to us-west-2")
	p.do("status").exits(0).prints("owner us-west-2")
	p.do("run").says("not worked on", "us-west-2")
	equal(t, "requests from the old owner", s.served(), 0)
	p.do("failover", "--back").exits(0).says("moved from us-west-2 to us-east-1")
}
