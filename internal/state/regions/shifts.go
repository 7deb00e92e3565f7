package regions

import (
	"slices"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
)

// Shards that share a host take turns at it. If they alternate request by request from different regions,
// each region's function is billed for the others' turns. So they work in shifts instead: one has the host's
// whole rate for a lease, and then needs no function until its next shift. The clock says whose shift it is.

const (
	// ShiftLength lets one lease, given a little early, last a whole shift.
	ShiftLength = 40 * time.Second
	// Shifts are for hosts with minShiftTurn to maxShiftTurn between requests. Timers are too coarse
	// for a faster one, and a slower one's shards wait for each turn without a function anyway.
	minShiftTurn, maxShiftTurn = 10 * time.Millisecond, 10 * time.Second
	// A revisit period must hold minRounds rounds of shifts, or its visits would be late.
	minRounds = 3
	// shiftNotice is enough for every region to hear that all are ready, and for its leases to end.
	shiftNotice = 5 * time.Minute
)

// WantsShifts reports whether a crawl is cheaper in shifts. home is the region of shards that name none.
func WantsShifts(c *crawl.Crawl, home string) bool {
	v := View{Home: home}
	spread := slices.ContainsFunc(c.Shards, func(s crawl.Shard) bool { return v.Primary(&s) != v.Primary(&c.Shards[0]) })
	period := c.ShortestRevisit()
	return spread && (period == 0 || period >= minRounds*time.Duration(len(c.Shards))*ShiftLength)
}

// SuitsShifts reports whether a host that so many shards share, with this time between its requests, is worked in shifts.
func SuitsShifts(among int, turn time.Duration) bool {
	return among > 1 && minShiftTurn <= turn && turn <= maxShiftTurn
}

// Shifts is a crawl's timetable. The zero value has no shifts.
type Shifts struct {
	// From is when they begin.
	From stamp.Time
}

// shiftsOf reads the timetable from the heartbeats alone, so that all regions change over at one moment.
// A region that alternates while another works a shift would exceed the host's rate.
func (v *View) shiftsOf(c *crawl.Crawl) Shifts {
	if v.Region == Local {
		return Shifts{}
	}
	var last stamp.Time
	for _, region := range Of(c, v.Home) {
		ready := v.Heartbeats[region].Shifts
		if ready == 0 {
			return Shifts{}
		}
		last = max(last, ready)
	}
	return Shifts{From: last.Add(shiftNotice)}
}

// Apply reports whether such a host is worked in shifts at a time.
func (s Shifts) Apply(among int, turn time.Duration, at time.Time) bool {
	return s.From != 0 && !at.Before(s.From.Std()) && SuitsShifts(among, turn)
}

// Shift returns the shift of the shard with this place that is on at a time, or else its next.
func Shift(place, among int, at time.Time) (start, end time.Time) {
	round := time.Duration(among) * ShiftLength
	start = at.Truncate(round).Add(time.Duration(place) * ShiftLength)
	if !at.Before(start.Add(ShiftLength)) {
		start = start.Add(round)
	}
	return start, start.Add(ShiftLength)
}
