package monitor

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/state/budget"
	"trawl/internal/state/outputs"
	"trawl/internal/state/topic"
)

func ask(m *Monitor, path string) string {
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return fmt.Sprint(answer.Code, " ", answer.Body)
}

func TestHealthFollowsTheWorkersRounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stopping := make(chan struct{})
		m := New(&crawl.Crawl{Name: "shoes"}, "1", stopping)
		want := func(start string) {
			t.Helper()
			if got := ask(m, "/healthz"); !strings.HasPrefix(got, start) || strings.Contains(got, "db.internal") {
				t.Errorf("got %q, want %q", got, start)
			}
		}
		want("503 starting")
		m.NoteRound(nil)
		want("200 ok")
		time.Sleep(stallTime + time.Second)
		want("503 stalled")
		m.NoteRound(errors.New("db.internal is not answering"))
		want("503 failing")
		m.NoteRound(budget.ErrSpent)
		want("200 ok")
		close(stopping)
		want("503 stopping")
	})
}

func TestCountersGoOnWhenTheWorkerStartsOver(t *testing.T) {
	m := New(&crawl.Crawl{Name: "shoes"}, "1", nil)
	m.Follow(func() Counts { return Counts{Observed: 5} })
	m.Follow(func() Counts { return Counts{Observed: 2} })
	if got := ask(m, "/metrics"); !strings.Contains(got, `trawl_worker_fetches_total{crawl="shoes"} 7`) {
		t.Error(got)
	}
}

func TestManualHasExactlyTheMetricsThatAreServed(t *testing.T) {
	m := New(&crawl.Crawl{Name: "shoes"}, "1", nil)
	m.NoteStatus(&report.Status{
		Budget:  report.Budget{WritesPerDay: new(int64(1)), DollarsPerDay: new(1.0)},
		Outputs: []outputs.Status{{Name: "a"}, {Name: "b"}}, Intake: &topic.Status{},
	})
	manual, err := os.ReadFile("../../../docs/workers.md")
	if err != nil {
		t.Fatal(err)
	}
	places := map[string]int{}
	for i, text := range []string{ask(m, "/metrics"), string(manual)} {
		for _, name := range regexp.MustCompile(`\btrawl_\w+`).FindAllString(text, -1) {
			places[name] |= 1 << i
		}
	}
	for name, place := range places {
		if place != 3 {
			t.Errorf("%s is only %s", name, map[int]string{1: "served", 2: "in the manual"}[place])
		}
	}
}
