// Package fetch is the second stage: it downloads a lease's URLs at the host's
// pace, reads them, and sends on what it observed.
package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"sync"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/port/blob"
	"trawl/internal/port/table"
	"trawl/internal/stage"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/state/sessions"
	"trawl/internal/web/browser"
	"trawl/internal/web/download"
)

// Client sends one request.
type Client interface {
	Do(ctx context.Context, request download.Request) (*download.Response, error)
}

// Renderer runs a page's scripts.
type Renderer interface {
	Render(ctx context.Context, page browser.Job) ([]byte, error)
}

// Config is what a Stage works with.
type Config struct {
	Platform stage.Platform
	Crawl    *crawl.Crawl
	Shards   []*frontier.Shard
	Control  *regions.Control
	Records  *records.Store
	Sessions *sessions.Store
	// Client returns the client for a proxy, or for none.
	Client  func(proxy string) (Client, error)
	Browser Renderer
	Archive blob.Store
	// ArchivePrefix begins the name of each archive file, and Software names its writer.
	ArchivePrefix, Software string
	// Send hands a result to store.
	Send func(ctx context.Context, result *message.Result) error
	// Observed, if set, hears of each observation as it is made.
	Observed func(*message.Observation)
}

// Stage fetches one crawl's leases. It is safe for concurrent use.
type Stage struct {
	Config
	extractor *extract.Extractor
	rules     []crawl.Rule
	// digests holds, for each shard, a digest of all that shapes what a page yields.
	digests map[*frontier.Shard]string
	// parsers bounds the pages in memory as trees, however many are being downloaded.
	parsers, largeParser chan struct{}

	mu            sync.Mutex
	robots        map[siteKey]frontier.Robots
	recollections map[siteKey]recollection
	holds         map[string]frontier.Hold
	hostSeats     map[string]*seats
}

// siteKey is an origin or a host, as one shard sees it.
type siteKey struct {
	shard *frontier.Shard
	name  string
}

// maxRemembered bounds the sites whose robots.txt and witness a worker keeps.
const maxRemembered = 2000

// New compiles the crawl's rules.
func New(config Config) (*Stage, error) {
	c := config.Crawl
	extractor, err := extract.New(c)
	if err != nil {
		return nil, err
	}
	s := &Stage{
		Config: config, extractor: extractor, rules: config.Records.Rules(), digests: map[*frontier.Shard]string{},
		parsers: make(chan struct{}, runtime.GOMAXPROCS(0)), largeParser: make(chan struct{}, 1),
		robots: map[siteKey]frontier.Robots{}, recollections: map[siteKey]recollection{},
		holds: map[string]frontier.Hold{}, hostSeats: map[string]*seats{},
	}
	for _, shard := range s.Shards {
		spec := shard.Spec
		text, err := json.Marshal([]any{c.Rules, c.Follow, c.Scope, c.Render, spec.Locale, spec.Headers, spec.Cookies})
		if err != nil {
			return nil, err
		}
		s.digests[shard] = table.Digest(string(text))
	}
	return s, nil
}

// Run works through one lease. When ctx ends it starts no more requests, and still
// sends what it has.
func (s *Stage) Run(ctx context.Context, lease *frontier.Lease) error {
	shard := frontier.Find(s.Shards, lease.LeaseRef)
	if shard == nil {
		return nil
	}
	lasting := context.WithoutCancel(ctx)
	view, err := s.Control.View(lasting)
	if err != nil || view.Barred(shard.Spec) != "" {
		return err
	}
	started, err := shard.Start(lasting, lease.LeaseRef)
	if errors.Is(err, budget.ErrSpent) {
		return errors.Join(err, shard.Begin(lease.LeaseRef).Abandon(lasting, nil))
	}
	if err != nil || !started {
		return err
	}
	shard.Enter(lease.Epoch)
	v := s.newVisit(ctx, shard, lease)
	defer v.cancel()
	defer v.shareSeats()()
	v.recall()
	out := v.newOutbox(lasting)
	if err := v.open(); err != nil {
		v.halt(err)
	} else {
		v.work(out)
	}
	v.remember()
	return out.close()
}
