package gate

import (
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// take returns when the pacer's next n requests go, if each takes the given time.
func take(p *pacer, now time.Time, delay, each time.Duration, n int) (times []time.Time) {
	for range n {
		due := p.next(now, delay, delay)
		now = later(now, due)
		p.went(due, now)
		times, now = append(times, now), now.Add(each)
	}
	return times
}

func TestPaceDoesNotDependOnHowLongAnswersTake(t *testing.T) {
	times := take(&pacer{among: 1, last: noon}, noon, time.Second, 700*time.Millisecond, 10)
	if took := times[9].Sub(noon); took != 10*time.Second {
		t.Errorf("ten requests took %s", took)
	}
}

func TestIdleTimeEarnsNoBurst(t *testing.T) {
	times := take(&pacer{among: 1, last: noon}, noon.Add(time.Hour), time.Second, 0, 2)
	if gap := times[1].Sub(times[0]); gap < time.Second-slack {
		t.Errorf("the gap is %s", gap)
	}
}

func TestShardsTakeTurnsWithoutTalking(t *testing.T) {
	const among, turn = 3, 500 * time.Millisecond
	for offset := time.Duration(0); offset < among*turn; offset += 70 * time.Millisecond {
		var times []time.Time
		for place := range among {
			start := noon.Add(offset * time.Duration(place))
			times = append(times, take(&pacer{place: place, among: among}, start, among*turn, 40*time.Millisecond, 5)...)
		}
		slices.SortFunc(times, time.Time.Compare)
		for i := range times[1:] {
			// A lane that starts just after its turn may still use it.
			if gap := times[i+1].Sub(times[i]); gap < turn*3/4 {
				t.Fatalf("starting %s apart, two requests are %s apart", offset, gap)
			}
		}
	}
}
