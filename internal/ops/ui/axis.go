package ui

import (
	"math"
	"strconv"
)

// place is a coordinate, as a share of the chart's width or height. Charts are
// drawn in percentages, so that they fit any window while their text keeps its size.
type place float64

func (p place) String() string { return strconv.FormatFloat(float64(p)*100, 'f', 2, 64) + "%" }

// tick is a label on an axis.
type tick struct {
	At   place
	Text string
}

// axis is a vertical scale between round numbers.
type axis struct{ low, high, step float64 }

// newAxis covers low to high in a few steps of at least minStep.
func newAxis(low, high, minStep float64) axis {
	rough := max((high-low)/3, minStep)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	a := axis{math.Floor(low/step) * step, math.Ceil(high/step) * step, step}
	a.high = max(a.high, a.low+step)
	return a
}

func (a axis) place(value float64) place { return place((a.high - value) / (a.high - a.low)) }

func (a axis) ticks() []tick {
	var ticks []tick
	for i := range int(math.Round((a.high-a.low)/a.step)) + 1 {
		value := a.low + float64(i)*a.step
		ticks = append(ticks, tick{a.place(value), a.label(value)})
	}
	return ticks
}

// label spells a tick's value briefly, with just enough decimals to tell it from the next.
func (a axis) label(value float64) string {
	unit, suffix := 1.0, ""
	size := max(a.high, -a.low)
	switch {
	case value == 0:
		return "0"
	case size >= 1e12:
		return strconv.FormatFloat(value, 'g', 3, 64)
	case size >= 1e9:
		unit, suffix = 1e9, "G"
	case size >= 1e6:
		unit, suffix = 1e6, "M"
	case size >= 1e4:
		unit, suffix = 1e3, "k"
	}
	decimals := max(0, int(math.Ceil(-math.Log10(a.step/unit)-1e-9)))
	return strconv.FormatFloat(value/unit, 'f', decimals, 64) + suffix
}
