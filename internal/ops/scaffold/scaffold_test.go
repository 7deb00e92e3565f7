package scaffold

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/demo"
	"trawl/internal/web/robots"
	"trawl/internal/web/weburl"
)

const userAgent = "trawl/9"

const mug = `<h1>Mug</h1><p>SKU: M-100</p><p class=price>$5.00</p><button>Add to cart</button>`

// site serves pages by path and query. A page "=> X" redirects, and "! N" answers with status N.
type site struct {
	*httptest.Server
	mu   sync.Mutex
	hits []string
}

func serve(t *testing.T, pages map[string]string) *site {
	t.Helper()
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.hits = append(s.hits, r.RequestURI)
		s.mu.Unlock()
		if r.UserAgent() != userAgent {
			t.Errorf("User-Agent is %q", r.UserAgent())
		}
		body, ok := pages[r.RequestURI]
		var code int
		if !ok {
			http.NotFound(w, r)
		} else if to, ok := strings.CutPrefix(body, "=> "); ok {
			http.Redirect(w, r, to, http.StatusFound)
		} else if _, err := fmt.Sscanf(body, "! %d", &code); err == nil {
			w.WriteHeader(code)
		} else {
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, strings.ReplaceAll(body, "SITE", "http://"+r.Host))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.hits)
}

func links(targets ...string) string {
	var b strings.Builder
	for _, target := range targets {
		fmt.Fprintf(&b, `<a href="%s">link</a>`, target)
	}
	return b.String()
}

// draft loads the result the way that `trawl run` does.
func draft(t *testing.T, address string) (*crawl.Crawl, Result) {
	t.Helper()
	result, err := Draft(t.Context(), address, userAgent, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%s%q", result.YAML, result.Notes)
	path := filepath.Join(t.TempDir(), result.Name+".yaml")
	if err := os.WriteFile(path, result.YAML, 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := new(crawlfile.Loader).Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return c, result
}

func excludes(c *crawl.Crawl, target string) bool {
	return slices.ContainsFunc(c.Scope.Exclude, func(p *crawl.Pattern) bool { return p.Matches(target) })
}

func wantProducts(t *testing.T, c *crawl.Crawl) {
	t.Helper()
	if len(c.Rules) != 1 || c.Rules[0].Preset != crawl.PresetProduct || c.Rules[0].Match != nil {
		t.Errorf("rules are %+v, want the product preset on every page", c.Rules)
	}
}

func wantNote(t *testing.T, r Result, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(r.Notes, "\n"), text) {
		t.Errorf("no note says %q", text)
	}
}

func TestDemoShopGetsAProductCrawl(t *testing.T) {
	shop := demo.NewShop()
	server := httptest.NewServer(shop)
	defer server.Close()
	c, _ := draft(t, strings.TrimPrefix(server.URL, "http://"))
	wantProducts(t, c)
	if shard := c.Shards[0]; !shard.AutoSitemaps || shard.Seeds.Starts()[0] != server.URL+"/" || !strings.HasPrefix(shard.Locale, "en") {
		t.Errorf("shard is %+v", shard)
	}
	for _, p := range shop.Products() {
		if excludes(c, p.Path) {
			t.Errorf("%s is excluded", p.Path)
		}
	}
}

func TestCommentedHintsAreValid(t *testing.T) {
	_, result := draft(t, serve(t, map[string]string{"/": "<title>Home</title>"}).URL)
	text := strings.NewReplacer("# revisit", "revisit", "# writes_per_day", "writes_per_day", "# For a shop, add: ", "").Replace(string(result.YAML))
	c, err := new(crawlfile.Loader).Parse("site.yaml", []byte(text))
	if err != nil || len(c.Revisit) != 1 || c.WritesPerDay == 0 || c.RewriteUnchanged == 0 || len(c.Rules) != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestProductsAreFoundBehindCategoriesWithPlainURLs(t *testing.T) {
	pages := map[string]string{"/kitchen": links("/kitchen-cups"), "/kitchen-cups": links("/big-blue-mug"), "/big-blue-mug": mug}
	home := []string{"/kitchen", "/about", "/contact"}
	for i := range 40 {
		post := fmt.Sprintf("/blog/%d", 2000+i)
		home, pages[post] = append(home, post), "<h1>News</h1>"
	}
	pages["/"] = links(home...)
	c, _ := draft(t, serve(t, pages).URL)
	wantProducts(t, c)
}

func TestUnannouncedSitemapIsFoundAndLeadsToProducts(t *testing.T) {
	s := serve(t, map[string]string{
		"/":             `<html lang="de_DE">`,
		"/sitemap.xml":  `<sitemapindex><sitemap><loc>SITE/a.xml</loc></sitemap><sitemap><loc>SITE/b.xml</loc></sitemap><sitemap><loc>SITE/products.xml</loc></sitemap></sitemapindex>`,
		"/products.xml": `<urlset><url><loc>SITE/mug</loc></url></urlset>`,
		"/mug":          mug,
	})
	c, _ := draft(t, s.URL)
	wantProducts(t, c)
	if shard := c.Shards[0]; !slices.Equal(shard.Sitemaps, []string{s.URL + "/sitemap.xml"}) || shard.Locale != "de-DE" {
		t.Errorf("shard is %+v", shard)
	}
}

func TestSiteWithoutProductsGetsPageRecordsAfterADozenPages(t *testing.T) {
	pages := map[string]string{"/sitemap.xml": "<html>Not found</html>", "/robots.txt": "User-agent: *\nDisallow: /private"}
	for i := range 50 {
		path := fmt.Sprintf("/chapter-%d", i)
		pages["/"] += links(path, "/private/p/1234")
		pages[path] = "<h1>Chapter</h1>"
	}
	s := serve(t, pages)
	c, result := draft(t, s.URL)
	if !slices.Equal(c.Types(), []string{crawl.PageType}) || len(c.Shards[0].Sitemaps) > 0 || c.Shards[0].Locale != "" {
		t.Errorf("crawl is %+v", c)
	}
	wantNote(t, result, "no product on 12 pages")
	if got := s.requests(); len(got) != maxPages+2 || slices.Contains(got, "/private/p/1234") {
		t.Errorf("requests were %q", got)
	}
}

func TestExcludesCoverWhatWasSeenAndLoseNoProduct(t *testing.T) {
	unwanted := []string{"/cart", "/en/account/logout", "/p/1?add-to-cart=1", "/index.php?route=checkout/cart", "/list?sort=price", "/list?filter_size=m&page=1"}
	wanted := []string{"/list", "/list?page=2&limit=24", "/p/2?color=red", "/p/1", "/cartridges", "/garden/cart", "/basket/wicker", "/bag/"}
	s := serve(t, map[string]string{"/": links(unwanted...) + links(wanted...), "/p/1": mug})
	c, _ := draft(t, s.URL)
	for _, target := range unwanted {
		if !excludes(c, target) {
			t.Errorf("%s is not excluded", target)
		}
	}
	for _, target := range wanted {
		if excludes(c, target) {
			t.Errorf("%s is excluded", target)
		}
	}
	for _, action := range unwanted[:4] {
		if slices.Contains(s.requests(), action) {
			t.Errorf("%s was followed", action)
		}
	}
}

func TestSeedMovesWithARedirectToAnotherOrigin(t *testing.T) {
	shop := serve(t, map[string]string{"/": `<meta http-equiv=refresh content="0;url=/shop">`, "/shop": mug})
	c, result := draft(t, serve(t, map[string]string{"/": "=> " + shop.URL + "/"}).URL)
	wantProducts(t, c)
	wantNote(t, result, "leads to "+shop.URL)
	if seed := c.Shards[0].Seeds.Starts()[0]; seed != shop.URL+"/" || shop.requests()[0] != "/robots.txt" {
		t.Errorf("seed is %s after %q", seed, shop.requests())
	}
}

func TestCookieFromARedirectIsSentBack(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("seen"); err != nil {
			w.Header().Set("Set-Cookie", "seen=1; Path=/")
			http.Redirect(w, r, r.RequestURI, http.StatusFound)
			return
		}
		fmt.Fprint(w, mug)
	}))
	defer server.Close()
	c, _ := draft(t, server.URL)
	wantProducts(t, c)
}

func TestLocaleThatWouldMisreadPricesIsLeftOut(t *testing.T) {
	page := `<html lang=en><h1>Sofa</h1><p class=price>1.299 €</p><button>Kaufen</button><footer>Versand 4,95 €</footer>`
	if c, _ := draft(t, serve(t, map[string]string{"/": page}).URL); c.Shards[0].Locale != "" {
		t.Errorf("locale is %s", c.Shards[0].Locale)
	}
}

func TestTextFromTheSiteStaysText(t *testing.T) {
	const odd = "/it's,{a}:[b]*&c?x=%0Aarchive:%20true"
	pages := map[string]string{"/robots.txt": "Sitemap: /x'#\"\n"}
	u, err := weburl.Parse("http://127.0.0.1" + odd)
	if err != nil {
		t.Fatal(err)
	}
	pages[u.Target()] = "<html lang=\"en}\narchive: true\"><title>x\narchive: true</title>" + links(u.Target()+"&amp;filter.a%27b=1", "/cart/'%0Aarchive:true")
	s := serve(t, pages)
	c, _ := draft(t, s.URL+odd)
	if c.Archive || c.Shards[0].Locale != "" || c.Shards[0].Seeds.Starts()[0] != s.URL+u.Target() || len(c.Scope.Exclude) != 2 {
		t.Errorf("crawl is %+v", c)
	}
}

func TestUnusableSiteIsOneClearError(t *testing.T) {
	hangUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangUp.Close()
	forbidden := serve(t, map[string]string{"/robots.txt": "User-agent: trawl\nDisallow: /", "/": mug})
	for address, want := range map[string]string{
		hangUp.URL:    "can't reach " + hangUp.URL,
		forbidden.URL: "robots.txt forbids / to trawl",
		serve(t, map[string]string{"/robots.txt": "! 503"}).URL: "robots.txt answered 503",
		serve(t, map[string]string{"/": "! 403"}).URL:           "answered 403 Forbidden",
		serve(t, map[string]string{"/": "=> /"}).URL:            "redirects in a loop",
		serve(t, nil).URL: "give the address of a page that exists",
		"":                "such as https://shop.example/",
		"./shop.yaml":     "such as https://shop.example/",
		"ftp://127.0.0.1": "not an http or https URL",
		strings.Replace(forbidden.URL, "//", "//me:hunter2@", 1): "user name or password",
	} {
		_, err := Draft(t.Context(), address, userAgent, nil)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", address, err, want)
		}
	}
	if got := forbidden.requests(); !slices.Equal(got, []string{"/robots.txt"}) {
		t.Errorf("the forbidding site got %q", got)
	}
}

func TestCrawlDelayIsKept(t *testing.T) {
	s := serve(t, map[string]string{"/robots.txt": "User-agent: *\nCrawl-delay: 0.05", "/": links("/p/1"), "/p/1": mug})
	began := time.Now()
	draft(t, s.URL)
	if least := time.Duration(len(s.requests())-1) * 50 * time.Millisecond; time.Since(began) < least {
		t.Errorf("%d requests took under %s", len(s.requests()), least)
	}
}

func TestCrawlDelayTooLongToWaitForStillGivesAFile(t *testing.T) {
	s := serve(t, map[string]string{"/robots.txt": "User-agent: *\nCrawl-delay: 600", "/": mug})
	_, result := draft(t, s.URL)
	wantNote(t, result, "10m0s between requests")
	if got := s.requests(); len(got) != 1 {
		t.Errorf("requests were %q", got)
	}
}

func TestLookEndsWhenTheSiteAsksToSlowDown(t *testing.T) {
	s := serve(t, map[string]string{"/": links("/a", "/b"), "/sitemap.xml": "! 429"})
	_, result := draft(t, s.URL)
	wantNote(t, result, "fewer requests")
	if got := s.requests(); got[len(got)-1] != "/sitemap.xml" {
		t.Errorf("requests were %q", got)
	}
}

func TestInterruptedLookGivesNoFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Draft(ctx, serve(t, map[string]string{"/": mug}).URL, userAgent, func(line string) {
		if strings.HasSuffix(line, "/sitemap.xml") {
			cancel()
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPublicSitesGetHTTPSAValidNameAndThePoliteRate(t *testing.T) {
	for typed, name := range map[string]string{
		"www.Shop.example":                       "shop-example",
		"größe.example:8443/a":                   "xn-gre-6ka8i-example-8443",
		"1e3.example":                            "1e3-example",
		"null":                                   "null",
		strings.Repeat("a.", 60) + "example/x?y": strings.Repeat("a-", 23) + "a",
	} {
		starts, err := startURLs(typed)
		if err != nil {
			t.Fatal(err)
		}
		s := survey{seed: starts[0], visitor: &visitor{rules: map[string]robots.Rules{}}}
		c, err := new(crawlfile.Loader).Parse("site.yaml", s.crawlFile())
		if err != nil {
			t.Fatal(err)
		}
		if c.Name != name || s.seed.Scheme() != "https" || c.Politeness.Rate != 1 || s.visitor.delay(s.seed) != time.Second {
			t.Errorf("%s: got %s at %s, rate %v", typed, c.Name, s.seed, c.Politeness.Rate)
		}
	}
}
