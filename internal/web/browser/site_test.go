package browser

import (
	"context"
	"errors"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// site answers a page's requests from memory. Its hosts do not exist, so
// whatever a page gets from them came through Fetch.
type site struct {
	files map[string]string

	mu       sync.Mutex
	requests []download.Request
}

func (s *site) page(t *testing.T, html string) Job {
	t.Helper()
	u, err := weburl.Parse("https://shop.test/p/1")
	if err != nil {
		t.Fatal(err)
	}
	return Job{
		Context: t.Name(), URL: u, UserAgent: "acme/1.0", Locale: "de-DE", Fetch: s.fetch,
		Document: &download.Response{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(html)},
	}
}

func (s *site) fetch(_ context.Context, req download.Request) (*download.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, req)
	body, ok := s.files[req.URL.Host()+req.URL.Path()]
	if !ok {
		return nil, errors.New("refused")
	}
	if to, ok := strings.CutPrefix(body, "-> "); ok {
		return &download.Response{Status: http.StatusFound, Header: http.Header{"Location": {to}}}, nil
	}
	kind := "text/html"
	if path.Ext(req.URL.Path()) == ".js" {
		kind = "text/javascript"
	}
	header := http.Header{"Content-Type": {kind}, "Access-Control-Allow-Origin": {"*"}}
	return &download.Response{Status: http.StatusOK, Header: header, Body: []byte(body)}, nil
}

func (s *site) paths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var paths []string
	for _, req := range s.requests {
		paths = append(paths, req.URL.Path())
	}
	slices.Sort(paths)
	return paths
}

func open(t *testing.T, endpoint string) *Browser {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	b, err := Open(ctx, endpoint)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	return b
}

func wantRendered(t *testing.T, b *Browser, page Job, want string) {
	t.Helper()
	html, err := b.Render(t.Context(), page)
	if err != nil || !strings.Contains(string(html), want) {
		t.Fatalf("Render = %q, %v; want it to hold %q", html, err, want)
	}
}

func wantFailure(t *testing.T, b *Browser, page Job, reason string) {
	t.Helper()
	_, err := b.Render(t.Context(), page)
	if failure, ok := errors.AsType[*download.Error](err); !ok || failure.Reason != reason {
		t.Fatalf("Render failed with %v, want %q", err, reason)
	}
}
