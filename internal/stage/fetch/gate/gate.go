// Package gate decides when a host may get its next request. It keeps the host's
// pace, its limit on requests in flight and its robots.txt, and follows its health.
package gate

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/regions"
	"trawl/internal/web/cookies"
	"trawl/internal/web/download"
	"trawl/internal/web/redirect"
	"trawl/internal/web/weburl"
)

// These are the reasons to leave the rest of a batch for another lease. None is a fault.
var (
	ErrLate    = errors.New("the lease has no time left")
	ErrHalted  = errors.New("the batch was ended")
	ErrWaiting = errors.New("the crawl is paused, or another region's")
)

// maxRemembered bounds the lanes and origins that a worker remembers.
const maxRemembered = 2000

// Memory is what one worker knows of hosts from one batch to the next. Losing it
// only costs a few reads. It is safe for concurrent use.
type Memory struct {
	mu      sync.Mutex
	robots  map[siteKey]frontier.Robots
	batches map[siteKey]lastBatch
	holds   map[string]frontier.Hold
	slots   map[string]*slots
}

// NewMemory returns a Memory that knows nothing yet.
func NewMemory() *Memory {
	return &Memory{
		robots: map[siteKey]frontier.Robots{}, batches: map[siteKey]lastBatch{},
		holds: map[string]frontier.Hold{}, slots: map[string]*slots{},
	}
}

// siteKey is an origin or a host, as one shard sees it.
type siteKey struct {
	shard *frontier.Shard
	name  string
}

// remember adds to one of a Memory's maps, which starts afresh when it is full.
func remember[V any](m *Memory, values map[siteKey]V, key siteKey, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(values) == maxRemembered {
		clear(values)
	}
	values[key] = value
}

// Config says which host a Gate is for, and what is known of it.
type Config struct {
	Crawl   *crawl.Crawl
	Shard   *frontier.Shard
	Control *regions.Control
	Memory  *Memory
	Host    string
	Health  frontier.Health
	// No request is sent after Deadline.
	Deadline time.Time
	// GetRobots sends one request for a robots.txt, at once.
	GetRobots func(context.Context, redirect.Hop, *cookies.Jar) (*download.Response, error)
}

// Gate stands between one batch and its host. It is safe for concurrent use.
type Gate struct {
	config Config
	opened time.Time
	// running ends when no more requests may be sent, and says why.
	running context.Context
	halt    context.CancelCauseFunc

	pacer  pacer
	health health
	// slots is nil when the batch's own number of workers keeps the host's limit.
	slots *slots
	// lastServed is the last page that the host answered with success.
	lastServed atomic.Pointer[weburl.URL]
	// robotsTurn is held while a robots.txt is looked up, and origins holds the answers.
	robotsTurn chan struct{}
	origins    sync.Map
}

// Open returns a gate that lets requests through until ctx ends or Halt is called.
// The caller must call Close after its last request.
func Open(ctx context.Context, config Config) *Gate {
	g := &Gate{
		config: config, opened: time.Now(), robotsTurn: make(chan struct{}, 1),
		health: health{state: config.Health, retries: config.Crawl.Retries},
		pacer:  pacer{turn: make(chan struct{}, 1), last: config.Health.LastRequest.Std()},
	}
	g.running, g.halt = context.WithCancelCause(ctx)
	g.pacer.place, g.pacer.among = config.Shard.Share(config.Host)
	g.joinSlots()
	g.recallBatch()
	return g
}

// Close leaves what the gate has learnt in the worker's Memory.
func (g *Gate) Close() {
	g.rememberBatch()
	g.leaveSlots()
	g.halt(ErrHalted)
}

// Halt lets no more requests through. Only the first cause is kept.
func (g *Gate) Halt(cause error) { g.halt(cause) }

// Halted returns why no more requests may be sent, or nil while they may.
func (g *Gate) Halted() error { return context.Cause(g.running) }

// Host is the host that the gate is for.
func (g *Gate) Host() string { return g.config.Host }

// Deadline is the time after which no request is sent.
func (g *Gate) Deadline() time.Time { return g.config.Deadline }

// Workers is how many requests the batch may have in flight. A host that was in trouble gets one.
func (g *Gate) Workers() int {
	if g.config.Health.Troubles > 0 {
		return 1
	}
	if g.InShifts() {
		return g.config.Crawl.Politeness.Concurrency
	}
	return max(1, g.config.Crawl.Politeness.Concurrency/g.pacer.among)
}

// Pause rests the lane after this batch: until a time, or for the usual back-off if that is zero.
func (g *Gate) Pause(reason string, until stamp.Time) {
	g.health.trouble(pause{reason: frontier.Clip(reason), until: until})
}

// Health returns the host's health as it would be handed back with the lease.
// It follows the batch's last request.
func (g *Gate) Health() frontier.Health {
	health := g.health.final()
	health.NextTurn = g.nextTurn()
	return health
}

// Alone tells a new gate that no other shard is at work, so that it need not wait for a turn.
func (g *Gate) Alone() { g.pacer.place, g.pacer.among = 0, 1 }
