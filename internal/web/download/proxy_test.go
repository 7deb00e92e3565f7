package download

import (
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestProxyPasswordMayHoldAnyCharacter(t *testing.T) {
	for proxy, want := range map[string]string{
		"http://u:p@ss%231@proxy.example.com:8080": "p@ss#1",
		"SOCKS5://u:a/b?c#d:50%@[::1]:1080":        "a/b?c#d:50%",
		"u:pw@proxy.example.com:8080":              "pw",
	} {
		u, err := parseProxy(" " + proxy + "\n")
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := u.User.Password(); got != want || u.User.Username() != "u" {
			t.Errorf("%q has the credentials %s", proxy, u.User)
		}
	}
}

func TestBadProxyURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, proxy := range []string{"ftp://u:s3cret@host", "http://u:s3cret@", "http://u:s3cret", "host:8080:u:s3cret", "host:s3cret:u:1234"} {
		if _, err := New(Options{Proxy: proxy}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", proxy, err)
		}
	}
}

// splice joins a proxy's client to the one site that it knows.
func splice(conn net.Conn, site *httptest.Server) {
	defer conn.Close()
	upstream, err := net.Dial("tcp", site.Listener.Addr().String())
	if err != nil {
		return
	}
	defer upstream.Close()
	go func() { _, _ = io.Copy(conn, upstream) }()
	_, _ = io.Copy(upstream, conn)
}

func serveSOCKS(t *testing.T, site *httptest.Server) (address string) {
	return serveTCP(t, func(conn net.Conn) {
		for _, step := range []struct{ want, reply string }{
			{"\x05", "\x05\x02"}, {"p@ss#1", "\x01\x00"}, {"example.com", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"},
		} {
			message := make([]byte, 256)
			if n, _ := conn.Read(message); !strings.Contains(string(message[:n]), step.want) {
				return
			}
			fmt.Fprint(conn, step.reply)
		}
		splice(conn, site)
	})
}

func TestEveryKindOfProxyCarriesHTTPS(t *testing.T) {
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
	t.Cleanup(site.Close)
	tunnel := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("u:p@ss#1")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := w.(http.Hijacker).Hijack()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		splice(conn, site)
	})
	secure := httptest.NewTLSServer(tunnel)
	t.Cleanup(secure.Close)
	for _, proxy := range []string{serve(t, tunnel), secure.URL, "socks5://" + serveSOCKS(t, site)} {
		as := func(credentials string) *Client {
			return trusting(newClient(t, Options{Proxy: strings.Replace(proxy, "://", "://"+credentials+"@", 1)}), site)
		}
		// The test certificate is for this name, which only the proxy is asked about.
		wantBody(t, as("u:p@ss%231"), get(t, "https://example.com/a%2Fb"), "/a%2Fb")
		wantError(t, as("u:s3cret"), get(t, "https://example.com/"), ProxyDown, reasonProxy)
		wantError(t, as("u:s3cret"), get(t, "http://example.com/"), ProxyDown, reasonProxy)
	}
}

func TestFailedProxyIsNeverBypassed(t *testing.T) {
	site := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the request went direct") })
	dead := httptest.NewServer(http.NotFoundHandler())
	dead.Close()
	for _, scheme := range []string{"http", "https", "socks5"} {
		c := newClient(t, Options{Guard: loopback, Proxy: scheme + "://u:s3cret@" + dead.Listener.Addr().String()})
		wantError(t, c, get(t, site), ProxyDown, reasonProxy)
	}
}
