package ui

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/regions"
)

const (
	maxReasons = 8
	// nearlySpent is the share of the budget at which to warn. It is under 1 because claim never spends the last units.
	nearlySpent = 0.9
)

// The tones of a note are class names in the style sheet.
const (
	good = "good"
	warn = "warn"
	bad  = "bad"
)

// note is a few words and how worrying they are.
type note struct{ Text, Tone string }

// overview is a snapshot made ready to show.
type overview struct {
	*report.Status
	Read     string
	Activity note
	// Empty is set until the crawl has stored anything.
	Empty    bool
	Alerts   []string
	Progress progress
	Spend    spend
	Charts   []barChart
	Owners   []shardLine
	Lanes    []hostLine
	Reasons  []reasons
}

type progress struct {
	Known, ToGo int
	Share       float64
	// Rate is the pages of the last minute, and Left how long the rest takes at it.
	Rate, Left string
}

type spend struct {
	// Limit is zero when there is no budget.
	Limit int64
	Share float64
	Tone  string
}

type shardLine struct {
	report.Shard
	Name string
	Beat note
}

type hostLine struct {
	report.Host
	Shard, Delay string
	ToGo         int
	Standing     note
}

// reasons lists why pages failed, were skipped or the like, with the commonest reason first.
type reasons struct {
	Title, Tone string
	Rows        []reason
}

type reason struct {
	Text string
	N    int
	// Share is N as a part of the largest count, which sets the length of its bar.
	Share float64
}

func newOverview(snap *snapshot, now stamp.Time) *overview {
	s := snap.status
	o := &overview{Status: s, Read: snap.at.Std().Format(time.TimeOnly), Progress: newProgress(snap), Spend: newSpend(snap)}
	o.Empty = o.Progress.Known+s.HostCount+len(s.Orphans) == 0 && len(snap.counters) == 0
	o.Charts = []barChart{recentChart(snap.samples, snap.at), hourlyChart(snap.counters, snap.at), spendChart(snap.counters, o.Spend.Limit, snap.at)}
	for _, shard := range s.Shards {
		o.Owners = append(o.Owners, shardLine{shard, shardName(shard.Geo, shard.Pool), heartbeat(shard, snap.at)})
	}
	for _, host := range s.Hosts {
		line := hostLine{host, shardName(host.Geo, host.Pool), "none", host.Pages.Pending + host.Pages.InFlight, standing(host, now)}
		if host.DelayMillis > 0 {
			line.Delay = span(time.Duration(host.DelayMillis) * time.Millisecond)
		}
		o.Lanes = append(o.Lanes, line)
	}
	o.addReasons("Failed", bad, s.Failures)
	o.addReasons("To be retried", warn, s.Retries)
	o.addReasons("Skipped", "", s.Skips)
	o.addReasons("Pages with links cut", warn, s.Cuts)
	o.addReasons("Not stored", warn, s.Problems)
	o.Activity, o.Alerts = o.activity(snap), o.alerts()
	return o
}

// MoreHosts counts the lanes that are not listed.
func (o *overview) MoreHosts() int { return o.HostCount - len(o.Hosts) }

func newProgress(snap *snapshot) progress {
	pages := snap.status.Pages
	p := progress{ToGo: pages.Pending + pages.InFlight, Rate: "–"}
	p.Known = p.ToGo + pages.Done + pages.Failed + pages.Skipped
	p.Share = float64(p.Known-p.ToGo) / float64(max(1, p.Known))
	if len(snap.samples) < 2 {
		return p
	}
	perMinute := rate(snap.samples, snap.at.Add(-time.Minute), snap.at)
	p.Rate = figure(perMinute)
	if !snap.NoWorker && !snap.status.Paused {
		p.Left = timeLeft(p.ToGo, perMinute)
	}
	return p
}

// timeLeft makes no guess about the last few pages: they are mostly retries, which
// wait for their time whatever the rate.
func timeLeft(toGo int, perMinute float64) string {
	if perMinute < 1 || float64(toGo) < perMinute/2 {
		return ""
	}
	return span(time.Duration(float64(toGo) / perMinute * float64(time.Minute)).Round(10 * time.Second))
}

func newSpend(snap *snapshot) spend {
	s := spend{Limit: snap.Budget()}
	if s.Limit > 0 {
		s.Share = float64(snap.status.Budget.WritesToday) / float64(s.Limit)
	}
	if s.Share >= nearlySpent {
		s.Tone = bad
	}
	return s
}

func (o *overview) activity(snap *snapshot) note {
	switch {
	case o.Paused:
		return note{"paused", warn}
	case o.Empty:
		return note{"not started", ""}
	case !o.Health.OK:
		return note{strings.ReplaceAll(string(o.Health.Findings[0].Verdict), "-", " "), bad}
	case o.Pages.InFlight > 0:
		return note{"crawling", good}
	case o.Progress.ToGo+o.Pages.Overdue == 0:
		return note{"up to date", good}
	case snap.NoWorker:
		return note{"not running", warn}
	case rate(snap.samples, snap.at.Add(-time.Minute), snap.at) > 0:
		return note{"crawling", good}
	}
	return note{"waiting", ""}
}

// alerts lists what needs a person.
func (o *overview) alerts() (alerts []string) {
	if o.Spend.Tone == bad && o.Health.Count(report.BudgetSpent) == 0 {
		alerts = append(alerts, percent(o.Spend.Share)+" of today's budget is spent. At the ceiling the crawl waits for 00:00 UTC, or for a higher budget.writes_per_day.")
	}
	for _, finding := range o.Health.Findings {
		alerts = append(alerts, finding.Verdict.Meaning()+" "+finding.Message+".")
	}
	for _, shard := range o.Orphans {
		alerts = append(alerts, fmt.Sprintf("Shard %s/%s has state but is no longer in the crawl file.", shard.Geo, shard.Pool))
	}
	return alerts
}

func heartbeat(shard report.Shard, now stamp.Time) note {
	age := now.Sub(shard.Heartbeat).Round(time.Second)
	switch {
	case shard.Owner == regions.Local:
		return note{}
	case shard.Heartbeat == 0:
		return note{"no heartbeat", warn}
	case age > regions.Gap:
		return note{"silent for " + span(age), bad}
	default:
		return note{"heartbeat " + span(max(age, time.Second)) + " ago", good}
	}
}

func standing(host report.Host, now stamp.Time) note {
	switch {
	case host.PausedUntil > now:
		return note{strings.TrimSuffix("backing off for "+span(host.PausedUntil.Sub(now))+": "+host.Trouble, ": "), warn}
	case host.Trouble != "":
		return note{host.Trouble, warn}
	case host.Verdict != "":
		return note{strings.ReplaceAll(string(host.Verdict), "-", " "), bad}
	case host.Pages.InFlight > 0:
		return note{"fetching", good}
	case host.NextDue > now:
		return note{"due in " + span(host.NextDue.Sub(now)), ""}
	case host.NextDue != 0:
		return note{"due now", ""}
	}
	return note{"finished", ""}
}

func (o *overview) addReasons(title, tone string, counts map[string]int) {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	if len(names) == 0 {
		return
	}
	group := reasons{Title: title, Tone: tone}
	for i, name := range names {
		if i <= maxReasons {
			group.Rows = append(group.Rows, reason{Text: name})
		} else {
			group.Rows[maxReasons].Text = fmt.Sprintf("%d other reasons", len(names)-maxReasons)
		}
		row := &group.Rows[min(i, maxReasons)]
		row.N += counts[name]
		row.Share = float64(row.N) / float64(max(1, counts[names[0]]))
	}
	o.Reasons = append(o.Reasons, group)
}
