// Package monitor serves a worker's Prometheus metrics and its health check. It answers
// from memory, so a scrape costs the state nothing, and is answered while the state is away.
package monitor

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/state/budget"
	"trawl/internal/state/records"
)

const (
	// stallTime is how long a healthy worker may go without a look at what is due. It usually looks every second.
	stallTime = 30 * time.Second
	// requestTime drops a client that neither finishes its request nor reads the answer.
	requestTime = 10 * time.Second
)

// Counts is what one process has done.
type Counts struct {
	// Observed counts the attempts at a page, and Served those that the site answered with success.
	Observed, Served, Sightings int64
	Versions                    records.Counts
}

// Monitor is what is known of one process. Its methods may be called from any goroutine.
type Monitor struct {
	crawl    *crawl.Crawl
	version  string
	stopping <-chan struct{}

	mu     sync.Mutex
	counts func() Counts
	// status is nil until it has been read, at statusAt.
	status   *report.Status
	statusAt time.Time
	// roundAt is when the last round ended, and roundFailed is set if that was with an error.
	roundAt     time.Time
	roundFailed bool
}

// New returns the monitor of a worker, which is on its way out once stopping is closed.
func New(c *crawl.Crawl, version string, stopping <-chan struct{}) *Monitor {
	return &Monitor{crawl: c, version: version, stopping: stopping, counts: func() Counts { return Counts{} }}
}

// Follow takes the counts from a new worker. Those of an earlier one in this process are kept.
func (m *Monitor) Follow(counts func() Counts) {
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.counts()
	m.counts = func() Counts {
		c := counts()
		c.Observed += before.Observed
		c.Served += before.Served
		c.Sightings += before.Sightings
		c.Versions.New += before.Versions.New
		c.Versions.Changed += before.Versions.Changed
		c.Versions.Gone += before.Versions.Gone
		c.Versions.Back += before.Versions.Back
		return c
	}
}

// NoteStatus takes a new reading of the whole crawl.
func (m *Monitor) NoteStatus(status *report.Status) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status, m.statusAt = status, time.Now()
}

// NoteRound takes how the worker's latest look at what is due has ended.
func (m *Monitor) NoteRound(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.roundAt, m.roundFailed = time.Now(), err != nil && !errors.Is(err, budget.ErrSpent)
}

// trouble says what is wrong with the process, or nothing. The crawl's own verdicts are no part of it, since a
// restart would mend none of them. It quotes no error, because anyone who can reach the port may ask.
func (m *Monitor) trouble() string {
	select {
	case <-m.stopping:
		return "stopping"
	default:
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch idle := time.Since(m.roundAt); {
	case m.roundAt.IsZero():
		return "starting"
	case m.roundFailed:
		return "failing: the last look at the state met an error; see the worker's log"
	case idle > stallTime:
		return fmt.Sprintf("stalled: no look at the state has ended for %s; see the worker's log", idle.Round(time.Second))
	}
	return ""
}

// Handler serves /metrics and /healthz.
func (m *Monitor) Handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{m})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if trouble := m.trouble(); trouble != "" {
			http.Error(w, trouble, http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "a trawl worker serves /metrics and /healthz", http.StatusNotFound)
	})
	return mux
}

// Serve answers on a listener until stop is called. If it has to give up before then, it tells failed why.
func (m *Monitor) Serve(listener net.Listener, failed func(error)) (stop func()) {
	server := &http.Server{Handler: m.Handler(), ReadTimeout: requestTime, WriteTimeout: requestTime, IdleTimeout: time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
	return func() { _ = server.Close() }
}
