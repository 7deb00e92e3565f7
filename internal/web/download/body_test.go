package download

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func encode(format string, plain []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = w.Write(plain)
	_ = w.Close()
	return out.Bytes()
}

func serveCoded(t *testing.T, coding string, body []byte) Request {
	return get(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", coding)
		_, _ = w.Write(body)
	}))
}

func samplePage() (page []byte) {
	for i := range 20_000 {
		page = fmt.Appendf(page, "<p>%d", i)
	}
	return page
}

func TestEveryCodingIsDecodedEvenUnrequested(t *testing.T) {
	page, client := samplePage(), newClient(t, Options{Guard: loopback})
	for _, c := range []struct {
		coding string
		body   []byte
	}{
		{"gzip", encode("gzip", page)},
		{"X-GZIP", slices.Concat(encode("gzip", page[:9]), encode("gzip", nil), encode("gzip", page[9:]), []byte("\n<!-- cached -->"))},
		{"deflate", encode("zlib", page)}, {"deflate", encode("flate", page)},
		{"br", encode("br", page)}, {"zstd", encode("zstd", page)},
		{"zstd, identity,br", encode("br", encode("zstd", page))},
		{"identity", page}, {"none", page}, {"UTF-8", page},
	} {
		req := serveCoded(t, c.coding, c.body)
		req.Header = http.Header{"Accept-Encoding": {"identity"}}
		resp := wantBody(t, client, req, string(page))
		resp.Release()
		if resp.Header.Get("Content-Encoding") != "" {
			t.Errorf("%s: the header still names the coding", c.coding)
		}
	}
}

func TestBodyThatCannotBeDecodedIsNamed(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	wantError(t, c, serveCoded(t, "compress", []byte("x")), Permanent, "unknown content coding")
	wantError(t, c, serveCoded(t, "gzip,gzip,gzip,gzip,gzip", []byte("x")), Permanent, "unknown content coding")
	wantError(t, c, serveCoded(t, "gzip", samplePage()), Transient, "corrupt body")
	// This frame's header asks for a window of 1 GB.
	wantError(t, c, serveCoded(t, "zstd", []byte("\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00")), Permanent, "body limit")
}

func TestTruncatedBodyIsTransient(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	for _, rest := range []string{"Content-Length: 900\r\n\r\n" + strings.Repeat("x", 300), "Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"} {
		wantError(t, c, get(t, serveRaw(t, "HTTP/1.1 200 OK\r\n"+rest)), Transient, "truncated body")
	}
	for format, coding := range map[string]string{"gzip": "gzip", "zlib": "deflate", "flate": "deflate", "br": "br", "zstd": "zstd"} {
		body := encode(format, samplePage())
		for _, keep := range []int{1, len(body) / 2, len(body) - 9} {
			t.Run(fmt.Sprint(format, keep), func(t *testing.T) {
				wantError(t, c, serveCoded(t, coding, body[:keep]), Transient, "truncated body")
			})
		}
	}
}

func TestCodingWithoutABodyIsFine(t *testing.T) {
	for _, status := range []string{"200", "204", "301", "304"} {
		origin := serveRaw(t, "HTTP/1.1 "+status+" X\r\nContent-Encoding: gzip\r\n\r\n")
		wantBody(t, newClient(t, Options{Guard: loopback}), get(t, origin), "")
	}
}

func TestGigabyteInASmallGzipFailsWithLittleMemory(t *testing.T) {
	req := serveCoded(t, "gzip", bytes.Repeat(encode("gzip", make([]byte, 1<<20)), 1024))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	wantError(t, newClient(t, Options{Guard: loopback}), req, Permanent, "body limit")
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 3*DefaultMaxBytes {
		t.Errorf("it took %d MB", spent>>20)
	}
}

func TestLimitIsExactAndCanTruncate(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	plain := get(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "12345") }))
	for _, req := range []Request{plain, serveCoded(t, "gzip", encode("gzip", []byte("12345")))} {
		req.MaxBytes = 5
		wantBody(t, c, req, "12345").Release()
		req.MaxBytes = 4
		wantError(t, c, req, Permanent, "body limit")
		req.Truncate = true
		wantBody(t, c, req, "1234")
	}
}

func TestEndlessBodyTimesOutUnlessSkipped(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	req := get(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, "drip")
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond)
		}
	}))
	skipping := req
	skipping.Skip = func(int, http.Header) bool { return true }
	if !wantBody(t, c, skipping, "").Skipped {
		t.Error("the response is not marked as skipped")
	}
	req.Timeout = time.Second
	wantError(t, c, req, Transient, "timeout")
}

func TestBodyThatLacksOnlyItsTrailerIsRead(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	for _, f := range []struct {
		format, coding string
		trailer        int
	}{{"gzip", "gzip", 8}, {"zlib", "deflate", 4}} {
		for _, page := range [][]byte{nil, []byte("a"), samplePage()[:777], samplePage()} {
			body := encode(f.format, page)
			for cut := 1; cut <= f.trailer; cut++ {
				wantBody(t, c, serveCoded(t, f.coding, body[:len(body)-cut]), string(page))
			}
			announced := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: %s\r\nContent-Length: %d\r\n\r\n%s", f.coding, len(body), body[:len(body)-f.trailer])
			wantBody(t, c, get(t, serveRaw(t, announced)), string(page))
			wantError(t, c, serveCoded(t, f.coding, body[:len(body)-f.trailer-1]), Transient, "truncated body")
			body[len(body)-f.trailer]++
			wantError(t, c, serveCoded(t, f.coding, body), Transient, "corrupt body")
		}
	}
}

func TestStatusAndHeadersOfAnErrorCountWhateverItsBody(t *testing.T) {
	c := newClient(t, Options{Guard: loopback})
	check := func(status int, origin string) {
		t.Helper()
		req := get(t, origin)
		req.MaxBytes, req.Timeout = 10, time.Hour
		if resp := wantBody(t, c, req, ""); resp.Status != status || resp.Header.Get("Retry-After") != "600" {
			t.Errorf("got %d with %v, want %d", resp.Status, resp.Header, status)
		}
	}
	for _, status := range []int{302, 404, 410, 429, 503} {
		for _, rest := range []string{
			"Content-Length: 9\r\n\r\ncut", "Transfer-Encoding: chunked\r\n\r\nnot chunks", "Content-Encoding: gzip\r\n\r\nplain text here",
			"Content-Encoding: compress\r\n\r\nx", "\r\nmore than ten bytes", "Content-Length: 9999\r\n\r\n",
		} {
			check(status, serveRaw(t, fmt.Sprintf("HTTP/1.1 %d X\r\nRetry-After: 600\r\n%s", status, rest)))
		}
	}
	check(429, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
}
