package emulator

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// Serialise returns the endpoint of a proxy that lets one request through at a
// time. Without it, two racing conditional writes can both win on moto.
func Serialise(t T, endpoint string) string {
	t.Helper()
	upstream := newUpstream(t, endpoint)
	var turn sync.Mutex
	return proxy(t, func(r *http.Request, body []byte) (reply, error) {
		turn.Lock()
		defer turn.Unlock()
		return upstream.send(r, body)
	})
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

// proxy reads each request whole before it is handled, so a client that dies holds nothing up.
func proxy(t T, handle func(r *http.Request, body []byte) (reply, error)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := handle(r, body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		maps.Copy(w.Header(), answer.header)
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

type upstream struct {
	endpoint  string
	transport *http.Transport
}

func newUpstream(t T, endpoint string) upstream {
	// Node closes an idle connection after five seconds, and a request must not race with that.
	transport := &http.Transport{MaxIdleConnsPerHost: 128, IdleConnTimeout: 2 * time.Second, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	return upstream{endpoint, transport}
}

// send completes the request even if its client has gone, as AWS would.
func (u upstream) send(r *http.Request, body []byte) (reply, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, r.Method, u.endpoint+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Host, request.Header = r.Host, r.Header.Clone()
	request.Header.Del("Expect")
	response, err := u.transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, answer}, err
}
