package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// awaitSaid waits until a running command has said each text.
func (r *process) awaitSaid(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		eventually(r.t, text, func() bool { return strings.Contains(r.stderr.String(), text) || !r.running() })
		if !strings.Contains(r.stderr.String(), text) {
			r.t.Fatalf("want %q from %s", text, r.wait())
		}
	}
}

// awaitMetrics waits until a worker's metrics have each line, and returns the root of its server.
func (r *process) awaitMetrics(lines ...string) string {
	r.t.Helper()
	r.awaitSaid("/healthz")
	root := regexp.MustCompile(`(http://\S+)/metrics`).FindStringSubmatch(r.stderr.String())[1]
	for _, line := range lines {
		eventually(r.t, line, func() bool { return strings.Contains(fetchText(r.t, root+"/metrics"), "\n"+line+"\n") })
	}
	return root
}

func TestWatchServesMetricsAndStopsCleanlyOnSIGTERM(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(60)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 20}\noutputs: [{name: log, files: out/, format: jsonl, every: 1s}]", s.URL)
	first := p.startUntil(s, 10, "--watch", "--metrics", "127.0.0.1:0")
	equal(t, "health", fetchText(t, first.awaitMetrics(`trawl_worker_healthy{crawl="test"} 1`)+"/healthz"), "ok\n")
	first.signal(syscall.SIGTERM).exits(130).says("interrupted")
	stopped := p.status().Pages
	equal(t, "pages in flight", stopped.InFlight, 0)

	second := p.start("run", "--watch", "--metrics", "127.0.0.1:0")
	root := second.awaitMetrics(
		`trawl_pages{crawl="test",state="done"} 60`, `trawl_findings{crawl="test",verdict="blocked"} 0`,
		`trawl_output_delivered_total{crawl="test",output="log"} 60`,
		fmt.Sprintf(`trawl_worker_versions_total{crawl="test",event="new"} %d`, 60-stopped.Done),
	)
	p.do("pause").exits(0)
	second.awaitMetrics(`trawl_paused{crawl="test"} 1`)
	equal(t, "health while paused", fetchText(t, root+"/healthz"), "ok\n")
	second.signal(syscall.SIGTERM).exits(130)
	p.wantTree(s, 60, 1)
}

func TestBadMetricsAddressStopsTheRunBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	p := newProject(t, "seeds: [%s/]", s.URL)
	for _, address := range []string{"", "9464", "127.0.0.1", "127.0.0.1:", "127.0.0.1:99999", "http://127.0.0.1:9464"} {
		p.do("run", "--metrics="+address).exits(2).says("is not HOST:PORT")
	}
	p.do("run", "--metrics", strings.TrimPrefix(s.URL, "http://")).exits(1).says("cannot listen on", "a port that is free")
	equal(t, "requests", len(s.requests()), 0)
}
