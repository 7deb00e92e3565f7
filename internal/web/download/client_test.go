package download

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/web/weburl"
)

var loopback = Guard{Allow: prefixes("127.0.0.0/8")}

func newClient(t testing.TB, opts Options) *Client {
	t.Helper()
	c, err := New(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func get(t testing.TB, s string) Request {
	t.Helper()
	u, err := weburl.Parse(s)
	if err != nil {
		t.Fatal(err)
	}
	return Request{URL: u}
}

func serve(t testing.TB, handler http.HandlerFunc) (origin string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveTCP hands each connection to handle, and closes it afterwards.
func serveTCP(t *testing.T, handle func(net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { handle(conn); conn.Close() }()
		}
	}()
	return listener.Addr().String()
}

// serveRaw sends these very bytes, which net/http's server would repair. TARGET stands for the request's.
func serveRaw(t *testing.T, answer string) (origin string) {
	return "http://" + serveTCP(t, func(conn net.Conn) {
		in := textproto.NewReader(bufio.NewReader(conn))
		line, _ := in.ReadLine()
		_, _ = in.ReadMIMEHeader()
		if words := strings.Fields(line); len(words) == 3 {
			_, _ = io.WriteString(conn, strings.ReplaceAll(answer, "TARGET", words[1]))
		}
	})
}

const echoTarget = "HTTP/1.0 200 OK\r\n\r\nTARGET"

func wantBody(t *testing.T, c *Client, req Request, want string) *Response {
	t.Helper()
	resp, err := c.Do(t.Context(), req)
	if err != nil {
		t.Fatalf("%s: %v", req.URL, err)
	}
	if string(resp.Body) != want {
		t.Errorf("%s: the body is %.80q, want %.80q", req.URL, resp.Body, want)
	}
	return resp
}

func wantError(t *testing.T, c *Client, req Request, kind Kind, reason string) {
	t.Helper()
	_, err := c.Do(t.Context(), req)
	if got, ok := errors.AsType[*Error](err); !ok || got.Kind != kind || got.Reason != reason || strings.Contains(got.Detail, "s3cret") {
		t.Errorf("%s: failed with %#v, want kind %d and %q", req.URL, err, kind, reason)
	}
}

func TestRequestsGoOutAsLinked(t *testing.T) {
	origin := serveRaw(t, echoTarget)
	direct, proxied := newClient(t, Options{Guard: loopback}), newClient(t, Options{Proxy: origin})
	for _, target := range []string{"/sale/50%-off?q=10%", "/a%2Fb", "//double", "//a%2fb?", "/a|b[1]'", "/index.php?/cat/7/&print&b=2;c=3&a=1"} {
		wantBody(t, direct, get(t, origin+target), target)
		wantBody(t, proxied, get(t, "http://shop.test"+target), "http://shop.test"+target)
	}
	wantBody(t, direct, get(t, origin+"//50%"), origin+"//50%")
}

func TestRedirectReachesTheCallerUntouched(t *testing.T) {
	for _, location := range []string{"../caf\xc3\xa9?q=a b", "/50%-off", "http://[broken"} {
		origin := serveRaw(t, "HTTP/1.1 302 Found\r\nLocation: "+location+"\r\nContent-Encoding: gzip\r\nContent-Length: 99\r\n\r\nmoved")
		resp := wantBody(t, newClient(t, Options{Guard: loopback}), get(t, origin), "")
		if resp.Status != http.StatusFound || resp.Header.Get("Location") != location {
			t.Errorf("the answer is %d, %v", resp.Status, resp.Header)
		}
	}
}

func TestMethodHeadersAndBodyAreSent(t *testing.T) {
	req := get(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s|%s|%s|%s|%s", r.Method, body, r.Header.Get("Accept"), r.Header.Get("Accept-Encoding"), r.Header.Get("Cookie"))
	}))
	req.Method, req.Body, req.Header = http.MethodPost, "q=1", http.Header{"Accept": {"a/b"}, "Cookie": {`p={"a": 1}`}}
	wantBody(t, newClient(t, Options{Guard: loopback}), req, `POST|q=1|a/b|gzip, deflate, br, zstd|p={"a": 1}`)
	if len(req.Header) != 2 {
		t.Errorf("the caller's header became %v", req.Header)
	}
}

func TestConnectionsAreReused(t *testing.T) {
	for _, proto := range []string{"HTTP/1.1", "HTTP/2.0"} {
		var connections atomic.Int32
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "deflate")
			_, _ = w.Write(encode("zlib", []byte(r.Proto+r.RequestURI)))
			w.(http.Flusher).Flush()
		}))
		server.EnableHTTP2 = proto == "HTTP/2.0"
		server.Config.ConnContext = func(ctx context.Context, _ net.Conn) context.Context { connections.Add(1); return ctx }
		server.StartTLS()
		c := trusting(newClient(t, Options{Guard: loopback}), server)
		for _, target := range []string{"/a%2Fb", "//double", "/a|b?q=10%"} {
			wantBody(t, c, get(t, server.URL+target), proto+target).Release()
		}
		server.Close()
		if connections.Load() != 1 {
			t.Errorf("%s took %d connections", proto, connections.Load())
		}
	}
}

func trusting(c *Client, server *httptest.Server) *Client {
	c.transport.TLSClientConfig.RootCAs = server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	return c
}

func TestOpenConnectionsAreBoundedOverManyHosts(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	for range maxOpen + 20 {
		wantBody(t, c, get(t, serve(t, func(http.ResponseWriter, *http.Request) {})), "")
	}
	if open := c.open.Load(); open < 1 || open > maxOpen {
		t.Errorf("%d connections are open", open)
	}
}

func TestFailuresAreSortedByWhoseFaultTheyAre(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	wantError(t, c, get(t, untrusted.URL), Unreachable, "bad certificate")
	untrusted.Close()
	wantError(t, c, get(t, untrusted.URL), Unreachable, "connection refused")

	plain := serve(t, http.NotFound)
	wantError(t, c, get(t, strings.Replace(plain, "http", "https", 1)), Unreachable, "TLS failed")
	wantError(t, c, get(t, serveRaw(t, "")), Transient, "connection lost")
	wantError(t, c, get(t, serveRaw(t, "you sent s3cret\r\n\r\n")), Transient, "bad response")
	wantError(t, c, get(t, serveRaw(t, "HTTP/1.1 200 OK\r\nX: "+strings.Repeat("x", 2*maxHeaderBytes))), Permanent, "header limit")

	req := get(t, plain)
	req.Header = http.Header{"X-Api-Key": {"s3cret\n"}}
	wantError(t, c, req, Permanent, "invalid request")

	req = get(t, "https://"+serveTCP(t, func(net.Conn) { <-t.Context().Done() }))
	req.Timeout = 50 * time.Millisecond
	wantError(t, c, req, Unreachable, "connect timeout")
}

func TestCancelledRequestReturnsTheContextsError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	origin := serve(t, func(_ http.ResponseWriter, r *http.Request) { cancel(); <-r.Context().Done() })
	if _, err := newClient(t, Options{Guard: loopback}).Do(ctx, get(t, origin)); !errors.Is(err, context.Canceled) {
		t.Errorf("failed with %v", err)
	}
}

func BenchmarkPage(b *testing.B) {
	page := []byte(strings.Repeat("<p>a page</p>", 3500))
	req := get(b, serve(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(page) }))
	c := newClient(b, Options{Guard: loopback})
	b.ReportAllocs()
	for b.Loop() {
		resp, err := c.Do(b.Context(), req)
		if err != nil {
			b.Fatal(err)
		}
		resp.Release()
	}
}
