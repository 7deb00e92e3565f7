package report_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/app/worker"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/report"
	"trawl/internal/port/table/memory"
	"trawl/internal/stage/fetch"
	"trawl/internal/state"
	"trawl/internal/state/regions"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// pages is a site in memory, by path. The host down.example never answers.
type pages map[string]string

func (p pages) Do(_ context.Context, r download.Request) (*download.Response, error) {
	if r.URL.Host() == "down.example" {
		return nil, &download.Error{Kind: download.Unreachable, Reason: "connection refused", Detail: "nothing is listening"}
	}
	if r.URL.Path() == "/old" {
		return &download.Response{Status: http.StatusMovedPermanently, Header: http.Header{"Location": {"/p/2"}}}, nil
	}
	body, ok := p[r.URL.Path()]
	return &download.Response{Status: map[bool]int{true: 200, false: 404}[ok], Header: http.Header{}, Body: []byte(body)}, nil
}

func open(t *testing.T) *state.State {
	t.Helper()
	c, err := new(crawlfile.Loader).Parse("shop.yaml", []byte(`
name: shop
seeds: [shop.example, down.example]
scope: {exclude: [cart]}
revisit: 6h
records: [{type: product, match: '^/p/', fields: {name: h1, price: b}, expect: {name: 100%, price: 75%}}]`))
	if err != nil {
		t.Fatal(err)
	}
	return state.New(c, state.Ports{Tables: memory.New(), Region: regions.Local, Replicas: 1})
}

func crawled(t *testing.T) *state.State {
	t.Helper()
	p, site := open(t), pages{
		"/robots.txt": "User-agent: *\nDisallow: /admin",
		"/":           `<html><a href="/p/1">1</a><a href="/missing">2</a><a href="/admin">3</a>`,
		"/p/1":        `<html><h1>Mug</h1><b>9</b><a href="/old">1</a>`,
		"/p/2":        `<html><h1>Cup</h1>`,
	}
	w, err := worker.New(p, worker.Options{Client: func(string) (fetch.Client, error) { return site, nil }})
	if err == nil {
		_, err = w.Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func read(t *testing.T, p *state.State) *report.Status {
	t.Helper()
	s, err := report.Read(t.Context(), p, report.Options{Hosts: 1, Detail: true})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestStatusCountsByReasonAndPutsTroubleFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := crawled(t)
		s := read(t, p)
		if s.Pages != (report.Pages{Pending: 1, Done: 4, Failed: 1, Skipped: 1}) || s.Redirects != 1 || s.Failures["HTTP 404"] != 1 || s.Skips["robots.txt"] != 1 {
			t.Errorf("got %+v", s)
		}
		if s.HostCount != 2 || len(s.Hosts) != 1 || s.Hosts[0].Host != "down.example" || s.Hosts[0].PausedUntil == 0 {
			t.Errorf("of %d hosts, got %+v", s.HostCount, s.Hosts)
		}
		if missed := s.Missed(); len(missed) != 1 || missed[0].Field != "price" || missed[0].Rate != 0.5 {
			t.Errorf("missed %+v", missed)
		}
		time.Sleep(7 * time.Hour)
		if overdue := read(t, p).Pages.Overdue; overdue != 6 {
			t.Errorf("%d pages are overdue", overdue)
		}
	})
}

func TestStatusOfANewCrawlHasNoNullListAndNoMiss(t *testing.T) {
	s := read(t, open(t))
	text, err := json.Marshal(s)
	if err != nil || strings.Count(string(text), "null") != 1 || s.Budget.WritesPerDay != nil || len(s.Missed()) > 0 {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestWhyGivesTheChainOrTheRule(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shard := crawled(t).Shards[0]
		why := func(url string) report.Explanation {
			u, _ := weburl.Parse("https://" + url)
			explanations, err := report.Why(t.Context(), shard, u)
			if err != nil {
				t.Fatal(err)
			}
			return explanations[0]
		}
		if got := why("shop.example/p/2").FoundOn; !slices.Equal(got, []string{"https://shop.example/old", "https://shop.example/p/1", "https://shop.example/"}) {
			t.Errorf("the chain is %v", got)
		}
		if got := why("down.example"); got.State != "pending" || !strings.Contains(got.Waits, "connection refused") {
			t.Errorf("got %+v", got)
		}
		for path, reason := range map[string]string{"/cart": "out of scope", "/admin/2": "robots.txt", "/a/a/a/a/a": "repeating path", "/new": "not found"} {
			if got := why("shop.example" + path); got.State != report.Unknown || got.Reason != reason {
				t.Errorf("got %+v, want %s", got, reason)
			}
		}
	})
}

func TestRevisitLoadCountsKnownPagesOrElseSeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for p, want := range map[*state.State]float64{open(t): 2 * 4, crawled(t): 6 * 4} {
			if load, err := report.RevisitLoad(t.Context(), p); err != nil || load.PerDay != want {
				t.Errorf("got %+v, %v; want %g a day", load, err, want)
			}
		}
	})
}
