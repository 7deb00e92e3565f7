package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"trawl/internal/testing/emulator"
)

// failing answers with a failure some times, and then with a page.
func failing(times int64, failure http.HandlerFunc) http.HandlerFunc {
	var asked atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) <= times {
			failure(w, r)
		} else {
			reply(200, linking("Recovered"))(w, r)
		}
	}
}

func TestFailuresAreRetriedWithGrowingWaits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Home", "/once", "/twice", "/always", "/missing", "/forbidden", "/cut"))
	s.handle("/once", failing(1, reply(500, "")))
	s.handle("/twice", failing(2, reply(502, "")))
	s.handle("/always", reply(500, ""))
	s.handle("/forbidden", reply(403, ""))
	s.handle("/cut", failing(1, reply(200, linking("Half"), "Content-Length", "900", "ETag", `"half"`)))
	p := newProject(t, "seeds: [%s]\nretries: {attempts: 3, backoff: 300ms}", s.URL)
	p.run().says("HTTP 500")
	for path, times := range map[string]int{"/": 1, "/once": 2, "/twice": 3, "/always": 3, "/missing": 1, "/forbidden": 1, "/cut": 2} {
		equal(t, "requests for "+path, len(s.asked(path)), times)
		equal(t, "attempts of "+path, p.why(s.URL+path).Attempts, times)
	}
	equal(t, "counts", p.status().Pages, pageCounts{Done: 4, Failed: 3})
	equal(t, "validator of a cut body", s.asked("/cut")[1].Header.Get("If-None-Match"), "")
	// A wait runs from when a request was sent, and a busy machine may log it later.
	if log := s.asked("/always"); log[1].At.Sub(log[0].At) < 150*time.Millisecond || log[2].At.Sub(log[1].At) < 450*time.Millisecond {
		t.Errorf("tried at %v", log)
	}
	// The first try was sent after the home page was logged, so from there the waits are exact.
	if home, log := s.asked("/")[0].At, s.asked("/always"); log[1].At.Sub(home) < 290*time.Millisecond || log[2].At.Sub(home) < 880*time.Millisecond {
		t.Errorf("after the home page at %v, tried at %v", home, log)
	}
	if strings.Contains(p.do("export").stdout, "Half") {
		t.Error("a cut body was stored")
	}
}

func TestManyBrokenPagesDoNotHideTheRest(t *testing.T) {
	t.Parallel()
	for _, status := range []int{500, 503} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var links []string
			for i := range 80 {
				links = append(links, fmt.Sprint("/broken/", i))
			}
			s.handle("*", reply(status, ""))
			s.page("/", linking("Home", append(links, "/p/0")...))
			s.tree(10)
			p := newProject(t, "seeds: [%s]\nretries: {attempts: 2, backoff: 50ms}", s.URL)
			p.run()
			equal(t, "counts", p.status().Pages, pageCounts{Done: 11, Failed: 80})
			broken := slices.DeleteFunc(s.targets(), func(target string) bool { return !strings.HasPrefix(target, "/broken") })
			equal(t, "requests for broken pages", broken, sorted(append(links, links...)))
		})
	}
}

func TestSeedListOfBrokenPagesIsWorkedThrough(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("*", reply(500, ""))
	s.tree(1)
	var seeds strings.Builder
	for i := range 60 {
		fmt.Fprintf(&seeds, "%s/broken/%d\n", s.URL, i)
	}
	p := newProject(t, "seeds_file: urls.txt\nretries: {attempts: 2, backoff: 50ms}")
	p.write("urls.txt", seeds.String()+s.URL+"/p/0\n")
	p.run()
	equal(t, "counts", p.status().Pages, pageCounts{Done: 1, Failed: 60})
}

func TestOutageBurnsNoPagesAttempts(t *testing.T) {
	t.Parallel()
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, c := range map[string]struct {
		failure     http.HandlerFunc
		sparesRobot bool
	}{"dropped connections": {drop, false}, "503": {reply(503, ""), false}, "502 behind a static robots.txt": {reply(502, ""), true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behind, front := newSite(t), newSite(t)
			behind.tree(31)
			var mended atomic.Bool
			gate := func(w http.ResponseWriter, r *http.Request) {
				if behind.served() >= 15 && !mended.Load() {
					c.failure(w, r)
				} else {
					behind.ServeHTTP(w, r)
				}
			}
			front.handle("*", gate)
			if !c.sparesRobot {
				front.handle("/robots.txt", gate)
			}
			p := newProject(t, "seeds: [%s/p/0]\nretries: {attempts: 3, backoff: 20ms}", front.URL)
			p.do("run").says("waiting")
			equal(t, "failed pages", p.status().Pages.Failed, 0)
			mended.Store(true)
			p.run()
			p.wantTree(front, 31, 1)
		})
	}
}

func TestRetryAfterPausesTheHostForEveryGeo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		value  func() string
	}{
		"seconds":  {429, func() string { return "3" }},
		"date":     {503, func() string { return time.Now().Add(4 * time.Second).UTC().Format(http.TimeFormat) }},
		"nonsense": {429, func() string { return "soon" }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.tree(12)
			s.handle("/p/3", failing(1, func(w http.ResponseWriter, r *http.Request) { reply(c.status, "", "Retry-After", c.value())(w, r) }))
			p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 8}\nretries: {backoff: 3s}\n%s", s.URL, usAndDE)
			p.run()
			equal(t, "counts", p.status().Pages, pageCounts{Done: 24})
			refused := s.asked("/p/3")[0].At
			for _, r := range s.requests() {
				// A request may have been on its way.
				if since := r.At.Sub(refused); since > time.Second && since < 2900*time.Millisecond {
					t.Errorf("%s was requested %s into the pause", r.Target, since)
				}
			}
		})
	}
}

func TestLongRetryAfterEndsTheRunAndOutlastsIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Home", "/busy"))
	s.handle("/busy", reply(429, "", "Retry-After", "3600"))
	p := newProject(t, "seeds: [%s]", s.URL)
	p.run().says("waiting: 1 page", "Retry-After")
	s.forget()
	p.do("run").exits(1).says("Retry-After")
	equal(t, "requests", s.served(), 0)
}

func TestRetryAfterCountsWhateverTheBody(t *testing.T) {
	t.Parallel()
	for name, header := range map[string][]string{"cut": {"Content-Length", "9000"}, "mislabelled": {"Content-Encoding", "gzip"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.page("/", linking("Home", "/busy"))
			s.handle("/busy", reply(429, "slow down", append(header, "Retry-After", "600")...))
			newProject(t, "seeds: [%s]", s.URL).run().says("Retry-After")
			equal(t, "requests", len(s.asked("/busy")), 1)
		})
	}
}

func TestDeadAndSlowHostsHoldUpNoOther(t *testing.T) {
	t.Parallel()
	s, slow := newSite(t), newSite(t)
	s.tree(200)
	slow.handle("*", hang)
	p := newProject(t, "seeds: [%s/a, %[1]s/b, http://%s, %s/p/0]\nlimits: {timeout: 60s}", slow.URL, emulator.FreeAddress(t), s.URL)
	p.start("run")
	eventually(t, "the healthy host's pages", func() bool { return len(s.targets()) == 200 })
	if n := len(slow.targets()); n > 2 {
		t.Errorf("the slow host had timed out and had %d requests by then", n)
	}
}

func TestConcurrencyIsACeilingForAllGeosTogether(t *testing.T) {
	t.Parallel()
	for _, limit := range []int64{1, 2, 3} {
		behind, front := newSite(t), newSite(t)
		behind.tree(20)
		var open, over atomic.Int64
		front.handle("*", func(w http.ResponseWriter, r *http.Request) {
			if open.Add(1) > limit {
				over.Add(1)
			}
			time.Sleep(20 * time.Millisecond)
			open.Add(-1)
			behind.ServeHTTP(w, r)
		})
		newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: unlimited, concurrency: %d}\n%s", front.URL, limit, usAndDE).run()
		equal(t, fmt.Sprint("requests over a limit of ", limit), over.Load(), 0)
	}
}
