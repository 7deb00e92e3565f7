package cost

import (
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
)

const gigabyte = 1 << 30

// What the model assumes of work.
const (
	// itemOverhead is what DynamoDB adds to the size of a page's URL item and its record.
	itemOverhead = 2 * 100
	// A batch is stored in storeSteps round trips, and its writes go storeParallel at a time.
	roundTripSeconds = 0.010
	storeSteps       = 12
	storeParallel    = 16
	// A message is sent, received and deleted.
	requestsPerMessage = 3
	// A batch of more than spillUnits, of SQS's 64 KB, passes its result through S3.
	spillUnits = 5
	// logBytes is for a tick, or for a batch.
	logBytes = 768
	// storeMetrics are billed for the hours in which pages are stored.
	storeMetrics = 2
)

// What an idle region does, as in docs/deploy.md.
const (
	ticks       = hoursPerMonth * 60
	tickSeconds = 0.2
	// A tick reads tickReads units, and shardReads more for each shard that the region owns.
	tickReads, shardReads = 3, 3
	// Lambda keeps five polls of 20 seconds open on each of three queues.
	emptyPollsPerTick = 3 * 5 * 3
	// The verdicts have alarms besides these. Their metrics cost nothing while the crawl is well.
	// An alarm is billed for each metric that it watches, and counts here as often.
	idleMetrics, idleAlarms = 4, 13
	// lagAlarms watch the replication of each global table to one other region.
	lagAlarms = 4
)

// What the model assumes of deliver.
const (
	// A look at the feed reads feedStripes partitions of each region's log.
	feedStripes = 4
	// settleSeconds is the longest that a tick waits for changes that are being stored.
	settleSeconds = 5
	readUnitBytes = 4 << 10
)

func functionTime(seconds float64, memoryMB int) float64 {
	return seconds * float64(memoryMB) / 1024 * functionGBSecondPrice
}

// lines prices the month's pages.
func (m *model) lines() []Line {
	replicas := float64(m.in.Replicas)
	writes, batches := m.monthly(m.counts.Writes), m.monthly(float64(m.counts.Batches))
	stored := m.tableBytes() / gigabyte
	// A local run stores far sooner than DynamoDB would.
	storeSeconds := max(m.monthly(float64(m.counts.StoreMillis))/1000, roundTripSeconds*(storeSteps*batches+writes/storeParallel))
	line := func(service, item, basis string, dollars float64) Line {
		return Line{Service: service, Item: item, Basis: basis, PerMonth: dollars}
	}
	return []Line{
		line("DynamoDB", "writes", Counted, writes*replicas*WriteUnitPrice),
		line("DynamoDB", "reads", Counted, m.monthly(m.counts.Reads)*readUnitPrice),
		line("DynamoDB", "storage and recovery", Modelled, stored*replicas*(tableGBMonthPrice+recoveryGBMonthPrice)),
		line("Transfer", "between regions", Modelled, writes*1024/gigabyte*(replicas-1)*transferGBPrice),
		line("Lambda", "claim", Modelled, functionTime(m.month.ClaimSeconds, deploy.ClaimMemoryMB)),
		line("Lambda", "fetch", Modelled, functionTime(m.month.FetchSeconds, deploy.FetchMemoryMB)+batches*functionCallPrice),
		line("Lambda", "store", Modelled, functionTime(storeSeconds, deploy.StoreMemoryMB)+batches*functionCallPrice),
		line("SQS", "messages", Counted, m.monthly(float64(m.counts.Messages))*requestsPerMessage*queueRequestPrice),
		line("S3", "archive and large results", Modelled, m.blobs(batches)),
		line("CloudWatch", "logs and metrics", Modelled,
			batches*logBytes/gigabyte*logGBPrice+storeMetrics*metricMonthPrice*m.month.hours/hoursPerMonth),
	}
}

func (m *model) blobs(batches float64) (dollars float64) {
	if m.counts.ArchiveBytes > 0 {
		dollars = batches*blobPutPrice + m.monthly(float64(m.counts.ArchiveBytes))/gigabyte*blobGBMonthPrice
	}
	if m.counts.Messages > spillUnits*m.counts.Batches {
		dollars += batches * (blobPutPrice + blobGetPrice)
	}
	return dollars
}

// delivery prices what the deliver function costs however few records change.
func (m *model) delivery() float64 {
	regions, c := float64(len(m.in.Regions)), m.in.Crawl
	seconds := regions*ticks*tickSeconds + m.month.hours*60*settleSeconds
	reads := ticks * float64(len(c.Outputs)) * (regions*tickReads + float64(len(c.Shards))*(1+regions*feedStripes))
	for _, o := range c.Outputs {
		if o.Kind == crawl.Postgres {
			reads += monthDays * regions * m.tableBytes() / readUnitBytes
		}
	}
	return functionTime(seconds, deploy.DeliverMemoryMB) + regions*ticks*functionCallPrice + reads*readUnitPrice
}

func (m *model) tableBytes() float64 {
	return (float64(m.counts.TableBytes)/m.finished + itemOverhead) * m.known
}

// idle prices a deployment of this crawl alone that fetches nothing.
func (m *model) idle() []Line {
	regions := float64(len(m.in.Regions))
	metrics, alarms := float64(idleMetrics), float64(idleAlarms+len(report.Verdicts(m.in.Crawl)))
	if regions > 1 {
		// One metric and alarm for a silent region, and the alarms for the lag to each other one.
		metrics, alarms = metrics+1, alarms+1+(regions-1)*lagAlarms
	}
	if report.Expects(m.in.Crawl) {
		metrics++
	}
	if len(m.in.Crawl.Outputs) > 0 {
		// The alarms are for a stuck output, and for deliver's errors and throttles.
		metrics, alarms = metrics+1, alarms+3
	}
	heartbeat := float64(m.in.Replicas) * WriteUnitPrice
	tick := tickReads*readUnitPrice + heartbeat + functionTime(tickSeconds, deploy.ClaimMemoryMB) + functionCallPrice + logBytes*logGBPrice/gigabyte
	line := func(item string, dollars float64) Line {
		return Line{Service: "Idle", Item: item, Basis: Modelled, PerMonth: dollars}
	}
	lines := []Line{
		line("ticks", ticks*(regions*tick+float64(len(m.in.Crawl.Shards))*shardReads*readUnitPrice)),
		line("polls of empty queues", regions*ticks*emptyPollsPerTick*queueRequestPrice),
		line("metrics, alarms and dashboard", regions*(metrics*metricMonthPrice+alarms*alarmMonthPrice)+dashboardMonthPrice),
	}
	if len(m.in.Crawl.Outputs) > 0 {
		lines = append(lines, line("deliver", m.delivery()))
	}
	named := append(crawlfile.Secrets(m.in.Crawl), crawlfile.OutputSecrets(m.in.Crawl)...)
	if secrets := slices.Compact(slices.Sorted(slices.Values(named))); len(secrets) > 0 {
		lines = append(lines, line("secrets", regions*float64(len(secrets))*secretMonthPrice))
	}
	return lines
}
