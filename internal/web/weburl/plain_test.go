package weburl

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// checkLink holds the fast path against the library, and reports whether the fast path took the link.
func checkLink(t *testing.T, base URL, ref string) (plain bool) {
	t.Helper()
	got, err := base.Resolve(ref, nil)
	want, wantErr := base.resolveStandard(trim(ref), nil)
	if got != want || (err == nil) != (wantErr == nil) {
		t.Fatalf("%q on %s is %#v, %v; the library has %#v, %v", ref, base, got, err, want, wantErr)
	}
	if err != nil {
		return false
	}
	if again := mustParse(t, got.String()); again.String() != got.String() {
		t.Fatalf("%s is read back as %s", got, again)
	}
	if key := got.Key(); !strings.HasPrefix(key, "/") || len(key) > len(got.Target()) {
		t.Fatalf("the key of %s is %q", got, key)
	}
	_, plain = base.resolvePlain(trim(ref))
	return plain
}

func TestFastPathAgreesWithTheLibrary(t *testing.T) {
	bases := []URL{{}, mustParse(t, "http://a.example"), mustParse(t, "https://u:p@a.example:8443/x//y/z.html?q=/a/b")}
	starts := strings.Split("|/|//|http://|https://|http://a.example|https://127.0.0.1|../|./|?|http:|tel:", "|")
	pieces := strings.Split("a b.c Z 0 1 255 0x xn-- - _ / / / . .. ../ %2e %2E %41 % ? & = # : :80 :443 :8080 :65536 @ ; ' ^ | [ ] \\ { ` \" é \t", " ")
	pieces = append(pieces, " ")
	random := rand.New(rand.NewPCG(1, 2))
	const links = 60_000
	plain := 0
	for range links {
		ref := starts[random.IntN(len(starts))]
		for range random.IntN(7) {
			ref += pieces[random.IntN(len(pieces))]
		}
		if checkLink(t, bases[random.IntN(len(bases))], ref) {
			plain++
		}
	}
	if plain < links/10 {
		t.Errorf("only %d of %d links took the fast path", plain, links)
	}
}

func FuzzResolve(f *testing.F) {
	for _, ref := range []string{"../a?b=1#c", "//b.example:81/%2e/", "http://1.2.3.4", "https://u:p@[::1]/é?é", "x;jsessionid=1?b=%41&a="} {
		f.Add("http://a.example/x/y?z", ref)
	}
	f.Fuzz(func(t *testing.T, base, ref string) {
		u, _ := Parse(base)
		checkLink(t, u, ref)
	})
}

func TestPlainLinksCostOneAllocation(t *testing.T) {
	base := mustParse(t, "https://shop.example/list/shoes/")
	for _, ref := range []string{"https://shop.example/p/1", "/p/1?a=1&b=%2F", "../boots.html#top"} {
		if n := testing.AllocsPerRun(10, func() { u, _ := base.Resolve(ref, nil); _ = u.Key() }); n > 1 {
			t.Errorf("%s took %v allocations", ref, n)
		}
	}
}

func BenchmarkResolveAndKey(b *testing.B) {
	base := mustParse(b, "https://shop.example/list/shoes/")
	for name, resolve := range map[string]func(string) (URL, error){
		"plain":   func(ref string) (URL, error) { return base.Resolve(ref, nil) },
		"library": func(ref string) (URL, error) { return base.resolveStandard(ref, nil) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				u, _ := resolve("/p/12345-blue-mug?color=blue")
				u.Key()
			}
		})
	}
}
