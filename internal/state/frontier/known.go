package frontier

import (
	"hash/maphash"
	"sync"
)

const (
	// maxKnown slots take 32 MB and hold a few million URLs. The first million take 16 MB.
	maxKnown  = 1 << 22
	minKnown  = 1 << 10
	probes    = 8
	depthMask = 0xff
)

// known remembers which URLs have items, because looking up every link of every page would cost more than
// all the writes. It may forget a URL. It mistakes a new one for a known one about once in 2^53.
type known struct {
	mu sync.Mutex
	// epoch changes when items may have vanished: after a delete, a restore or a failover.
	epoch string
	seed  maphash.Seed
	// slots hold a hash with the URL's depth in its low byte.
	slots []uint64
	used  int
}

// enter forgets everything if the epoch is a new one, and reports whether it was.
func (k *known) enter(epoch string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.epoch == epoch {
		return false
	}
	k.epoch, k.slots, k.used = epoch, nil, 0
	return true
}

func (k *known) hash(host, identity string) uint64 {
	return (maphash.Comparable(k.seed, [2]string{host, identity}) | 1<<63) &^ depthMask
}

// find returns the slot that holds the hash, else a free one, else one to overwrite.
func (k *known) find(hash uint64) *uint64 {
	mask := uint64(len(k.slots) - 1)
	for i := range uint64(probes) {
		if slot := &k.slots[(hash>>8+i)&mask]; *slot == 0 || *slot&^depthMask == hash {
			return slot
		}
	}
	return &k.slots[hash>>8&mask]
}

func (k *known) depth(host, identity string) (int, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.slots == nil {
		return 0, false
	}
	hash := k.hash(host, identity)
	slot := *k.find(hash)
	return int(slot & depthMask), slot&^depthMask == hash
}

func (k *known) add(host, identity string, depth int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.slots == nil {
		k.seed, k.slots = maphash.MakeSeed(), make([]uint64, minKnown)
	}
	if k.used > len(k.slots)/2 && len(k.slots) < maxKnown {
		old := k.slots
		k.slots = make([]uint64, 2*len(old))
		for _, slot := range old {
			if slot != 0 {
				*k.find(slot &^ depthMask) = slot
			}
		}
	}
	hash := k.hash(host, identity)
	slot := k.find(hash)
	if *slot == 0 {
		k.used++
	}
	*slot = hash | uint64(min(depth, depthMask))
}

// Enter tells this worker the epoch of its next work. What it remembers from another epoch is dropped.
func (s *Shard) Enter(epoch string) {
	if s.known.enter(epoch) {
		s.quota.reset()
	}
}

// Knows reports whether this worker can tell, without a read, that admitting the
// request would change nothing.
func (s *Shard) Knows(r *Request, host, identity string) bool {
	if r.Seed || !r.Pass.IsZero() {
		return false
	}
	depth, ok := s.known.depth(host, identity)
	return ok && (s.crawl.Scope.MaxDepth < 0 || depth <= r.Depth)
}

func (s *Shard) remember(p *located, depth int) {
	s.known.add(p.url.Host(), p.key.SK[len(pagePrefix):], depth)
}
