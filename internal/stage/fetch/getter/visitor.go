package getter

import (
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/scope"
	"trawl/internal/state/sessions"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/robots"
)

// Client sends one request.
type Client interface {
	Do(ctx context.Context, request download.Request) (*download.Response, error)
}

// Visitor is who the site sees: one session's headers and cookies, through one proxy or none.
type Visitor struct {
	Session *sessions.Session
	Client  Client
	Scope   *scope.Scope
	Limits  crawl.Limits
	// LoginOrigin is the origin of the pool's login, or empty.
	LoginOrigin string
	// Sent estimates the bytes that have gone to sites, and Relayed those that have gone to a browser.
	Sent, Relayed atomic.Int64
}

// request makes the request for a hop. A secret header goes only to an origin
// that the seeds name, and a token only to those and to the login's own.
func (v *Visitor) request(hop redirect.Hop, login *sessions.Login) download.Request {
	header := make(http.Header, len(v.Session.Header)+4)
	maps.Copy(header, v.Session.Header)
	if v.Scope.Trusts(hop.URL) {
		maps.Copy(header, v.Session.SecretHeader)
	}
	if token := login.Token(); token != "" && (v.Scope.Trusts(hop.URL) || hop.URL.Origin() == v.LoginOrigin) {
		header.Set("Authorization", "Bearer "+token)
	}
	if hop.ContentType != "" {
		header.Set("Content-Type", hop.ContentType)
	}
	if cookie := login.Jar.Header(hop.URL, time.Now()); cookie != "" {
		if given := header.Get("Cookie"); given != "" {
			cookie = given + "; " + cookie
		}
		header.Set("Cookie", cookie)
	}
	return download.Request{Method: hop.Method, URL: hop.URL, Header: header, Body: hop.Body, Timeout: v.Limits.Timeout, MaxBytes: v.Limits.BodyBytes}
}

// do sends a request at once, and keeps the cookies of its answer.
func (v *Visitor) do(ctx context.Context, request download.Request, jar *cookies.Jar) (*download.Response, error) {
	response, err := v.Client.Do(ctx, request)
	v.Sent.Add(sizeOf(&request))
	if err == nil {
		jar.Receive(request.URL, response.Header, time.Now())
		v.Sent.Add(int64(len(response.Body)) / bytesPerAck)
	}
	return response, err
}

const (
	// framing is about what HTTP, TLS and TCP add to a request.
	framing = 150
	// Acknowledging a compressed body takes about a byte for every bytesPerAck of its text.
	bytesPerAck = 200
)

func sizeOf(request *download.Request) int64 {
	size := framing + len(request.URL.String()) + len(request.Body)
	for name, values := range request.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	return int64(size)
}

// relay counts a body that is handed to a browser, whose protocol spells it in base64.
func (v *Visitor) relay(body []byte) { v.Relayed.Add(int64(base64.StdEncoding.EncodedLen(len(body)))) }

// maskLocation keeps a secret that a redirect echoes out of the URLs that are stored.
func (v *Visitor) maskLocation(response *download.Response) {
	if response != nil && redirect.Is(response) {
		location := response.Header.Get("Location")
		if masked := v.Session.MaskString(location); masked != location {
			response.Header.Set("Location", masked)
		}
	}
}

// GetRobots sends one request for a robots.txt.
func (v *Visitor) GetRobots(ctx context.Context, hop redirect.Hop, jar *cookies.Jar) (*download.Response, error) {
	request := v.request(hop, &sessions.Login{Jar: jar})
	request.MaxBytes, request.Truncate = robots.MaxBytes, true
	response, err := v.do(ctx, request, jar)
	v.maskLocation(response)
	return response, err
}
