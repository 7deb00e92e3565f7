package weburl

import "testing"

func TestKeyIsOneForEverySpellingOfAPage(t *testing.T) {
	for target, want := range map[string]string{
		"/item;jsessionid=0A1B.node2?id=7&utm_source=x": "/item?id=7",
		"/a;JSESSIONID=1;v=2/b":                         "/a;v=2/b",
		"/(S(abcdefghijklmnopqrstuvwx))/p.aspx":         "/p.aspx",
		"/p?PHPSESSID=1&gclid=2&fbclid&UTM_Medium=3":    "/p",
		"/p?session_id=0123456789abcdef0123":            "/p",
		"/p?":                                           "/p",
		"/p?b=2&&a=9&a=1&":                              "/p?a=9&a=1&b=2",
		"/%7euser/%41%2f%c3%a9?q=%2d%2b":                "/~user/A%2F%C3%A9?q=-%2B",
	} {
		if got := mustParse(t, "http://a.example"+target).Key(); got != want {
			t.Errorf("the key of %s is %s, want %s", target, got, want)
		}
	}
}

func TestKeyKeepsWhatMaySelectContent(t *testing.T) {
	for _, target := range []string{
		"/p?id=1&ref=2&session_id=12&sid=3&source=4", "/index.php?/cat/7/&print&b=2;c=3&a=1", "/p?z&a", "/p?a[z]=1&a[b]=2",
		"/p?utm_source=x;id=7", "/sale/50%-off?q=10%", "/%%34%31", "/P/", "//p", "/p;color=red", "/(Sale)/p",
	} {
		if got := mustParse(t, "http://a.example"+target).Key(); got != target {
			t.Errorf("the key of %s is %s", target, got)
		}
	}
}

func TestCanonicalDropsOnlySessionAndTrackingIDs(t *testing.T) {
	got := mustParse(t, "http://a.example/%7ep;jsessionid=1?z=1&utm_term=x&a=%2f").Canonical()
	if want := "http://a.example/%7ep?z=1&a=%2f"; got != want {
		t.Errorf("Canonical = %s, want %s", got, want)
	}
}
