// Package deploy holds what the stack and the functions must agree on.
package deploy

import (
	"time"

	"trawl/internal/state/regions"
)

// The functions' environment.
const (
	// EnvHomeRegion is the region of the shards that name none.
	EnvHomeRegion = "TRAWL_HOME_REGION"
	// EnvReplicas is the number of regions that hold the global tables.
	EnvReplicas = "TRAWL_REPLICAS"
	// EnvBucket is the region's bucket.
	EnvBucket = "TRAWL_BUCKET"
	// EnvFetchQueue (for claim) and EnvStoreQueue (for claim and fetch) are queue URLs.
	EnvFetchQueue = "TRAWL_FETCH_QUEUE"
	EnvStoreQueue = "TRAWL_STORE_QUEUE"
	// EnvIntakeQueue and EnvIntakeDeadQueue (both for store) are queue URLs.
	EnvIntakeQueue     = "TRAWL_INTAKE_QUEUE"
	EnvIntakeDeadQueue = "TRAWL_INTAKE_DEAD_QUEUE"
	// EnvFetchSlots (for claim) is how many fetch invocations may run at once.
	EnvFetchSlots = "TRAWL_FETCH_SLOTS"
	// EnvPoll (for claim, optional) replaces Poll, as a Go duration.
	EnvPoll = "TRAWL_POLL"
)

// CrawlsDir is the folder of the function's zip that holds the crawls: for each,
// a folder that crawlfile.Bundle wrote.
const CrawlsDir = "crawls"

// The key prefixes in the bucket.
const (
	SpillPrefix   = "spill/"
	ArchivePrefix = "archive/"
)

// Poll is how long claim keeps looking while there is work. It outlasts the
// minute between ticks, so that no lane waits for the next one.
const Poll = 62 * time.Second

// The functions' timeouts. The protocol's lease and handover times assume them.
const (
	ClaimTimeout = 120 * time.Second
	FetchTimeout = regions.MaxWork
	StoreTimeout = regions.MaxWork
	// DeliverTimeout is under the minute between ticks, so that one invocation runs at a time.
	DeliverTimeout = 55 * time.Second
)

// BudgetNear is the percentage of the budget at which the first alarm goes off.
const BudgetNear = 80

// Dimension tells the crawls' metrics apart. Their namespace is the deployment's name.
const Dimension = "Crawl"

// The metrics. Store reports the last two, and claim the others. A metric is billed for the hours in
// which it gets data, so a tick that finds no work reports only the heartbeat and what calls for an alarm.
// Claim also reports a metric for each report.Verdict that a crawl has.
const (
	// MetricHeartbeat is 1 for each tick that reached the tables. It has no dimension.
	MetricHeartbeat = "Heartbeat"
	// MetricSilentRegions counts the other regions whose heartbeat has stopped: a
	// region that is wholly down can't raise its own alarm. It has no dimension,
	// and is reported only where there is another region.
	MetricSilentRegions = "SilentRegions"
	// MetricFailedMessages counts the messages that fetch or store failed on. It has no dimension, and no zeros.
	MetricFailedMessages = "FailedMessages"
	// MetricBudgetUsed is the percentage spent of the region's share of today's budget.
	MetricBudgetUsed = "BudgetUsed"
	// MetricOverdue is how many seconds the longest-waiting lane has been due.
	MetricOverdue = "Overdue"
	// MetricOutputsWell is 1 while none of a crawl's outputs is stuck or has lately lost an event. deliver reports it.
	MetricOutputsWell = "OutputsWell"
	// MetricPages and MetricFailures count stored observations.
	MetricPages    = "Pages"
	MetricFailures = "Failures"
)
