package stacks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aws/jsii-runtime-go"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/state/bill"
	"trawl/internal/state/regions"
)

// plan is what the settings and the crawl files ask for together.
type plan struct {
	settings
	crawls []*crawl.Crawl
	// digests identify the crawl files, as NAME=DIGEST.
	digests []string
	version string
}

func newPlan(o Options) (p plan, err error) {
	p.version = o.Version
	p.settings, err = readSettings(o.Settings, o.Notes)
	if err != nil {
		return p, err
	}
	p.crawls, err = loadCrawls(p.settings.crawls, o.Notes)
	if err != nil {
		return p, err
	}
	for _, c := range p.crawls {
		if err := p.tariff(c).CheckBudget(); err != nil {
			return p, fmt.Errorf("%s: %w", c.Path, err)
		}
		digest, err := crawlfile.Digest(c)
		if err != nil {
			return p, err
		}
		p.digests = append(p.digests, c.Name+"="+digest)
	}
	return p, p.checkMemory()
}

func (p plan) tariff(c *crawl.Crawl) bill.Tariff { return bill.TariffOf(c, p.home, len(p.replicas())) }

// concurrency is how many invocations may run at once in a region.
func (p plan) concurrency(region string) deploy.Concurrency {
	return deploy.NewConcurrency(p.fetchConcurrency, p.storeConcurrency, slices.ContainsFunc(p.crawlsIn(region), hasOutputs))
}

// regionsOf lists the regions that may own one of the crawl's shards.
func (p plan) regionsOf(c *crawl.Crawl) []string { return regions.Of(c, p.home) }

// regions lists the regions that run the functions.
func (p plan) regions() []string {
	var all []string
	for _, c := range p.crawls {
		all = append(all, p.regionsOf(c)...)
	}
	return distinct(all)
}

// replicas lists the regions that hold the global tables. The home region is one even if it crawls nothing.
func (p plan) replicas() []string {
	return distinct(append(p.regions(), p.home))
}

// crawlsIn lists the crawls that have a shard which the region may own.
func (p plan) crawlsIn(region string) []*crawl.Crawl {
	return slices.DeleteFunc(slices.Clone(p.crawls), func(c *crawl.Crawl) bool {
		return !slices.Contains(p.regionsOf(c), region)
	})
}

// writeCeiling is the most write units a second that any one table accepts. It
// lets the day's budgets be spent in an hour, and is never under what one
// partition takes, because a large sitemap lands on one within one invocation.
func (p plan) writeCeiling() int {
	if p.maxWriteUnits != 0 {
		return p.maxWriteUnits
	}
	const partitionLimit, hour = 1000, 3600
	var perDay int64
	for _, c := range p.crawls {
		perDay += budgetOf(c)
	}
	return int(max(partitionLimit, perDay/int64(len(p.replicas()))/hour))
}

// writeMaximum is the ceiling as the CDK takes it, which is nil for none.
func (p plan) writeMaximum() *float64 {
	if p.maxWriteUnits == unlimited {
		return nil
	}
	return jsii.Number(p.writeCeiling())
}

func budgetOf(c *crawl.Crawl) int64 {
	return cmp.Or(c.WritesPerDay, crawl.DefaultAWSBudget)
}

func distinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// without returns the names that are not among others.
func without(names []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
