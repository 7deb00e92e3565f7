// Package browser renders pages in Chromium. The browser has no network of its
// own: each request is handed to the caller, whose rules therefore all apply.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

const (
	// MaxRequests bounds the requests that one page may have fetched.
	MaxRequests = 300
	// maxTabs bounds the pages in the browser at once, and so its memory.
	maxTabs = 4
	// maxFetches bounds one page's calls to Fetch at once.
	maxFetches = 6
)

// ErrUnavailable means that no browser is to be had, which is not a page's fault.
var ErrUnavailable = errors.New("no browser for the pages under render")

// Job is a downloaded document and the means to complete it.
type Job struct {
	// Context names the browser context. Pages share storage only within one.
	Context           string
	URL               weburl.URL
	UserAgent, Locale string
	// Cookies, if any, are given to the browser first, for scripts to read.
	Cookies  []cookies.Cookie
	Document *download.Response
	// Timeout runs from when the page has a tab. Zero is download.DefaultTimeout.
	Timeout time.Duration
	// MaxBytes bounds the result and each response. Zero is download.DefaultMaxBytes.
	MaxBytes int64
	// Fetch answers one request, without following redirects; an error fails that request only. It is called concurrently, and never
	// after Render returns.
	Fetch func(ctx context.Context, req download.Request) (*download.Response, error)
}

// Browser is safe for concurrent use.
type Browser struct {
	endpoint string
	tabs     chan struct{}

	mu     sync.Mutex
	conn   *connection
	closed bool
}

// Open starts a local Chromium, or with an endpoint, connects to a remote one
// over CDP. The browser outlives ctx. Errors never quote the endpoint.
func Open(ctx context.Context, endpoint string) (*Browser, error) {
	b := &Browser{endpoint: endpoint, tabs: make(chan struct{}, maxTabs)}
	if _, err := b.connection(ctx, nil); err != nil {
		return nil, err
	}
	return b, nil
}

// Close stops a local browser, or leaves a remote one as it was found.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	if b.conn != nil {
		b.conn.close()
		b.conn = nil
	}
}

// Render runs the page until it has settled, and returns its HTML in UTF-8,
// whatever a meta tag in it says. Its error wraps ErrUnavailable, is ctx's own,
// or is a *download.Error for this page.
func (b *Browser) Render(ctx context.Context, page Job) (html []byte, err error) {
	page.Timeout = cmp.Or(page.Timeout, download.DefaultTimeout)
	page.MaxBytes = cmp.Or(page.MaxBytes, download.DefaultMaxBytes)
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	t, err := b.openTab(ctx, page)
	if err != nil {
		return nil, err
	}
	defer t.close()
	return t.render(ctx)
}

// openTab tries once more on a new connection, because a dead connection may show only when it is used.
func (b *Browser) openTab(ctx context.Context, page Job) (*tab, error) {
	var conn *connection
	for range 2 {
		var err error
		conn, err = b.connection(ctx, conn)
		if err != nil {
			return nil, err
		}
		if t, err := conn.openTab(ctx, page); err == nil {
			return t, nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return nil, fmt.Errorf("%w: it does not open a tab in a new browser context; check that it is a recent Chromium with memory to spare", ErrUnavailable)
}

// connection returns the current connection. It reconnects first if that is lost, or is the one given as broken.
func (b *Browser) connection(ctx context.Context, broken *connection) (_ *connection, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, fmt.Errorf("%w: it has been closed", ErrUnavailable)
	}
	if b.conn != nil && (b.conn == broken || b.conn.lost()) {
		b.conn.close()
		b.conn = nil
	}
	if b.conn == nil {
		b.conn, err = connect(ctx, b.endpoint)
	}
	return b.conn, err
}
