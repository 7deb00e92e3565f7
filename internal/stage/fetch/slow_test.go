package fetch_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/app/worker"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table/memory"
	"trawl/internal/stage/fetch"
	"trawl/internal/state"
	"trawl/internal/state/regions"
	"trawl/internal/web/download"
)

// These crawls take hours, so they run on a fake clock against a site in memory.

type site func(ctx context.Context, r download.Request) (*download.Response, error)

func (s site) Do(ctx context.Context, r download.Request) (*download.Response, error) {
	return s(ctx, r)
}

const shopPages = 21

// shop is a home page that links to the rest.
func shop(_ context.Context, r download.Request) (*download.Response, error) {
	var html strings.Builder
	for i := 1; i < shopPages && r.URL.Path() == "/"; i++ {
		fmt.Fprintf(&html, `<a href="/%d">x</a>`, i)
	}
	return &download.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(html.String())}, nil
}

// wantShop crawls for hours, and wants every page done but for at most mayFail.
func wantShop(t *testing.T, rate string, mayFail int, s site) {
	t.Helper()
	c, err := new(crawlfile.Loader).Parse("shop.yaml", []byte("name: shop\nseeds: [shop.example]\npoliteness: {rate: "+rate+"}"))
	if err != nil {
		t.Fatal(err)
	}
	p := state.New(c, state.Ports{Tables: memory.New(), Region: regions.Local, Replicas: 1})
	w, err := worker.New(p, worker.Options{Watch: true, Client: func(string) (fetch.Client, error) { return s, nil }})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Hour)
	defer cancel()
	if _, err := w.Run(ctx); err != nil {
		t.Fatal(err)
	}
	status, err := report.Read(t.Context(), p, report.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if pages := status.Pages; pages.Done+pages.Failed != shopPages || pages.Failed > mayFail {
		t.Errorf("got %+v", pages)
	}
}

func TestRobotsRedirectIsFollowedAtASlowRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantShop(t, "20/h", 0, func(ctx context.Context, r download.Request) (*download.Response, error) {
			if r.URL.Path() == "/robots.txt" {
				return &download.Response{Status: http.StatusFound, Header: http.Header{"Location": {"/static/robots.txt"}}}, nil
			}
			return shop(ctx, r)
		})
	})
}

// outage fails every request for an hour, from a little after the start.
func outage(after time.Duration, fail site) site {
	from := time.Now().Add(after)
	return func(ctx context.Context, r download.Request) (*download.Response, error) {
		if since := time.Since(from); since >= 0 && since < time.Hour {
			return fail(ctx, r)
		}
		return shop(ctx, r)
	}
}

func TestSlowCrawlGoesOnAfterAnOutage(t *testing.T) {
	for name, fail := range map[string]site{
		"refused": func(context.Context, download.Request) (*download.Response, error) {
			return nil, &download.Error{Kind: download.Unreachable, Reason: "connection refused"}
		},
		"502": func(context.Context, download.Request) (*download.Response, error) {
			return &download.Response{Status: http.StatusBadGateway, Header: http.Header{}}, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			// One page may be through its attempts before they make a streak.
			synctest.Test(t, func(t *testing.T) { wantShop(t, "1/m", 1, outage(15*time.Minute, fail)) })
		})
	}
}

func TestHostThatHangsForAnHourFailsNoPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wantShop(t, "1", 0, outage(5*time.Second, func(ctx context.Context, r download.Request) (*download.Response, error) {
			if err := stamp.Sleep(ctx, r.Timeout); err != nil {
				return nil, err
			}
			return nil, &download.Error{Kind: download.Transient, Reason: "timeout"}
		}))
	})
}
