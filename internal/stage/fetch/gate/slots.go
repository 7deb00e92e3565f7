package gate

import (
	"context"
	"time"
)

// slots keeps a host's requests in flight within politeness.concurrency when more
// shards share the host than that, so that it can't be divided among them.
type slots struct {
	taken chan struct{}
	// gates counts the open gates that share them.
	gates int
}

func (g *Gate) joinSlots() {
	m, host, limit := g.config.Memory, g.config.Host, g.config.Crawl.Politeness.Concurrency
	if g.pacer.among <= limit {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.slots[host] == nil {
		m.slots[host] = &slots{taken: make(chan struct{}, limit)}
	}
	g.slots = m.slots[host]
	g.slots.gates++
}

func (g *Gate) leaveSlots() {
	if g.slots == nil {
		return
	}
	m := g.config.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	g.slots.gates--
	if g.slots.gates == 0 {
		delete(m.slots, g.config.Host)
	}
}

// Acquire waits for the host's next turn and takes one of its request slots. It returns
// ErrLate if that can't be done by until. On success the caller must call Release.
func (g *Gate) Acquire(ctx context.Context, until time.Time) error {
	if err := g.wait(ctx, until); err != nil || g.slots == nil {
		return err
	}
	select {
	case g.slots.taken <- struct{}{}:
		return nil
	default:
	}
	select {
	case g.slots.taken <- struct{}{}:
	case <-time.After(time.Until(until)):
		return ErrLate
	case <-g.running.Done():
		return g.Halted()
	}
	// The lane's turn passed while it waited for the slot.
	err := g.wait(ctx, until)
	if err != nil {
		g.Release()
	}
	return err
}

// Release gives back the slot of a request that has ended.
func (g *Gate) Release() {
	if g.slots != nil {
		<-g.slots.taken
	}
}
