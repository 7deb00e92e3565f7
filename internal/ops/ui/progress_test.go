package ui

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
)

var noon = stamp.Of(time.Date(2020, 1, 10, 12, 0, 0, 0, time.UTC))

func TestThroughputCountsEachPageOnce(t *testing.T) {
	var samples []sample
	for i, step := range []struct {
		name                     string
		finished, reported, want int64
	}{
		{"the first reading", 500, 500, 0},
		{"new pages, not reported yet", 560, 500, 60},
		{"their report", 560, 560, 0},
		{"revisits", 560, 590, 30},
		{"midnight", 570, 25, 25},
		{"the crawl is deleted", 0, 0, 0},
	} {
		at := noon.Midnight().Add(time.Duration(i-4) * time.Minute)
		samples = withSample(samples, sample{at: at, finished: step.finished, reported: step.reported})
		if got := rate(samples, at.Add(-time.Minute), at); got != float64(step.want) {
			t.Errorf("%s: %v pages a minute, want %d", step.name, got, step.want)
		}
	}
}

func TestOldSamplesAreDropped(t *testing.T) {
	var samples []sample
	for i := range 100 {
		samples = withSample(samples, sample{at: noon.Add(time.Duration(i) * time.Minute)})
	}
	if len(samples) != 32 {
		t.Errorf("%d samples, want the 31 of half an hour and one before", len(samples))
	}
}

func TestChartsAddUpTheRegions(t *testing.T) {
	counters := []budget.Counter{
		{Day: "2019-12-01", Region: "us-east-1", Writes: 9, Hours: []int64{9}},
		{Day: "2020-01-09", Region: "us-east-1", Writes: 700, Hours: []int64{0, 5}},
		{Day: "2020-01-10", Region: "us-east-1", Writes: 1000, Hours: []int64{10}},
		{Day: "2020-01-10", Region: "us-west-2", Writes: 500, Hours: []int64{20}},
	}
	var got []string
	for _, b := range append(hourlyChart(counters, noon).Bars, spendChart(counters, 3000, noon).Bars...) {
		got = append(got, b.Tip)
	}
	if want := []string{"Jan 9 01:00 · 5", "Jan 10 00:00 · 30", "Jan 9 · 700", "Jan 10 · 1,500"}; !slices.Equal(got, want) {
		t.Errorf("bars %q, want %q", got, want)
	}
}

func TestSilentOwnersAndBackOffStandOut(t *testing.T) {
	owner := func(at stamp.Time) note { return heartbeat("us-east-1", at, noon) }
	for _, test := range []struct{ got, want note }{
		{owner(noon.Add(-40 * time.Second)), note{"heartbeat 40 s ago", good}},
		{owner(noon.Add(-9 * time.Minute)), note{"silent for 9 min", bad}},
		{owner(0), note{"no heartbeat", warn}},
		{standing(&report.Host{PausedUntil: noon.Add(time.Hour), Trouble: "HTTP 429"}, noon), note{"backing off for 60 min: HTTP 429", warn}},
		{standing(&report.Host{NextDue: noon.Add(5 * time.Hour)}, noon), note{"due in 5 h", ""}},
	} {
		if test.got != test.want {
			t.Errorf("got %v, want %v", test.got, test.want)
		}
	}
}

func TestRevisitsCountAsTheyAreMadeAndNotAgainWhenReported(t *testing.T) {
	var samples []sample
	for i, s := range []sample{{finished: 900, due: 900}, {finished: 900, due: 600}, {finished: 900, due: 300, reported: 600}} {
		s.at = noon.Add(time.Duration(i) * time.Minute)
		samples = withSample(samples, s)
	}
	if got := samples[2].pages; got != 600 {
		t.Errorf("%d pages, want 600", got)
	}
}

func TestTimeLeftIsNoLessThanPolitenessTakesAndIsNotGuessedForStragglers(t *testing.T) {
	left := func(toGo int, delayMillis int64, perMinute float64) string {
		pages := report.Pages{Pending: toGo}
		return timeLeft(&report.Status{Pages: pages, Hosts: []report.Host{{Pages: pages, DelayMillis: delayMillis}}}, perMinute)
	}
	got := []string{left(6000, 0, 600), left(1500, 200, 3000), left(3, 0, 600), left(6000, 0, 0)}
	if want := []string{"10 min", "5 min", "", ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPaceLeavesOutTheTimeBeforeTheRun(t *testing.T) {
	var samples []sample
	const began = 100
	want := map[int]float64{began + 4: 0, began + 20: 300, began + 200: 300}
	for second := 0; second <= began+200; second += 2 {
		at := noon.Add(time.Duration(second) * time.Second)
		samples = withSample(samples, sample{at: at, busy: second > began, finished: int64(max(0, second-began) / 4 * 20)})
		if perMinute, checked := want[second]; checked && pace(samples, at) != perMinute {
			t.Errorf("%d s into the run, the pace is %v, want %v", second-began, pace(samples, at), perMinute)
		}
	}
}

func TestBudgetInDollarsIsShownAndIsTheOneMarkedSpent(t *testing.T) {
	f := newFixture(t, oneGeo, "", "writes_per_day: 50000", "writes_per_day: 50000, dollars_per_day: 0.216")
	f.run(func(string, string) (int, string) { return http.StatusOK, shopPage + links(1000) })
	page := f.page("/progress")
	page.wantText("#verdict", "budget-spent")
	page.wantText("#dollars.bad", "of $0.216")
	page.wantCount(".tiles > .bad", 1)

	f.edit(oneGeo, "", "writes_per_day: 50000", "dollars_per_day: 5")
	page = f.page("/progress")
	page.wantText(".tiles", "limited by the dollars")
	page.wantText("#dollars", "of $5.00")
	page.wantCount(".tiles > .bad", 0)
}
