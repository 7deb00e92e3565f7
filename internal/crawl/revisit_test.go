package crawl

import (
	"math"
	"testing"
	"time"
)

const day = 24 * time.Hour

func TestAdaptivePeriodRisesInStepsFromMinToMax(t *testing.T) {
	for _, rule := range []Revisit{{Min: time.Hour, Every: 7 * day}, {Min: time.Second, Every: 100 * 365 * day / stillParts}, {Min: 2 * time.Hour, Every: 3 * time.Hour}} {
		last := rule.Period(0, 0)
		if last != rule.Min {
			t.Errorf("%+v starts at %s", rule, last)
		}
		for still := time.Second; still < stillParts*rule.Every; still += still / 10 {
			period := rule.Period(still, 0)
			if period > rule.Every || period != last && period != 2*last && period != rule.Every {
				t.Fatalf("%+v goes from %s to %s after %s", rule, last, period, still)
			}
			last = period
		}
		if period := rule.Period(stillParts*rule.Every, 0); period != rule.Every {
			t.Errorf("%+v ends at %s", rule, period)
		}
	}
}

func TestPageThatChangesAtEveryVisitReturnsToMin(t *testing.T) {
	rule, gap := Revisit{Min: time.Hour, Every: 7 * day}, 365*day
	for range 4 {
		gap = NextGap(gap, rule.Period(0, gap))
	}
	if period := rule.Period(0, gap); period != rule.Min {
		t.Errorf("after a still year and five changes in a row, the period is %s", period)
	}
}

func TestForecastOfVisitsFollowsThePagesPast(t *testing.T) {
	rule := Revisit{Min: time.Hour, Every: 7 * day}
	for name, c := range map[string]struct{ got, want float64 }{
		"fixed":            {Revisit{Every: 6 * time.Hour}.VisitsPerDay(0, 0), 4},
		"never":            {Revisit{}.VisitsPerDay(0, 0), 0},
		"always changing":  {rule.VisitsPerDay(0, time.Hour), 24},
		"still for a year": {rule.VisitsPerDay(365*day, time.Hour), 1.0 / 7},
		// One visit after an hour, 2 after 2, 3 after 4, 6 after 8, 12 after 16, and 14.5 after 32.
		"new": {rule.VisitsPerDay(0, 0), 38.5 / 30},
	} {
		if math.Abs(c.got-c.want) > c.want/100 {
			t.Errorf("%s: %.3f visits a day, want %.3f", name, c.got, c.want)
		}
	}
}
