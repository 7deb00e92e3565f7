package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/textproto"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestLinksAreRequestedAsABrowserWould(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		page http.HandlerFunc
		want []string
	}{
		"base":          {reply(200, `<base href="/shop/"><a href="item?id=7">x</a>`), []string{"/shop/item?id=7"}},
		"stray percent": {reply(200, linking("", "/sale?q=10%", "/a%2Fb", "/a/b")), []string{"/a%2Fb", "/a/b", "/sale?q=10%"}},
		"legacy encoding": {
			reply(200, linking("", "/\xf7\xe0\xe9?q=\xf7\xe0\xe9"), "Content-Type", "text/html; charset=windows-1251"),
			[]string{"/%D1%87%D0%B0%D0%B9?q=%F7%E0%E9"},
		},
		"fragments":      {reply(200, linking("", "/p/1#a", "/p/1#b", "/p/c%23#a")), []string{"/p/1", "/p/c%23"}},
		"query spelling": {reply(200, linking("", "/index.php?/cat/7/&amp;print&amp;b=2;c=3&amp;a=1")), []string{"/index.php?/cat/7/&print&b=2;c=3&a=1"}},
		"session IDs": {
			reply(200, linking("", "/item;jsessionid=0A1B.node2?id=7&amp;utm_source=x", "/item?id=7", "/item?utm_medium=y&amp;id=7")),
			[]string{"/item;jsessionid=0A1B.node2?id=7&utm_source=x"},
		},
		"untidy":          {reply(200, linking("", " /a b\n", `\c`, "mailto:a@b.example", "javascript:go()", "http://[", "")), []string{"/a%20b", "/c"}},
		"raw location":    {reply(302, "", "Location", "../caf\xC3\xA9?q=a b"), []string{"/a/caf%C3%A9?q=a%20b"}},
		"meta refresh":    {reply(200, "<meta content=\"0; URL=\n '/next'\" http-equiv=\"Refresh\">"), []string{"/next"}},
		"refresh header":  {reply(200, "", "Refresh", "0;url=/next"), []string{"/next"}},
		"noscript":        {reply(200, `<noscript><meta http-equiv="refresh" content="0;url=/next"></noscript>`), nil},
		"nofollow meta":   {reply(200, `<meta name="ROBOTS" content="index, NoFollow">`+linking("", "/next")), nil},
		"nofollow header": {reply(200, linking("", "/next"), "X-Robots-Tag", "nofollow"), nil},
		"for another bot": {reply(200, linking("", "/next"), "X-Robots-Tag", "otherbot: nofollow"), []string{"/next"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.page("*", linking("Any"))
			s.handle("/a/b/", c.page)
			newProject(t, "seeds: [%s/a/b/]", s.URL).run()
			equal(t, "requests", s.targets(), sorted(append(c.want, "/a/b/")))
		})
	}
}

func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }

// asProxy is the part of a crawl file that sends every request to the site, so that it can stand for any host name.
func (s *site) asProxy() string {
	return fmt.Sprintf("shards: [{pool: via}]\npools: {via: {proxy: '%s'}}", s.URL)
}

func TestSpellingsOfAHostAreOneHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("*", linking("Any", "http://Größe.example.com/a", "HTTP://xn--gre-6ka8i.example.com:80/a"))
	newProject(t, "seeds: [http://größe.example.com]\n%s", s.asProxy()).run()
	const host = "http://xn--gre-6ka8i.example.com"
	equal(t, "requests", s.targets(), []string{host + "/", host + "/a", host + "/robots.txt"})
}

func TestEndlessLinksAreCutAndReported(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Home", "/deep/", "/calendar?year=2026&month=1", "/list?page=1"))
	s.page("*", linking("Deeper", "more/"))
	s.handle("/calendar", func(w http.ResponseWriter, r *http.Request) {
		now := 12*number(r, "year") + number(r, "month") - 1
		month := func(n int) string { return fmt.Sprintf("?year=%d&month=%d", n/12, n%12+1) }
		reply(200, linking("Events "+month(now), "/", month(now-1), month(now+1)))(w, r)
	})
	s.handle("/list", func(w http.ResponseWriter, r *http.Request) {
		reply(200, linking("List", fmt.Sprint("?page=", min(300, number(r, "page")+1))))(w, r)
	})
	newProject(t, "seeds: [%s]", s.URL).run().says("endless calendar", "repeating path")
	equal(t, "requests for the last listing", len(s.asked("/list?page=300")), 1)
	if n := s.served(); n > 500 {
		t.Errorf("%d requests", n)
	}
}

// number reads a query parameter, or gives zero.
func number(r *http.Request, name string) (n int) {
	_, _ = fmt.Sscan(r.FormValue(name), &n)
	return n
}

func TestMaxPagesIsExactAndCanBeRaised(t *testing.T) {
	t.Parallel()
	const file = "seeds: [%s/p/0]\nscope: {max_pages: %d}"
	s := newSite(t)
	s.tree(1500)
	p := newProject(t, file, s.URL, 37)
	p.run().says("max_pages")
	equal(t, "requests", len(s.targets()), 37)
	p.crawl(file, s.URL, 1200)
	for _, requests := range []int{60, 150, 200} {
		p.startUntil(s, requests).signal(os.Kill)
	}
	p.run().says("max_pages")
	equal(t, "distinct requests", len(slices.Compact(s.targets())), 1200)
	equal(t, "counts", p.status().Pages, pageCounts{Done: 1200})
	p.crawl(file, s.URL, 5000)
	if r := p.run(); strings.Contains(r.stderr, "max_pages") {
		t.Errorf("want no cut from %s", r)
	}
	p.wantTree(s, 1500, 1)
}

func TestMaxDepthIsReportedAndCanBeRaised(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(100)
	p := newProject(t, "")
	for depth, pages := range []int{1, 6, 31} {
		p.crawl("seeds: [%s/p/0]\nscope: {max_depth: %d}", s.URL, depth)
		p.run().says("max_depth")
		p.wantTree(s, pages, 1)
	}
}

func TestPriorityGoesFirstAndPaginationAddsNoDepth(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("*", `<a class="product" href="/too-deep">x</a>`)
	s.page("/1", `<a class="next" href="/2">x</a><a class="product" href="/p/1">x</a><a href="/about">x</a>`)
	s.page("/2", `<a class="next" href="/3">x</a><a class="product" href="/p/2">x</a>`)
	s.page("/3", `<a class="product" href="/p/3">x</a>`)
	newProject(t, `seeds: [%s/1]
		politeness: {rate: unlimited, concurrency: 1}
		scope: {max_depth: 1}
		follow: [{css: a.next, paginate: true}, {css: a.product, priority: 1}]`, s.URL).run()
	var order []string
	for _, r := range s.requests() {
		order = append(order, r.Target)
	}
	equal(t, "order", order, []string{"/robots.txt", "/1", "/p/1", "/2", "/p/2", "/3", "/p/3"})
}

func TestPostSeedsPageByCursor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("/search", func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			Q      string
			Cursor int
		}
		if json.NewDecoder(r.Body).Decode(&asked) != nil || r.Method != http.MethodPost || r.Header.Get("Content-Type") != "application/json" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		next := []string{"1", "2", "null"}[asked.Cursor]
		reply(200, fmt.Sprintf(`{"items":[{"id":"%s%d"}],"next":%s}`, asked.Q, asked.Cursor, next), "Content-Type", "application/json")(w, r)
	})
	p := newProject(t, `seeds: [{url: %s/search, json: {q: boots}}, {url: %[1]s/search, method: POST, json: {q: clogs}}]
		follow: [{json: $.next, param: cursor, paginate: true}]
		records: [{type: item, each: {json: '$.items[*]'}, id: id, fields: {id: {json: $.id}}}]`, s.URL)
	p.run()
	equal(t, "records", ids(p.records()), []string{"boots0", "boots1", "boots2", "clogs0", "clogs1", "clogs2"})
	equal(t, "requests", len(s.targets()), 6)
}

func TestSeedColumnsAndCarriedValuesReachTheRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/mugs", `<li><a href="/go/1">Mug</a><b>9.50</b></li>`)
	s.handle("/go/1", reply(301, "", "Location", "/p/1"))
	s.page("/p/1", `<h1>Blue mug</h1>`)
	p := newProject(t, `seeds_file: urls.csv
		follow: [{each: li, css: a, carry: {listed: b}}]
		records: [{type: product, match: '^/p/', fields: {name: h1, listed: {seed: listed}, shelf: {seed: shelf}}}]`)
	p.write("urls.csv", "\ufeffOur shelves\r\n\r\nshelf;URL\r\nKüche;"+s.URL+"/mugs\r\nHall;not a url\r\n")
	p.run().says("urls.csv:5")
	equal(t, "fields", p.fields(), []map[string]any{{"name": "Blue mug", "listed": "9.50", "shelf": "Küche"}})
	p.do("why", s.URL+"/go/1").exits(0).prints(s.URL+"/p/1", s.URL+"/mugs", "listed = 9.50")
}

func TestPrivateHostsNeedToBeNamedOrAllowed(t *testing.T) {
	t.Parallel()
	s, inner := newSite(t), newSiteAt(t, "127.0.0.2:0")
	s.page("/", linking("Home"))
	s.handle("/robots.txt", reply(200, "Sitemap: "+inner.URL+"/sitemap.txt"))
	inner.handle("/sitemap.txt", reply(200, s.URL+"/listed", "Content-Type", "text/plain"))
	s.page("/listed", linking("Listed"))
	p := newProject(t, "seeds: [%s]\nsitemaps: [auto]", s.URL)
	p.run().says("private address")
	equal(t, "requests to the host that the file does not name", inner.served(), 0)
	p.do("why", inner.URL+"/sitemap.txt").exits(0).prints("allow_networks")
	p.crawl("seeds: [%s]\nsitemaps: [auto]\nscope: {allow_networks: [127.0.0.2/32]}", s.URL)
	p.run()
	equal(t, "requests", s.targets(), []string{"/", "/listed"})
}

// Go's server refuses this path before any handler, so the test reads the wire itself.
func TestStrayPercentInAPathIsRequestedAsWritten(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request := textproto.NewReader(bufio.NewReader(conn))
			line, _ := request.ReadLine()
			_, _ = request.ReadMIMEHeader()
			_, _ = fmt.Fprint(conn, "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n", linking(line, "/sale/50%-off?q=10%"))
			_ = conn.Close()
		}
	}()
	p := newProject(t, "seeds: [http://%s]", listener.Addr())
	p.run()
	equal(t, "request lines", p.fields(), []map[string]any{{"title": "GET / HTTP/1.1"}, {"title": "GET /sale/50%-off?q=10% HTTP/1.1"}})
}
