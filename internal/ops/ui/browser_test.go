package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// hostile tries to leave an attribute, an SVG title and an element.
const hostile = `"'></title></svg><img src=x onerror="window.ran=1"><script>window.ran=1</script>&amp;#{{.}}`

// tab is the page, open in headless Chromium.
type tab struct {
	t      *testing.T
	ctx    context.Context
	server *httptest.Server
}

func openTab(t *testing.T, f *fixture) *tab {
	t.Helper()
	server := httptest.NewServer(f.server)
	t.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	t.Cleanup(cancel)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if path := os.Getenv("TRAWL_CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.Navigate(server.URL)); err != nil {
		t.Fatalf("open the page: %v; this test needs Chromium (on Debian, apt install chromium) on PATH or in TRAWL_CHROMIUM", err)
	}
	return &tab{t, ctx, server}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// await waits for an expression to have a value. It may throw until then.
func (b *tab) await(expression, want string) {
	b.t.Helper()
	var got string
	var err error
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && got == want {
			return
		}
	}
	b.t.Fatalf("%s is %q, want %q", expression, cmp.Or(got, fmt.Sprint(err)), want)
}

func TestPageFollowsTheCrawlWithoutDisturbingTyping(t *testing.T) {
	f := newFixture(t, shopPage, 50*time.Millisecond)
	b := openTab(t, f)
	b.await(`document.querySelector(".empty code").innerText`, "trawl run shop.yaml")
	b.await(`document.querySelector("#record").checkVisibility()`, "false")

	f.run()
	b.await(`document.querySelector("#done").innerText`, "3")
	b.do(chromedp.SendKeys("input", "B"))
	if err := f.Control.SetPaused(t.Context(), true); err != nil {
		t.Fatal(err)
	}
	b.await(`document.querySelector("header .pill").innerText`, "paused")
	b.await(`document.activeElement.value`, "B")
	b.do(chromedp.KeyEvent("2\r"))
	b.await(`location.search + " " + document.querySelector("h3 bdi").innerText`, "?id=B2 B2")
	b.await(`document.querySelectorAll(".series").length`, "3")

	b.await(`document.querySelector("#offline").checkVisibility()`, "false")
	b.server.Close()
	b.await(`document.querySelector("#offline").checkVisibility()`, "true")
}

func TestScrapedTextStaysTextInTheBrowser(t *testing.T) {
	escaped := html.EscapeString(hostile)
	f := newFixture(t, fmt.Sprintf(`<article data-sku="%s"><h2>%[1]s</h2><b>2.00</b><i>%[1]s</i></article>`, escaped), 50*time.Millisecond)
	fields, err := json.Marshal(map[string]any{"name": "\u202e" + strings.Repeat("W", 5000), "price": 1, "currency": hostile})
	if err != nil {
		t.Fatal(err)
	}
	f.merge(sighting{us, 1, hostile, "javascript:window.ran=1", string(fields)},
		sighting{de, 1, hostile, "https://shop.example/" + hostile, string(fields)},
		sighting{fr, 1, hostile, "data:text/html," + hostile, string(fields)})
	f.run()

	b := openTab(t, f)
	b.do(chromedp.Navigate(b.server.URL + recordLink(hostile, hostile)))
	// What a refresh inserts is checked too.
	b.await(`(document.querySelector("#history").dataset.old = "yes")`, "yes")
	b.await(`document.querySelector("#history").dataset.old`, "undefined")

	b.await(`document.querySelector("input").value`, hostile)
	b.await(`new URL(document.querySelector("#examples a").href).searchParams.get("id")`, hostile)
	b.await(`document.querySelector("h3").textContent`, hostile+" product · "+hostile)
	b.await(`document.querySelector(".series title").textContent`, "de · 2020-01-01 00:00 · 1 "+hostile)
	b.await(`document.querySelectorAll("main img, main script, [onerror]").length`, "0")
	b.await(`[...new Set([...document.links].map(a => a.protocol))].sort()`, "http:,https:")
	b.await(`document.body.textContent.includes("\u202e")`, "false")
	b.await(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`, "true")

	// Were escaping to fail, the policy would still keep a script from running.
	b.await(`document.body.appendChild(Object.assign(document.createElement("script"), {text: "window.ran=1"})).tagName`, "SCRIPT")
	b.await(`window.ran`, "undefined")

	b.do(chromedp.EmulateViewport(360, 700))
	b.await(`innerWidth + " " + (document.documentElement.scrollWidth <= innerWidth)`, "360 true")
}
