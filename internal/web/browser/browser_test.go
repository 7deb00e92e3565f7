package browser

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"

	"trawl/internal/web/download"
)

// startRemote runs a Chromium that, like someone else's, has no proxy and can reach loopback.
func startRemote(t *testing.T) (endpoint string) {
	t.Helper()
	path, err := findChromium()
	if err != nil {
		t.Fatal(err)
	}
	dial := func(ctx context.Context, wsURL string) (chromedp.Transport, error) {
		endpoint = "http://" + strings.Split(wsURL, "/")[2]
		return remote.DialContext(ctx, wsURL)
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(launchOptions(path),
		chromedp.WithDialer(dial),
		chromedp.Flag("proxy-server", false),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(release)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return endpoint
}

func TestCrashedBrowserIsRestartedForTheNextPage(t *testing.T) {
	b := open(t, "")
	page := new(site).page(t, `<script src=/app.js></script>`)
	process := b.conn.browser.Process()
	page.Fetch = func(context.Context, download.Request) (*download.Response, error) {
		return nil, errors.Join(errNotLoaded, process.Kill())
	}
	wantFailure(t, b, page, "browser lost")
	wantRendered(t, b, new(site).page(t, "<p>again"), "again")

	b.Close()
	if _, err := b.Render(t.Context(), page); !errors.Is(err, ErrUnavailable) {
		t.Errorf("after Close, Render failed with %v", err)
	}
}

func TestCancelledRenderReturnsTheContextsError(t *testing.T) {
	b := open(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	page := new(site).page(t, `<script src=/app.js></script>`)
	page.Fetch = func(ctx context.Context, _ download.Request) (*download.Response, error) {
		cancel()
		<-ctx.Done()
		return nil, ctx.Err()
	}
	if _, err := b.Render(ctx, page); !errors.Is(err, context.Canceled) {
		t.Errorf("Render failed with %v", err)
	}
}

func TestMissingBrowserSaysHowToGetOne(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("#!/bin/sh\necho no libnss3 >&2\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for program, want := range map[string]string{broken + "-absent": "TRAWL_CHROMIUM", broken: "no libnss3"} {
		t.Setenv("TRAWL_CHROMIUM", program)
		if _, err := Open(t.Context(), ""); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("Open failed with %v, want it to mention %q", err, want)
		}
	}
}

func TestEndpointNeverAppearsInAnError(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, endpoint := range []string{"ws://" + host + "/?token=s3cret", "http://u:s3cret@" + host, "ws://" + host + "/%s3cret"} {
		_, err := Open(t.Context(), endpoint)
		if !errors.Is(err, ErrUnavailable) || strings.Contains(err.Error(), "s3cret") || strings.Contains(err.Error(), host) {
			t.Errorf("Open failed with %v", err)
		}
	}
}
