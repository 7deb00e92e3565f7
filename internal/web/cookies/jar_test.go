package cookies

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/web/weburl"
)

var now = time.Date(2030, 6, 1, 12, 0, 0, 0, time.UTC)

const shop = "https://www.shop.co.uk/a/b"

func at(s string) weburl.URL {
	u, err := weburl.Parse(s)
	if err != nil {
		panic(err)
	}
	return u
}

func set(lines ...string) http.Header { return http.Header{"Set-Cookie": lines} }

// reload passes the jar through JSON, as the next batch would find it.
func reload(t *testing.T, j *Jar) *Jar {
	t.Helper()
	data, err := json.Marshal(j.All(now))
	var saved []Cookie
	if err != nil || len(data) > MaxSiteBytes || json.Unmarshal(data, &saved) != nil {
		t.Fatalf("stored %d bytes, %v", len(data), err)
	}
	return New(saved)
}

func TestCookiesGoBackWhereABrowserSendsThem(t *testing.T) {
	for _, c := range []struct{ from, lines, to, want string }{
		{lines: `prefs={"cur":"EUR"}|cart[id]=7|area=north east`, want: `prefs={"cur":"EUR"}; cart[id]=7; area=north east`},
		{lines: "q=\"a\"| e = |bare|n\xe4me=M\xfcller", want: "q=\"a\"; e=; bare; n\xe4me=M\xfcller"},
		{lines: "sid=old|x=1|sid=new", want: "sid=new; x=1"},
		{lines: "sid=old|sid=new; Domain=www.shop.co.uk", want: "sid=new"},
		{lines: "a=1; Path=/|b=2; Path=/a/b|c=3; Path=/a/b/c|d=4; Path=x", want: "b=2; d=4; a=1"},
		{lines: "a=1", to: "https://www.shop.co.uk/ab"},
		{lines: "a=1|b=2; Domain=.SHOP.co.uk", to: "https://x.www.shop.co.uk:8443/a", want: "b=2"},
		{lines: "a=1; Domain=co.uk|b=2; Domain=other.co.uk|c=3; Domain=hop.co.uk|d=4; Domain=x.www.shop.co.uk"},
		{lines: "a=1; Domain=shop.co.uk", to: "https://myshop.co.uk/a"},
		{from: "http://10.0.0.1/", lines: "a=1|b=2; Domain=10.0.0.1|c=3; Domain=0.0.1", want: "a=1; b=2"},
		{from: "http://localhost/", lines: "a=1; Domain=localhost", want: "a=1"},
		{lines: "a=1; Secure|b=2", to: "http://www.shop.co.uk/a", want: "b=2"},
		{lines: "a=1|b=2|a=; Max-Age=0|b=; Expires=Thu, 01-Jan-70 00:00:00 GMT"},
		{lines: "a=1; Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT|b=2; Max-Age=soon|c=3; Max-Age=99999999999999999999", want: "a=1; b=2; c=3"},
		{lines: "a=\x01|=|b=" + strings.Repeat("x", MaxCookieBytes)},
	} {
		j, from := New(nil), cmp.Or(c.from, shop)
		j.Receive(at(from), set(strings.Split(c.lines, "|")...), now)
		if got := reload(t, j).Header(at(cmp.Or(c.to, from)), now); got != c.want {
			t.Errorf("after %.80q the header is %q, want %q", c.lines, got, c.want)
		}
	}
}

func TestCookieExpires(t *testing.T) {
	j := New(nil)
	j.Receive(at(shop), set("a=1; Max-Age=60", "b=2; Expires=Sat, 01 Jun 2030 12:05:00 GMT", "c=3"), now)
	for after, want := range map[time.Duration]string{time.Second: "a=1; b=2; c=3", time.Minute: "b=2; c=3", time.Hour: "c=3"} {
		if got := j.Header(at(shop), now.Add(after)); got != want {
			t.Errorf("after %s the header is %q, want %q", after, got, want)
		}
	}
}

func TestDatesAreReadInAnyOrder(t *testing.T) {
	for text, valid := range map[string]bool{
		"Sat, 01 Jun 2030 12:00:00 GMT": true, "Saturday, 01-Jun-30 12:0:0 UTC": true, "Sat Jun  1 12:00:00 2030": true, "2030 JUNE 1st 12:00:00": true,
		"31 Jun 2030 12:00:00": false, "01 Jun 2030": false, "01 Jun 2030 12:60:00": false, "01 Jun 1600 12:00:00": false, "0": false,
	} {
		if got, ok := parseDate(text); ok != valid || (ok && !got.Equal(now)) {
			t.Errorf("parseDate(%q) = %s, %v", text, got, ok)
		}
	}
}

func TestSlidingExpiryIsNoChangeUntilItMatters(t *testing.T) {
	j := New(nil)
	for _, step := range []struct {
		after   time.Duration
		line    string
		changed bool
	}{
		{0, "a=1; Max-Age=3600", true}, {time.Minute, "a=1; Max-Age=3600", false}, {10 * time.Minute, "a=1; Max-Age=3600", true},
		{10 * time.Minute, "a=2", true}, {time.Hour, "a=2", false}, {time.Hour, "absent=; Max-Age=0", false}, {time.Hour, "a=; Max-Age=0", true},
	} {
		changed := j.Receive(at(shop), set(step.line), now.Add(step.after))
		if changes := j.Changes(); changed != step.changed || (len(changes) == 1) != step.changed {
			t.Errorf("%q after %s: changed = %v, with %v", step.line, step.after, changed, changes)
		}
	}
}

func TestMergeKeepsWhatAnotherWorkerChanged(t *testing.T) {
	first := New(nil)
	first.Receive(at(shop), set("a=1", "b=1", "c=1"), now)
	saved := first.All(now)
	one, other := New(saved), New(saved)
	one.Receive(at(shop), set("a=2", "d=2"), now)
	other.Receive(at(shop), set("b=; Max-Age=0"), now)
	merged := Merge(Merge(saved, one.Changes(), now), other.Changes(), now)
	if got := New(merged).Header(at(shop), now); got != "a=2; c=1; d=2" {
		t.Errorf("the header is %q", got)
	}
}

func TestFixedCookieGivesWayToTheSites(t *testing.T) {
	for _, u := range []weburl.URL{at(shop), at("http://127.0.0.1:8080/a/b"), at("http://[::1]/a/b")} {
		for _, line := range []string{"cur=USD", "cur=USD; Path=/", "cur=USD; Path=/; Domain=" + Site(u.Hostname())} {
			fixed := Fixed(Site(u.Hostname()), "cur", "EUR")
			j := New([]Cookie{fixed})
			before := j.Header(u, now)
			j.Receive(u, set(line), now)
			nextBatch := New(append(Merge(nil, j.Changes(), now), fixed))
			if got := []string{before, j.Header(u, now), nextBatch.Header(u, now)}; !slices.Equal(got, []string{"cur=EUR", "cur=USD", "cur=USD"}) {
				t.Errorf("%q from %s: the headers are %q", line, u, got)
			}
		}
	}
}

func TestFloodOfCookiesFitsAnItemAndSparesTheLogin(t *testing.T) {
	for _, value := range []string{"1", strings.Repeat("<", 4000)} {
		j := New(nil)
		j.Receive(at(shop), set("sid=1; HttpOnly"), now)
		var workers sync.WaitGroup
		for i := range 300 {
			workers.Go(func() { j.Receive(at(shop), set(fmt.Sprintf("c%d=%s", i, value)), now) })
		}
		workers.Wait()
		if all := reload(t, j).All(now); len(all) > MaxPerSite || len(all) < 2 || all[0].Name != "sid" {
			t.Errorf("the jar kept %d cookies, first %q", len(all), all[0].Name)
		}
	}
}

func FuzzReceive(f *testing.F) {
	f.Add("a=\xff; Domain=.shop.co.uk; Path=/a; Expires=Sat, 01 Jun 2031 12:00:00 GMT; Secure", "a; Max-Age=-1; Domain=co.uk")
	f.Fuzz(func(t *testing.T, first, second string) {
		j := New(nil)
		j.Receive(at(shop), set(first, second), now)
		header := j.Header(at(shop), now)
		if strings.ContainsAny(header, "\r\n\x00") || j.Header(at("https://other.co.uk/a/b"), now) != "" {
			t.Fatalf("a cookie escaped: %q", header)
		}
		for _, next := range []*Jar{reload(t, j), New(Merge(nil, j.Changes(), now))} {
			got, want := strings.Split(next.Header(at(shop), now), "; "), strings.Split(header, "; ")
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Fatalf("%q is stored as %q", want, got)
			}
		}
	})
}
