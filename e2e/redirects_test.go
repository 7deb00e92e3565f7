package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func (s *site) redirect(route string, status int, to string, headers ...string) {
	s.handle(route, reply(status, "", append(headers, "Location", to)...))
}

func TestPageWithSeveralAddressesIsOneRecord(t *testing.T) {
	t.Parallel()
	for _, status := range []int{301, 302, 303, 307, 308} {
		for _, links := range [][]string{{"/old"}, {"/old", "/older", "/new"}} {
			s := newSite(t)
			s.page("/", linking("Home", links...))
			s.redirect("/older", status, "/old")
			s.redirect("/old", status, "/new")
			s.page("/new", linking("New", "/", "/new"))
			p := newProject(t, "seeds: [%s]\npoliteness: {rate: unlimited, concurrency: 1}", s.URL)
			p.run()
			what := fmt.Sprint(status, links)
			equal(t, what+" records", ids(p.records()), []string{s.URL + "/", s.URL + "/new"})
			// The target of a temporary redirect is a URL of its own only once a link names it.
			if len(links) > 1 || status == 301 || status == 308 {
				equal(t, what+" downloads", len(s.asked("/new")), 1)
			}
			pages := p.pages()
			equal(t, what+" counts", p.status().Pages, pageCounts{Done: len(pages)})
		}
	}
}

func TestRedirectToASpellingOfItselfIsFollowed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Home", "/dir", "/item?b=1&a=2", "/track"))
	s.page("*", linking("Any"))
	s.redirect("/dir", 301, "/dir/")
	s.redirect("/item?b=1&a=2", 301, "/item?a=2&b=1")
	s.redirect("/track", 302, "/track?utm_source=x")
	s.page("/track?utm_source=x", linking("Any"))
	p := newProject(t, "seeds: [%s]", s.URL)
	p.run()
	equal(t, "records", len(p.records()), 4)
}

func TestCookieCheckByRedirectIsPassed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("/", reply(200, linking("Home", "/shop"), "Set-Cookie", "sid=old"))
	s.redirect("/consent", 302, "/shop", "Set-Cookie", "sid=new")
	s.handle("/shop", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Cookie") == "sid=new" {
			reply(200, linking("Shop"))(w, r)
		} else {
			http.Redirect(w, r, "/consent", http.StatusFound)
		}
	})
	p := newProject(t, "seeds: [%s]", s.URL)
	p.run()
	equal(t, "fields", p.fields(), []map[string]any{{"title": "Home"}, {"title": "Shop"}})
}

func TestRedirectsThatLeadNowhereFailByName(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	s.handle("/robots.txt", reply(200, "User-agent: *\nDisallow: /admin"))
	s.page("/", linking("Home", "/self", "/ping", "/on?n=0", "/out", "/hidden", "/app", "/bare", "/cart"))
	s.redirect("/self", 301, "/self")
	s.redirect("/ping", 302, "/pong")
	s.redirect("/pong", 302, "/ping")
	s.handle("/on", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, fmt.Sprint("/on?n=", number(r, "n")+1), http.StatusFound)
	})
	s.redirect("/out", 302, other.URL)
	s.redirect("/hidden", 302, "/admin")
	s.redirect("/app", 302, "market://details")
	s.handle("/bare", reply(302, ""))
	s.redirect("/cart", 302, "/checkout")
	p := newProject(t, "seeds: [%s]\nscope: {exclude: [checkout]}", s.URL)
	p.run()
	equal(t, "outcomes", p.outcomes(s), map[string]string{
		"/": "done", "/self": "failed: redirect loop", "/ping": "failed: redirect loop", "/on?n=0": "failed: redirect limit",
		"/out": "skipped: out of scope", "/hidden": "skipped: robots.txt", "/app": "failed: bad redirect", "/bare": "failed: HTTP 302",
		"/cart": "skipped: out of scope",
	})
	equal(t, "forbidden requests", other.served()+len(s.asked("/admin"))+len(s.asked("/checkout")), 0)
}

// outcomes gives each URL's state and reason, by its path on the site.
func (p *project) outcomes(s *site) map[string]string {
	p.t.Helper()
	found := map[string]string{}
	for _, page := range p.pages() {
		found[strings.TrimPrefix(page.URL, s.URL)] = strings.TrimSuffix(page.State+": "+page.Reason, ": ")
	}
	return found
}

func TestPermanentLoopIsAFailure(t *testing.T) {
	t.Parallel()
	for _, seeds := range []string{"%s/a", "%s/a, %[1]s/b"} {
		s := newSite(t)
		s.redirect("/a", 301, "/b")
		s.redirect("/b", 301, "/a")
		newProject(t, "seeds: ["+seeds+"]", s.URL).do("run").exits(1).says("redirect loop")
	}
}

func TestLoopBetweenHostsIsAFailure(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	s.redirect("/", 302, other.URL)
	other.redirect("/", 302, s.URL)
	p := newProject(t, "seeds: [%s]\nscope: {hosts: [127.0.0.1]}", s.URL)
	p.do("run").exits(1).says("redirect loop")
}

func TestSeedThatRedirectsToWWWIsCrawled(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.redirect("http://shop.example/", 301, "http://www.shop.example/")
	s.page("*", linking("Any", "/a"))
	p := newProject(t, "seeds: [http://shop.example]\nscope: {max_depth: 1, include: ['^/a']}\n%s", s.asProxy())
	p.run()
	equal(t, "records", ids(p.records()), []string{"http://www.shop.example/", "http://www.shop.example/a"})
}

func TestSeedThatLeavesTheSiteSaysWhereTo(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	s.redirect("/", 301, other.URL+"/home")
	newProject(t, "seeds: [%s]", s.URL).do("run").exits(1).says(other.URL+"/home", "scope.hosts")
}

func TestPostSurvivesOnlyTheRedirectsThatKeepIt(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]string{301: "GET ", 302: "GET ", 303: "GET ", 307: "POST q=1", 308: "POST q=1"} {
		s := newSite(t)
		s.redirect("/form", status, "/result")
		s.page("/result", linking("Result"))
		newProject(t, "seeds: [{url: %s/form, form: {q: 1}}]", s.URL).run()
		got := s.asked("/result")[0]
		equal(t, fmt.Sprint("after ", status), got.Method+" "+got.Body, want)
	}
}

func TestSecretHeaderNeverCrossesOrigins(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	s.page("/", linking("Home", "/out", other.URL+"/linked"))
	s.redirect("/out", 307, other.URL+"/landed")
	s.redirect("/robots.txt", 302, other.URL+"/robots.txt")
	other.page("*", linking("Other"))
	p := newProject(t, `seeds: [%s]
		scope: {hosts: [127.0.0.1]}
		user_agent: acme/1.0
		headers: {X-Api-Key: {secret: env:KEY}}`, s.URL)
	p.do("run").exits(1).oneLine().says("KEY")
	p.env = append(p.env, "KEY=sesame-1234")
	p.run()
	equal(t, "requests to the other origin", other.targets(), []string{"/landed", "/linked"})
	for server, key := range map[*site]string{s: "sesame-1234", other: ""} {
		for _, r := range server.requests() {
			equal(t, server.URL+r.Target, []string{r.Header.Get("X-Api-Key"), r.Header.Get("User-Agent")}, []string{key, "acme/1.0"})
		}
	}
}

func TestCookiesLastAcrossRunsAndStayInTheirGeo(t *testing.T) {
	t.Parallel()
	const odd = `prefs={"cur":"EUR"}; cart[id]=7; area=north east`
	s := newSite(t)
	s.page("*", linking("Any"))
	s.handle("/", func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Set-Cookie"] = strings.Split(odd+"; geo="+r.Header.Get("Accept-Language")[:2], "; ")
		reply(200, linking("Home", "/a"))(w, r)
	})
	p := newProject(t, "seeds: [%s]\ncookies: cookies.txt\n%s", s.URL, usAndDE)
	p.write("cookies.txt", "# Netscape HTTP Cookie File\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tgiven\tyes\n")
	p.run()
	p.do("add", s.URL+"/b").exits(0)
	p.run()
	later := append(s.asked("/a"), s.asked("/b")...)
	equal(t, "later requests", len(later), 4)
	for _, r := range later {
		want := odd + "; given=yes; geo=" + r.Header.Get("Accept-Language")[:2]
		equal(t, "cookies", sorted(strings.Split(r.Header.Get("Cookie"), "; ")), sorted(strings.Split(want, "; ")))
	}
}

func TestASitemapThatRedirectsIsNoPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("/old.xml", reply(301, "", "Location", "/new.xml"))
	s.handle("/new.xml", reply(200, "<urlset><url><loc>"+s.URL+"/only</loc></url></urlset>", "Content-Type", "application/xml"))
	s.page("/only", "<title>Only</title>")
	p := newProject(t, "sitemaps: [%s/old.xml]", s.URL)
	p.run()
	equal(t, "pages", p.status().Pages, pageCounts{Done: 1})
}
