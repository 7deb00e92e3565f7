package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/outputs"
	"trawl/internal/state/regions"
	"trawl/internal/state/topic"
)

const (
	// namedHosts is how many hosts one finding names.
	namedHosts = 3
	// enoughPages is how many pages an unfinished crawl may fetch before it is expected to have any record.
	enoughPages = 1000
	// minLateness keeps a period of seconds from making every short delay a finding.
	minLateness = time.Minute
)

// checkup draws the verdicts from a status. It reads nothing itself.
type checkup struct {
	status *Status
	state  *state.State
	// hosts are all of them, worst first.
	hosts    []Host
	findings []Finding
}

func health(s *state.State, status *Status, view *regions.View, r *reader) Health {
	c := checkup{status: status, state: s, hosts: r.hosts, findings: []Finding{}}
	if err := view.CheckDeletion(); err != nil {
		// The other figures mean nothing until the delete has ended.
		c.find(HalfDeleted, "%v", err)
		return Health{Findings: c.findings}
	}
	if view.CheckArrival() != nil {
		// Commands refuse a half-copied crawl, and a deployment must raise no alarm over a part of one.
		return Health{OK: true, Findings: c.findings}
	}
	c.checkHosts(Blocked, "trawl does not work around a block; lower politeness.rate, check the login, or ask the site for access")
	c.checkHosts(HostFailing, "nothing is lost: the crawl tries again, and `trawl recrawl FILE --failed` queues pages that have used up their attempts")
	c.checkHosts(Doubted, "their records are held as they were until the site is well again; `trawl try FILE URL` shows what it sends now")
	c.checkFetched()
	c.checkRules()
	for _, f := range status.Missed() {
		c.find(ExpectMissed, "%s.%s is filled in %.4g%% of items, and the crawl file expects %.4g%%%s; `trawl try FILE URL` shows what a page yields now",
			f.Rule, f.Field, percentDown(f.Rate), 100*f.Expect, f.shortShards())
	}
	for _, warning := range status.IDWarnings {
		c.find(IDCollision, "%s", warning)
	}
	if len(r.spent) > 0 {
		c.find(BudgetSpent, "%s", spentMessage(s, r.spentKey, r.spent))
	}
	if n := status.Failures[string(frontier.ReasonOverBudget)]; n > 0 {
		c.find(PageOverBudget, "no day's budget can hold the records of %s; `trawl export FILE --pages` names them; raise %s, then `trawl recrawl FILE --failed`",
			plural(n, "page"), s.Meter.DailyKey())
	}
	c.checkRevisits(r.now)
	return Health{OK: len(c.findings) == 0, Findings: c.findings}
}

func (c *checkup) find(v Verdict, format string, args ...any) {
	c.findings = append(c.findings, Finding{Verdict: v, Message: fmt.Sprintf(format, args...)})
}

// lossNews is how long lost events stay a finding, which is until a daily check has seen them.
const lossNews = 25 * time.Hour

// checkOutput adds an output's finding, if it has one.
func (h *Health) checkOutput(o outputs.Status, now stamp.Time) {
	var trouble string
	switch {
	case o.RetryAt != 0:
		trouble = o.LastError + "; its changes are kept, and `trawl outputs test FILE` tries it now"
	case o.GapAt > now.Add(-lossNews):
		trouble = o.Gap + "; `trawl export FILE` gives the records as they are now"
	case o.SetAsideAt > now.Add(-lossNews):
		trouble = fmt.Sprintf("%s set aside; `trawl outputs replay FILE %s --since %s` tries again", plural(o.SetAside, "event"), o.Name, o.SetAsideSince)
	default:
		return
	}
	h.OK, h.Findings = false, append(h.Findings, Finding{Verdict: OutputStuck, Message: "output " + o.Name + ": " + trouble})
}

// checkIntake adds the findings of the intake topic.
func (h *Health) checkIntake(in *topic.Status, now stamp.Time) {
	find := func(format string, args ...any) {
		message := "topic " + in.Topic + ": " + fmt.Sprintf(format, args...)
		h.OK, h.Findings = false, append(h.Findings, Finding{Verdict: IntakeStuck, Message: message})
	}
	if in.Waits != "" {
		find("%s; its messages wait in Kafka", in.Waits)
	}
	if in.ExpiredAt > now.Add(-lossNews) {
		find("Kafka deleted %s before they were read; send them again, and raise the topic's retention", plural(int(in.Expired), "message"))
	}
	if n := len(in.Refusals); n > 0 && in.Refusals[n-1].At > now.Add(-lossNews) {
		find("%s set aside, the last at %s; correct it and send it again", plural(int(in.SetAside), "message"), in.Refusals[n-1])
	}
}

// checkHosts makes one finding of all the hosts that have a verdict.
func (c *checkup) checkHosts(v Verdict, wayOut string) {
	var lines, unnamedShards []string
	for _, h := range c.hosts {
		if h.Verdict != v {
			continue
		}
		shard := h.Geo + "/" + h.Pool
		lines = append(lines, fmt.Sprintf("%s (%s): %s", h.Host, shard, h.Evidence))
		if len(lines) > namedHosts && !slices.Contains(unnamedShards, shard) {
			unnamedShards = append(unnamedShards, shard)
		}
	}
	if len(lines) > namedHosts {
		lines = append(lines[:namedHosts], "and "+plural(len(lines)-namedHosts, "more host")+" in "+strings.Join(unnamedShards, ", "))
	}
	if len(lines) > 0 {
		c.find(v, "%s; %s", strings.Join(lines, "; "), wayOut)
	}
}

// settled reports whether every URL has been tried, so that what is missing will not come.
func (c *checkup) settled() bool {
	s := c.status
	return s.Pages.Pending+s.Pages.InFlight+s.Sitemaps[frontier.Pending] <= sum(s.Retries)-s.Retries[string(frontier.ReasonLinksWait)]
}

// checkFetched explains a crawl that has no page, unless a host's verdict has already.
func (c *checkup) checkFetched() {
	s := c.status
	if s.Pages.Done > s.Redirects || !c.settled() || len(c.findings) > 0 {
		return
	}
	switch {
	case len(s.Failures)+len(s.Retries) > 0:
		c.find(NothingFetched, "every URL has failed or was skipped (%s); `trawl why FILE URL` says more", commonest(merged(s.Failures, s.Retries, s.Skips)))
	case len(s.Skips) > 0:
		c.find(NothingFetched, "every URL was skipped (%s); `trawl why FILE URL` says more", commonest(s.Skips))
	case s.Sitemaps[frontier.Done] > 0:
		c.find(NothingFetched, "no sitemap names a page that is in scope; check scope, or add seeds")
	}
}

func merged(all ...map[string]int) map[string]int {
	total := map[string]int{}
	for _, figures := range all {
		for name, n := range figures {
			total[name] += n
		}
	}
	return total
}

// checkRules finds the rules that have made no record. A rule's pages may come late in a
// crawl, so one that has matched nothing counts only at the end, or if no rule has.
func (c *checkup) checkRules() {
	s := c.status
	served := s.Pages.Done - s.Redirects
	anyValue := slices.ContainsFunc(s.Fill, func(f Fill) bool { return f.Filled > 0 })
	if served <= 0 || !c.settled() && (anyValue || served < enoughPages) {
		return
	}
	for i, rule := range c.state.Records.Rules() {
		name := c.state.Records.RuleName(i)
		fill := slices.DeleteFunc(slices.Clone(s.Fill), func(f Fill) bool { return f.Rule != name })
		if why := barren(&rule, fill, served); why != "" {
			c.find(NoRecords, "rule %s %s; `trawl try FILE URL` shows what a page yields, and after an edit `trawl recrawl FILE` reads the pages again", name, why)
		}
	}
}

// barren says why a rule has made no record, given the fill of its fields. It is empty if the rule has made one.
func barren(rule *crawl.Rule, fill []Fill, served int) string {
	switch {
	case len(fill) == 0, fill[0].Items == 0 && fill[0].Filtered > 0:
		return ""
	case fill[0].Items == 0 && rule.Match != nil && rule.Preset == "":
		return fmt.Sprintf("has a match, %s, that fits the path of none of the %s fetched", rule.Match, plural(served, "page"))
	case fill[0].Items == 0:
		return fmt.Sprintf("finds nothing on the %s fetched", plural(served, "page"))
	case !slices.ContainsFunc(fill, func(f Fill) bool { return f.Filled > 0 }):
		return fmt.Sprintf("finds no value for any field in %s", plural(fill[0].Items, "item"))
	}
	for _, f := range fill {
		required := slices.ContainsFunc(rule.Fields, func(field crawl.Field) bool { return field.Name == f.Field && field.Required })
		if f.Filled == 0 && (required || rule.Preset == "" && slices.Contains(rule.ID, f.Field)) {
			return fmt.Sprintf("needs %s, which has no value in %s", f.Field, plural(f.Items, "item"))
		}
	}
	return ""
}

// checkRevisits finds the host whose revisits are latest. A host with a verdict is late
// for that reason, and a paused crawl on purpose.
func (c *checkup) checkRevisits(now stamp.Time) {
	period := c.state.Crawl.ShortestRevisit()
	var latest *Host
	for i := range c.hosts {
		if h := &c.hosts[i]; h.revisit != 0 && h.Verdict == "" && (latest == nil || h.revisit < latest.revisit) {
			latest = h
		}
	}
	if period == 0 || latest == nil || c.status.Paused || now.Sub(latest.revisit) <= max(period, minLateness) {
		return
	}
	c.find(RevisitsBehind, "%s (%s/%s) has had a revisit due since %s, more than a period ago; if the crawl is running, `trawl check FILE` says whether the rate and the budget can keep up",
		latest.Host, latest.Geo, latest.Pool, latest.revisit)
}
