package scaffold

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/robots"
	"trawl/internal/web/weburl"
)

const (
	// pause is the time between two requests, unless the site is on loopback or asks for more.
	pause = time.Second
	// patience bounds the whole look, for someone is waiting at a terminal.
	patience     = time.Minute
	timeout      = 15 * time.Second
	maxRedirects = 10
	maxBody      = 8 << 20
)

// errEnough ends the look: the next request would come too late, or the site asked us to slow down.
var errEnough = errors.New("no time for another request")

// visitor sends one request at a time, at the pace and within the rules that the site sets.
type visitor struct {
	client    *download.Client
	jar       *cookies.Jar
	userAgent string
	progress  func(string)
	// rules holds the robots.txt of each origin.
	rules map[string]robots.Rules
	// last is when the latest request ended.
	last, deadline time.Time
	// answered is set once any request has had a response, and slowed once one has had a 429 or a 503.
	answered, slowed bool
}

// page is a response, and the URL that gave it.
type page struct {
	*download.Response
	url weburl.URL
}

func newVisitor(site weburl.URL, userAgent string, progress func(string)) (*visitor, error) {
	named := func(hostname string) bool { return hostname == site.Hostname() }
	client, err := download.New(download.Options{Guard: download.Guard{Named: named}})
	if err != nil {
		return nil, err
	}
	if progress == nil {
		progress = func(string) {}
	}
	return &visitor{
		client: client, userAgent: userAgent, jar: cookies.New(nil), progress: progress,
		rules: map[string]robots.Rules{}, deadline: time.Now().Add(patience),
	}, nil
}

// get follows redirects for as long as robots.txt and allow admit each hop.
func (v *visitor) get(ctx context.Context, u weburl.URL, allow func(weburl.URL) bool) (page, error) {
	return v.follow(ctx, u, func(hop weburl.URL) error {
		if !allow(hop) {
			return fmt.Errorf("%s redirects away, to %s", u, hop)
		}
		rules, err := v.robots(ctx, hop)
		if err != nil {
			return err
		}
		if ok, rule := rules.Allows(hop.Target()); !ok {
			return fmt.Errorf("%s/robots.txt forbids %s to trawl (%q); start from a page that it allows, or ask the site's owner", hop.Origin(), hop.Target(), rule)
		}
		return nil
	})
}

func anywhere(weburl.URL) bool { return true }

func (v *visitor) robots(ctx context.Context, site weburl.URL) (robots.Rules, error) {
	if rules, ok := v.rules[site.Origin()]; ok {
		return rules, nil
	}
	u, err := site.Resolve("/robots.txt", nil)
	if err != nil {
		return robots.Rules{}, err
	}
	p, err := v.follow(ctx, u, func(weburl.URL) error { return nil })
	var rules robots.Rules
	switch {
	case errors.Is(err, errRedirects):
		// RFC 9309 lets a file behind too many redirects count as missing.
	case err != nil:
		return rules, err
	case p.Status >= 500 || p.Status == http.StatusTooManyRequests:
		return rules, fmt.Errorf("%s answered %s, and nothing may be fetched until it can be read; try again later", u, status(p.Status))
	case p.Status < 300:
		rules = robots.Parse(p.Body, v.userAgent)
		if p.url.Target() == "/robots.txt" {
			v.rules[p.url.Origin()] = rules
		}
	}
	v.rules[site.Origin()] = rules
	return rules, nil
}

var errRedirects = errors.New("redirects in a loop or to no valid URL; check the address in a browser")

func (v *visitor) follow(ctx context.Context, start weburl.URL, admit func(weburl.URL) error) (page, error) {
	last, response, err := redirect.Follow(redirect.Hop{URL: start}, maxRedirects, func(hop redirect.Hop) (*download.Response, error) {
		if err := admit(hop.URL); err != nil {
			return nil, err
		}
		return v.send(ctx, hop.URL)
	}, nil)
	if errors.Is(err, redirect.ErrLimit) || errors.Is(err, redirect.ErrLocation) {
		err = fmt.Errorf("%s %w", start, errRedirects)
	}
	return page{response, last.URL}, err
}

func (v *visitor) send(ctx context.Context, u weburl.URL) (*download.Response, error) {
	if err := v.wait(ctx, u); err != nil {
		return nil, err
	}
	v.progress("reading " + u.String())
	header := http.Header{"User-Agent": {v.userAgent}}
	if cookie := v.jar.Header(u, time.Now()); cookie != "" {
		header.Set("Cookie", cookie)
	}
	response, err := v.client.Do(ctx, download.Request{URL: u, Header: header, Timeout: timeout, MaxBytes: maxBody, Truncate: true})
	v.last = time.Now()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("can't reach %s: %w", u.Origin(), err)
	}
	v.jar.Receive(u, response.Header, v.last)
	v.answered = true
	v.slowed = response.Status == http.StatusTooManyRequests || response.Status == http.StatusServiceUnavailable
	return response, nil
}

// delay is the time to leave before a request.
func (v *visitor) delay(u weburl.URL) time.Duration {
	if isLoopback(u) {
		return v.rules[u.Origin()].Delay
	}
	return max(v.rules[u.Origin()].Delay, pause)
}

func (v *visitor) wait(ctx context.Context, u weburl.URL) error {
	due := v.last.Add(v.delay(u))
	if v.slowed || due.After(v.deadline) || time.Now().After(v.deadline) {
		return errEnough
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(time.Until(due)):
		return nil
	}
}

func status(code int) string { return fmt.Sprintf("%d %s", code, http.StatusText(code)) }
