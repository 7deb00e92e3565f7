package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
)

// peakMegabytes reads a living process's high-water mark. The one in its final
// rusage would count this process's memory, from before the exec.
func (r *process) peakMegabytes() int {
	r.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.command.Process.Pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int
	if _, scanErr := fmt.Sscan(line, &kilobytes); err != nil || scanErr != nil {
		r.t.Fatalf("no peak memory in %q: %v", status, err)
	}
	return kilobytes >> 10
}

func TestHugePagesOnManyHostsLeaveMemorySmall(t *testing.T) {
	t.Parallel()
	const hosts = 24
	bomb := strings.Repeat(gzipped(strings.Repeat("x", 1<<20)), 1024)
	for limit, handler := range map[string]http.HandlerFunc{
		"body limit":    reply(200, bomb, "Content-Encoding", "gzip"),
		"nesting limit": reply(200, gzipped(strings.Repeat("<div class=a>", 600_000)), "Content-Encoding", "gzip"),
	} {
		var seeds []string
		for range hosts {
			s := newSite(t)
			s.handle("*", handler)
			seeds = append(seeds, s.URL+"/1", s.URL+"/2", s.URL+"/3", s.URL+"/4")
		}
		p := newProject(t, "seeds: [%s]", strings.Join(seeds, ", "))
		run := p.start("run", "--watch")
		eventually(t, "every page to fail", func() bool { return p.status().Pages.Failed == len(seeds) })
		equal(t, "failures", p.status().Failures, map[string]int{limit: len(seeds)})
		peak := run.peakMegabytes()
		t.Logf("%s: %d MB", limit, peak)
		if peak >= 300 {
			t.Errorf("%d pages over the %s took %d MB", len(seeds), limit, peak)
		}
		run.signal(os.Kill)
	}
}
