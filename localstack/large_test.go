package localstack_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"trawl/internal/testing/emulator/lambdas"
)

func fullSize() bool { return os.Getenv("TRAWL_TEST_LARGE") == "1" }

// scaled is a tenth of n unless TRAWL_TEST_LARGE=1: the emulator takes minutes over the whole.
func scaled(n int) int {
	if fullSize() {
		return n
	}
	return n / 10
}

// items repeats a format for the paths /item/0 to /item/n-1.
func items(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, fmt.Sprintf("/item/%d", i))
	}
	return text.String()
}

// slowCrawl fetches few of the pages that it admits.
const slowCrawl = "name: large\npoliteness: {rate: 1}\n" + onLoopback

func TestLargeSitemapIsAdmitted(t *testing.T) {
	t.Parallel()
	n := scaled(50_000)
	site := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/sitemap.xml" {
			fmt.Fprint(w, titled(r.URL.Path))
			return
		}
		fmt.Fprint(w, `<?xml version="1.0" encoding="UTF-8"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`,
			items(n, "<url><loc>http://"+r.Host+"%s</loc></url>"), "</urlset>")
	}))
	admitAll(t, slowCrawl+"sitemaps: ["+site+"/sitemap.xml]\n", n)
}

func TestLargeSeedFileIsAdmitted(t *testing.T) {
	t.Parallel()
	n := scaled(100_000)
	seeds := writeFile(t, "seeds.txt", items(n, servePages(t, titled)+"%s\n"))
	admitAll(t, slowCrawl+fmt.Sprintf("seeds_file: %q\n", seeds), n)
}

func TestTenThousandLinksOfOnePageAreAdmitted(t *testing.T) {
	t.Parallel()
	const n = 10_000
	site := servePages(t, func(path string) string {
		if path == "/" {
			return titled(path) + items(n, `<a href="%s">item</a>`)
		}
		return titled(path)
	})
	admitAll(t, slowCrawl+"seeds: ["+site+"/]\n", n)
}

// admitAll checks that n items enter the frontier with no invocation failed or timed
// out, and with no request refused for its size.
func admitAll(t *testing.T, crawlFile string, n int) {
	r := newRig(t, crawlFile, lambdas.Setup{})
	began := time.Now()
	r.start()
	r.await(fmt.Sprintf("%d URLs to be counted", n), func() bool { return r.pages().total() >= n })
	r.await(fmt.Sprintf("%d URLs to be listed", n), func() bool { return admitted(r) == n })
	took := time.Since(began)
	r.await("the items to be handed out", func() bool { p := r.pages(); return p.InFlight+p.Done > 1 })

	for _, call := range r.gateway.Calls() {
		// A refused condition is the only 400 that is part of the protocol.
		conditional := call.Refusal == "ConditionalCheckFailedException"
		if call.Caller.Function != "" && call.Status != http.StatusOK && !conditional {
			t.Fatalf("%s on %v was refused: %d %s", call.Operation, call.Resources, call.Status, call.Refusal)
		}
	}
	for _, queue := range []string{lambdas.FetchQueue, lambdas.StoreQueue} {
		if !r.empty(queue + lambdas.Dead) {
			t.Errorf("%s has dead letters", queue)
		}
	}
	longest := map[string]time.Duration{}
	for _, invocation := range r.region.Invocations() {
		longest[invocation.Function] = max(longest[invocation.Function], invocation.Took.Round(100*time.Millisecond))
	}
	t.Logf("%d URLs in %v for %d write units; longest invocations: %v", n, took.Round(time.Second), r.wire.Writes(), longest)
}

func admitted(r *rig) int {
	urls := map[string]bool{}
	for _, page := range decodeLines[struct{ URL string }](r.t, r.trawl("export", "--pages")) {
		if strings.Contains(page.URL, "/item/") {
			urls[page.URL] = true
		}
	}
	return len(urls)
}
