package compat

import (
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
)

func TestExitStatusesKeepTheirMeanings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// old is a text of shop.yaml, and replacement takes its place.
		old, replacement string
		args             []string
		status           int
	}{
		"done, though a page failed": {args: []string{"run", shop}, status: 0},
		"a URL is refused":           {args: []string{"add", shop, "http://elsewhere.example/"}, status: 1},
		"an unknown command":         {args: []string{"crawl", shop}, status: 2},
		"an unknown flag":            {args: []string{"run", shop, "--no-such-flag"}, status: 2},
		"an unknown key":             {"politeness:", "politness:", []string{"check", shop}, 2},
		"the budget is spent":        {"writes_per_day: 1000000", "writes_per_day: 100", []string{"run", shop}, 3},
		"an expect is missed":        {"expect: {price: 90%}", "expect: {stock: 90%}", []string{"run", shop}, 4},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, secondDay)
			p.edit(shop, c.old, c.replacement)
			p.exits(c.status, c.args...)
		})
	}
}

func TestInterruptedRunExitsWith130(t *testing.T) {
	t.Parallel()
	p := newProject(t, today)
	cmd := p.command("run", lamps, "--watch")
	started := make(chan struct{})
	interrupt := sync.OnceFunc(func() {
		<-started
		_ = cmd.Process.Signal(os.Interrupt) // If it has ended already, its status fails the test.
	})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		interrupt()
		p.site.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	p.edit(lamps, p.site.url, proxy.URL)
	must(t, cmd.Start())
	close(started)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("the run ended with %v, want status 130", err)
	}
}
