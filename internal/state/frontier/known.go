package frontier

import (
	"hash/maphash"
	"sync"
	"time"

	"trawl/internal/port/stamp"
)

const (
	// maxKnown slots take 32 MB and hold a few million URLs. The first million take 16 MB.
	maxKnown  = 1 << 22
	minKnown  = 1 << 10
	probes    = 8
	depthMask = 0xff
	// removed fills the slot of a removed URL. It is no hash, and a search goes on past it.
	removed = 1
	// minKnownAge keeps a crawl with a very short period from looking up every link.
	minKnownAge = time.Minute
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
	// since is when the first of them was added.
	since stamp.Time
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

func (k *known) currentEpoch() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.epoch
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
		k.seed, k.slots, k.since = maphash.MakeSeed(), make([]uint64, minKnown), stamp.Now()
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

func (k *known) remove(host, identity string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.slots == nil {
		return
	}
	hash := k.hash(host, identity)
	if slot := k.find(hash); *slot&^depthMask == hash {
		*slot = removed
	}
}

// expire forgets everything once the oldest entry has reached an age.
func (k *known) expire(age time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if stamp.Now() > k.since.Add(age) {
		k.slots, k.used = nil, 0
	}
}

// Enter tells this worker the epoch of its next work. What it remembers from another epoch is dropped.
func (s *Shard) Enter(epoch string) {
	if s.known.enter(epoch) {
		s.quota.reset()
	}
	// Another worker may find a remembered page dead, and links to it must then be noticed.
	if period := s.crawl.ShortestRevisit(); period > 0 {
		s.known.expire(max(period, minKnownAge))
	}
}

// Knows reports whether this worker can tell, without a read, that admitting the
// request would change nothing.
func (s *Shard) Knows(r *Request, host, identity string) bool {
	if r.Seed || !r.Pass.IsZero() || r.Lastmod != 0 {
		return false
	}
	depth, ok := s.known.depth(host, identity)
	return ok && (s.crawl.Scope.MaxDepth < 0 || depth <= r.Depth)
}

// remember saves looking up later links to a page, unless such a link would be news to it.
func (s *Shard) remember(at *located, p *Page) {
	host, identity := at.url.Host(), at.key.SK[len(pagePrefix):]
	if p.Dead.Misses > 0 || p.retired() {
		s.known.remove(host, identity)
	} else {
		s.known.add(host, identity, p.Depth)
	}
}
