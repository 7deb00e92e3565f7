package sessions

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/port/table"
)

func (f *fixture) storedJar(s *Session) *table.Row[savedJar] {
	row, err := s.store.jars.One(f.t.Context(), s.jarKey)
	f.must(err)
	return row
}

func TestCookiesAreStoredEncryptedAndExpire(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		jar := f.storedJar(f.logIn(f.open(0))).Value
		if len(jar.Cookies) == 0 || bytes.Contains(jar.Cookies, []byte("session-number")) {
			t.Errorf("stored %q", jar.Cookies)
		}
		same(t, "time to live", jar.Expiry(), time.Now().Add(keepCookies).Unix())
		same(t, "cookie in another worker", f.cookie(f.open(0)), "sid=session-number-1")
		time.Sleep(keepCookies + time.Second)
		s := f.open(0)
		same(t, "needs a login", s.NeedsLogin(s.Login()), true)
	})
}

func TestAJarOpensForItsOwnShardAndSecretOnly(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		us, de := f.logIn(f.open(0)), f.open(1)
		_, err := de.store.jars.Put(t.Context(), &table.Row[savedJar]{Key: de.jarKey, Value: f.storedJar(us).Value})
		f.must(err)
		same(t, "cookie of a copied jar", f.cookie(f.open(1)), "")
		f.secrets["env:FIRST"] = `{"username":"someone else","password":"other"}`
		same(t, "cookie after the secret changed", f.cookie(f.open(0)), "")
	})
}

func TestBatchesMergeTheirCookiesButAnOldLoginSpoilsNoNewOne(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		a, b, late := f.logIn(f.open(0)), f.open(0), f.open(0)
		f.setCookie(a.Login().Jar, "a=1")
		f.setCookie(b.Login().Jar, "b=2")
		f.must(a.Close(t.Context()))
		f.must(b.Close(t.Context()))
		same(t, "merged", f.cookie(f.open(0)), "sid=session-number-1; a=1; b=2")
		f.logIn(f.open(0))
		f.setCookie(late.Login().Jar, "sid=logged-out")
		f.must(late.Close(t.Context()))
		same(t, "after a new login", f.cookie(f.open(0)), "sid=session-number-2")
	})
}

func TestPagesLoseSecretsAndSessionCookiesButNothingElse(t *testing.T) {
	inBubble(t, `headers: {Authorization: {secret: "env:KEY"}}`, func(t *testing.T, f *fixture) {
		f.secrets["env:KEY"] = "Bearer key-0123\n"
		f.secrets["env:FIRST"] = `{"username":"ann","password":"sunshine","proxy":"http://u:p@ss#/%31x@proxy.example:8080"}`
		s := f.logIn(f.open(0))
		f.setCookie(s.Login().Jar, "sid=session-rotated-3")
		s.Saw(http.Header{"Cookie": {"a=1; sid=session-number-1"}}, http.Header{"Set-Cookie": {"sid=session-rotated-2; Path=/"}})
		f.setCookie(s.Login().Jar, "last_viewed=SKU-1234567890")
		got := s.Mask([]byte("sunshine key-0123 p@ss#/1x dTpwQHNzIy8xeA== session-number-1 session-rotated-2 ann SKU-1234567890"))
		same(t, "page", string(got), "REDACTED REDACTED REDACTED REDACTED REDACTED REDACTED ann SKU-1234567890")
		same(t, "cookies for the archive to mask", len(s.CookieValues()), 1)
	})
}

func TestARandomCookieOfTheLoginIsMaskedWhateverItsName(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		s := f.open(0)
		_, err := s.Renew(t.Context(), s.Login(), func(_ context.Context, login *Login) (string, error) {
			jar := login.Jar
			for _, cookie := range []string{"m=9f86d081884c7d659a2f", "auth_return=/products/mugs", "store=www.shop.example"} {
				f.setCookie(jar, cookie)
			}
			return "", nil
		})
		f.must(err)
		got := f.open(0).Mask([]byte("9f86d081884c7d659a2f https://www.shop.example/products/mugs"))
		same(t, "page", string(got), "REDACTED https://www.shop.example/products/mugs")
	})
}

func TestAFloodOfCookiesSparesTheLoginAndTheFilesOwn(t *testing.T) {
	inBubble(t, "cookies: {currency: EUR}", func(t *testing.T, f *fixture) {
		f.crawl.Shards[0].CookiesFile = "shop.example\tFALSE\t/\tFALSE\t0\tconsent\tyes\n"
		s := f.logIn(f.open(0))
		for batch := range 3 {
			for page := range 150 {
				f.setCookie(s.Login().Jar, fmt.Sprintf("%d-%d=%s; HttpOnly", batch, page, strings.Repeat("v", 100)))
			}
			f.must(s.Close(t.Context()))
			s = f.open(0)
			if got := f.cookie(s); len(got) > 8000 || !strings.HasPrefix(got, "consent=yes; currency=EUR; sid=session-number-1; ") {
				t.Fatalf("after batch %d the header has %d bytes: %.80s", batch, len(got), got)
			}
		}
	})
}

func TestEveryCookieOfALoginIsSentHoweverLarge(t *testing.T) {
	inBubble(t, "", func(t *testing.T, f *fixture) {
		s, during := f.open(0), ""
		_, err := s.Renew(t.Context(), s.Login(), func(_ context.Context, login *Login) (string, error) {
			jar := login.Jar
			for part := range 4 {
				f.setCookie(jar, fmt.Sprintf("auth%d=%s", part, strings.Repeat("v", 3000)))
			}
			during = jar.Header(f.home, time.Now())
			return "", nil
		})
		f.must(err)
		same(t, "cookies sent while logging in", strings.Count(during, "auth"), 4)
		same(t, "cookies sent by a later batch", strings.Count(f.cookie(f.open(0)), "auth"), 4)
	})
}
