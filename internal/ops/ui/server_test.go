package ui

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestForeignHostIsRefusedBeforeAnyRead(t *testing.T) {
	f := newFixture(t)
	for _, host := range []string{"shop.example", "shop.example:8729", "localhost.shop.example", "127.0.0.1.shop.example:80", "192.0.2.1:8729", "0.0.0.0:8729", ""} {
		for _, path := range []string{"/", "/style.css"} {
			if got := f.request(http.MethodGet, host, path).Code; got != http.StatusForbidden {
				t.Errorf("Host %q, %s: status %d, want 403", host, path, got)
			}
		}
	}
	if n := f.tables.reads.Load(); n != 0 {
		t.Errorf("refused requests made %d reads", n)
	}
	for _, host := range []string{"localhost", "LOCALHOST:9000", "127.0.0.1:8729", "[::1]:8729", "[::1]"} {
		if got := f.request(http.MethodGet, host, "/").Code; got != http.StatusOK {
			t.Errorf("Host %q: status %d, want 200", host, got)
		}
	}
}

func TestOnlyThePageAndItsFilesCanBeRead(t *testing.T) {
	f := newFixture(t)
	for request, want := range map[string]int{
		"GET /": 200, "HEAD /": 200, "GET /style.css": 200, "GET /refresh.js": 200, "GET /icon.svg": 200, "GET /records.csv": 200,
		"POST /": 405, "PUT /": 405, "DELETE /": 405, "OPTIONS /": 405,
		"GET /page.html": 404, "GET /assets/": 404, "GET /../server.go": 404, "GET /other.js": 404, "GET /diff.csv": 404,
	} {
		method, path, _ := strings.Cut(request, " ")
		w := f.request(method, "localhost", path)
		if w.Code != want {
			t.Errorf("%s: status %d, want %d", request, w.Code, want)
		}
		if csp := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(csp, "default-src 'none'") || strings.Contains(csp, "unsafe") {
			t.Errorf("%s: policy %q", request, csp)
		}
	}
}

func TestWrongAddressSaysWhatIsWrong(t *testing.T) {
	f := newFixture(t)
	f.run(onePage(shopPage))
	for target, want := range map[string]string{
		"/?since=soon":                   "is not a time",
		"/?kind=odd":                     "no kind of change",
		"/?after=x":                      "lost its place",
		"/records?after=%FF":             "lost its place",
		"/trouble?after=-1":              "lost its place",
		"/urls":                          "names no reason",
		"/record":                        "names no record",
		"/why?url=mailto:a":              "not an http or https URL",
		"/why?url=shop.example&geo=mars": "no geo",
		"/diff?id=A1&to=1":               "is not kept",
		"/changes.csv?since=soon":        "is not a time",
	} {
		if w := f.request(http.MethodGet, "localhost", target); w.Code != http.StatusBadRequest || !strings.Contains(w.Body.String(), want) {
			t.Errorf("%s: status %d, want 400 with %q", target, w.Code, want)
		}
	}
}

func TestManyTabsCostTheReadsOfOne(t *testing.T) {
	f := newFixture(t)
	f.serve(Config{Every: time.Hour})
	f.run(onePage(shopPage))
	reads := func(tabs int) int64 {
		f.server = New(f.server.config)
		before := f.tables.reads.Load()
		var wg sync.WaitGroup
		for range tabs {
			wg.Go(func() { f.request(http.MethodGet, "localhost", "/?id=B2") })
		}
		wg.Wait()
		return f.tables.reads.Load() - before
	}
	// The control items have a short cache of their own, which may save or cost a read.
	if one, many := reads(1), reads(20); one == 0 || many > one+1 {
		t.Errorf("one tab made %d reads and twenty made %d", one, many)
	}
}

func TestFailedReadKeepsTheLastFiguresAndSaysSo(t *testing.T) {
	f := newFixture(t)
	f.serve(Config{Every: time.Hour})
	f.run(onePage(shopPage))
	f.tables.broken.Store(true)
	if got := f.request(http.MethodGet, "localhost", "/").Code; got != http.StatusServiceUnavailable {
		t.Errorf("status %d, want 503", got)
	}
	again := func(broken bool) document {
		f.tables.broken.Store(broken)
		f.server.snapshots.read = time.Time{}
		return f.page("/progress")
	}
	again(false).wantCount("#alerts p.bad", 0)
	page := again(true)
	page.wantText("#alerts p.bad", "these figures are old")
	page.wantText("#alerts p.bad", "the table is away")
	page.wantText("#done", "3")
}

func TestDownloadThatFailsHalfwayIsNotTakenForWhole(t *testing.T) {
	f := newFixture(t)
	f.merge(product(de, 1, "A1", "Mug", "1"))
	f.server.views["records"] = view{name: "records", csv: func(_ context.Context, _ *request, out *download) error {
		_ = out.table("a").Write([]string{strings.Repeat("x", 100_000)})
		return errors.New("the table is away")
	}}
	server := httptest.NewServer(f.server)
	defer server.Close()
	response, err := http.Get(server.URL + "/records.csv")
	if err == nil {
		_, err = io.ReadAll(response.Body)
	}
	if err == nil {
		t.Error("the download ended as a whole one does")
	}
}
