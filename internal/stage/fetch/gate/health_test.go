package gate

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
)

func batchAfter(before frontier.Health) *health {
	return &health{state: before, retries: crawl.Retries{Attempts: 4, Backoff: 5 * time.Second}}
}

// pauses returns how long the host rests after each of n batches that end alike.
func pauses(state frontier.Health, p pause, n int) (waits []time.Duration) {
	for range n {
		h := batchAfter(state)
		h.trouble(p)
		state = h.final()
		waits = append(waits, state.PausedUntil.Sub(stamp.Now()))
	}
	return waits
}

func TestBackOffDoublesAndThenBecomesAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		waits := pauses(frontier.Health{}, pause{reason: "refused", down: true}, 80)
		if want := []time.Duration{5 * time.Second, 10 * time.Second, 20 * time.Second, longPause}; !slices.Equal(waits[:4], want) || waits[79] != maxPause {
			t.Errorf("the pauses are %v", waits)
		}
	})
}

func TestBrokenSeedsAreNoOutageAtFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		streak := pause{reason: "HTTP 500", streak: true}
		if waits := pauses(frontier.Health{}, streak, unprovenStreaks+4); waits[unprovenStreaks] != 5*time.Second || waits[unprovenStreaks+3] != longPause {
			t.Errorf("the pauses of a new host are %v", waits)
		}
		if waits := pauses(frontier.Health{LastSuccess: 1}, streak, 4); waits[3] != longPause {
			t.Errorf("the pauses of a host that has worked are %v", waits)
		}
	})
}

func TestSuccessEndsTheTrouble(t *testing.T) {
	h := batchAfter(frontier.Health{Troubles: 9, Trouble: "refused", Down: true, PausedUntil: 1})
	h.success("https")
	if got := h.final(); got.Troubles != 0 || got.Trouble != "" || got.Down || got.PausedUntil != 0 {
		t.Errorf("got %+v", got)
	}
}

func TestLongestAskedPauseStands(t *testing.T) {
	h, hour := batchAfter(frontier.Health{}), stamp.Now().Add(time.Hour)
	h.trouble(pause{reason: "HTTP 429", asked: true})
	h.trouble(pause{reason: "Retry-After", asked: true, until: hour})
	h.trouble(pause{reason: "refused", down: true})
	if got := h.final(); got.PausedUntil != hour || !got.Asked {
		t.Errorf("got %+v", got)
	}
}

func TestSlowingDoublesOnceABatchAndWearsOff(t *testing.T) {
	var state frontier.Health
	for _, want := range []time.Duration{2 * time.Second, 4 * time.Second, 8 * time.Second, 8 * time.Second} {
		h := batchAfter(state)
		h.slow(time.Second)
		h.slow(time.Second)
		state = h.final()
		if state.Slowed.Std() != want {
			t.Fatalf("slowed to %s, want %s", state.Slowed.Std(), want)
		}
	}
	h := batchAfter(state)
	for range 45 {
		h.success("https")
	}
	if slowed := h.final().Slowed.Std(); slowed > time.Second {
		t.Errorf("still slowed to %s", slowed)
	}
}

func TestOnlyFailuresInARowMakeAStreak(t *testing.T) {
	h := batchAfter(frontier.Health{})
	length := func() (n int) {
		for !h.failure() {
			n++
		}
		return n + 1
	}
	h.failure()
	h.success("https")
	if n := length(); n != maxStreak {
		t.Errorf("a streak is %d failures", n)
	}
	h.cleared("https")
	if n := length(); n != clearedStreak {
		t.Errorf("after a witness, a streak is %d failures", n)
	}
}
