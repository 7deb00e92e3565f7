package ui

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/frontier"
	"trawl/internal/state/outputs"
)

const hostsPerPage = 100

// reasonGroup is one group of a lane's counts that says why pages gave less than they should.
type reasonGroup struct{ name, title, tone string }

func reasonGroups() []reasonGroup {
	return []reasonGroup{
		{frontier.Failed, "Failed", bad},
		{frontier.Pending, "To be retried", warn},
		{frontier.Skipped, "Skipped", ""},
		{frontier.GroupCut, "Links cut", warn},
		{frontier.GroupProblems, "Not stored", warn},
	}
}

// troubleView lists the hosts and the outputs.
type troubleView struct {
	// Reasons add up all hosts.
	Reasons []reason
	Host    string
	Hosts   []hostLine
	// HostCount counts the lanes that pass the filter, on all pages.
	HostCount int
	Outputs   []outputLine
	Pager     pager
	CSV       string
}

// reason is a count of URLs, with a link to them.
type reason struct {
	Group, Tone, Text, Link string
	N                       int
}

type hostLine struct {
	*report.Host
	Shard, Delay string
	Standing     note
	Reasons      []reason
}

type outputLine struct {
	outputs.Status
	Standing note
}

func readTrouble(_ context.Context, r *request, _ *content) (*content, error) {
	first := 0
	if r.after() != "" {
		var err error
		first, err = strconv.Atoi(r.after())
		if err != nil || first < 0 {
			return nil, errPlace
		}
	}
	hosts := r.hostsLike()
	v := &troubleView{Host: r.get("host"), HostCount: len(hosts), CSV: r.link().with("after", "").csv()}
	var total frontier.Counts
	for i := range r.status.Hosts {
		total.Add(r.status.Hosts[i].Counts, 1)
	}
	v.Reasons = reasonsOf(total, linkTo("urls"))
	next := ""
	hosts = hosts[min(first, len(hosts)):]
	if len(hosts) > hostsPerPage {
		hosts, next = hosts[:hostsPerPage], strconv.Itoa(first+hostsPerPage)
	}
	for _, host := range hosts {
		v.Hosts = append(v.Hosts, newHostLine(host, r.at))
	}
	v.Pager = r.pager(next)
	for _, output := range r.status.Outputs {
		v.Outputs = append(v.Outputs, outputLine{output, outputStanding(output, r.at)})
	}
	return &content{title: "Trouble", data: v}, nil
}

// hostsLike returns the lanes whose host contains the filter's text, worst first.
func (r *request) hostsLike() (hosts []*report.Host) {
	part := strings.ToLower(r.get("host"))
	for i := range r.status.Hosts {
		if host := &r.status.Hosts[i]; strings.Contains(host.Host, part) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func reasonsOf(counts frontier.Counts, urls link) (reasons []reason) {
	for _, group := range reasonGroups() {
		figures := counts.Group(group.name)
		for _, name := range report.LargestFirst(figures) {
			reasons = append(reasons, reason{group.title, group.tone, name, urls.with("group", group.name, "reason", name).String(), figures[name]})
		}
	}
	return reasons
}

func newHostLine(host *report.Host, now stamp.Time) hostLine {
	line := hostLine{Host: host, Shard: shardName(host.Geo, host.Pool), Delay: "none", Standing: standing(host, now)}
	line.Reasons = reasonsOf(host.Counts, linkTo("urls", "host", host.Host, "geo", host.Geo, "pool", host.Pool))
	if host.DelayMillis > 0 {
		line.Delay = span(time.Duration(host.DelayMillis) * time.Millisecond)
	}
	return line
}

// standing gives the worst that is true of a host.
func standing(host *report.Host, now stamp.Time) note {
	backOff := ""
	if host.PausedUntil > now {
		backOff = "backing off for " + span(host.PausedUntil.Sub(now))
	}
	switch {
	case host.Verdict != "":
		return note{joined("; ", string(host.Verdict)+": "+host.Evidence, backOff), bad}
	case backOff != "" || host.Trouble != "":
		return note{joined(": ", backOff, host.Trouble), warn}
	case host.Pages.Failed > 0 && host.Pages.Done == 0:
		return note{"no page was served", bad}
	case host.Pages.InFlight > 0:
		return note{"fetching", good}
	case host.NextDue != 0 && host.NextDue <= now:
		return note{"due now", ""}
	case host.Pages.Failed > 0:
		return note{count(host.Pages.Failed) + " of " + plural(host.Pages.Known(), "page") + " failed", warn}
	case host.NextDue != 0:
		return note{"due in " + span(host.NextDue.Sub(now)), ""}
	}
	return note{"finished", ""}
}

func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func outputStanding(o outputs.Status, now stamp.Time) note {
	switch {
	case o.RetryAt > now:
		return note{"failing, next try in " + span(o.RetryAt.Sub(now)) + ": " + o.LastError, bad}
	case o.RetryAt != 0:
		return note{"failing: " + o.LastError, bad}
	case o.Gap != "":
		return note{o.Gap, warn}
	case o.SetAside > 0:
		return note{plural(o.SetAside, "event") + " set aside", warn}
	case o.Copying:
		return note{"copying the records", ""}
	case o.Backlog > 0:
		return note{"changes wait", ""}
	}
	return note{"up to date", good}
}

// troubleCSV has a row for each reason of each lane, and one for a lane that has none.
func troubleCSV(_ context.Context, r *request, out *download) error {
	rows := out.table("host", "geo", "pool", "verdict", "state", "done", "to_go", "failed", "group", "reason", "count")
	for _, host := range r.hostsLike() {
		line := newHostLine(host, r.at)
		if len(line.Reasons) == 0 {
			line.Reasons = []reason{{}}
		}
		for _, why := range line.Reasons {
			err := rows.Write([]string{
				host.Host, host.Geo, host.Pool, string(host.Verdict), line.Standing.Text, strconv.Itoa(host.Pages.Done),
				strconv.Itoa(host.Pages.ToGo()), strconv.Itoa(host.Pages.Failed), strings.ToLower(why.Group), why.Text, strconv.Itoa(why.N),
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
