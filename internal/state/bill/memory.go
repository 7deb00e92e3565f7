package bill

import (
	"slices"

	"trawl/internal/crawl"
)

// Memory is the functions' memory in MB, which also sets their share of a core and their price.
type Memory struct{ Claim, Fetch, Store, Deliver int }

// A deployment is small up to these limits. Its functions then spend nearly all their time waiting, so half the
// memory halves their price, and still leaves fetch as much of a core for each page as a full message has.
const (
	smallLanes = 16
	smallRate  = 16
	// The worst page of smallBody takes about 215 MB to read.
	smallBody = 10 << 20
)

// A feed over hugeBody is held whole while it is read, beside the other lanes' pages.
const hugeBody = 100 << 20

// MemoryOf fits the functions to a deployment whose crawls all run in one region.
func MemoryOf(crawls ...*crawl.Crawl) Memory { return MemoryInRegion(crawls, crawls) }

// MemoryInRegion fits a region's functions to the crawls that they run, and to the seeds of all that are deployed.
func MemoryInRegion(crawls, deployed []*crawl.Crawl) Memory {
	memory := LargeMemory()
	if areSmall(crawls) {
		memory.Claim, memory.Fetch = memory.Claim/2, memory.Fetch/2
	}
	if slices.ContainsFunc(crawls, func(c *crawl.Crawl) bool { return c.Limits.BodyBytes > hugeBody }) {
		memory.Fetch *= 2
	}
	seeds := seedMemory(deployed)
	return Memory{Claim: memory.Claim + seeds, Fetch: memory.Fetch + seeds, Store: memory.Store + seeds, Deliver: memory.Deliver + seeds}
}

// A seed list is streamed. While it is read, each seed takes seedBytes, to find repeats. Each origin in it takes originBytes in
// every shard, for the scope.
const (
	seedBytes    = 100
	originBytes  = 1000
	memoryStepMB = 128
)

// seedMemory is the MB that the functions need beyond their usual size. Each of them
// loads every crawl, including those that run only in other regions.
func seedMemory(crawls []*crawl.Crawl) int {
	lists, bytes := map[*crawl.Seeds]bool{}, 0
	for _, c := range crawls {
		for _, shard := range c.Shards {
			bytes += originBytes * len(shard.Seeds.Starts())
			if !lists[shard.Seeds] {
				bytes += seedBytes * shard.Seeds.Len()
			}
			lists[shard.Seeds] = true
		}
	}
	return (bytes>>20 + memoryStepMB/2) / memoryStepMB * memoryStepMB
}

// LargeMemory is enough for full messages.
func LargeMemory() Memory { return Memory{Claim: 512, Fetch: 1024, Store: 512, Deliver: 1024} }

// areSmall counts every shard's lanes, since any region may come to run them all.
func areSmall(crawls []*crawl.Crawl) bool {
	lanes, rate := 0, 0.0
	for _, c := range crawls {
		if c.Politeness.Rate == 0 || holdsMuch(c) {
			return false
		}
		for i := range c.Shards {
			hosts, bounded := hostsOf(c, &c.Shards[i])
			if !bounded {
				return false
			}
			lanes, rate = lanes+hosts, rate+float64(hosts)*c.Politeness.Rate
		}
	}
	return lanes <= smallLanes && rate <= smallRate
}

// holdsMuch reports whether fetch keeps more of a crawl's pages in memory than the few that it is reading.
func holdsMuch(c *crawl.Crawl) bool {
	return c.Limits.BodyBytes > smallBody || c.Archive || c.KeepsFiles() || len(c.Render) > 0
}

// hostsOf is about how many hosts a shard can reach, if the crawl file names them all.
func hostsOf(c *crawl.Crawl, shard *crawl.Shard) (hosts int, bounded bool) {
	for _, host := range c.Scope.Hosts {
		if host[0] == '*' {
			return 0, false
		}
	}
	return max(len(c.Scope.Hosts), len(shard.Seeds.Starts()), len(shard.Sitemaps)), true
}

func functionTime(seconds float64, memoryMB int) float64 {
	return seconds * float64(memoryMB) / 1024 * functionGBSecondPrice
}
