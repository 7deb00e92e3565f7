package download

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestHeaderLinesThatBrowsersSkipAreSkipped(t *testing.T) {
	// The body looks like a response, and must not be repaired.
	const body = "HTTP/1.1 200 OK\r\nno colon\r\n\r\n"
	long := strings.Repeat("x", 2*repairBuffer)
	for _, lines := range []string{
		"no colon", "no colon\r\n continued", " indented", ": no name", "Bad\"Name: 1", "Nul: a\x00b", "Content-Length: many", long,
		"Transfer-Encoding: identity",
	} {
		answer := fmt.Sprintf("HTTP/1.1 103 Early\r\nhint\r\n\r\nHTTP/1.1 200 OK\r\n%s\r\nFolded: a\r\n b\nLong: %s\r\nContent-Length: %d\r\n\r\n%s", lines, long, len(body), body)
		var connections atomic.Int32
		handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			connections.Add(1)
			conn, in, _ := w.(http.Hijacker).Hijack()
			defer conn.Close()
			for err := error(nil); err == nil; _, err = http.ReadRequest(in.Reader) {
				fmt.Fprint(conn, answer)
			}
		})
		secure := httptest.NewTLSServer(handler)
		t.Cleanup(secure.Close)
		plain, c := serve(t, handler), trusting(newClient(t, Options{Guard: loopback}), secure)
		for _, origin := range []string{plain, plain, secure.URL, secure.URL} {
			if h := wantBody(t, c, get(t, origin), body).Header; len(h) != 3 || h.Get("Folded") != "a b" || h.Get("Long") != long {
				t.Errorf("%.30q: the headers are %.30q", lines, h)
			}
		}
		if connections.Load() != 2 {
			t.Errorf("%.30q: two servers took %d connections", lines, connections.Load())
		}
	}
}

func TestRepeatedChunkedCodingCountsOnce(t *testing.T) {
	origin := serveRaw(t, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n")
	wantBody(t, newClient(t, Options{Guard: loopback}), get(t, origin), "x")
}
