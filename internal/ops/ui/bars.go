package ui

import (
	"fmt"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/state/budget"
)

const (
	recentBars = 40
	hourBars   = 48
	dayBars    = 14
)

// barChart is one figure over time.
type barChart struct {
	Title, Note string
	Bars        []bar
	Ticks       []tick
	From, To    string
	// Limit is the budget's line, if there is one.
	Limit *tick
}

type bar struct {
	X, Y, Width, Height place
	Tip                 string
}

// slots returns the starts of n periods of equal length. The last one contains now.
func slots(now stamp.Time, n int, each time.Duration) []time.Time {
	starts := make([]time.Time, n)
	for i := range starts {
		starts[i] = now.Std().Truncate(each).Add(-time.Duration(n-1-i) * each)
	}
	return starts
}

// draw adds a bar for each period that has a value. With a limit of zero it draws no budget line.
func (c *barChart) draw(starts []time.Time, layout string, limit float64, value func(time.Time) float64) {
	values, top := make([]float64, len(starts)), limit
	for i, start := range starts {
		values[i] = value(start)
		top = max(top, values[i])
	}
	scale, slot := newAxis(0, top, 1), 1/place(len(starts))
	c.Ticks, c.From = scale.ticks(), starts[0].Format(layout)
	for i, v := range values {
		if v > 0 {
			y := min(scale.place(v), 0.99) // Even the smallest value gets a visible bar.
			tip := starts[i].Format(layout) + " · " + figure(v)
			c.Bars = append(c.Bars, bar{X: (place(i) + 0.12) * slot, Y: y, Width: 0.76 * slot, Height: 1 - y, Tip: tip})
		}
	}
	if limit > 0 {
		c.Limit = &tick{scale.place(limit), "budget"}
	}
}

// recentChart widens as samples come in, so that the first minutes are not a sliver.
func recentChart(samples []sample, now stamp.Time) barChart {
	covered := recentSpan
	for _, shorter := range []time.Duration{10 * time.Minute, 2 * time.Minute} {
		if now.Sub(samples[0].at) <= shorter {
			covered = shorter
		}
	}
	each := covered / recentBars
	c := barChart{Title: "Pages a minute", Note: fmt.Sprintf("last %.0f minutes", covered.Minutes()), To: "now"}
	c.draw(slots(now, recentBars, each), time.TimeOnly, 0, func(start time.Time) float64 {
		return rate(samples, stamp.Of(start), stamp.Of(start.Add(each)))
	})
	return c
}

func hourlyChart(counters []budget.Counter, now stamp.Time) barChart {
	c := barChart{Title: "Pages an hour", Note: fmt.Sprintf("last %d hours", hourBars), To: "now"}
	c.draw(slots(now, hourBars, time.Hour), "Jan 2 15:04", 0, func(start time.Time) (pages float64) {
		day, hour := stamp.Of(start).Day(), start.Hour()
		for _, counter := range counters {
			if counter.Day == day && hour < len(counter.Hours) {
				pages += float64(counter.Hours[hour])
			}
		}
		return pages
	})
	return c
}

func spendChart(counters []budget.Counter, limit int64, now stamp.Time) barChart {
	c := barChart{Title: "Write units a day", Note: fmt.Sprintf("last %d days", dayBars), To: "today"}
	c.draw(slots(now, dayBars, 24*time.Hour), "Jan 2", float64(limit), func(start time.Time) (writes float64) {
		day := stamp.Of(start).Day()
		for _, counter := range counters {
			if counter.Day == day {
				writes += float64(counter.Writes)
			}
		}
		return writes
	})
	return c
}
