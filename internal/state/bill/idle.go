package bill

import (
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
)

// What an idle region does, as in docs/cost.md.
const (
	ticks       = HoursPerMonth * 60
	tickSeconds = 0.2
	// A tick reads tickReads units, and shardReads more for each shard that the region owns.
	tickReads, shardReads = 3, 3
	// Lambda keeps five polls of 20 seconds open on each of three queues.
	emptyPollsPerTick = 3 * 5 * 3
	// A look at the feed reads feedStripes partitions of each region's log.
	feedStripes = 4
)

// An alarm is billed for each metric that it watches, and counts here as often. A test holds these against the templates.
const (
	// regionAlarms are in every region: those of the functions, the queues, the budget and a stall.
	regionAlarms = 14
	// verdictAlarms watch what is true of the whole crawl.
	verdictAlarms = 8
	// outputAlarms are for a stuck output, and for deliver's errors and throttles.
	outputAlarms = 3
	// globalTables each have a replication lag.
	globalTables = 4
)

// FailsOver reports whether any of the crawl's shards has a standby. Only then must each of its
// regions be able to raise every alarm, and each table's lag be watched.
func FailsOver(c *crawl.Crawl) bool {
	return slices.ContainsFunc(c.Shards, func(s crawl.Shard) bool { return len(s.Failover) > 0 })
}

func expects(c *crawl.Crawl) bool {
	return slices.ContainsFunc(c.Rules, func(r crawl.Rule) bool { return len(r.Expect) > 0 })
}

// AlarmMetrics counts the metrics that the crawl's alarms watch, in all its regions.
func (t Tariff) AlarmMetrics() int {
	c, regions := t.Crawl, len(t.Regions)
	each, verdicts, lags := regionAlarms, verdictAlarms, 1
	if c.ShortestRevisit() > 0 {
		verdicts++
	}
	if FailsOver(c) {
		verdicts, lags = verdicts*regions, globalTables
	}
	if regions > 1 {
		// One is for another region's silence.
		each += 1 + (regions-1)*lags
	}
	if expects(c) {
		each++
	}
	if len(c.Outputs) > 0 {
		each += outputAlarms
	}
	return regions*each + verdicts
}

// Idle prices a month in which nothing is fetched.
func (t Tariff) Idle() []Line {
	c, regions := t.Crawl, float64(len(t.Regions))
	// Only the heartbeat, and whether the outputs are well, are reported while nothing happens.
	metrics := regions * float64(1+min(1, len(c.Outputs)))
	heartbeat := float64(t.Replicas) * WriteUnitPrice
	tick := tickReads*ReadUnitPrice + heartbeat + functionTime(tickSeconds, t.Memory.Claim) + functionCallPrice + logBytes*logGBPrice/gigabyte
	lines := []Line{
		{"Idle", "ticks", Modelled, ticks * (regions*tick + float64(len(c.Shards))*shardReads*ReadUnitPrice)},
		{"Idle", "polls of empty queues", Modelled, regions * ticks * emptyPollsPerTick * queueRequestPrice},
		{"Idle", "metrics, alarms and dashboard", Modelled, metrics*metricMonthPrice + float64(t.AlarmMetrics())*alarmMonthPrice + dashboardMonthPrice},
	}
	if len(c.Outputs) > 0 {
		reads := float64(len(c.Outputs)) * (regions*tickReads + float64(len(c.Shards))*(1+regions*feedStripes))
		tick := regions*(functionTime(tickSeconds, t.Memory.Deliver)+functionCallPrice) + reads*ReadUnitPrice
		lines = append(lines, Line{"Idle", "deliver", Modelled, ticks * tick})
	}
	named := append(crawlfile.Secrets(c), crawlfile.OutputSecrets(c)...)
	if secrets := slices.Compact(slices.Sorted(slices.Values(named))); len(secrets) > 0 {
		lines = append(lines, Line{"Idle", "secrets", Modelled, regions * float64(len(secrets)) * secretMonthPrice})
	}
	return lines
}
