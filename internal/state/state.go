// Package state opens everything that is stored for one crawl. The packages
// beneath it are the protocol: each keeps one kind of item right across crashes.
package state

import (
	"cmp"
	"context"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/port/blob"
	"trawl/internal/port/secrets"
	"trawl/internal/port/table"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
	"trawl/internal/state/content"
	"trawl/internal/state/feed"
	"trawl/internal/state/frontier"
	"trawl/internal/state/outputs"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/internal/state/sessions"
	"trawl/internal/state/topic"
)

// Ports connects a crawl to the place where it runs.
type Ports struct {
	// Tables must attempt each write only once, so that the meter sees every attempt.
	Tables  table.Store
	Secrets secrets.Source
	// Archive also holds the files, and the values that are too long for a record.
	Archive blob.Store
	// Region is regions.Local on a laptop. Home is the region of shards that name none.
	Region, Home string
	// Replicas is how many regions bill each write.
	Replicas int
	// Allowance is what an operator's command may write beyond the budget.
	Allowance int64
}

// State is one crawl's stored state, as seen from one region.
type State struct {
	Ports
	Crawl *crawl.Crawl
	// Unmetered is for reading, and for what an operator deletes.
	Unmetered table.Store
	Meter     *budget.Meter
	Control   *regions.Control
	Shards    []*frontier.Shard
	Records   *records.Store
	Feed      *feed.Feed
	Outputs   *outputs.Store
	Sessions  *sessions.Store
	// Topic is nil unless the crawl has an intake topic.
	Topic *topic.Store
}

// New assembles the protocol. All writes go through the meter except those of Control,
// because a crawl that is out of budget must still be able to pause.
func New(c *crawl.Crawl, ports Ports) *State {
	s := &State{Ports: ports, Crawl: c, Unmetered: table.Retrying{Store: ports.Tables}}
	s.Meter = budget.New(ports.Tables, budget.Config{
		Crawl: c.Name, Region: ports.Region, Share: s.share(), Replicas: ports.Replicas, Allowance: ports.Allowance,
		Dollars: s.dollars(),
	})
	metered := table.Retrying{Store: s.Meter}
	s.Control = regions.New(s.Unmetered, c, ports.Region, ports.Home)
	s.Shards = frontier.New(metered, c)
	s.Records = records.New(metered, c, ports.Region)
	s.Records.Content = content.New(ports.Archive, c.Name)
	s.Feed = feed.New(metered, c, ports.Region, s.Records, s.Control)
	s.Outputs = outputs.New(s.Unmetered, c, ports.Region, s.Feed, s.Control)
	s.Records.Feed, s.Records.Hosts = s.Outputs, s.hosts
	s.Sessions = sessions.New(metered, c, ports.Region, ports.Secrets)
	if c.Intake != nil {
		s.Topic = topic.New(metered, s.Unmetered, c)
	}
	return s
}

// PlacePartition holds the control items in which a backend notes where it keeps a crawl's queue and files.
func PlacePartition(crawl string) string { return table.Join(crawl, "$store") }

// hosts lists those that have a lane in any shard.
func (s *State) hosts(ctx context.Context) (hosts []string, _ error) {
	for _, shard := range s.Shards {
		lanes, err := shard.Lanes(ctx)
		if err != nil {
			return nil, err
		}
		for i := range lanes {
			hosts = append(hosts, lanes[i].Host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts), nil
}

// Budget is the day's write units over all regions; zero is no limit.
func (s *State) Budget() int64 {
	if s.Region == regions.Local {
		return s.Crawl.WritesPerDay
	}
	return cmp.Or(s.Crawl.WritesPerDay, crawl.DefaultAWSBudget)
}

// share is this region's part of the budget. A counter can't be shared across regions, where
// increments get lost, so each region that may own a shard gets an equal part.
func (s *State) share() int64 {
	if s.Region == regions.Local {
		return cmp.Or(s.Budget(), budget.Unlimited)
	}
	all := regions.Of(s.Crawl, s.Home)
	if !slices.Contains(all, s.Region) {
		return 0
	}
	return s.Budget() / int64(len(all))
}

// Tariff prices the crawl's work as its deployment would, or as a deployment of its file would if it is local.
func (s *State) Tariff() bill.Tariff { return bill.TariffOf(s.Crawl, s.Home, s.Replicas) }

// dollars is this region's part of the budget in dollars, which is shared out as that of writes is.
func (s *State) dollars() *budget.Dollars {
	if s.Crawl.DollarsPerDay == 0 {
		return nil
	}
	tariff := s.Tariff()
	if s.Region == regions.Local {
		return tariff.Budget(1, s.Replicas)
	}
	return tariff.Budget(len(tariff.Regions), s.Replicas)
}
