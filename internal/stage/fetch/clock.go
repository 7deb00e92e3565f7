package fetch

import (
	"sync"
	"time"

	"trawl/internal/stage"
)

// invocationClock measures the time that Lambda bills for a worker's leases, which share it. On a
// laptop it counts as if they were packed into invocations. It is safe for concurrent use.
type invocationClock struct {
	mu     sync.Mutex
	leases int
	// unreported is the billed time up to read that no lease has reported yet.
	unreported time.Duration
	read       time.Time
}

func (c *invocationClock) advance() {
	now := time.Now()
	if c.leases > 0 {
		invocations := (c.leases + stage.LambdaLanes - 1) / stage.LambdaLanes
		c.unreported += now.Sub(c.read) * time.Duration(invocations)
	}
	c.read = now
}

// enter begins a lease.
func (c *invocationClock) enter() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	c.leases++
}

// leave ends a lease, and returns the time that is now for it to report.
func (c *invocationClock) leave() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.advance()
	billed := c.unreported
	c.leases, c.unreported = c.leases-1, 0
	return billed
}
