package frontier

import (
	"maps"
	"sync"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
)

// dueTimes holds when some pages are due next. Each has an entry for that time.
type dueTimes map[table.Key]stamp.Time

// earlierParts remembers what the earlier parts of a batch have queued, so that its release need not read their pages again.
type earlierParts struct {
	mu     sync.Mutex
	byHost map[string]leaseSoFar
}

type leaseSoFar struct {
	lease   string
	movedOn dueTimes
}

// take returns what is remembered of a lease, and forgets its lane.
func (e *earlierParts) take(lease LeaseRef) dueTimes {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.byHost[lease.Host]
	delete(e.byHost, lease.Host)
	if p.movedOn == nil || p.lease != lease.ID {
		return dueTimes{}
	}
	return p.movedOn
}

func (e *earlierParts) add(lease LeaseRef, movedOn dueTimes) {
	if len(movedOn) == 0 {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byHost == nil {
		e.byHost = map[string]leaseSoFar{}
	}
	if p := e.byHost[lease.Host]; p.movedOn == nil || p.lease != lease.ID {
		e.byHost[lease.Host] = leaseSoFar{lease.ID, dueTimes{}}
	}
	maps.Copy(e.byHost[lease.Host].movedOn, movedOn)
}
