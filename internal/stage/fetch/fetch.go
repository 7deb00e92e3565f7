// Package fetch is the second stage: it downloads a lease's URLs at the host's
// pace, reads them, and sends on what it observed.
//
// It puts four parts together for each batch. Package gate says when the host may get a
// request, package getter gets one page, package reader makes an observation of it, and
// package judge decides whether to believe that.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/extract/file"
	"trawl/internal/port/blob"
	"trawl/internal/stage"
	"trawl/internal/stage/fetch/gate"
	"trawl/internal/stage/fetch/getter"
	"trawl/internal/stage/fetch/reader"
	"trawl/internal/stage/message"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/state/sessions"
	"trawl/internal/web/cookies"
	"trawl/internal/web/weburl"
)

// Client sends one request.
type Client = getter.Client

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
	Browser getter.Renderer
	PDFs    file.PDFReader
	Archive blob.Store
	// ArchivePrefix begins the name of each archive file, and Software names its writer.
	ArchivePrefix, Software string
	// SpillPrefix, if set, begins the names of blobs that expire by themselves. The parts of long feeds go there.
	SpillPrefix string
	// Send hands a result to store.
	Send func(ctx context.Context, result *message.Result) error
	// Observed, if set, hears of each observation as it is made, and of the ID of its lease.
	Observed func(leaseID string, o *message.Observation)
}

// Stage fetches one crawl's leases. It is safe for concurrent use.
type Stage struct {
	config  Config
	readers map[*frontier.Shard]*reader.Reader
	hosts   *gate.Memory
	clock   invocationClock
}

// New compiles the crawl's rules.
func New(config Config) (*Stage, error) {
	readers, err := reader.New(config.Crawl, config.Shards, config.Records, config.PDFs, config.Software)
	return &Stage{config: config, readers: readers, hosts: gate.NewMemory()}, err
}

// Run works through one lease. When ctx ends it starts no more requests, and still
// sends what it has.
func (s *Stage) Run(ctx context.Context, lease *frontier.Lease) error {
	shard := frontier.Find(s.config.Shards, lease.LeaseRef)
	if shard == nil {
		return nil
	}
	lasting := context.WithoutCancel(ctx)
	view, err := s.config.Control.View(lasting)
	if err != nil || view.Barred(shard.Spec) != "" {
		return err
	}
	started, err := shard.Start(lasting, lease.LeaseRef)
	if errors.Is(err, budget.ErrSpent) {
		// Callers take a spent budget for no failure, so it must not hide one in giving the lease back.
		return cmp.Or(shard.Begin(lease.LeaseRef).Abandon(lasting, nil), err)
	}
	if err != nil || !started {
		return err
	}
	shard.Enter(lease.Epoch)
	return s.runBatch(ctx, shard, lease, view.Shifts)
}

// newGetter puts together what gets a host's pages, until ctx ends or the deadline
// passes. The caller must call openSession before the first page, and close the gate after the last.
func (s *Stage) newGetter(ctx context.Context, shard *frontier.Shard, host string, health frontier.Health, deadline time.Time) *getter.Getter {
	c := &s.config
	visitor := &getter.Visitor{Scope: shard.Scope, Limits: c.Crawl.Limits, LoginOrigin: s.readers[shard].LoginURL().Origin()}
	return &getter.Getter{
		Crawl: c.Crawl, Shard: shard, Visitor: visitor, Reader: s.readers[shard], Browser: c.Browser, WindowEnd: deadline,
		Gate: gate.Open(ctx, gate.Config{
			Crawl: c.Crawl, Shard: shard, Control: c.Control, Memory: s.hosts,
			Host: host, Health: health, Deadline: deadline, GetRobots: visitor.GetRobots,
		}),
	}
}

// openSession gives a getter's visitor its session, for about this many pages, and the client for its proxy.
func (s *Stage) openSession(ctx context.Context, g *getter.Getter, pages int) error {
	host, err := weburl.Parse("http://" + g.Gate.Host())
	if err != nil {
		return err
	}
	session, err := s.config.Sessions.Open(ctx, g.Shard.Spec, host.Hostname(), g.Shard.Scope.HasHost(g.Gate.Host()), pages)
	if err != nil {
		return err
	}
	session.RequireSetup(setupFor(g.Shard, host, session.Account))
	g.Visitor.Session = session
	g.Visitor.Client, err = s.config.Client(session.Proxy)
	if err != nil {
		return &sessions.Unavailable{Reason: err.Error()}
	}
	return nil
}

// setupFor returns the setup requests of a session. An account has one set of cookies for all sites.
// Without one each site has its own, so the requests to the shard's other sites are left to those.
func setupFor(shard *frontier.Shard, host weburl.URL, account string) []crawl.Seed {
	return slices.DeleteFunc(slices.Clone(shard.Spec.Setup), func(request crawl.Seed) bool {
		u, _ := weburl.Parse(request.URL) // The crawl file was checked.
		return account == "" && shard.Scope.Reaches(u.Host()) && cookies.Site(u.Hostname()) != cookies.Site(host.Hostname())
	})
}
