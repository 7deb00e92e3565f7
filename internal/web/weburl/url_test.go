package weburl

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
)

func mustParse(t testing.TB, s string) URL {
	t.Helper()
	u, err := Parse(s)
	if err != nil {
		t.Fatalf("Parse(%q): %v", s, err)
	}
	return u
}

func TestLinksResolveAsInABrowser(t *testing.T) {
	base := mustParse(t, "https://shop.example/a/b/?x=1")
	for ref, want := range map[string]string{
		"item?id=7":                            "/a/b/item?id=7",
		"../../../up":                          "/up",
		"./c/../%2E%2e/d":                      "/a/d",
		"":                                     "/a/b/?x=1",
		"?":                                    "/a/b/?",
		" \n/p/\t1 ":                           "/p/1",
		`\p\1`:                                 "/p/1",
		"/sale/50%-off?q=10%":                  "/sale/50%-off?q=10%",
		"/a%2Fb":                               "/a%2Fb",
		"/p/c%23#a":                            "/p/c%23",
		"/a^b #top":                            "/a%5Eb%20",
		"/index.php?/cat/7/&print&b=2;c=3&a=1": "/index.php?/cat/7/&print&b=2;c=3&a=1",
		"../caf\xc3\xa9?q=a b":                 "/a/caf%C3%A9?q=a%20b",
		"/caf\xe9?q=\xe9":                      "/caf%E9?q=%E9",
		"HTTPS://SHOP.example:443":             "/",
		"//shop.example//double":               "//double",
	} {
		if got, err := base.Resolve(ref, nil); err != nil || got.String() != "https://shop.example"+want {
			t.Errorf("Resolve(%q) = %s, %v; want %s", ref, got, err, want)
		}
	}
}

func TestOnlyTheQueryIsInThePagesEncoding(t *testing.T) {
	for _, c := range []struct {
		enc       encoding.Encoding
		ref, want string
	}{
		{charmap.Windows1251, "/чай?q=чай", "/%D1%87%D0%B0%D0%B9?q=%F7%E0%E9"},
		{charmap.Windows1251, "/?q=é#чай", "/?q=%26%23233%3B"},
		{japanese.ShiftJIS, "/?q=表", `/?q=%95\`},
	} {
		if got, err := mustParse(t, "http://a.example").Resolve(c.ref, c.enc); err != nil || got.Target() != c.want {
			t.Errorf("Resolve(%q, %v) = %s, %v; want %s", c.ref, c.enc, got, err, c.want)
		}
	}
}

func TestSpellingsOfAHostAreOneHost(t *testing.T) {
	for spelling, want := range map[string]string{
		"Größe.example.com": "xn--gre-6ka8i.example.com", "XN--gre-6ka8i.example.com": "xn--gre-6ka8i.example.com",
		"XN--.example": "xn--.example", "0x7f.1": "127.0.0.1", "2130706433:080": "127.0.0.1", "[0:0::1]:81": "[::1]:81",
	} {
		if got := mustParse(t, "http://"+spelling).Host(); got != want {
			t.Errorf("the host of %s is %s, want %s", spelling, got, want)
		}
	}
}

func TestPartsLeaveOutCredentialsAndFragment(t *testing.T) {
	parts := func(u URL) []string {
		return []string{u.String(), u.Scheme(), u.Host(), u.Hostname(), u.Port(), u.Origin(), u.Path(), u.Query(), u.Target(), u.Key()}
	}
	u := mustParse(t, "https://me:pw@[::1]:8443/p?a=1#top")
	want := []string{"https://[::1]:8443/p?a=1", "https", "[::1]:8443", "::1", "8443", "https://[::1]:8443", "/p", "a=1", "/p?a=1", "/p?a=1"}
	if !slices.Equal(parts(u), want) || !u.HadCredentials() {
		t.Errorf("parts = %q, credentials = %v", parts(u), u.HadCredentials())
	}
	if got := strings.Join(parts(URL{}), ""); got != "" {
		t.Errorf("the zero URL has parts: %q", got)
	}
}

func TestRefusalsNameTheCauseAndQuoteNothing(t *testing.T) {
	for s, want := range map[string]error{
		"mailto:s3cret@a.example": ErrScheme, "git+ssh://s3cret/": ErrScheme, "s3cret.example/p": ErrInvalid,
		"http://u:s3cret@/": ErrInvalid, "http://u:s3cret/": ErrInvalid, "http://u:s3cret@a b/": ErrInvalid,
		"http://a.example/" + strings.Repeat("x", MaxLength):   ErrTooLong,
		"http://a.example/" + strings.Repeat("é", MaxLength/4): ErrTooLong,
	} {
		if _, err := Parse(s); !errors.Is(err, want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("Parse(%.40q) failed with %v, want %v", s, err, want)
		}
	}
}

func TestWithParamLeavesOtherParametersAsLinked(t *testing.T) {
	for target, want := range map[string]string{
		"/api":                              "/api?page%5Bat%5D=a%26b+%23",
		"/api?q=10%&page[at]=1&x":           "/api?q=10%&page%5Bat%5D=a%26b+%23&x",
		"/api?page%5bat%5d=1&z=&page[at]=2": "/api?page%5Bat%5D=a%26b+%23&z=",
	} {
		if got := mustParse(t, "http://a.example"+target).WithParam("page[at]", "a&b #"); got.Target() != want {
			t.Errorf("WithParam on %s = %s, want %s", target, got, want)
		}
	}
	if got := mustParse(t, "http://a.example").WithParam("c", strings.Repeat("x", MaxLength)); !got.IsZero() {
		t.Error("WithParam made a URL past the limit")
	}
}

func TestURLSurvivesJSON(t *testing.T) {
	want := []URL{mustParse(t, "http://a.example/50%?q=1&r"), {}}
	data, _ := json.Marshal(want)
	var got []URL
	if err := json.Unmarshal(data, &got); err != nil || !slices.Equal(got, want) {
		t.Errorf("%s came back as %v, %v", data, got, err)
	}
}
