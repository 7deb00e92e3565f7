package ui

import (
	"fmt"
	"strings"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
)

const (
	// fewAlerts is how many alerts a view shows, unless it is Trouble.
	fewAlerts = 3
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

// head is what every view starts with.
type head struct {
	Name, Where, Start string
	Read               stamp.Time
	// Empty is set until the crawl has stored anything.
	Empty bool
	// Verdict is the health line of `trawl status`, and Activity what the crawl is doing.
	Verdict, Activity note
	Pages             report.Pages
	// Failing counts the URLs that have failed or wait for another try.
	Failing int
	Alerts  []alert
	// Brief is set on every view but Trouble. It shows the start of a few alerts, and MoreAlerts counts the others.
	Brief      bool
	MoreAlerts int
}

// alert is something that needs a person.
type alert struct {
	Label, Tone string
	Message     []phrase
}

// phrase is a part of a message. Code is set for a command.
type phrase struct {
	Text string
	Code bool
}

// phrases splits a message at its backticks.
func phrases(message string) (parts []phrase) {
	for i, text := range strings.Split(clean(message), "`") {
		parts = append(parts, phrase{text, i%2 == 1})
	}
	return parts
}

func newHead(snap *snapshot, brief bool) *head {
	h := &head{
		Name: snap.Crawl.Name, Where: snap.Where, Start: snap.Start, Read: snap.at, Empty: snap.empty(),
		Pages: snap.status.Pages, Alerts: alerts(snap), Brief: brief,
	}
	for i := range snap.status.Hosts {
		h.Failing += snap.status.Hosts[i].Failing()
	}
	h.Verdict = note{snap.status.Summary(), good}
	switch {
	case !snap.status.Health.OK:
		h.Verdict.Tone = bad
	case len(h.Alerts) > 0:
		h.Verdict = note{h.Verdict.Text + ", with " + plural(len(h.Alerts), "warning"), warn}
	case snap.status.HostCount == 0:
		h.Verdict.Tone = ""
	}
	h.Activity = activity(snap)
	if brief && len(h.Alerts) > fewAlerts {
		h.Alerts, h.MoreAlerts = h.Alerts[:fewAlerts], len(h.Alerts)-fewAlerts
	}
	return h
}

// activity says nothing of health, so it is never green.
func activity(snap *snapshot) note {
	pages := snap.status.Pages
	switch {
	case snap.status.Paused:
		return note{"paused", warn}
	case snap.empty():
		return note{}
	case pages.InFlight > 0:
		return note{"crawling", ""}
	case pages.ToGo() == 0:
		return note{"nothing is due", ""}
	case snap.NoWorker:
		return note{"not running", warn}
	case rate(snap.samples, snap.at.Add(-time.Minute), snap.at) > 0:
		return note{"crawling", ""}
	}
	return note{"waiting", ""}
}

// alerts lists the findings and warnings of `trawl status`, and then what else in it is worth a look.
func alerts(snap *snapshot) (list []alert) {
	s := snap.status
	add := func(label, tone, message string) {
		list = append(list, alert{label, tone, phrases(report.WithFile(message, snap.Crawl))})
	}
	for _, finding := range s.Health.Findings {
		add(string(finding.Verdict), bad, finding.Message)
	}
	for _, warning := range s.Warnings {
		add("empty field", warn, warning)
	}
	if spent := newSpend(snap); spent.Tone == bad && s.Health.Count(report.BudgetSpent) == 0 {
		add("budget", warn, percent(spent.Share)+" of today's budget is spent; at the ceiling the crawl waits for 00:00 UTC, or for a higher budget.writes_per_day")
	}
	for _, shard := range s.Shards {
		if beat := heartbeat(shard.Owner, shard.Heartbeat, snap.at); beat.Tone == bad {
			add("owner", warn, fmt.Sprintf("%s, which owns %s/%s, has been %s", shard.Owner, shard.Geo, shard.Pool, beat.Text))
		}
	}
	for _, shard := range s.Orphans {
		add("old shard", warn, fmt.Sprintf("%s/%s has state but is no longer in the crawl file", shard.Geo, shard.Pool))
	}
	return list
}
