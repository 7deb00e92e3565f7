package ui

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/port/table"
)

func TestForeignHostIsRefusedBeforeAnyRead(t *testing.T) {
	f := newFixture(t, shopPage, 0)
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
	f := newFixture(t, shopPage, 0)
	for request, want := range map[string]int{
		"GET /": 200, "HEAD /": 200, "GET /style.css": 200, "GET /refresh.js": 200, "GET /icon.svg": 200,
		"POST /": 405, "PUT /": 405, "DELETE /": 405, "OPTIONS /": 405,
		"GET /page.html": 404, "GET /assets/": 404, "GET /../server.go": 404,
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

func TestEmptyPageSaysHowToStartThenShowsTheCrawl(t *testing.T) {
	f := newFixture(t, shopPage, time.Nanosecond)
	f.page("/").wantText(".empty", "trawl run shop.yaml")

	f.run()
	f.server = New(f.server.config)
	page := f.page("/")
	page.wantCount(".empty", 0)
	page.wantText("header .pill", "expect missed")
	page.wantText(".tiles", "Pages done 3 of 6 known")
	page.wantText(".tiles", "of 50,000")
	page.wantText("#shards tr", "de local 1 0 0 1 0")
	page.wantText("#hosts tr", "fr 1 0 none finished")
	page.wantText("#reasons tbody", "Failed HTTP 404 100% 3")
	page.wantText("#reasons tbody", "Pages with links cut repeating path")
	page.wantText("#fill .missed", "product.name 50% 50% 6 missed 90%")
	page.wantText("#alerts", "product.name is filled in 50% of items")
	page.wantText("#examples a", "A1 | B2")
	page.wantText("#history h3", "A1 product · Mug")
	page.wantCount(".charts .bar", 2)
	page.wantCount(".charts .limit", 1)
}

func TestManyTabsCostTheReadsOfOne(t *testing.T) {
	f := newFixture(t, shopPage, time.Hour)
	f.run()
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
	f := newFixture(t, shopPage, time.Hour)
	f.run()
	f.tables.broken.Store(true)
	if got := f.request(http.MethodGet, "localhost", "/").Code; got != http.StatusServiceUnavailable {
		t.Errorf("status %d, want 503", got)
	}
	again := func(broken bool) document {
		f.tables.broken.Store(broken)
		f.server.snapshots.read = time.Time{}
		return f.page("/")
	}
	again(false).wantCount("#alerts .bad", 0)
	page := again(true)
	page.wantText("#alerts .bad", "these figures are old")
	page.wantText("#alerts .bad", "the table is away")
	page.wantText("#done", "3")
}

// crowded is a table that is full of other crawls' records.
type crowded struct {
	table.Store
	scans int
}

func (c *crowded) Scan(context.Context, table.Name, string, table.Key) ([]table.Item, table.Key, error) {
	c.scans++
	if c.scans > 100 {
		return nil, table.Key{}, nil
	}
	return nil, table.Key{PK: "other"}, nil
}

func TestSearchForExamplesDoesNotReadWholeTables(t *testing.T) {
	f := newFixture(t, shopPage, 0)
	tables := &crowded{Store: f.tables}
	f.Unmetered = tables
	if _, err := findExamples(t.Context(), State{State: f.State}); err != nil || tables.scans != 2*peekPages {
		t.Errorf("%d scans and error %v, want %d and none", tables.scans, err, 2*peekPages)
	}
}
