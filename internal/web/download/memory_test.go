package download

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeBodiesTakeTurnsOnceMemoryIsUsedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &memory{overdraft: make(chan struct{}, 1)}
		var first, stalled, whole, small, last buffer
		wantWait := func(what string, b *buffer, size int64, want time.Duration) {
			t.Helper()
			began := time.Now()
			if err := m.grow(t.Context(), b, size); err != nil || time.Since(began) != want {
				t.Errorf("%s waited %s, want %s; %v", what, time.Since(began), want, err)
			}
		}
		wantWait("a body that fits", &first, sharedBytes, 0)
		wantWait("the first over the limit", &stalled, 1<<20, 0)
		wantWait("a small body", &small, freeBytes, 0)
		wantWait("one behind a slow host", &whole, 1<<20, maxArriving)
		whole.share.arrived()
		time.AfterFunc(time.Second, whole.share.release)
		whole.cleanup.Stop()
		wantWait("one behind a body that is being parsed", &last, 1<<20, time.Second)
		for _, b := range []*buffer{&first, &stalled, &last} {
			b.cleanup.Stop()
			b.share.release()
		}
		if used := m.used.Load(); used != 0 {
			t.Errorf("%d bytes are still counted", used)
		}
	})
}
