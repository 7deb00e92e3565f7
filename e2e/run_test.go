package e2e

import (
	"fmt"
	"html"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

const manualDir = "/usr/share/doc/postgresql-doc-15/html"

func TestManualYieldsThePagesThatWgetFinds(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat(manualDir); err != nil {
		t.Fatalf("%v: run `apt-get install postgresql-doc-15`", err)
	}
	s := newSite(t)
	s.handle("*", func(w http.ResponseWriter, r *http.Request) {
		// Unlike http.FileServer, this does not redirect index.html.
		data, err := fs.ReadFile(os.DirFS(manualDir), r.URL.Path[1:])
		if err != nil {
			http.NotFound(w, r)
			return
		}
		http.ServeContent(w, r, r.URL.Path, time.Time{}, strings.NewReader(string(data)))
	})
	p := newProject(t, "seeds: [%s/index.html]", s.URL)
	p.run()

	mirror := t.TempDir()
	// Its status is 8 when the manual has a broken link.
	out, err := exec.Command("wget", "--no-config", "--no-proxy", "-qr", "-l", "inf", "-nH", "-P", mirror, s.URL+"/index.html").CombinedOutput()
	files, _ := filepath.Glob(filepath.Join(mirror, "*.html"))
	if len(files) < 1000 {
		t.Fatalf("wget (`apt-get install wget`) found %d pages: %v %s", len(files), err, out)
	}
	title, want, got := regexp.MustCompile(`(?s)<title>(.*?)</title>`), map[string]any{}, map[string]any{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		want[s.URL+"/"+filepath.Base(file)] = strings.Join(strings.Fields(html.UnescapeString(string(title.FindSubmatch(data)[1]))), " ")
	}
	for _, r := range p.records() {
		got[r.ID] = strings.Join(strings.Fields(fmt.Sprint(r.Fields["title"])), " ")
	}
	equal(t, "titles", got, want)
	t.Logf("%d pages", len(got))
}

// wantTree wants each page of site.tree as one record in each geo, and counts that agree.
func (p *project) wantTree(s *site, pages, geos int) {
	p.t.Helper()
	var got, want []string
	for i := range pages * geos {
		want = append(want, fmt.Sprintf("%s/p/%d Page %[2]d v1", s.URL, i%pages))
	}
	for _, r := range p.records() {
		got = append(got, fmt.Sprintf("%s %s v%d", r.ID, r.Fields["title"], r.Version))
	}
	slices.Sort(got)
	slices.Sort(want)
	equal(p.t, "records", got, want)
	equal(p.t, "counts", p.status().Pages, pageCounts{Done: pages * geos})
}

// startUntil starts a run, and returns once the site has had some more requests or the run has ended.
func (p *project) startUntil(s *site, requests int, args ...string) *process {
	p.t.Helper()
	goal := s.served() + requests
	run := p.start("run", args...)
	eventually(p.t, "requests", func() bool { return s.served() >= goal || !run.running() })
	return run
}

func TestKilledRunsLoseNothingAndRepeatLittle(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			const pages = 4000
			s, random := newSite(t), rand.New(rand.NewPCG(seed, 1))
			s.tree(pages)
			p := newProject(t, "seeds: [%s/p/0]", s.URL)
			for kills := range 7 {
				// The first kill falls while the state is being created.
				run := p.startUntil(s, min(kills, 1)*(1+random.IntN(700)))
				time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
				run.signal(os.Kill)
				asked := s.targets()
				// Whatever was asked for and is not stored will be asked for again.
				if unstored := len(slices.Compact(asked)) - inState(p.pages(), "done"); unstored > 300 {
					t.Errorf("kill %d costs %d downloads", kills, unstored)
				}
				equal(t, "pages in flight with no run alive", p.status().Pages.InFlight, 0)
			}
			began := time.Now()
			p.run()
			// A lease lasts for minutes.
			if wait := s.requests()[s.served()-1].At.Sub(began); wait > time.Minute {
				t.Errorf("the restart took %s", wait)
			}
			p.wantTree(s, pages, 1)
			if repeats := len(s.targets()) - pages; repeats > 6*300 {
				t.Errorf("%d repeats", repeats)
			}
		})
	}
}

func inState(pages []outcome, state string) (n int) {
	for _, page := range pages {
		if page.State == state {
			n++
		}
	}
	return n
}

func TestInterruptStoresWhatWasFetched(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(120)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 5}", s.URL)
	p.startUntil(s, 10).signal(os.Interrupt).exits(130).says("interrupted", "Run again to resume")
	equal(t, "pages done", p.status().Pages.Done, len(s.targets()))
	p.crawl("seeds: [%s/p/0]", s.URL)
	p.run()
	p.wantTree(s, 120, 1)
	equal(t, "downloads", len(s.targets()), 120)
}

func TestInterruptCountsTheRevisitsThatWait(t *testing.T) {
	t.Parallel()
	p, s := newTreeProject(t, 120)
	p.run()
	s.forget()
	p.crawl("seeds: [%s/p/0]\nrevisit: 1ms\npoliteness: {rate: 5}", s.URL)
	// At that period, the pages that the run has revisited are due again too.
	p.startUntil(s, 3).signal(os.Interrupt).exits(130).says("interrupted: 120 pages wait")
}

// hang answers only when its caller has gone.
func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestInterruptCostsAHangingPageNoAttempt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handle("/", hang)
	p := newProject(t, "seeds: [%s]", s.URL)
	p.startUntil(s, 2).signal(os.Interrupt).exits(130)
	equal(t, "pages", p.pages(), []outcome{{URL: s.URL + "/", Geo: "default", State: "pending"}})
}

func TestSecondRunIsRefusedWhileReadingWorks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Home", "/slow"))
	s.handle("/slow", hang)
	p := newProject(t, "name: shoes\nseeds: [%s]\nlimits: {timeout: 60s}", s.URL)
	p.startUntil(s, 3)
	p.do("run").exits(1).says("crawl shoes is already running")
	equal(t, "counts", p.status().Pages, pageCounts{Done: 1, InFlight: 1})
	equal(t, "records", ids(p.records()), []string{s.URL + "/"})
}

func TestFinishedCrawlSendsNoRequest(t *testing.T) {
	t.Parallel()
	p, s := newTreeProject(t, 3)
	first := p.run("--state", "elsewhere")
	if first.stdout != "" || strings.Count(first.stderr, "\n") != 1 || strings.ContainsAny(first.stderr, "\r\x1b") {
		t.Errorf("off a terminal, want one plain line of summary from %s", first)
	}
	s.forget()
	p.run("--state", "elsewhere").says("nothing was due")
	equal(t, "requests", s.served(), 0)
	p.do("status").exits(0).says("no state in .trawl")
}

func TestPauseEndsARunAndResumeLetsItFinish(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.tree(500)
	p := newProject(t, "seeds: [%s/p/0]\npoliteness: {rate: 5}", s.URL)
	run := p.startUntil(s, 5)
	p.do("pause").exits(0)
	run.wait().exits(0).says("paused", "trawl resume")
	before := s.served()
	p.run().says("paused")
	equal(t, "requests while paused", s.served(), before)
	equal(t, "paused", p.status().Paused, true)
	p.do("resume").exits(0)
	p.crawl("seeds: [%s/p/0]", s.URL)
	p.run()
	p.wantTree(s, 500, 1)
	equal(t, "downloads", len(s.targets()), 500)
}

func TestWatchWaitsOutAPauseAndTakesAddedURLs(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("*", linking("Any"))
	p := newProject(t, "seeds: [%s]", s.URL)
	run := p.startUntil(s, 2, "--watch")
	p.do("add", s.URL+"/first").exits(0)
	eventually(t, "the added page", func() bool { return p.status().Pages.Done == 2 })
	p.do("pause").exits(0)
	time.Sleep(6 * time.Second) // A worker reads the switch every few seconds.
	p.do("add", s.URL+"/second").exits(0)
	time.Sleep(2 * time.Second)
	equal(t, "requests while paused", s.targets(), []string{"/", "/first"})
	p.do("resume").exits(0)
	eventually(t, "the page added in the pause", func() bool { return p.status().Pages.Done == 3 })
	run.signal(os.Interrupt).exits(130)
}
