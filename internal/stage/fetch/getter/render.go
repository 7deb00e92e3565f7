package getter

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/table"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/judge"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/state/frontier"
	"trawl/internal/state/sessions"
	"trawl/internal/web/browser"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
)

// Renderer runs a page's scripts.
type Renderer interface {
	Render(ctx context.Context, page browser.Job) ([]byte, error)
}

func (g *Getter) renders(answer *reader.Answer) bool {
	matches := func(pattern *crawl.Pattern) bool { return pattern.Matches(answer.URL.Target()) }
	contentType := answer.Header.Get("Content-Type")
	return slices.ContainsFunc(g.Crawl.Render, matches) && (contentType == "" || strings.Contains(strings.ToLower(contentType), "html"))
}

// render replaces the answer's body with what its scripts make of it. It returns
// errEnded if the page failed, and the route's observation says so.
func (r *route) render(ctx context.Context, answer *reader.Answer, document *download.Response) error {
	g, spec, limits := r.getter, r.getter.Shard.Spec, r.getter.Crawl.Limits
	// The lease allows for one timeout after its deadline, which the download may have used.
	timeout := min(limits.Timeout, time.Until(g.Gate.Deadline().Add(limits.Timeout)))
	requests := &scriptRequests{getter: g, batch: ctx, login: r.login}
	g.Visitor.relay(document.Body)
	html, err := g.Browser.Render(ctx, browser.Job{
		Context: table.Join(g.Crawl.Name, spec.Geo, spec.Pool, g.Visitor.Session.Account), URL: answer.URL, Document: document,
		Cookies:   r.login.Jar.All(time.Now()),
		UserAgent: g.Crawl.UserAgent, Locale: spec.Locale, Timeout: timeout, MaxBytes: limits.BodyBytes, Fetch: requests.send,
	})
	failure, failed := errors.AsType[*download.Error](err)
	switch {
	case errors.Is(err, browser.ErrUnavailable):
		return &sessions.Unavailable{Reason: err.Error()}
	case ctx.Err() != nil:
		return ctx.Err()
	case requests.loggedOut.Load():
		return errLoggedOut
	case failed && failure.Kind == download.Permanent:
		r.end(frontier.Refused, frontier.Reason(failure.Reason), failure.Detail)
	case err != nil:
		r.end(frontier.Retry, "browser error", err.Error())
	case requests.failed.Load():
		// A page that lacks what its scripts asked for is as good as truncated.
		r.retry(ctx, "script request failed", "a request that the page's scripts made to its host failed")
	default:
		answer.Body, answer.Header, answer.Rendered = html, document.Header.Clone(), true
		answer.Header.Set("Content-Type", "text/html; charset=utf-8")
		return nil
	}
	return errEnded
}

// scriptRequests makes the requests of one rendered page, so that robots.txt, the
// address guard, the cookies and the proxy are the same as for any other. The rate
// counts pages, not what they load.
type scriptRequests struct {
	getter *Getter
	// batch is the context of the whole batch.
	batch context.Context
	login *sessions.Login
	// These are set when the page's own host fails a request, or asks for a login.
	failed, loggedOut atomic.Bool
}

func (s *scriptRequests) send(ctx context.Context, asked download.Request) (*download.Response, error) {
	g := s.getter
	// The batch's other pages share the lookup, so the end of this one must not cancel it.
	rules, err := g.Gate.Robots(s.batch, asked.URL)
	if err != nil {
		return nil, err
	}
	if ok, rule := rules.Allows(asked.URL.Target()); !ok {
		return nil, &download.Error{Kind: download.Forbidden, Reason: "robots.txt", Detail: rule}
	}
	request := g.Visitor.request(redirect.Hop{URL: asked.URL, Method: asked.Method, Body: asked.Body}, s.login)
	for name, values := range asked.Header {
		if name := http.CanonicalHeaderKey(name); request.Header[name] == nil {
			request.Header[name] = values
		}
	}
	response, err := g.Visitor.do(ctx, request, s.login.Jar)
	if err == nil {
		g.Visitor.relay(response.Body)
	}
	failure, failed := errors.AsType[*download.Error](err)
	switch {
	case asked.URL.Host() != g.Gate.Host():
	case err == nil && response.Status == http.StatusUnauthorized && g.pool().Login != nil:
		s.loggedOut.Store(true)
	case ctx.Err() != nil:
	case err == nil && !gate.IsBusy(response.Status) && judge.Block(response.Header, response.Body) != "":
		s.failed.Store(true)
		// The browser must not get the chance to pass a challenge.
		return nil, &download.Error{Kind: download.Forbidden, Reason: string(frontier.ReasonBlocked)}
	case failed && failure.Kind != download.Permanent && failure.Kind != download.Forbidden:
		s.failed.Store(true)
	case err == nil && gate.IsBusy(response.Status):
		s.failed.Store(true)
		g.Gate.Heed(s.batch, response, "a script's request: HTTP "+strconv.Itoa(response.Status), true)
	}
	return response, err
}
