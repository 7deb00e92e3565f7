package download

import (
	"cmp"
	"context"
	"crypto/x509"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/web/weburl"
)

const (
	idlePerHost    = 64
	idleTotal      = 256
	maxHeaderBytes = 256 << 10
	connectTimeout = 15 * time.Second
	// errorBodyTimeout bounds the wait for the body of an answer that is not 2xx, so that a 429 is heeded soon.
	errorBodyTimeout = 3 * time.Second
)

// Options are fixed for a Client's life.
type Options struct {
	Guard Guard
	// Proxy is an http, https or socks5 URL. Empty means none, whatever the environment says.
	Proxy string
}

// Client keeps connections open between requests. It is safe for concurrent use.
type Client struct {
	guard Guard
	proxy *url.URL
	// transport is used without an http.Client, which would fail on a Location that net/url rejects.
	transport *http.Transport
	// completed has a transport for each origin whose certificate chain had to be completed.
	completed remembered[*http.Transport]
	// issuers has the certificates that were downloaded for that, by their address.
	issuers remembered[[]*x509.Certificate]
	open    atomic.Int64
	memory  memory

	buffers, gzips, zstds sync.Pool
}

// New fails only on a proxy URL that can't be used.
func New(opts Options) (*Client, error) {
	c := &Client{guard: opts.Guard, memory: memory{overdraft: make(chan struct{}, 1)}}
	if opts.Proxy != "" {
		proxy, err := parseProxy(opts.Proxy)
		if err != nil {
			return nil, err
		}
		c.proxy = proxy
	}
	c.transport = c.newTransport(nil)
	return c, nil
}

// newTransport verifies certificates against roots, or if that is nil, against the system's.
func (c *Client) newTransport(roots *x509.CertPool) *http.Transport {
	t := &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := c.dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return repairing(conn), nil
		},
		TLSClientConfig:        newTLSConfig(roots),
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           idleTotal,
		MaxIdleConnsPerHost:    idlePerHost,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// Pings find the connections that died while Lambda had the process frozen.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 10 * time.Second},
	}
	if c.proxy != nil {
		t.Proxy, t.OnProxyConnectResponse = http.ProxyURL(c.proxy), checkTunnel
	} else {
		t.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return c.dialTLS(ctx, t.TLSClientConfig, network, address)
		}
	}
	return t
}

// Close drops the idle connections. The client can still be used.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	c.completed.each((*http.Transport).CloseIdleConnections)
}

// Do sends one request. Its error is an *Error, or ctx's own.
func (c *Client) Do(ctx context.Context, req Request) (*Response, error) {
	req.Timeout = cmp.Or(req.Timeout, DefaultTimeout)
	req.MaxBytes = cmp.Or(req.MaxBytes, DefaultMaxBytes)
	if c.proxy != nil {
		if err := c.guard.checkUnresolved(req.URL); err != nil {
			return nil, err
		}
	}
	timed, cancel := context.WithTimeout(ctx, req.Timeout)
	defer cancel()

	var reached progress
	resp, err := c.exchange(httptrace.WithClientTrace(timed, reached.trace()), req)
	switch {
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, c.explain(cmp.Or(timed.Err(), err), req, reached.step.Load())
	}
}

func (c *Client) exchange(ctx context.Context, req Request) (*Response, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	raw, err := c.roundTrip(ctx, req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = raw.Body.Close() }()
	if c.forwards(req.URL) && raw.StatusCode == http.StatusProxyAuthRequired {
		return nil, proxyRefusal(raw.StatusCode)
	}

	resp := &Response{Status: raw.StatusCode, Header: raw.Header}
	codings := raw.Header["Content-Encoding"]
	delete(raw.Header, "Content-Encoding")
	if req.Skip != nil && req.Skip(resp.Status, resp.Header) {
		resp.Skipped = hasBody(raw)
		return resp, nil
	}
	if !hasBody(raw) {
		return resp, nil
	}
	if len(codings) > 0 {
		delete(raw.Header, "Content-Length")
	}
	success := resp.Status/100 == 2
	if !success {
		defer time.AfterFunc(errorBodyTimeout, cancel).Stop()
	}
	resp.buffer, err = c.readBody(ctx, raw, codings, req)
	switch {
	case err == nil:
		resp.Body = resp.buffer.bytes
	case success:
		// Any other answer means what its status and headers say, whatever became of its body.
		return nil, err
	}
	return resp, nil
}

func hasBody(raw *http.Response) bool {
	return raw.Body != http.NoBody && raw.Request.Method != http.MethodHead && raw.StatusCode >= http.StatusOK &&
		raw.StatusCode != http.StatusNoContent && raw.StatusCode != http.StatusNotModified
}

func (c *Client) outgoing(req Request) *http.Request {
	header := make(http.Header, len(req.Header)+2)
	header["Accept"] = []string{"text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}
	header["Accept-Encoding"] = []string{"gzip, deflate, br, zstd"}
	maps.Copy(header, req.Header)
	out := &http.Request{
		Method: cmp.Or(req.Method, http.MethodGet),
		URL:    asLinked(req.URL, c.forwards(req.URL)),
		Host:   header.Get("Host"),
		Header: header,
	}
	if body := req.Body; body != "" {
		out.ContentLength = int64(len(body))
		out.Body = io.NopCloser(strings.NewReader(body))
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(body)), nil }
	}
	return out
}

// asLinked builds a URL that net/http writes without escaping it again. An
// absolute one puts the scheme and host in the request line too.
func asLinked(u weburl.URL, absolute bool) *url.URL {
	path := u.Path()
	out := &url.URL{Scheme: u.Scheme(), Host: u.Host(), RawQuery: u.Query(), ForceQuery: len(u.Target()) > len(path)}
	if !absolute && !strings.HasPrefix(path, "//") {
		out.Opaque = path
		return out
	}
	// An Opaque that starts with two slashes is always written as absolute. Every
	// server must accept that, but it is the last resort for a path like "//50%".
	out.RawPath = path
	out.Path, _ = url.PathUnescape(path)
	if out.EscapedPath() != path {
		out.Opaque = "//" + u.Host() + path
	}
	return out
}
