package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const twoGeos = "shards: [{geo: us, locale: en-US}, {geo: de, locale: en-DE}]\n"

func TestANarrowerScopeAppliesToWhatIsQueuedAndAWiderOneBringsItBack(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	p := shop.project(t, everyPeriod+boutiqueRules)
	p.run()
	p.do("add", shop.URL+"/p/1b").exits(0)
	shop.edit(p, everyPeriod+"scope: {exclude: ['^/p/1']}"+boutiqueRules)
	shop.nextDay()
	p.run().says("skipped: out of scope (2)")
	equal(t, "requests", shop.targets(), []string{"/", "/p/0"})
	equal(t, "records", ids(p.records()), []string{"S0", "S1"})
	shop.edit(p, boutiqueRules)
	shop.nextDay()
	p.run()
	equal(t, "requests", shop.targets(), []string{"/p/1", "/p/1b"})
}

func TestAWiderScopeFindsTheLinksThatItHadLeftOut(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	p := shop.project(t, everyPeriod+"scope: {exclude: ['^/p/1']}"+boutiqueRules)
	p.run()
	shop.edit(p, everyPeriod+boutiqueRules)
	shop.nextDay()
	p.run()
	equal(t, "records", ids(p.records()), []string{"S0", "S1"})
}

func TestChangedRulesDropValidatorsOnce(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, everyPeriod+boutiqueRules)
	p.run()
	for _, edit := range []struct {
		name, want  string
		notModified int64
	}{{"name: title", "v2 Mug", 0}, {"name: title", "v2 Mug", 2}, {"name: {css: title, regex: M.}", "v3 Mu", 0}} {
		shop.edit(p, everyPeriod+strings.Replace(boutiqueRules, "name: h1", edit.name, 1))
		shop.nextDay()
		p.run()
		equal(t, "304s", shop.notModified.Load(), edit.notModified)
		equal(t, "record", watched(p.records(), "name")["S0"], edit.want)
	}
}

func TestNewSeedsAndRevisitsTakeEffectOnAFinishedCrawl(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 2)
		p := place(newProject(t, "seeds: [%s/p/0]", shop.URL))
		p.run()
		both := []string{"/p/0", "/p/1"}
		for _, edit := range []struct {
			revisit string
			want    []string
		}{{"never", []string{"/p/1"}}, {"200ms", both}, {"7d", nil}, {"200ms", both}, {"never", nil}} {
			p.crawl("seeds: [%s/p/0, %[1]s/p/1]\nrevisit: %s", shop.URL, edit.revisit)
			shop.nextDay()
			p.run()
			equal(t, "requests with revisit "+edit.revisit, shop.targets(), edit.want)
		}
	})
}

func TestGetFindsAPageUnderAnySpellingOfItsURL(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 0)
	p := shop.project(t, "")
	p.run()
	p.do("get", shop.URL+"?utm_source=mail").exits(0).prints(`"Home"`)
}

func TestARenamedShardsStateIsReportedAndKeptUntilDeleted(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 2)
		p := place(shop.project(t, twoGeos+boutiqueRules))
		p.run()
		shop.edit(p, strings.Replace(twoGeos, "geo: de", "geo: at", 1)+boutiqueRules)
		const note = "shard de/default is no longer in the crawl file"
		p.run().says(note)
		p.do("status").exits(0).prints(note)
		equal(t, "records of the old shard", ids(p.records("--geo", "de")), []string{"S0", "S1"})
		p.do("get", "S1").exits(0).prints("in at/default", "in de/default", "in us/default")
		p.do("delete", "--geo", "de", "--yes").exits(0).says("deleted 2 records")
		equal(t, "records", len(p.records()), 4)
		if r := p.run(); strings.Contains(r.stderr, note) {
			t.Errorf("the deleted shard is still reported: %s", r)
		}
	})
}

func TestRecrawlDownloadsWholeWhatItsFlagsPick(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 2)
		shop.handle("/p/1", http.NotFound)
		p := place(shop.project(t, twoGeos+boutiqueRules))
		p.run()
		shop.sell(1, "3")
		for _, c := range []struct{ flags, want string }{
			{"--failed --geo de", "/p/1"}, {"--failed", "/p/1"}, {"--match ^/p/0", "/p/0 /p/0"}, {"--geo us", "/ /p/0 /p/1"}, {"", "/ / /p/0 /p/0 /p/1 /p/1"},
		} {
			shop.forget()
			p.do("recrawl", strings.Fields(c.flags)...).exits(0).says("queued")
			p.run()
			equal(t, "requests after recrawl "+c.flags, shop.targets(), strings.Fields(c.want))
		}
		equal(t, "304s", shop.notModified.Load(), 0)
		equal(t, "versions", len(p.records("--history")), 4)
		p.do("recrawl", "--match", "(").exits(2).says("--match")
		p.do("recrawl", "--geo", "fr").exits(2).says(`no geo "fr"; it has de, us`)
	})
}

func TestDeleteAsksFirstAndTheNextRunStartsAfresh(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 2)
		// The other crawl's name starts with this one's.
		p := place(shop.project(t, "name: test-2"+boutiqueRules))
		p.run()
		shop.edit(p, twoGeos+everyPeriod+boutiqueRules)
		p.run()
		shop.sell(0, "1")
		shop.nextDay()
		p.run()
		for _, answer := range []string{"", "\n", "no\n"} {
			p.answering(answer, "delete").exits(1).says("Delete 6 URLs of crawl test", "nothing was deleted")
		}
		p.do("delete", "--geo", "fr", "--yes").exits(2)
		equal(t, "versions", len(p.records("--history")), 6)
		p.answering("y\n", "delete", "--geo", "de").exits(0).says("deleted 2 records, 1 older version")
		equal(t, "versions without de", len(p.records("--history")), 3)
		p.do("delete", "--yes").exits(0)
		equal(t, "what is left", len(p.records("--history"))+len(p.pages()), 0)
		shop.nextDay()
		p.run()
		equal(t, "requests", len(shop.targets()), 6)
		equal(t, "records", watched(p.records(), "price"), map[string]string{"S0": "v1 1", "S1": "v1 10.50"})
		shop.edit(p, "name: test-2"+boutiqueRules)
		equal(t, "the other crawl's records", len(p.records()), 2)
	})
}

func TestDeleteLeavesARunningCrawlAlone(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 1)
	p := shop.project(t, boutiqueRules)
	p.do("delete", "--yes").exits(1).says("has no state")
	p.start("run", "--watch")
	eventually(t, "a record", func() bool { return shop.served() > 0 && len(p.records()) == 1 })
	p.do("delete", "--yes").exits(1).says("already running")
	equal(t, "records", len(p.records()), 1)
}
