package ui

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"trawl/internal/port/stamp"
	"trawl/shared"
)

// maxPoints is how many of a shard's versions are drawn, the newest.
const maxPoints = 400

var currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)

// lineChart shows the values that can be compared on one scale, such as prices in one currency.
type lineChart struct {
	Title    string
	Lines    []line
	Ticks    []tick
	From, To string
}

// line is one shard's values, as steps.
type line struct {
	Shard  string
	Colour int
	// Last labels the line with its newest value, after "was" if a later version has none on this chart.
	Last  string
	Steps []step
}

// step is one version: a rise from the previous value at X, then level until End.
type step struct {
	X, End, Y, Previous place
	Tip                 string
	// Observed is where the page stopped giving the value, or else End. Kept is set if it did, and Unseen if it never gave it.
	Observed     place
	Kept, Unseen bool

	from, until, keptSince stamp.Time
	value                  float64
}

// scaleOf names the chart that a value belongs on. Geos share one only where their
// records name the same currency by its code: "$" and "kr" are several currencies.
func (v version) scaleOf(field string) string {
	currency := v.currency(field)
	switch {
	case field == "":
		return "version"
	case currencyCode.MatchString(currency):
		return field + " in " + currency
	case currency != "":
		return field + " in " + currency + ", " + v.Geo
	}
	return field + ", " + v.Geo
}

// point is what to draw for a version. With no field it is the version's number,
// which shows when the record changed.
func (v version) point(field string) (value float64, text string, ok bool) {
	if field == "" {
		return float64(v.Version), "version " + strconv.Itoa(v.Version), v.State != shared.Gone
	}
	value, ok = v.number(field)
	return value, v.amount(field), ok && v.State != shared.Gone
}

// lineCharts draws a field on one time axis, with a chart for each scale.
func lineCharts(tracks []track, field string) (charts []lineChart) {
	var first, last stamp.Time
	for _, t := range tracks {
		for _, v := range t.versions[max(0, len(t.versions)-maxPoints):] {
			first, last = stamp.Earliest(first, v.from), max(last, v.until)
			value, text, ok := v.point(field)
			if !ok {
				continue
			}
			title := v.scaleOf(field)
			at := slices.IndexFunc(charts, func(c lineChart) bool { return c.Title == title })
			if at < 0 {
				at = len(charts)
				charts = append(charts, lineChart{Title: title})
			}
			l := charts[at].lineOf(t)
			s := step{from: v.from, until: v.until, keptSince: v.kept[field], value: value}
			if s.keptSince != 0 {
				text += ", kept since " + when(s.keptSince)
			}
			s.Tip = t.shard + " · " + when(v.from) + " · " + text
			l.Steps = append(l.Steps, s)
			l.Last = text
			if v.Version != t.versions[len(t.versions)-1].Version {
				l.Last = "was " + text
			}
		}
	}
	for i := range charts {
		charts[i].place(min(first, last.Add(-time.Second)), last)
	}
	return charts
}

func (c *lineChart) lineOf(t track) *line {
	if len(c.Lines) == 0 || c.Lines[len(c.Lines)-1].Shard != t.shard {
		c.Lines = append(c.Lines, line{Shard: t.shard, Colour: t.colour})
	}
	return &c.Lines[len(c.Lines)-1]
}

func (c *lineChart) place(first, last stamp.Time) {
	layout := "2006-01-02 15:04"
	if last.Sub(first) < time.Hour {
		layout = time.DateTime
	}
	c.From, c.To = first.Std().Format(layout), last.Std().Format(layout)
	scale := c.scale()
	c.Ticks = scale.ticks()
	x := func(t stamp.Time) place { return place(t-first) / place(last-first) }
	for _, l := range c.Lines {
		for i := range l.Steps {
			s := &l.Steps[i]
			s.X, s.End, s.Y = x(s.from), x(s.until), scale.place(s.value)
			s.Previous, s.Observed = s.Y, s.End
			if s.keptSince != 0 {
				s.Observed, s.Kept, s.Unseen = x(min(max(s.keptSince, s.from), s.until)), true, s.keptSince <= s.from
			}
			// A version that is gone, or has no value, leaves a gap.
			if i > 0 && l.Steps[i-1].until == s.from {
				s.Previous = l.Steps[i-1].Y
			}
		}
	}
}

// scale leaves a little room around the values, so that a level line is not on the edge.
func (c *lineChart) scale() axis {
	low, high, minStep := math.Inf(1), math.Inf(-1), 1.0
	for _, l := range c.Lines {
		for _, s := range l.Steps {
			low, high = min(low, s.value), max(high, s.value)
			if s.value != math.Trunc(s.value) {
				minStep = 0.001
			}
		}
	}
	room := max((high-low)/20, math.Abs(high)/100, minStep/2)
	if low >= 0 {
		return newAxis(max(0, low-room), high+room, minStep)
	}
	return newAxis(low-room, high+room, minStep)
}
