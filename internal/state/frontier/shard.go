// Package frontier is the durable queue of a crawl: which URLs it knows, which
// are due, and who may fetch them.
//
// A URL's own item is the truth. An entry in a chunk is a hint that must exist
// whenever the URL has something due, and a lane's place in the due index is a
// hint that it has chunks. Hints are always written first, so a crash between any
// two writes leaves a spare hint and never a lost URL.
package frontier

import (
	"strings"
	"sync"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/scope"
	"trawl/internal/port/table"
	"trawl/internal/state/visits"
)

// Shard is the frontier of one geo and pool. It is safe for concurrent use.
type Shard struct {
	Spec  *crawl.Shard
	Scope *scope.Scope

	crawl *crawl.Crawl
	store table.Store
	// name is the partition of its lanes, and begins that of each host's URLs.
	name   string
	peers  []*Shard
	lanes  table.Of[Lane]
	chunks table.Of[chunk]
	pages  pageTable
	visits visits.Book
	known  known
	quota  quota
	plan   planner
	parts  earlierParts
	// rulesDigest returns a digest of the record rules.
	rulesDigest func() string
}

// New returns the crawl's shards, in the file's order.
func New(store table.Store, c *crawl.Crawl) []*Shard {
	shards := make([]*Shard, len(c.Shards))
	book, rulesDigest := visits.New(store, c.Name), sync.OnceValue(func() string { return digestRules(c) })
	for i := range c.Shards {
		spec := &c.Shards[i]
		shards[i] = &Shard{
			Spec: spec, Scope: scope.New(c, spec), crawl: c, store: store, peers: shards,
			name:   table.Join(c.Name, spec.Geo, spec.Pool),
			lanes:  table.Of[Lane]{Store: store, Table: table.Frontier},
			chunks: table.Of[chunk]{Store: store, Table: table.Frontier},
			pages:  pageTable{items: table.Of[Page]{Store: store, Table: table.Frontier}, visits: book, shard: table.Join(spec.Geo, spec.Pool)},
			visits: book, rulesDigest: rulesDigest,
			quota: quota{turn: make(chan struct{}, 1)},
		}
	}
	return shards
}

// String names the shard for people.
func (s *Shard) String() string { return s.Spec.Geo + "/" + s.Spec.Pool }

// Find returns the shard of a lease, or nil if the crawl file has it no longer.
func Find(shards []*Shard, ref LeaseRef) *Shard {
	for _, s := range shards {
		if s.Spec.Geo == ref.Geo && s.Spec.Pool == ref.Pool {
			return s
		}
	}
	return nil
}

// Share says how many shards divide a host's rate among them, and this one's place in their order.
func (s *Shard) Share(host string) (place, among int) {
	for _, peer := range s.peers {
		if peer == s {
			place = among
		}
		if peer == s || peer.Scope.Reaches(host) {
			among++
		}
	}
	return place, among
}

// Delay is the time between two of this shard's requests to a host.
func (s *Shard) Delay(host string, health Health) time.Duration {
	var delay time.Duration
	if rate := s.crawl.Politeness.Rate; rate > 0 {
		delay = time.Duration(float64(time.Second) / rate)
	}
	_, among := s.Share(host)
	return max(delay, health.CrawlDelay.Std(), health.Slowed.Std()) * time.Duration(among)
}

const (
	lanePrefix = "lane#"
	pagePrefix = "url#"
)

func (s *Shard) laneKey(host string) table.Key { return table.Key{PK: s.name, SK: lanePrefix + host} }

func (s *Shard) partition(host string) string { return s.name + "#" + host }

// isHost tells a host from the names, which begin with "$", of a shard's other partitions.
func isHost(name string) bool { return !strings.HasPrefix(name, "$") }

// hostOf is the host of a URL's or a chunk's key.
func (s *Shard) hostOf(key table.Key) string { return strings.TrimPrefix(key.PK, s.name+"#") }
