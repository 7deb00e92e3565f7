package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/remote"
)

// Whatever escapes interception, such as a WebSocket, goes to a proxy on a port
// that nothing can listen on. The bypass list makes that hold for loopback too.
const (
	nowhere  = "http://127.0.0.1:0"
	noBypass = "<-loopback>"
)

// connection is one run of a local browser, or one link to a remote one, with its browser contexts.
type connection struct {
	// root is the parent of every tab.
	root    context.Context
	browser *chromedp.Browser
	close   func()

	mu       sync.Mutex
	contexts map[string]cdp.BrowserContextID
}

func connect(ctx context.Context, endpoint string) (*connection, error) {
	allocator, release, err := newAllocator(endpoint)
	if err != nil {
		return nil, err
	}
	// Releasing the allocator ends root too. Root's own cancel function is dropped, because with a remote browser it can wait for ever.
	root, _ := chromedp.NewContext(allocator)
	c := &connection{root: root, close: release, contexts: map[string]cdp.BrowserContextID{}}
	defer context.AfterFunc(ctx, release)()

	// chromedp's log could quote the endpoint or a cookie.
	silent := chromedp.WithBrowserLogf(func(string, ...any) {})
	state := chromedp.FromContext(root)
	c.browser, err = state.Allocator.Allocate(root, silent)
	if err == nil {
		state.Browser = c.browser
		return c, nil
	}
	c.close()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case endpoint == "":
		return nil, fmt.Errorf("%w: %.500s", ErrUnavailable, strings.Join(strings.Fields(err.Error()), " "))
	default:
		return nil, fmt.Errorf("%w: %s; check the endpoint's secret, a ws, wss, http or https URL that speaks CDP", ErrUnavailable, remoteFault(err))
	}
}

func newAllocator(endpoint string) (context.Context, context.CancelFunc, error) {
	if endpoint != "" {
		allocator, release := remote.NewAllocator(context.Background(), strings.TrimSpace(endpoint))
		return allocator, release, nil
	}
	path, err := findChromium()
	if err != nil {
		return nil, nil, err
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), launchOptions(path)...)
	return allocator, release, nil
}

// remoteFault describes err without quoting it, since its text holds the secret endpoint.
func remoteFault(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the remote browser's host was not found"
	}
	if _, ok := errors.AsType[*net.OpError](err); ok || errors.Is(err, context.DeadlineExceeded) {
		return "the remote browser does not answer"
	}
	return "the remote browser did not accept the connection"
}

func (c *connection) lost() bool {
	select {
	case <-c.browser.LostConnection:
		return true
	default:
		return false
	}
}

// setupTimeout bounds the opening of a tab, which no page can slow down.
const setupTimeout = 30 * time.Second

// newTarget opens a blank tab in the named browser context, which it creates on first use.
func (c *connection) newTarget(ctx context.Context, name string) (target.ID, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.contexts[name] == "" {
		created, err := cdp.Call(ctx, c.browser, target.CreateBrowserContext,
			target.CreateBrowserContextParams{DisposeOnDetach: new(true), ProxyServer: nowhere, ProxyBypassList: noBypass})
		if err != nil {
			return "", err
		}
		if _, err := cdp.Call(ctx, c.browser, cdpbrowser.SetDownloadBehavior,
			cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: created.BrowserContextID}); err != nil {
			return "", err
		}
		c.contexts[name] = created.BrowserContextID
	}
	// In a window of its own a tab is never in the background, where timers are slowed.
	created, err := cdp.Call(ctx, c.browser, target.CreateTarget,
		target.CreateTargetParams{URL: "about:blank", BrowserContextID: c.contexts[name], NewWindow: new(true), Width: 1366, Height: 900})
	return created.TargetID, err
}
