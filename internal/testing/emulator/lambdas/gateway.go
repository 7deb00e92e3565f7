package lambdas

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Backends are the emulators behind a Gateway.
type Backends struct {
	// Moto is the URL that serves all but DynamoDB. It gets one request at a
	// time, because its conditional writes and its receives are not atomic.
	Moto string
	// DynamoDB is a URL, or empty for Moto.
	DynamoDB string
	// Latency is added to each call, by service: "dynamodb", "sqs", "s3".
	Latency map[string]time.Duration
}

// Gateway stands between the functions and the emulators, and records each call.
type Gateway struct {
	backends Backends
	client   *http.Client
	motoLock sync.Mutex

	mu      sync.Mutex
	servers map[Caller]*httptest.Server
	calls   []Call
	sent    chan struct{}
}

// NewGateway returns a gateway that must be closed.
func NewGateway(backends Backends) *Gateway {
	return &Gateway{
		backends: backends,
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256, DisableCompression: true}},
		servers:  map[Caller]*httptest.Server{},
		sent:     make(chan struct{}),
	}
}

// Endpoint is the URL for one caller. Each has a port of its own, which is how the gateway knows them.
func (g *Gateway) Endpoint(caller Caller) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.servers[caller] == nil {
		g.servers[caller] = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			g.serve(caller, w, r)
		}))
	}
	return g.servers[caller].URL
}

// Calls returns the calls that were answered so far, in that order.
func (g *Gateway) Calls() []Call {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.calls)
}

// Close stops listening.
func (g *Gateway) Close() {
	g.mu.Lock()
	servers := slices.Collect(maps.Values(g.servers))
	g.mu.Unlock()
	for _, server := range servers {
		server.Close()
	}
	g.client.CloseIdleConnections()
}

// nextSend is closed when a message is next sent. It stands in for long polling,
// which would block every other call, as moto gets one request at a time.
func (g *Gateway) nextSend() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.sent
}

func (g *Gateway) serve(caller Caller, w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	call := readCall(caller, r, body)
	time.Sleep(g.backends.Latency[call.Service])
	status, reply, err := g.forward(call, r, w.Header())
	if err != nil {
		status, reply = http.StatusBadGateway, []byte(err.Error())
	}
	call.Status = status
	if status != http.StatusOK {
		call.Refusal = refusal(reply)
	}
	g.record(call)
	w.WriteHeader(status)
	_, _ = w.Write(reply) // A caller that has gone needs no answer.
}

func (g *Gateway) forward(call Call, r *http.Request, header http.Header) (int, []byte, error) {
	target := g.backends.DynamoDB
	if call.Service != "dynamodb" || target == "" {
		target = g.backends.Moto
		g.motoLock.Lock()
		defer g.motoLock.Unlock()
	}
	// The caller's context is left out, so that the lock is held until moto answers even if the caller has gone.
	request, err := http.NewRequest(r.Method, target+r.URL.RequestURI(), bytes.NewReader(call.Body))
	if err != nil {
		return 0, nil, err
	}
	request.Header, request.Host = r.Header.Clone(), r.Host
	request.Header.Del("Expect")
	response, err := g.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil {
		maps.Copy(header, response.Header)
		header.Del("Connection")
	}
	return response.StatusCode, reply, err
}

func (g *Gateway) record(call Call) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.calls = append(g.calls, call)
	if strings.HasPrefix(call.Operation, "SendMessage") {
		close(g.sent)
		g.sent = make(chan struct{})
	}
}
