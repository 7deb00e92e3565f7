package fetch

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/browser"
	"trawl/internal/web/download"
)

func (c *chain) renders(page extract.Response) bool {
	matches := func(pattern *regexp.Regexp) bool { return crawl.Matches(pattern, page.URL.Target()) }
	contentType := page.Header.Get("Content-Type")
	return slices.ContainsFunc(c.Crawl.Render, matches) && (contentType == "" || strings.Contains(strings.ToLower(contentType), "html"))
}

// render replaces the page's body with what its scripts make of it.
func (c *chain) render(page *extract.Response, document *download.Response) (m made, ended bool, err error) {
	spec := c.shard.Spec
	// The lease allows for one timeout after its deadline, which the download may have used.
	timeout := min(c.Crawl.Limits.Timeout, time.Until(c.deadline.Add(c.Crawl.Limits.Timeout)))
	var loggedOut atomic.Bool
	fetch := func(ctx context.Context, asked download.Request) (*download.Response, error) {
		response, err := c.subrequest(ctx, asked)
		if err == nil && c.pool.Login != nil && asked.URL.Host() == c.lease.Host && response.Status == http.StatusUnauthorized {
			loggedOut.Store(true)
		}
		return response, err
	}
	html, err := c.Browser.Render(c.ctx, browser.Job{
		Context: table.Join(c.Crawl.Name, spec.Geo, spec.Pool, c.session.Account), URL: page.URL, Document: document,
		Cookies:   c.login.Jar.All(time.Now()),
		UserAgent: c.Crawl.UserAgent, Locale: spec.Locale, Timeout: timeout, MaxBytes: c.Crawl.Limits.BodyBytes, Fetch: fetch,
	})
	var failure *download.Error
	switch {
	case errors.Is(err, browser.ErrUnavailable):
		return m, true, &sessions.Unavailable{Reason: err.Error()}
	case c.ctx.Err() != nil:
		return m, true, c.ctx.Err()
	case loggedOut.Load():
		return m, true, errLoggedOut
	case errors.As(err, &failure) && failure.Kind == download.Permanent:
		return c.end(frontier.Refused, frontier.Reason(failure.Reason), failure.Detail), true, nil
	case err != nil:
		return c.end(frontier.Retry, "browser error", err.Error()), true, nil
	case c.incomplete.Load():
		// A page that lacks what its scripts asked for is as good as truncated.
		return c.retry("script request failed", "a request that the page's scripts made to its host failed"), true, nil
	}
	page.Body, page.Header = html, document.Header.Clone()
	page.Header.Set("Content-Type", "text/html; charset=utf-8")
	return m, false, nil
}

// subrequest makes a request for the browser, so that robots.txt, the address
// guard, the cookies and the proxy are the same as for any other. The rate counts
// pages, not what they load.
func (c *chain) subrequest(ctx context.Context, asked download.Request) (*download.Response, error) {
	o := c.origin(asked.URL)
	if o.err != nil {
		return nil, o.err
	}
	if ok, rule := o.rules.Allows(asked.URL.Target()); !ok {
		return nil, &download.Error{Kind: download.Forbidden, Reason: "robots.txt", Detail: rule}
	}
	request := c.build(hop{url: asked.URL, method: asked.Method, body: asked.Body}, c.login.Jar)
	for name, values := range asked.Header {
		if name = http.CanonicalHeaderKey(name); request.Header[name] == nil {
			request.Header[name] = values
		}
	}
	response, err := c.client.Do(ctx, request)
	if err == nil {
		c.login.Jar.Receive(asked.URL, response.Header, time.Now())
	}
	var failure *download.Error
	switch {
	case asked.URL.Host() != c.lease.Host || ctx.Err() != nil:
	case errors.As(err, &failure) && failure.Kind != download.Permanent && failure.Kind != download.Forbidden:
		c.incomplete.Store(true)
	case err == nil && isBusy(response.Status):
		c.incomplete.Store(true)
		c.heed(response, "a script's request: HTTP "+strconv.Itoa(response.Status), true)
	}
	return response, err
}
