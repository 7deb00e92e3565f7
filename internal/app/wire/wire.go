// Package wire assembles a crawl's stages, in the same way for every entry point.
package wire

import (
	"cmp"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/blob"
	"trawl/internal/port/secrets"
	"trawl/internal/port/table"
	"trawl/internal/stage/claim"
	"trawl/internal/stage/store"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/state/sessions"
)

// Ports is where a crawl runs.
type Ports struct {
	// Tables attempts each write once.
	Tables  table.Store
	Secrets secrets.Source
	Archive blob.Store
	// Region is regions.Local on a laptop. Home is the region of shards that name none.
	Region, Home string
	// Replicas is how many regions bill each write.
	Replicas int
	// Allowance is what an operator's command may write beyond the budget.
	Allowance int64
}

// Pipeline is one crawl in one place.
type Pipeline struct {
	Ports
	Crawl *crawl.Crawl
	// Unmetered is for reading, and for what an operator deletes.
	Unmetered table.Store
	Meter     *budget.Meter
	Control   *regions.Control
	Shards    []*frontier.Shard
	Records   *records.Store
	Sessions  *sessions.Store
}

// New assembles the protocol. Everything but Control writes through the meter.
func New(c *crawl.Crawl, ports Ports) *Pipeline {
	p := &Pipeline{Ports: ports, Crawl: c, Unmetered: table.Retrying{Store: ports.Tables}}
	p.Meter = budget.New(ports.Tables, budget.Config{
		Crawl: c.Name, Region: ports.Region, Share: p.share(), Replicas: ports.Replicas, Allowance: ports.Allowance,
	})
	metered := table.Retrying{Store: p.Meter}
	p.Control = regions.New(p.Unmetered, c, ports.Region, ports.Home)
	p.Shards = frontier.New(metered, c)
	p.Records = records.New(metered, c, ports.Region)
	p.Sessions = sessions.New(metered, c, ports.Region, ports.Secrets)
	return p
}

// Budget is the day's write units over all regions; zero is no limit.
func (p *Pipeline) Budget() int64 {
	if p.Region == regions.Local {
		return p.Crawl.WritesPerDay
	}
	return cmp.Or(p.Crawl.WritesPerDay, crawl.DefaultAWSBudget)
}

// share is this region's part. A counter can't be shared across regions, where
// increments get lost, so each region that may own a shard gets an equal part.
func (p *Pipeline) share() int64 {
	if p.Region == regions.Local {
		return cmp.Or(p.Budget(), budget.Unlimited)
	}
	all := regions.Of(p.Crawl, p.Home)
	if !slices.Contains(all, p.Region) {
		return 0
	}
	return p.Budget() / int64(len(all))
}

// Claim returns the crawl's part in a claim stage.
func (p *Pipeline) Claim() *claim.Crawl {
	return &claim.Crawl{Spec: p.Crawl, Shards: p.Shards, Control: p.Control, Meter: p.Meter}
}

// Store returns the crawl's store stage.
func (p *Pipeline) Store() *store.Stage {
	return &store.Stage{Shards: p.Shards, Records: p.Records, Control: p.Control, Meter: p.Meter}
}
