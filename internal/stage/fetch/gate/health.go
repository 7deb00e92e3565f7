package gate

import (
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

const (
	// After maxStreak failures in a row the host is suspected, and no longer its pages.
	maxStreak = 5
	// Once a witness has shown the host to be well, it takes clearedStreak failures to suspect it again.
	clearedStreak = 20
	// A host that has never served a page has no witness, and a list of seeds may
	// well begin with broken ones. Its back-off grows only after this many streaks.
	unprovenStreaks = 40
	// A back-off that has grown past shortPause is an outage, and waits at least
	// longPause: `trawl run` then reports it instead of sitting it out.
	shortPause = 20 * time.Second
	longPause  = 2 * time.Minute
	maxPause   = 6 * time.Hour
	// A host that answers 429 or 503 gets twice the delay, from minSlow up to
	// slowFactor times its usual one. Each success then takes a twentieth off.
	minSlow    = 50 * time.Millisecond
	slowFactor = 8
	// maxSlowing keeps a host that is already slow from getting hours between requests.
	maxSlowing = 30 * time.Second
)

// health follows the host through one batch. It is safe for concurrent use.
type health struct {
	mu      sync.Mutex
	state   frontier.Health
	retries crawl.Retries

	// succeeded and slowed say whether this batch has had a success, and has lengthened the delay.
	succeeded, slowed bool
	// streak counts the failures since the last success.
	streak int
	// pause is the one that this batch has earned, if any.
	pause pause
}

// pause is a rest for the lane. The zero value is none.
type pause struct {
	reason string
	// until is zero for the usual back-off.
	until stamp.Time
	// asked is set when the host asked for it, and down when it did not answer at all.
	asked, down bool
	// streak is set when it failed several pages in a row, and ailing when it
	// then failed one that it had served before.
	streak, ailing bool
}

func (h *health) snapshot() frontier.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state
}

func (h *health) requested(at stamp.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.LastRequest = at
}

// readRobots notes that the host's robots.txt is at hand, so it is not down.
func (h *health) readRobots(delay time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.CrawlDelay, h.state.Down = frontier.MillisOf(delay), false
}

func (h *health) success(scheme string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.succeeded, h.streak = true, 0
	h.state.LastSuccess, h.state.Scheme = stamp.Now(), scheme
	h.state.Slowed = h.state.Slowed * 19 / 20
	if h.state.Slowed.Std() < minSlow/4 {
		h.state.Slowed = 0
	}
}

// failure counts a failure that may be the host's fault, and reports whether it completes a streak.
func (h *health) failure() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streak++
	return h.streak == maxStreak
}

// cleared notes that the host serves other pages, so the failed pages themselves are to blame.
func (h *health) cleared(scheme string) {
	h.mu.Lock()
	if !h.succeeded {
		// The host had just rested, so its 503s did not come from our pace.
		h.state.Slowed, h.slowed = 0, true
	}
	h.mu.Unlock()
	h.success(scheme)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streak = maxStreak - clearedStreak
}

// slow lengthens the delay, once a batch: requests in flight together are one complaint.
func (h *health) slow(usual time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.slowed {
		delay := max(2*max(h.state.Slowed.Std(), usual), minSlow)
		h.slowed, h.state.Slowed = true, frontier.MillisOf(min(delay, max(slowFactor*usual, time.Second), usual+maxSlowing))
	}
}

// trouble notes a reason to pause, and returns when the pause would end: zero for the usual back-off.
func (h *health) trouble(p pause) stamp.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p.until == 0 && p.asked {
		p.until = h.backOff(p)
	}
	if h.pause.reason == "" || p.until > h.pause.until || p.down && !h.pause.asked {
		h.pause = p
	}
	return h.pause.until
}

// held takes on a pause that the host asked of another shard.
func (h *health) held(hold frontier.Hold) {
	h.trouble(pause{reason: hold.Trouble, until: hold.Until, asked: true})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Slowed = max(h.state.Slowed, hold.Slowed)
}

// troubles counts this batch among those in a row that ended in a pause.
func (h *health) troubles() int {
	if h.succeeded {
		return 1
	}
	return h.state.Troubles + 1
}

// backOff returns when a pause ends that the host gave no time for.
func (h *health) backOff(p pause) stamp.Time {
	n := h.troubles()
	if h.state.LastSuccess == 0 && p.streak {
		n = max(1, n-unprovenStreaks)
	}
	wait := stamp.Doubled(max(h.retries.Backoff, 10*time.Millisecond), n-1, maxPause)
	if n >= h.retries.Attempts && wait > shortPause {
		wait = max(wait, longPause)
	}
	return stamp.Now().Add(wait)
}

// final is the health to hand back with the lease.
func (h *health) final() frontier.Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	final, p := h.state, h.pause
	switch {
	case p.reason != "":
		final.Troubles, final.Trouble, final.Asked, final.Down = h.troubles(), p.reason, p.asked, p.down
		final.PausedUntil = p.until
		if p.until == 0 {
			final.PausedUntil = h.backOff(p)
		}
	case h.succeeded:
		final.Troubles, final.Trouble, final.Asked, final.Down, final.PausedUntil = 0, "", false, false, 0
	}
	return final
}
