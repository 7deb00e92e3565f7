package browser

import (
	_ "embed" // For the page's script.
	"sync"
	"time"

	"trawl/internal/web/download"
)

const (
	pollEvery = 100 * time.Millisecond
	// A page has settled when it has made no request and its document has not changed for this long.
	quiet = 700 * time.Millisecond
	// patience is how long a clock or a carousel may keep a page open once the network is idle.
	patience = 3500 * time.Millisecond
)

//go:embed page.js
var pageScript string

const (
	// stillScript gives the milliseconds for which the document has been still, or -1 while it loads.
	stillScript = `document.readyState === "complete" ? (window[Symbol.for("trawl.still")]?.() ?? 1e6) : -1`
	// serialiseScript cuts the HTML at the limit, so that a huge page is never sent.
	serialiseScript = `((document.doctype ? "<!DOCTYPE html>" : "") + (document.documentElement?.outerHTML ?? "")).slice(0, %d)`
)

// settle waits until the page has settled, or has loaded and the time enough has passed.
func (t *tab) settle(enough time.Time) error {
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-t.ctx.Done():
			return t.ctx.Err()
		case <-ticker.C:
		}
		var millis int64
		// An error is usually a navigation in progress.
		err := t.evaluate(stillScript, &millis)
		if err != nil && t.conn.lost() {
			return err
		}
		still, idle := time.Duration(millis)*time.Millisecond, t.traffic.idle()
		if err == nil && still >= 0 && (min(still, idle) >= quiet || idle >= patience || time.Now().After(enough)) {
			return nil
		}
	}
}

// traffic counts a page's requests.
type traffic struct {
	mu              sync.Mutex
	served          bool
	total, inFlight int
	last            time.Time
	seen            map[[2]string]int
}

// takeDocument is true once: the first document that a tab asks for is the page itself.
func (t *traffic) takeDocument() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.served {
		return false
	}
	t.served, t.last = true, time.Now()
	return true
}

// begin counts a request until done is called, and reports whether it is within the limit.
func (t *traffic) begin(req download.Request) (done func(), ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seen == nil {
		t.seen = map[[2]string]int{}
	}
	t.total++
	// The same request over and over is polling, which would never let the network be idle.
	const repeats = 3
	key := [2]string{req.URL.String(), req.Body}
	t.seen[key]++
	if t.seen[key] > repeats {
		return func() {}, t.total <= MaxRequests
	}
	t.inFlight++
	return t.end, t.total <= MaxRequests
}

func (t *traffic) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inFlight--
	t.last = time.Now()
}

func (t *traffic) idle() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.inFlight > 0 {
		return 0
	}
	return time.Since(t.last)
}
