package ui

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
	"trawl/internal/state/regions"
)

// progressView shows how far the crawl is, what it spends, and who works on it.
type progressView struct {
	*report.Status
	// Share is the part of the known pages that is not to go.
	Share float64
	// Rate is the pages of the last minute, and Left how long the rest will take.
	Rate, Left string
	Spend      spend
	// Bill is nil without a budget in dollars.
	Bill    *dayBill
	Charts  []barChart
	Owners  []shardLine
	Regions []regionLine
	CSV     string
}

type spend struct {
	// Limit is zero when there is no budget.
	Limit int64
	Share float64
	Tone  string
}

// dayBill is today's modelled bill against its budget.
type dayBill struct {
	Today, Limit string
	Share        float64
	Tone         string
}

type shardLine struct {
	report.Shard
	Name string
	Beat note
	// TakenFrom is the shard's own region, while another owns it.
	TakenFrom string
}

type regionLine struct {
	Name   string
	Beat   note
	Writes int64
}

func readProgress(_ context.Context, r *request, _ *content) (*content, error) {
	pages := r.status.Pages
	v := &progressView{Status: r.status, Rate: "–", Spend: newSpend(r.snapshot), Bill: newDayBill(r.snapshot), CSV: r.link().csv()}
	v.Share = max(0, float64(pages.Known()-pages.ToGo())/float64(max(1, pages.Known())))
	perMinute := rate(r.samples, r.at.Add(-time.Minute), r.at)
	if len(r.samples) > 1 {
		v.Rate = figure(perMinute)
	}
	if !r.NoWorker && !r.status.Paused && (perMinute > 0 || pages.InFlight > 0) {
		v.Left = timeLeft(r.status, pace(r.samples, r.at))
	}
	v.Charts = []barChart{recentChart(r.samples, r.at), hourlyChart(r.counters, r.at), spendChart(r.counters, v.Spend.Limit, r.at)}
	for i, shard := range r.status.Shards {
		line := shardLine{Shard: shard, Name: shardName(shard.Geo, shard.Pool), Beat: heartbeat(shard.Owner, shard.Heartbeat, r.at)}
		if own := r.regions.Primary(&r.Crawl.Shards[i]); shard.Owner != regions.Local && shard.Owner != own {
			line.TakenFrom = own
		}
		v.Owners = append(v.Owners, line)
	}
	if r.Region != regions.Local {
		names := slices.Concat(regions.Of(r.Crawl, r.regions.Home), slices.Collect(maps.Keys(r.regions.Heartbeats)))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			v.Regions = append(v.Regions, regionLine{name, heartbeat(name, r.regions.Heartbeats[name].At, r.at), r.status.Budget.Regions[name]})
		}
	}
	return &content{title: "Progress", data: v}, nil
}

// timeLeft goes by the recent pace, and by the host that politeness keeps longest. It makes no
// guess about the last few pages: they are mostly retries, which wait for their time whatever the pace.
func timeLeft(s *report.Status, perMinute float64) string {
	var left time.Duration
	if perMinute >= 1 {
		left = time.Duration(float64(s.Pages.ToGo()) / perMinute * float64(time.Minute))
	}
	for i := range s.Hosts {
		host := &s.Hosts[i]
		left = max(left, time.Duration(host.Pages.ToGo())*time.Duration(host.DelayMillis)*time.Millisecond)
	}
	if left < time.Minute/2 {
		return ""
	}
	return span(left.Round(10 * time.Second))
}

func newSpend(snap *snapshot) spend {
	s := spend{Limit: snap.Budget()}
	if s.Limit > 0 {
		s.Share = float64(snap.status.Budget.WritesToday) / float64(s.Limit)
	}
	if s.Share >= nearlySpent || snap.status.Budget.Spent == budget.WritesKey {
		s.Tone = bad
	}
	return s
}

func newDayBill(snap *snapshot) *dayBill {
	b := snap.status.Budget
	if b.DollarsPerDay == nil {
		return nil
	}
	d := &dayBill{Today: bill.Dollars(b.DollarsToday), Limit: bill.Dollars(*b.DollarsPerDay), Share: b.DollarsToday / *b.DollarsPerDay}
	if d.Share >= nearlySpent || b.Spent == budget.DollarsKey {
		d.Tone = bad
	}
	return d
}

func heartbeat(region string, last, now stamp.Time) note {
	age := now.Sub(last).Round(time.Second)
	switch {
	case region == regions.Local:
		return note{}
	case last == 0:
		return note{"no heartbeat", warn}
	case age > regions.Gap:
		return note{"silent for " + span(age), bad}
	default:
		return note{"heartbeat " + span(max(age, time.Second)) + " ago", good}
	}
}

func progressCSV(_ context.Context, r *request, out *download) error {
	rows := out.table("geo", "pool", "owner", "heartbeat", "known", "done", "to_go", "failed", "skipped")
	for _, s := range r.status.Shards {
		cells := []string{s.Geo, s.Pool, s.Owner, s.Heartbeat.String()}
		for _, n := range []int{s.Pages.Known(), s.Pages.Done, s.Pages.ToGo(), s.Pages.Failed, s.Pages.Skipped} {
			cells = append(cells, strconv.Itoa(n))
		}
		if err := rows.Write(cells); err != nil {
			return err
		}
	}
	return nil
}
