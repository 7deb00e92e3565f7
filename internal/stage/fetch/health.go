package fetch

import (
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

const (
	// maxStreak failures in a row are the host's, and no longer the URLs'.
	maxStreak = 5
	// Once a witness has cleared the host, the next is called after clearedStreak.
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
	mu sync.Mutex
	frontier.Health
	retries crawl.Retries

	succeeded, slowed bool
	streak            int
	// pause is the one that this batch has earned, if any.
	pause pause
}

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
	return h.Health
}

func (h *health) requested(at stamp.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.LastRequest = at
}

// readRobots notes that the host's robots.txt is at hand, so it is not down.
func (h *health) readRobots(delay time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.CrawlDelay, h.Down = frontier.MillisOf(delay), false
}

func (h *health) success(scheme string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.succeeded, h.streak = true, 0
	h.LastSuccess, h.Scheme = stamp.Now(), scheme
	if h.Slowed = h.Slowed * 19 / 20; h.Slowed.Std() < minSlow/4 {
		h.Slowed = 0
	}
}

// ownFault reports whether the host has served other pages since this one last failed.
func (h *health) ownFault(task *frontier.Task) bool {
	return task.Attempts > 0 && task.Basis.Observed <= h.snapshot().LastSuccess
}

// failure counts one that may be the host's, and reports whether it completes a streak.
func (h *health) failure() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streak++
	return h.streak == maxStreak
}

// cleared notes that the host serves other pages, so that the streak was its URLs' own.
func (h *health) cleared(scheme string) {
	h.mu.Lock()
	if !h.succeeded {
		// It had rested, so its 503s did not come from our pace.
		h.Slowed, h.slowed = 0, true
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
		delay := max(2*max(h.Slowed.Std(), usual), minSlow)
		h.slowed, h.Slowed = true, frontier.MillisOf(min(delay, max(slowFactor*usual, time.Second), usual+maxSlowing))
	}
}

// trouble notes a reason to pause, and returns how long the pause would last.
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

func (h *health) held(hold frontier.Hold) {
	h.trouble(pause{reason: hold.Trouble, until: hold.Until, asked: true})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.Slowed = max(h.Slowed, hold.Slowed)
}

// troubles counts this batch among those in a row that ended in a pause.
func (h *health) troubles() int {
	if h.succeeded {
		return 1
	}
	return h.Troubles + 1
}

func (h *health) backOff(p pause) stamp.Time {
	n := h.troubles()
	if h.LastSuccess == 0 && p.streak {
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
	final, p := h.Health, h.pause
	switch {
	case p.reason != "":
		final.Troubles, final.Trouble, final.Asked, final.Down = h.troubles(), p.reason, p.asked, p.down
		if final.PausedUntil = p.until; p.until == 0 {
			final.PausedUntil = h.backOff(p)
		}
	case h.succeeded:
		final.Troubles, final.Trouble, final.Asked, final.Down, final.PausedUntil = 0, "", false, false, 0
	}
	return final
}
