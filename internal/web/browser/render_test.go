package browser

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/web/cookies"
)

func TestLocalBrowser(t *testing.T) {
	b := open(t, "")
	runAll(t, b, everyBrowser())
	runAll(t, b, map[string]func(*testing.T, *Browser){
		"images, media and fonts are not loaded": skipsMedia,
		"redirects go hop by hop":                followsRedirects,
		"the result is UTF-8":                    decodesCharset,
		"limits fail the page by name":           namesLimits,
		"a restless page is still rendered":      rendersRestlessPage,
		"a slow timer is awaited":                awaitsTimer,
		"a refused navigation keeps the page":    keepsPage,
		"large bodies pass both ways":            carriesLargeBodies,
		"scripts see the crawl's identity":       showsIdentity,
	})
}

func TestRemoteBrowser(t *testing.T) {
	runAll(t, open(t, startRemote(t)), everyBrowser())
}

func everyBrowser() map[string]func(*testing.T, *Browser) {
	return map[string]func(*testing.T, *Browser){
		"a price set after an XHR is caught":  catchesLatePrice,
		"frames and workers go through Fetch": interceptsFramesAndWorkers,
		"nothing leaves on its own":           hasNoNetwork,
		"contexts never mix":                  separatesContexts,
		"an endless script fails one page":    survivesEndlessScript,
	}
}

func runAll(t *testing.T, b *Browser, tests map[string]func(*testing.T, *Browser)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, b)
		})
	}
}

func catchesLatePrice(t *testing.T, b *Browser) {
	s := &site{files: map[string]string{
		"shop.test/app.js": `fetch("/api", {method: "POST", body: "sku=1"}).then(r => r.text()).then(p => setTimeout(() => price.textContent = p, 500))`,
		"shop.test/api":    "12.50",
	}}
	wantRendered(t, b, s.page(t, `<p id=price></p><script src=/app.js></script>`), `<p id="price">12.50</p>`)
	if got := s.paths(); !slices.Equal(got, []string{"/api", "/app.js"}) {
		t.Fatalf("fetched %q", got)
	}
	if api := s.requests[1]; api.Method != "POST" || api.Body != "sku=1" || api.Header.Get("User-Agent") != "acme/1.0" {
		t.Errorf("the XHR arrived as %+v", api)
	}
}

func interceptsFramesAndWorkers(t *testing.T, b *Browser) {
	s := &site{files: map[string]string{
		"shop.test/worker.js": `fetch("/w").then(r => r.text()).then(postMessage)`,
		"shop.test/w":         "worker",
		"other.test/frame":    `<iframe src="https://third.test/inner"></iframe>`,
		"third.test/inner":    `<script>fetch("/f").then(r => r.text()).then(text => top.postMessage(text, "*"))</script>`,
		"third.test/f":        "frame",
	}}
	wantRendered(t, b, s.page(t, `<p id=out></p><script>
		const got = [], show = e => { got.push(e.data); out.textContent = got.sort() };
		onmessage = new Worker("/worker.js").onmessage = show;
		</script><iframe src="https://other.test/frame"></iframe>`), ">frame,worker<")
}

func hasNoNetwork(t *testing.T, b *Browser) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var connections atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			connections.Add(1)
			conn.Close()
		}
	}()
	page := new(site).page(t, strings.ReplaceAll(`<link rel=preconnect href="http://HERE"><p id=out></p><script>
		fetch("http://HERE/a"); navigator.sendBeacon("http://HERE/b"); open("http://HERE/c");
		new WebSocket("ws://HERE/d").onclose = () => out.textContent = "closed " + typeof RTCPeerConnection;
		</script>`, "HERE", listener.Addr().String()))
	// On the listener's own origin, none of Chromium's rules for local networks does the work.
	page.URL, _ = page.URL.Resolve("http://"+listener.Addr().String(), nil)
	wantRendered(t, b, page, ">closed undefined<")
	if n := connections.Load(); n > 0 {
		t.Errorf("the browser made %d connections of its own", n)
	}
}

func separatesContexts(t *testing.T, b *Browser) {
	for _, visit := range []struct{ context, want string }{{"de", "[|]"}, {"us", "[|]"}, {"de", "[de|geo=de]"}} {
		page := new(site).page(t, fmt.Sprintf(`<body><script>document.write("[" + (localStorage.geo ?? "") + "|" + document.cookie + "]");
			localStorage.geo = %[1]q; document.cookie = "geo=%[1]s"</script>`, visit.context))
		page.Context = visit.context
		wantRendered(t, b, page, visit.want)
	}
}

func survivesEndlessScript(t *testing.T, b *Browser) {
	page := new(site).page(t, `<script>for (;;);</script>`)
	page.Timeout = time.Second
	wantFailure(t, b, page, "render timeout")
	wantRendered(t, b, new(site).page(t, `<body><script>alert("hello"); document.write(6 * 7)</script>`), "42")
}

func skipsMedia(t *testing.T, b *Browser) {
	s := &site{files: map[string]string{"shop.test/empty.js": ""}}
	wantRendered(t, b, s.page(t, `<style>@font-face { font-family: f; src: url(/f.woff2) } p { font-family: f; background: url(/b.png) }</style>
		<p id=out>x</p><img src=/a.png><video src=/v.mp4 autoplay></video><script src=/empty.js onload="out.textContent = 'loaded'"></script>`), ">loaded<")
	if got := s.paths(); !slices.Equal(got, []string{"/empty.js"}) {
		t.Errorf("fetched %q", got)
	}
}

func followsRedirects(t *testing.T, b *Browser) {
	s := &site{files: map[string]string{"shop.test/old": "-> https://cdn.test/new.js", "cdn.test/new.js": `document.title = "moved"`}}
	wantRendered(t, b, s.page(t, `<script src=/old></script>`), "<title>moved</title>")
}

func decodesCharset(t *testing.T, b *Browser) {
	wantRendered(t, b, new(site).page(t, "<meta charset=windows-1251><p>\xf7\xe0\xe9"), "чай")
	wantRendered(t, b, new(site).page(t, "<p>Größe"), "Größe")
}

func namesLimits(t *testing.T, b *Browser) {
	page := new(site).page(t, `<body><script>document.write("x".repeat(5000))</script>`)
	page.MaxBytes = 4000
	wantFailure(t, b, page, "body limit")

	s := new(site)
	wantFailure(t, b, s.page(t, `<script>for (let i = 0; i < 400; i++) fetch("/" + i)</script>`), "request limit")
	if n := len(s.paths()); n > MaxRequests {
		t.Errorf("fetched %d times", n)
	}
}

func rendersRestlessPage(t *testing.T, b *Browser) {
	s := &site{files: map[string]string{"shop.test/poll": "ok"}}
	wantRendered(t, b, s.page(t, `<p id=clock></p><script>setInterval(() => { clock.textContent = "at " + Date.now(); fetch("/poll") }, 50)</script>`), ">at ")
}

func awaitsTimer(t *testing.T, b *Browser) {
	wantRendered(t, b, new(site).page(t, `<p id=out></p><script>setTimeout(() => out.textContent = "late", 1800)</script>`), ">late<")
}

func keepsPage(t *testing.T, b *Browser) {
	wantRendered(t, b, new(site).page(t, `<p>here</p><script>location = "https://other.test/"</script>`), "<p>here</p>")
}

func carriesLargeBodies(t *testing.T, b *Browser) {
	s := &site{files: map[string]string{"shop.test/api": strings.Repeat("x", 2<<20)}}
	wantRendered(t, b, s.page(t, strings.Repeat("<p>row</p>", 10_000)+`<p id=out></p><script>
		fetch("/api", {method: "POST", body: "q".repeat(200000)}).then(r => r.text()).then(text => out.textContent = text.length)</script>`), ">2097152<")
	if n := len(s.requests[0].Body); n != 200_000 {
		t.Errorf("the request's body has %d bytes", n)
	}
}

func showsIdentity(t *testing.T, b *Browser) {
	page := new(site).page(t, `<body><script>document.write([navigator.userAgent, navigator.language, 1234.5.toLocaleString(), document.cookie].join(" "))</script>`)
	page.Cookies = []cookies.Cookie{cookies.Fixed("shop.test", "cur", "EUR"), {Name: "sid", Value: "1", Domain: "shop.test", Path: "/", HTTPOnly: true}}
	wantRendered(t, b, page, "acme/1.0 de-DE 1.234,5 cur=EUR<")
}
