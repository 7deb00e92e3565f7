package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestLocalRunStopsAtTheBudgetInDollars(t *testing.T) {
	t.Parallel()
	const file, pages = "seeds: [%s/p/0]\nbudget: {dollars_per_day: %v}", 2000
	s := newSite(t)
	s.tree(pages)
	p := newProject(t, file, s.URL, 0.1)
	p.do("check").exits(2).says("fixed cost", "raise it")
	p.do("run").exits(3).says("fixed cost")
	equal(t, "requests under the fixed cost", s.served(), 0)

	type spending struct {
		Budget struct {
			Dollars float64 `json:"dollars_today"`
		}
	}
	spent := func() float64 { return jsonLines[spending](p.do("status", "--json"))[0].Budget.Dollars }
	// The pages' writes alone would cost twice what this leaves.
	limit := spent() + 0.002
	p.crawl(file, s.URL, fmt.Sprintf("%.5f", limit))
	p.do("run").exits(3).says("is spent", "raise budget.dollars_per_day")
	if done := p.status().Pages.Done; done == 0 || done == pages {
		t.Errorf("%d of %d pages are done, for $%.4f of $%.4f", done, pages, spent(), limit)
	}
	p.crawl(file, s.URL, 5)
	p.run()
	p.wantTree(s, pages, 1)
}

func TestCostPricesACrawlThatIsQueuedAgain(t *testing.T) {
	t.Parallel()
	p, _ := newTreeProject(t, 5)
	p.run()
	p.do("recrawl").exits(0)
	p.do("cost").exits(0).prints("5 pages (0 answered 304)", "5 known pages")
}

func TestCheckAllowsForQuietRevisitsAndAdaptivePeriods(t *testing.T) {
	t.Parallel()
	// One page makes 1,440 revisits a day.
	const file = "seeds: [http://127.0.0.1:1/]\nrevisit: %s\nbudget: {writes_per_day: 1500, rewrite_unchanged: %s}"
	p := newProject(t, file, "1m", "always")
	p.do("check").exits(0).says("the budget can't keep up")
	p.crawl(file, "1m", "1m")
	p.do("check").exits(0).says("the budget can't keep up")
	p.crawl(file, "1m", "30d")
	equal(t, "warnings", p.do("check").exits(0).stderr, "")
	p.crawl(file, "{min: 1m, max: 1d}", "always")
	if r := p.do("check").exits(0).says("from 1 at max to 1,440"); strings.Contains(r.stderr, "warning") {
		t.Errorf("a page that never changes is warned of: %s", r)
	}
}

func TestWhyAndCostFollowAnAdaptivePeriod(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 3)
	p := shop.project(t, "revisit: {min: 1h, max: 7d}\nbudget: {rewrite_unchanged: 30d}\n"+boutiqueRules)
	p.run()
	p.do("why", shop.URL+"/p/1").exits(0).prints("1h: adaptive, between 1h and 7d", "nothing is known yet")
	shop.sell(1, "9.90")
	p.do("recrawl").exits(0)
	p.run()
	p.do("why", shop.URL+"/p/1").exits(0).prints("it had changed at its last visit")
	p.do("why", shop.URL+"/p/2").exits(0).prints("it has not changed in the")

	// The page that changed is taken to need each of the month's 730 hours, and the other three ever fewer.
	month := jsonLines[struct{ Month struct{ Asked float64 } }](p.do("cost", "--json").exits(0))[0].Month
	if month.Asked < 730 || month.Asked > 730+3*50 {
		t.Errorf("cost expects %.0f revisits a month", month.Asked)
	}
}
