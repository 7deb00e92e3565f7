// Package stage describes where the pipeline's three stages run. The stages
// themselves are the packages beneath it: claim, fetch and store.
package stage

import (
	"time"

	"trawl/internal/state/frontier"
)

// Platform holds every way in which one process on a laptop differs from the
// functions on Lambda. No stage asks where it runs except through this value.
type Platform struct {
	// LanesPerMessage is how many leases claim may send together. A function is billed
	// while it waits politely, so on Lambda many hosts share one invocation.
	LanesPerMessage int
	// LeasesPerSecond limits the leases of one shard; zero is no limit.
	LeasesPerSecond int
	// PollWait is the shortest wait after a round of claim that found nothing to do.
	PollWait time.Duration
	// ResultsInOrder says that sending a result returns only once it is stored. fetch then
	// sends a batch in parts, so that storing overlaps with fetching and a kill repeats little.
	ResultsInOrder bool
	// AdmitTime is how long store admits one result's links before it leaves the rest
	// in the shard's inbox; zero is no limit.
	AdmitTime time.Duration
	// PrivateSeeds lets the hosts that the crawl file names have private addresses.
	PrivateSeeds bool
	// Fate tells whether another worker is known to have died.
	Fate frontier.Fate
}

// UnknownFate is the Fate of a process that can't tell whether another is alive.
func UnknownFate(string) (dead, blame bool) { return false, false }

// Laptop is `trawl run`: all three stages in one process.
func Laptop(fate frontier.Fate) Platform {
	return Platform{LanesPerMessage: 1, PollWait: 8 * time.Millisecond, ResultsInOrder: true, PrivateSeeds: true, Fate: fate}
}

// LambdaLanes is the most lanes that one invocation of fetch works on.
const LambdaLanes = 64

// LambdaRate is the requests a second up to which claim keeps lanes in one invocation. Beyond it they need more cores.
const LambdaRate = 64

// Lambda is a function for each stage, with queues between them.
func Lambda() Platform {
	return Platform{
		LanesPerMessage: LambdaLanes,
		// A shard's lanes share a DynamoDB partition, which takes 1,000 writes a second. A
		// lease is three writes, and the ends of short and long leases can coincide.
		LeasesPerSecond: 240,
		// Each round is billed as reads.
		PollWait: 100 * time.Millisecond,
		// A huge sitemap lands on one partition, and would outlast store's timeout.
		AdmitTime: 30 * time.Second,
		// One function can't see whether another is alive, so its leases are left to expire.
		Fate: UnknownFate,
	}
}
