package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/records"
	"trawl/internal/web/download"
	"trawl/shared"
)

// jobList is a listing of three jobs a page, as JSON with cursors or as numbered HTML pages.
type jobList struct {
	jobs []int
	html bool
	// failing is the first job of a page that answers 500, and hidden a job that slips between two pages.
	failing, hidden int
	passes          int
}

func (l *jobList) serve(request download.Request) (*download.Response, error) {
	if n, ok := numberAfter(request, "/job/"); ok {
		return reply(200, fmt.Sprintf("<title>Job %d</title><h1>J%[1]d</h1><p>About job %[1]d</p>", n))
	}
	var first int
	if _, err := fmt.Sscanf(request.URL.Query(), "from=%d", &first); err != nil {
		l.passes++
	}
	if first > 0 && first == l.failing {
		return reply(http.StatusInternalServerError, "")
	}
	jobs := slices.DeleteFunc(slices.Clone(l.jobs[min(first, len(l.jobs)):min(first+3, len(l.jobs))]), func(n int) bool { return n == l.hidden })
	if l.html {
		var body strings.Builder
		for _, n := range jobs {
			fmt.Fprintf(&body, `<li><a class=job href="/job/%d">J%[1]d</a>`, n)
		}
		body.WriteString(`<a class=page href="/jobs">1</a>`)
		for from := 3; from < len(l.jobs); from += 3 {
			fmt.Fprintf(&body, `<a class=page href="/jobs?from=%d">more</a>`, from)
		}
		return tagged(request, body.String())
	}
	items, page := []any{}, map[string]any{}
	for _, n := range jobs {
		items = append(items, map[string]string{"ref": fmt.Sprint("J", n), "url": fmt.Sprint("/job/", n)})
	}
	page["jobs"] = items
	if first+3 < len(l.jobs) {
		page["next"] = fmt.Sprintf("%d-%d", first+3, l.passes)
	}
	body, _ := json.Marshal(page)
	return reply(200, string(body), "Content-Type", "application/json")
}

func (l *jobList) file(unlisted string) string {
	follow, listing := `{json: $.next, param: from, paginate: true}, {json: '$.jobs[*].url'}`, `each: {json: '$.jobs[*]'}, fields: {ref: {json: $.ref}}`
	if l.html {
		follow, listing = `{css: a.page, paginate: true}, a.job`, `each: li, fields: {ref: a}`
	}
	return fmt.Sprintf(`name: sim
seeds: [http://jobs.test/jobs]
politeness: {rate: 10}
retries: {attempts: 2, backoff: 1s}
revisit: 10m
follow: [%s]
records:
  - {type: job, match: '^/jobs', id: ref, unlisted: %s, %s}
  - {type: job, match: '^/job/', id: ref, fields: {ref: h1, text: p}}
`, follow, unlisted, listing)
}

// afterPass waits for one more pass, and wants exactly these records gone.
func (r *region) afterPass(why string, want ...string) {
	r.world.t.Helper()
	r.world.takeAsked()
	r.world.sleep(10 * time.Minute)
	var gone []string
	err := r.view().Records.Each(r.world.ctx, records.Filter{}, func(record shared.Record) error {
		if record.State == shared.Gone {
			gone = append(gone, record.ID)
		}
		return nil
	})
	slices.Sort(gone)
	if err != nil || !slices.Equal(gone, want) {
		r.world.t.Fatalf("%s: the gone records are %v, want %v (%v)", why, gone, want, err)
	}
}

func TestAnItemIsGoneOnceTwoWholePassesLackIt(t *testing.T) {
	for name, html := range map[string]bool{"cursors": false, "numbered pages": true} {
		t.Run(name, func(t *testing.T) {
			eachRunner(t, func(w *world, r *region, start func()) {
				l := &jobList{jobs: []int{1, 2, 3, 4, 5, 6, 7, 8}, html: html}
				w.script = l.serve
				w.deploy(l.file("gone"))
				start()
				w.sleep(5 * time.Minute)
				w.change(func() { l.hidden = 4 })
				r.afterPass("a job slipped between two pages")
				w.change(func() { l.hidden, l.jobs = 0, []int{1, 3, 4, 5, 6, 7, 8} })
				r.afterPass("one pass lacked a job")
				w.change(func() { l.failing = 3 })
				r.afterPass("a page failed")
				r.afterPass("a page failed again")
				w.change(func() { l.failing = 0 })
				r.afterPass("a second whole pass lacked it", "J2")
				r.afterPass("nothing changed", "J2")
				if requests := w.takeAsked(); countAsked(requests, "/job/2") > 0 || countAsked(requests, "/job/3") != 1 {
					w.t.Errorf("the requests of a pass are %v", requests)
				}
				w.change(func() { l.jobs = append(l.jobs, 2) })
				r.afterPass("it is listed again")
				if countAsked(w.takeAsked(), "/job/2") != 1 {
					w.t.Error("its own page was not fetched again")
				}
				w.change(func() { l.jobs = nil })
				for range 4 {
					r.afterPass("the listing is empty all at once")
				}
			})
		})
	}
}

func TestUnlistedGoneCanBeAddedToARunningCrawl(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		l := &jobList{jobs: []int{1, 2, 3, 4, 5, 6, 7, 8}, html: true}
		w.script = l.serve
		w.deploy(l.file("stale"))
		r.runFunctions()
		w.sleep(5 * time.Minute)
		w.deploy(l.file("gone"))
		r.afterPass("the first pass")
		r.afterPass("the second pass")
		w.change(func() { l.jobs = l.jobs[:7] })
		r.afterPass("one pass lacked a job")
		r.afterPass("two passes lacked it", "J8")
	})
}
