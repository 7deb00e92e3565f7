package sim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/cryptotest"
	"testing/synctest"
	"time"

	"trawl/internal/app/worker"
	"trawl/internal/ops/report"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
)

// script is a web written for one scenario. It is called with the world's lock held.
// A nil response with no error is a host that never answers.
type script func(download.Request) (*download.Response, error)

// asked is one request that a script was sent.
type asked struct {
	at   time.Time
	host string
	path string
}

// serve answers a request from the world's script.
func (p *process) serve(request download.Request) (*download.Response, error) {
	w := p.region.world
	w.mu.Lock()
	w.asked = append(w.asked, asked{time.Now(), request.URL.Host(), request.URL.Target()})
	response, err := w.script(request)
	w.mu.Unlock()
	took := w.between(5*time.Millisecond, 100*time.Millisecond)
	if response == nil && err == nil {
		took, err = request.Timeout, &download.Error{Kind: download.Transient, Reason: "timeout"}
	}
	if !sleep(p.ctx, took) || p.dead() {
		return nil, errDead
	}
	return response, err
}

// takeAsked returns the requests since it was last called.
func (w *world) takeAsked() []asked {
	w.mu.Lock()
	defer w.mu.Unlock()
	requests := w.asked
	w.asked = nil
	return requests
}

// change edits what the script serves.
func (w *world) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
}

func countAsked(requests []asked, prefix string) (n int) {
	for _, r := range requests {
		if strings.HasPrefix(r.path, prefix) {
			n++
		}
	}
	return n
}

// reply takes pairs of header name and value. The type is HTML unless they say otherwise.
func reply(status int, body string, headers ...string) (*download.Response, error) {
	header := http.Header{"Content-Type": {"text/html"}}
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	return &download.Response{Status: status, Header: header, Body: []byte(body)}, nil
}

// tagged serves a page with an ETag, and answers 304 while it is unchanged.
func tagged(request download.Request, body string) (*download.Response, error) {
	etag := strconv.Quote(table.Digest(body))
	if request.Header.Get("If-None-Match") == etag {
		return reply(http.StatusNotModified, "")
	}
	return reply(http.StatusOK, body, "Etag", etag)
}

// each writes format once for each number from first up to end, which fills its %[1]d.
func each(format string, first, end int) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// numberAfter returns the number that follows a prefix of the request's path.
func numberAfter(request download.Request, prefix string) (int, bool) {
	digits, ok := strings.CutPrefix(request.URL.Target(), prefix)
	n, err := strconv.Atoi(digits)
	return n, ok && err == nil
}

// runner works on the crawl until the world ends.
type runner func(*region)

// runners are the ways to keep a crawl going: a deployment, and `trawl run --watch`.
func runners() map[string]runner {
	return map[string]runner{
		"functions": func(r *region) { r.runFunctions() },
		"watch":     func(r *region) { r.world.running.Go(func() { r.runOnce(true) }) },
	}
}

// eachRunner plays a scenario without faults, once for each runner. start begins the crawl.
func eachRunner(t *testing.T, scenario func(w *world, r *region, start func())) {
	eachOf(t, runners(), scenario)
}

// eachSlowRunner is for scenarios of days, in which watching would spend its time on idle rounds.
func eachSlowRunner(t *testing.T, scenario func(w *world, r *region, start func())) {
	eachOf(t, map[string]runner{"functions": runners()["functions"], "cron": func(r *region) {
		r.world.running.Go(func() {
			for r.runOnce(false); r.world.sleep(time.Hour); {
				r.runOnce(false)
			}
		})
	}}, scenario)
}

func eachOf(t *testing.T, runners map[string]runner, scenario func(w *world, r *region, start func())) {
	for name, run := range runners {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world, r *region) {
				// A scenario must end the same with quiet revisits and without, so its runners differ in that too.
				w.quiet = name == "functions"
				scenario(w, r, func() { run(r) })
			})
		})
	}
}

func inWorld(t *testing.T, scenario func(*world, *region)) {
	cryptotest.SetGlobalRandom(t, 1)
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, 1)
		w.slots, w.pack = 4, stage.Lambda().LanesPerMessage
		defer w.stop()
		scenario(w, w.addRegion("us-east-1"))
	})
}

// runOnce is one `trawl run --aws`. It reports whether the process died.
func (r *region) runOnce(watch bool) (died bool) {
	p, presence := r.newProcess("run"), worker.Announce(r.world.machine)
	run, err := worker.New(p.State, worker.Options{Presence: presence, Watch: watch, Client: p.client})
	if err == nil {
		_, err = run.Run(p.ctx)
	}
	if err != nil && !p.dead() {
		r.world.t.Errorf("%s failed for no injected reason: %v", p.name, err)
	}
	presence.Close(!p.dead())
	return p.dead()
}

func (r *region) status() *report.Status {
	status, err := report.Read(r.world.ctx, r.view(), report.Options{})
	if err != nil {
		r.world.t.Fatal(err)
	}
	return status
}

func (r *region) lookUp(url string) frontier.Page {
	page, err := r.view().Shards[0].Lookup(r.world.ctx, frontier.Request{URL: url})
	if err != nil {
		r.world.t.Fatal(err)
	}
	return page
}
