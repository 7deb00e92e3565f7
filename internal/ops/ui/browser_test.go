package ui

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// browser is the one Chromium that all tests share, since starting it takes longer than most of them do.
var browser struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop []context.CancelFunc
}

func TestMain(m *testing.M) {
	m.Run()
	for _, stop := range browser.stop {
		stop()
	}
}

func startBrowser() {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true), chromedp.WindowSize(1280, 900),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.StartTimeout(2*time.Minute))
	if path := os.Getenv("TRAWL_CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	ctx, stopProcess := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(ctx)
	browser.ctx, browser.stop = ctx, []context.CancelFunc{stopBrowser, stopProcess}
	browser.err = chromedp.Do(ctx, chromedp.Navigate("about:blank"))
}

// tab is the page, open in headless Chromium.
type tab struct {
	t      *testing.T
	ctx    context.Context
	server *httptest.Server
}

// openTab serves the fixture's page, with quick refreshes, and opens a view of it.
func openTab(f *fixture, target string) *tab {
	f.t.Helper()
	browser.once.Do(startBrowser)
	if browser.err != nil {
		f.t.Fatalf("start the browser: %v; this test needs Chromium (on Debian, apt install chromium) on PATH or in TRAWL_CHROMIUM", browser.err)
	}
	f.serve(Config{Every: 150 * time.Millisecond, Billed: f.server.config.Billed})
	b := &tab{t: f.t, server: httptest.NewServer(f.server)}
	f.t.Cleanup(b.server.Close)
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	f.t.Cleanup(closeTab)
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	f.t.Cleanup(cancel)
	b.ctx = ctx
	b.open(target)
	return b
}

func (b *tab) open(target string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.server.URL + target))
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// until waits for an expression to have a value that fits. It may throw until then.
func (b *tab) until(expression, want string, fits func(got string) bool) {
	b.t.Helper()
	var got string
	var err error
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && fits(got) {
			return
		}
	}
	b.t.Fatalf("%s is %q, want %q (error: %v)", expression, got, want, err)
}

func (b *tab) await(expression, want string) {
	b.t.Helper()
	b.until(expression, want, func(got string) bool { return got == want })
}

func all(selector string) string {
	return "[...document.querySelectorAll(" + strconv.Quote(selector) + ")]"
}

// visibleText is an expression for the words that a reader sees in each match, with " | " between the matches.
func visibleText(selector string) string {
	return all(selector) + `.map(e => e.innerText.replace(/\s+/g, " ").trim()).join(" | ")`
}

// shows waits until some words can be read in what a selector matches.
func (b *tab) shows(selector, want string) {
	b.t.Helper()
	b.until(visibleText(selector), want, func(got string) bool { return strings.Contains(got, want) })
}

// showsOnly waits until the words are all there is.
func (b *tab) showsOnly(selector, want string) {
	b.t.Helper()
	b.await(visibleText(selector), want)
}

// press gives the first match the focus, and types some keys.
func (b *tab) press(selector, keys string) {
	b.t.Helper()
	b.await(`document.readyState`, "complete")
	b.await(fmt.Sprintf(`(%s[0].focus(), document.activeElement === %[1]s[0])`, all(selector)), "true")
	b.do(chromedp.KeyEvent(keys))
}

// search presses the key that leads to the search box, and types there.
func (b *tab) search(keys string) {
	b.t.Helper()
	b.await(`document.readyState`, "complete")
	// KeyEvent would type the slash too, whatever the page does with the key.
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		b.t.Fatal(err)
	}
	b.do(chromedp.KeyEvent(keys))
}

// follow opens a link with the keyboard.
func (b *tab) follow(selector string) {
	b.t.Helper()
	b.press(selector, "\r")
}

// travel goes back or forward in the tab's history.
func (b *tab) travel(steps int, wantPath string) {
	b.t.Helper()
	b.await(`document.readyState`, "complete")
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("setTimeout(() => history.go(%d))", steps)))
	b.await(`location.pathname + location.search`, wantPath)
}
