package e2e

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"trawl/internal/ops/demo"
	"trawl/internal/testing/emulator"
)

func TestEveryCommandHasHelpWithAnExampleAndIsInTheManual(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	p.trawl("--version").exits(0).prints("trawl 0.")
	manual, err := os.ReadFile(filepath.Join(emulator.Root(t), "docs", "commands.md"))
	if err != nil {
		t.Fatal(err)
	}
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(p.trawl("--help").exits(0).stdout, -1)
	if len(listed) < 20 {
		t.Fatalf("help lists %d commands", len(listed))
	}
	for _, match := range listed {
		name := match[1]
		p.trawl(name, "--help").exits(0).prints("Examples:", "trawl "+name)
		if !strings.Contains(string(manual), "`trawl "+name) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
	}
}

func TestBadUsageExitsWithTwo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "seeds: [%s]", newSite(t).URL)
	for line, message := range map[string]string{
		"stauts crawl.yaml":             "status",
		"run":                           "FILE is missing",
		"run crawl.yaml extra":          `unexpected argument "extra"`,
		"run crawl.yaml --wach":         "--wach",
		"run crawl.yaml --state=":       "--state",
		"why crawl.yaml":                "URL is missing",
		"why crawl.yaml ftp://a/":       "ftp",
		"export crawl.yaml --format x":  "jsonl",
		"export crawl.yaml --geo mars":  `no geo "mars"`,
		"repair crawl.yaml --since x":   "not a time",
		"try crawl.yaml absent.html":    "absent.html",
		"tables":                        "tables create",
		"completion tcsh":               "bash",
		"help nonsense":                 "nonsense",
		"run https://shop.example/sale": "trawl init",
	} {
		if r := p.trawl(strings.Fields(line)...); r.says(message).status != 2 || r.stdout != "" {
			t.Errorf("want status 2 and no output from %s", r)
		}
	}
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		p.trawl("completion", shell).exits(0).prints("trawl")
	}
	p.trawl("__complete", "sta").exits(0).prints("status")
	p.trawl("__complete", "run", "").exits(0).prints("yaml")
	p.trawl("__complete", "run", crawlFile, "--w").exits(0).prints("--watch")
}

// onTerminal runs a command under script(1), and returns all that it drew as its stdout.
func (p *project) onTerminal(verb string, env ...string) *result {
	p.t.Helper()
	command := exec.Command("script", "-qec", fmt.Sprintf("'%s' %s %s", binary, verb, crawlFile), os.DevNull)
	command.Dir, command.Env = p.dir, append(append(env, "TERM=xterm"), p.env...)
	return p.launch(command).wait().exits(0)
}

func TestTerminalGetsProgressAndBoldUnlessNoColor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(10)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 5}", s.URL)
	p.onTerminal("run").prints("\rtest: ", "to go", "10 pages done")
	p.onTerminal("status").prints("\x1b[1m")
	for _, plain := range []*result{p.onTerminal("status", "NO_COLOR=1"), p.do("status")} {
		if strings.Contains(plain.prints("10 done").stdout, "\x1b") {
			t.Errorf("want no escape codes from %s", plain)
		}
	}
}

func TestAddAdmitsWhatIsInScope(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	s.page("*", linking("Any"))
	p := newProject(t, "seeds: [%s]\nscope: {exclude: [private]}", s.URL)
	p.do("add", s.URL+"/a", s.URL+"/a#again").exits(0).says("added 1 URL")
	piped := p.command("add", crawlFile)
	piped.Stdin = strings.NewReader(fmt.Sprintf("%s/a\r\n\r\n%[1]s/b\r\n%[1]s/private\r\n%s/c\r\n", s.URL, other.URL))
	p.launch(piped).wait().exits(1).says("added 1 URL, 1 already known", "scope.exclude", "scope.hosts")
	p.run()
	equal(t, "requests", s.targets(), []string{"/", "/a", "/b"})
	equal(t, "requests to the other host", other.served(), 0)
}

func TestWhyGivesTheStateOrTheRule(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("/robots.txt", reply(200, "User-agent: *\nDisallow: /admin"))
	s.page("/", linking("Home", "/list", "/admin", "/list?sort=1"))
	s.page("/list", linking("List", "/missing"))
	p := newProject(t, "seeds: [%s]\nscope: {exclude: ['sort=']}", s.URL)
	p.run().says("HTTP 404", "robots.txt")
	for url, texts := range map[string][]string{
		s.URL:                        {"done", "a seed"},
		s.URL + "/missing#top":       {"failed", "HTTP 404", s.URL + "/list"},
		s.URL + "/admin":             {"skipped", "Disallow: /admin"},
		s.URL + "/list?sort=1":       {"scope.exclude 'sort='"},
		s.URL + "/unlinked":          {"trawl add"},
		"https://elsewhere.example/": {"not in scope.hosts"},
	} {
		p.do("why", url).exits(0).prints(texts...)
	}
	equal(t, "counts", p.status().Pages, pageCounts{Done: 2, Failed: 1, Skipped: 1})
}

func TestCheckWarnsWhenRevisitCannotBeKept(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := newProject(t, "seeds: [%s/a, %[1]s/b]\nrevisit: 1s\npoliteness: {rate: 1}\nbudget: {writes_per_day: 1000}", s.URL)
	p.do("check").exits(0).prints("ok").says("the rate can't keep up", "the budget can't keep up")
	p.crawl("seeds: [%s]\nrevisit: 24h", s.URL)
	equal(t, "warnings", p.do("check").exits(0).stderr, "")
	equal(t, "requests", s.served(), 0)
}

func TestTryShowsAPageAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	page := `<h1>Mug</h1><b>1.379,50 €</b><a href="2">next</a>`
	s.page("/p/1", page)
	s.handle("/old", reply(301, "", "Location", "/p/1"))
	p := newProject(t, `seeds: [%s]
		shards: [{geo: de, locale: de-DE}]
		records: [{type: product, id: name, fields: {name: h1, price: {css: b, type: decimal}}}]`, s.URL)
	p.write("saved.html", page)
	for _, args := range [][]string{{s.URL + "/p/1"}, {s.URL + "/old"}, {"saved.html", "--url", s.URL + "/p/1"}} {
		trial := jsonLines[struct{ Records []record }](p.do("try", append(args, "--json")...).exits(0).prints(s.URL + "/p/2"))[0]
		equal(t, "fields", trial.Records[0].Fields, map[string]any{"name": "Mug", "price": json.Number("1379.50")})
		p.do("try", args...).exits(0).prints("Mug", "1379.50")
	}
	p.do("try", s.URL+"/absent").exits(1).says("HTTP 404")
	if _, err := os.Stat(p.path(".trawl")); err == nil {
		t.Error("try left state behind")
	}
}

func TestRepairChangesNothingInASoundCrawl(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(60)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 5}", s.URL)
	p.do("repair").exits(1).says("no state")
	p.startUntil(s, 8).signal(os.Interrupt)
	before := p.status().Pages
	p.do("repair").exits(0).says("repaired")
	equal(t, "counts", p.status().Pages, before)
	p.crawl("seeds: [%s/p/0]", s.URL)
	p.run()
	equal(t, "downloads", len(s.targets()), 60)
	p.do("repair", "--since", "1h").exits(0)
	p.run()
	equal(t, "downloads after a restore", len(s.targets()), 120)
	p.wantTree(s, 60, 1)
}

func TestDemoNeedsNothing(t *testing.T) {
	t.Parallel()
	newProject(t, "").trawl("demo").exits(0).prints("EUR", "USD", "Day 2: 12 changes", "demo: 2 changed", "price 12.50 → 13.00")
}

func TestExamplesCrawlTheDemoShop(t *testing.T) {
	t.Parallel()
	shop := demo.NewShop()
	server := httptest.NewServer(shop)
	defer server.Close()
	crawl := func(name string) []record {
		text, err := os.ReadFile(filepath.Join(emulator.Root(t), "examples", name))
		if err != nil {
			t.Fatal(err)
		}
		p := newProject(t, "%s", strings.NewReplacer("https://shop.example", server.URL, "rate: 1", "rate: unlimited").Replace(string(text)))
		p.run()
		return p.records()
	}
	prices := func(records []record) map[string]string {
		found := map[string]string{}
		for _, r := range records {
			found[r.Geo+" "+r.ID] = fmt.Sprint(r.Fields["price"])
		}
		return found
	}
	inGeos, inAPI := map[string]string{}, map[string]string{}
	for _, product := range shop.Products() {
		inGeos["us "+product.SKU], inGeos["de "+product.SKU] = product.Prices[demo.US], product.Prices[demo.DE]
		inAPI["default "+product.SKU] = product.Prices[demo.US]
	}
	equal(t, "shop.yaml", prices(crawl("shop.yaml")), inGeos)
	equal(t, "api.yaml", prices(crawl("api.yaml")), inAPI)
	docs := crawl("docs.yaml")
	if len(docs) < 2 {
		t.Errorf("docs.yaml gave %v", docs)
	}
	for _, doc := range docs {
		if !strings.Contains(doc.URL, "/docs/") || !strings.HasPrefix(fmt.Sprint(doc.Fields["text"]), fmt.Sprint("# ", doc.Fields["title"])) {
			t.Errorf("docs.yaml gave %v", doc)
		}
	}
}
