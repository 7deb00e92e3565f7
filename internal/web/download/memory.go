package download

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// A body of up to freeBytes is not counted. Larger ones share sharedBytes.
	freeBytes   = 128<<10 + 8
	sharedBytes = 32 << 20
	// A body keeps the overdraft while it doubles every maxArriving, so that a slow host holds up no other. Once it is whole, it keeps
	// the overdraft until it is released, or for maxUnread.
	maxArriving = 250 * time.Millisecond
	maxUnread   = 3 * time.Second
	memoryPoll  = 10 * time.Millisecond
)

// memory bounds what large bodies take together, however many hosts send one at the same time. When it is used up, one body at a
// time may exceed the bound: it holds the overdraft. Without that, bodies that are each half read would wait for each other for
// ever.
type memory struct {
	used      atomic.Int64
	overdraft chan struct{}
}

// share is one body's part of the memory.
type share struct {
	memory *memory
	bytes  int64
	// repay gives the overdraft back, and is nil if the body never held it. The timer lapse calls it at the time until.
	repay func()
	lapse *time.Timer
	until time.Time
}

// grow waits until the buffer may have the given size.
func (m *memory) grow(ctx context.Context, b *buffer, size int64) error {
	if size <= freeBytes {
		return nil
	}
	if b.share == nil {
		b.share = &share{memory: m}
		// A response need not be released.
		b.cleanup = runtime.AddCleanup(b, (*share).release, b.share)
	}
	s := b.share
	s.extend(maxArriving)
	for m.used.Load()+size-s.bytes > sharedBytes && !time.Now().Before(s.until) {
		select {
		case m.overdraft <- struct{}{}:
			s.repay, s.until = sync.OnceFunc(func() { <-m.overdraft }), time.Now().Add(maxArriving)
			s.lapse = time.AfterFunc(maxArriving, s.repay)
		case <-time.After(memoryPoll):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	m.used.Add(size - s.bytes)
	s.bytes = size
	return nil
}

// arrived notes that the whole body is in.
func (s *share) arrived() { s.extend(maxUnread) }

// extend puts off the end of an overdraft that has not lapsed.
func (s *share) extend(by time.Duration) {
	if s != nil && s.lapse != nil && s.lapse.Stop() {
		s.until = time.Now().Add(by)
		s.lapse.Reset(by)
	}
}

func (s *share) release() {
	s.memory.used.Add(-s.bytes)
	if s.repay != nil {
		s.repay()
	}
}
