package sim

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
)

// board lists 20 jobs from first on. Any other job answers as gone does.
type board struct {
	first int
	gone  script
	// broken is a job that is listed, and answers as gone too.
	broken int
}

func (b *board) serve(request download.Request) (*download.Response, error) {
	n, ok := numberAfter(request, "/job/")
	switch {
	case !ok:
		return tagged(request, "<title>Jobs</title>"+each(`<a href="/job/%d">x</a>`, b.first, b.first+20))
	case n < b.first || n >= b.first+20 || n == b.broken:
		return b.gone(request)
	default:
		return tagged(request, fmt.Sprintf("<title>Job %d</title><h1>J%[1]d</h1><p>Apply now</p>", n))
	}
}

const boardFile = `name: sim
seeds: [http://jobs.test/]
scope: {max_pages: 45}
politeness: {rate: 10}
revisit: 10m
records: [{type: job, match: '^/job/', id: ref, fields: {ref: h1, text: p}}]
`

func answerGone(download.Request) (*download.Response, error) { return reply(http.StatusGone, "") }

func TestDeadPagesBackOffFreeTheirPlacesAndAreForgotten(t *testing.T) {
	for name, gone := range map[string]script{
		"410": answerGone,
		"404": func(download.Request) (*download.Response, error) { return reply(http.StatusNotFound, "") },
		"redirect": func(download.Request) (*download.Response, error) {
			return reply(http.StatusFound, "", "Location", "/")
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachRunner(t, func(w *world, r *region, start func()) {
				b := &board{gone: gone, broken: -1}
				w.script = b.serve
				w.deploy(boardFile)
				start()
				w.sleep(5 * time.Minute)
				var requests, known []int
				for range 50 {
					w.change(func() { b.first += 6 })
					w.sleep(10 * time.Minute)
					requests, known = append(requests, countAsked(w.takeAsked(), "/job/")), append(known, r.status().Pages.Failed+r.status().Pages.Done)
					if newest := r.lookUp(fmt.Sprint("http://jobs.test/job/", b.first+19)); newest.State != frontier.Done {
						w.t.Fatalf("the newest job is %q in cycle %d", newest.State, len(requests))
					}
				}
				if requests[49] > 50 || known[49] > known[35] {
					w.t.Errorf("cost grows with age:\nrequests %v\npages %v", requests, known)
				}
				if oldest := r.lookUp("http://jobs.test/job/0"); oldest.Reason != frontier.ReasonForgotten || oldest.Expiry() == 0 {
					w.t.Errorf("the oldest job is %+v", oldest)
				}
			})
		})
	}
}

func TestAPageThatIsListedAnewIsRevived(t *testing.T) {
	eachRunner(t, func(w *world, r *region, start func()) {
		b := &board{gone: answerGone, broken: -1}
		w.script = b.serve
		w.deploy(boardFile)
		start()
		w.sleep(5 * time.Minute)
		// After eight periods it has backed off, and after thirty it is forgotten.
		for _, periods := range []int{8, 30} {
			w.change(func() { b.first = 1 })
			w.sleep(time.Duration(periods) * 10 * time.Minute)
			w.change(func() { b.first = 0 })
			w.sleep(10 * time.Minute)
			if page := r.lookUp("http://jobs.test/job/0"); page.State != frontier.Done {
				w.t.Errorf("after %d periods away, the job is %s: %s", periods, page.State, page.Reason)
			}
		}
	})
}

func TestDeadSeedsAndDeadPagesThatAreStillLinkedKeepTheirPeriod(t *testing.T) {
	eachRunner(t, func(w *world, _ *region, start func()) {
		w.script = (&board{gone: answerGone, broken: 19}).serve
		w.deploy(strings.Replace(boardFile, "jobs.test/]", "jobs.test/, http://jobs.test/job/99]", 1))
		start()
		w.sleep(305 * time.Minute)
		if requests := w.takeAsked(); countAsked(requests, "/job/19") != 31 || countAsked(requests, "/job/99") != 31 {
			w.t.Errorf("in 31 periods the linked page had %d visits, and the seed %d", countAsked(requests, "/job/19"), countAsked(requests, "/job/99"))
		}
	})
}

func TestNewPagesTakeThePlacesOfThoseThatDieInTheSameVisit(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		b := &board{gone: answerGone, broken: -1}
		w.script = b.serve
		w.deploy(strings.Replace(boardFile, "max_pages: 45", "max_pages: 21", 1))
		for range 4 {
			r.runOnce(false)
			if newest := r.lookUp(fmt.Sprint("http://jobs.test/job/", b.first+19)); newest.State != frontier.Done {
				w.t.Fatalf("job %d is %q", b.first+19, newest.State)
			}
			w.change(func() { b.first += 5 })
			w.sleep(10 * time.Minute)
		}
	})
}
