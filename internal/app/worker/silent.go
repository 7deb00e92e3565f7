package worker

import (
	"sync"
	"time"
)

// silentAfter is how long a lease goes without a first answer before it stops counting against the worker's room.
const silentAfter = 3 * time.Second

// unanswered holds when each lease began that has observed nothing yet. A lease that waits
// for a host which never answers costs one socket, and should keep no other host waiting.
type unanswered struct {
	mu    sync.Mutex
	began map[string]time.Time
}

func (u *unanswered) add(leaseID string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.began == nil {
		u.began = map[string]time.Time{}
	}
	u.began[leaseID] = time.Now()
}

func (u *unanswered) remove(leaseID string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.began, leaseID)
}

// silent counts the leases that have waited for longer than silentAfter.
func (u *unanswered) silent() (n int) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, began := range u.began {
		if time.Since(began) > silentAfter {
			n++
		}
	}
	return n
}
