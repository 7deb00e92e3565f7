package scope_test

import (
	"strings"
	"testing"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/crawl/scope"
	"trawl/internal/web/weburl"
)

func scopeOf(t *testing.T, text string) *scope.Scope {
	t.Helper()
	c, err := new(crawlfile.Loader).Parse("test.yaml", []byte("name: test\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return scope.New(c, &c.Shards[0])
}

func address(t *testing.T, raw string) weburl.URL {
	t.Helper()
	u, err := weburl.Parse(raw)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestHostsInScope(t *testing.T) {
	for _, c := range []struct{ file, in, out string }{
		{"seeds: [https://shop.example]", "shop.example www.shop.example", "m.shop.example myshop.example shop.example.evil.example"},
		{"seeds: [https://www.shop.example]", "shop.example", "www.www.shop.example"},
		{"seeds: ['http://[::1]:8080']", "[::1]:8080", "[::1] [::1]:8081"},
		{"sitemaps: [https://shop.example/map.xml]", "shop.example", "other.example"},
		{"seeds: [a.example]\nscope: {hosts: [a.example, 'b.example:8080']}", "a.example:81 b.example:8080", "www.a.example b.example"},
		{"seeds: [a.example]\nscope: {hosts: ['*.a.example']}", "a.example x.y.a.example x.a.example:81", "xa.example"},
	} {
		s := scopeOf(t, c.file)
		for hosts, want := range map[string]bool{c.in: true, c.out: false} {
			for host := range strings.FieldsSeq(hosts) {
				if s.Allows(address(t, "http://"+host)) != want {
					t.Errorf("with %q, Allows(%s) is not %t", c.file, host, want)
				}
			}
		}
	}
}

func TestSeedsAreBoundByFewerRulesThanLinks(t *testing.T) {
	s := scopeOf(t, "seeds: [a.example]\nscope: {include: ['^/p/'], exclude: ['[?&]sort=']}")
	for url, want := range map[string][3]string{
		"http://a.example/p/1":        {},
		"http://a.example/":           {scope.Link: "scope.include"},
		"http://a.example/p/1?sort=1": {scope.Link: "scope.exclude", scope.SeedRedirect: "scope.exclude"},
		"http://b.example/p/1":        {"scope.hosts", "scope.hosts", "scope.hosts"},
	} {
		for standing, rule := range want {
			if got := s.Refusal(address(t, url), scope.Standing(standing)); !strings.Contains(got, rule) || (got == "") != (rule == "") {
				t.Errorf("%s with standing %d: got %q, want %q", url, standing, got, rule)
			}
		}
	}
}

func TestOnlyTheSeedsOriginsAreTrustedWithSecrets(t *testing.T) {
	s := scopeOf(t, "seeds: [https://a.example, http://b.example]\nsitemaps: [https://cdn.example/map.xml]")
	for url, want := range map[string]bool{
		"https://a.example/p": true, "http://b.example": true, "https://b.example": true,
		"http://a.example": false, "https://a.example:8443": false, "https://www.a.example": false, "https://cdn.example": false,
	} {
		if s.Trusts(address(t, url)) != want {
			t.Errorf("Trusts(%s) is not %t", url, want)
		}
	}
}

func TestAWildcardNamesNoHost(t *testing.T) {
	s := scopeOf(t, "seeds: [a.example]\nscope: {hosts: [a.example, 'b.example:81', '*.c.example']}")
	for host, want := range map[string]bool{"a.example": true, "b.example": true, "x.c.example": false, "www.a.example": false} {
		if s.Names(host) != want {
			t.Errorf("Names(%s) is not %t", host, want)
		}
	}
}
