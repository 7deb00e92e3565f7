package fetch

import (
	"context"
	"maps"
	"net/http"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/weburl"
)

// maxRedirects is what browsers allow.
const maxRedirects = 20

// hop is one request of a chain of redirects.
type hop struct {
	url                       weburl.URL
	method, body, contentType string
}

// build makes the request for a hop. A secret header goes only to an origin that the seeds name.
func (v *visit) build(h hop, jar *cookies.Jar) download.Request {
	header := make(http.Header, len(v.session.Header)+4)
	maps.Copy(header, v.session.Header)
	if v.shard.Scope.Trusts(h.url) {
		maps.Copy(header, v.session.SecretHeader)
	}
	if h.contentType != "" {
		header.Set("Content-Type", h.contentType)
	}
	if cookie := jar.Header(h.url, time.Now()); cookie != "" {
		if given := header.Get("Cookie"); given != "" {
			cookie = given + "; " + cookie
		}
		header.Set("Cookie", cookie)
	}
	limits := v.Crawl.Limits
	return download.Request{Method: h.method, URL: h.url, Header: header, Body: h.body, Timeout: limits.Timeout, MaxBytes: limits.BodyBytes}
}

// send waits for the lane's turn, which must come by until, and returns the answer and when it was asked for.
func (v *visit) send(ctx context.Context, until time.Time, jar *cookies.Jar, build func() download.Request) (*download.Request, *download.Response, stamp.Time, error) {
	if err := v.session.Spend(ctx); err != nil {
		return nil, nil, 0, err
	}
	if err := v.sit(ctx, until); err != nil {
		v.session.Refund()
		return nil, nil, 0, err
	}
	defer v.rise()
	// Built only now, so that it has the cookies that arrived during the wait.
	request, at := build(), stamp.Now()
	response, err := v.client.Do(ctx, request)
	if err == nil {
		jar.Receive(request.URL, response.Header, time.Now())
		v.session.Saw(request.Header, response.Header)
	}
	return &request, response, at, err
}

func isRedirect(response *download.Response) bool {
	switch response.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return response.Header.Get("Location") != ""
	}
	return false
}

// redirect returns the hop that a redirect asks for, as a browser would make it.
func (v *visit) redirect(from hop, response *download.Response) (hop, error) {
	to, err := from.url.Resolve(v.session.MaskString(response.Header.Get("Location")), nil)
	if response.Status == http.StatusTemporaryRedirect || response.Status == http.StatusPermanentRedirect {
		return hop{to, from.method, from.body, from.contentType}, err
	}
	return hop{url: to}, err
}

// isBusy reports whether a status may go away by itself.
func isBusy(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	}
	return status >= 500
}

// heed slows and pauses the host as an answer asks, for every shard. It reports
// whether that ends the batch.
func (v *visit) heed(response *download.Response, reason string, ownFault bool) bool {
	tooMany := response.Status == http.StatusTooManyRequests
	if !tooMany && response.Status != http.StatusServiceUnavailable {
		return false
	}
	if tooMany || !ownFault {
		usual := v.shard.Delay(v.lease.Host, frontier.Health{CrawlDelay: v.health.snapshot().CrawlDelay})
		v.health.slow(usual / time.Duration(v.pacer.among))
	}
	p := pause{reason: reason, asked: true}
	if wait, ok := download.RetryAfter(response.Header, time.Now()); ok && wait > 0 {
		p.reason, p.until = reason+" with Retry-After", stamp.Now().Add(wait)
	} else if !tooMany {
		return false
	}
	hold := frontier.Hold{Until: v.health.trouble(p), Slowed: v.health.snapshot().Slowed, Trouble: p.reason}
	v.halt(errHalted)
	if v.pacer.among > 1 {
		v.hold(v.lease.Host, hold)
		// If this write fails, the other shards soon hear it from the host itself.
		_ = v.shard.SetHold(v.ctx, v.lease.Host, hold)
	}
	return true
}
