package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"trawl/internal/app/backend"
	"trawl/internal/app/worker"
	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/port/table"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

// summary is how a run ended.
type summary struct {
	*report.Status
	state  *backend.Opened
	worker *worker.Worker
	ending worker.Ending
	took   time.Duration
}

// conclude says what the run did and what still waits, and returns its exit status.
func (a *cli) conclude(ctx context.Context, s summary) error {
	pages, waits := s.Pages, s.Pages.Pending+s.Pages.InFlight
	a.say("%s: %s done, %s failed, %s skipped; this run fetched %s and saw %s in %s; %s today; %s",
		s.Crawl, plural(pages.Done, "page"), count(pages.Failed), count(pages.Skipped), count(s.worker.Served.Load()),
		plural(s.worker.Sightings.Load(), "record"), s.took.Round(100*time.Millisecond), plural(s.Budget.WritesToday, "write"),
		describeVersions(s.state.Records.Stored()))
	a.sayLeftOut(s.Status)
	a.sayHealth(s)
	for _, output := range s.Outputs {
		a.sayOutputTrouble(s.state.Crawl, output)
	}
	switch s.ending {
	case worker.Interrupted:
		return &exitError{exitInterrupted, fmt.Sprintf("interrupted: %s. Run again to resume.", waiting(pages.ToGo()))}
	case worker.Spent:
		return &exitError{exitBudget, s.budgetMessage(ctx, pages.ToGo())}
	case worker.Paused:
		a.say("paused: %s. `%s` lets it go on.", waiting(pages.ToGo()), a.commandLine("resume", s.state.Crawl))
		return nil
	}
	troubled := a.sayWaits(s)
	tried := s.worker.Observed.Load() > 0 || pages.Failed+pages.Skipped+len(s.Failures)+len(s.Skips) > 0
	// Pages that are held after a redesign were fetched, and a missed expect is the better account of them.
	redesigned := len(s.Missed()) > 0 && s.Failures[string(frontier.ReasonFieldsLost)]+s.Failures[string(frontier.ReasonErrorPage)] > 0
	if s.worker.Served.Load() == 0 && troubled || pages.Done <= s.Redirects && tried && !redesigned {
		if !troubled {
			a.sayFirstFailure(ctx, s.state)
		}
		return &exitError{exitFailed, "No page could be fetched. " + a.wayOut(s.state.Crawl, troubled)}
	}
	if missed := s.Missed(); len(missed) > 0 {
		for _, f := range missed {
			a.say("expect missed: %s.%s has a value in %s of %s (%s), under the %s expected",
				f.Rule, f.Field, count(f.Filled), plural(f.Items, "item"), percent(f.Rate), percent(f.Expect))
		}
		return &exitError{exitExpect, "Stored values were kept. `trawl try` shows what a page yields now."}
	}
	if s.worker.Observed.Load() == 0 && waits == 0 && pages.Done > 0 && s.Health.OK {
		a.say("nothing was due. `%s` queues the pages again.", a.commandLine("recrawl", s.state.Crawl))
	}
	return nil
}

// sayFirstFailure spells out one page's reason, which is nearly always that of them all.
func (a *cli) sayFirstFailure(ctx context.Context, s *backend.Opened) {
	found := errors.New("found")
	for _, shard := range s.Shards {
		err := shard.EachPage(ctx, func(rows []*table.Row[frontier.Page]) error {
			for _, row := range rows {
				if p := &row.Value; p.State != frontier.Done && p.Kind != frontier.KindRobots && p.Reason != "" {
					a.say("%s: %s", p.URL, cmp.Or(p.Detail, string(p.Reason)))
					return found
				}
			}
			return nil
		})
		// Stop at the first page found. A failed read only costs the summary this line.
		if err != nil {
			return
		}
	}
}

func (a *cli) wayOut(c *crawl.Crawl, troubled bool) string {
	if troubled {
		return "Nothing is lost: run again to retry."
	}
	return fmt.Sprintf("`%s URL` says more, and `%s --failed` tries again.", a.commandLine("why", c), a.commandLine("recrawl", c))
}

func (s *summary) budgetMessage(ctx context.Context, waits int) string {
	tariff := s.state.Tariff()
	if err := tariff.CheckBudget(); err != nil {
		return fmt.Sprintf("stopped: %v.", err)
	}
	key, _ := s.state.Meter.Tightest(ctx)
	whose := fmt.Sprintf("today's budget of %s writes", count(s.state.Budget()))
	switch share := s.state.Meter.Config().Share; {
	case key == budget.DollarsKey:
		whose = fmt.Sprintf("today's budget of %s (modelled, %s of it fixed)", bill.Dollars(s.state.Crawl.DollarsPerDay), bill.Dollars(tariff.FixedPerDay()))
		if s.state.Region != regions.Local && len(tariff.Regions) > 1 {
			whose = fmt.Sprintf("%s's share of %s", s.state.Region, whose)
		}
	case share != s.state.Budget():
		whose = fmt.Sprintf("%s's share, %s, of %s", s.state.Region, count(share), whose)
	}
	return fmt.Sprintf("stopped: %s is spent; %s. It renews at 00:00 UTC, or raise %s.", whose, waiting(waits), key)
}

func describeVersions(stored records.Counts) string {
	line := fmt.Sprintf("records: %s new, %s changed, %s gone", count(stored.New), count(stored.Changed), count(stored.Gone))
	if stored.Back > 0 {
		line += ", " + count(stored.Back) + " back"
	}
	return line
}

// sayHealth prints the findings, except those that conclude will give as the reason for the exit status.
func (a *cli) sayHealth(s summary) {
	for _, finding := range s.Health.Findings {
		repeated := finding.Verdict == report.OutputStuck ||
			finding.Verdict == report.BudgetSpent && s.ending == worker.Spent ||
			finding.Verdict == report.ExpectMissed && s.ending == worker.Finished
		if !repeated {
			a.say("%s", describeFinding(finding, s.state.Crawl))
		}
	}
}

// sayLeftOut reports all that kept a page or a record out, so that none goes missing in silence.
func (a *cli) sayLeftOut(s *report.Status) {
	for _, finding := range []struct {
		title   string
		figures map[string]int
	}{{"failed", s.Failures}, {"skipped", s.Skips}, {"not stored", s.Problems}} {
		if len(finding.figures) > 0 {
			a.say("%s: %s", finding.title, summarise(finding.figures))
		}
	}
	for _, reason := range largestFirst(s.Cuts) {
		if frontier.Reason(reason) == frontier.ReasonMaxPages {
			a.say("cut: scope.max_pages was reached, and further URLs were left out; raise it and run again to go on")
		} else {
			a.say("cut: %s kept out links of %s", reason, plural(s.Cuts[reason], "page"))
		}
	}
	for _, account := range s.Accounts {
		if account.Resting != "" {
			a.say("resting: account %s/%s: %s", account.Pool, account.Name, account.Resting)
		}
	}
	for _, orphan := range s.Orphans {
		a.say("%s", orphanNote(orphan))
	}
}

func orphanNote(o report.Shard) string {
	return fmt.Sprintf("shard %s/%s is no longer in the crawl file; its state is kept (%s done, %s pending) until `trawl delete FILE --geo %s --pool %s`",
		o.Geo, o.Pool, count(o.Pages.Done), count(o.Pages.Pending), o.Geo, o.Pool)
}

func describeWait(shard report.Shard, elsewhere bool) string {
	if !elsewhere {
		return shard.Waits
	}
	return strings.TrimSuffix(fmt.Sprintf("%s owns it, so run with AWS_REGION=%[1]s; %s", shard.Owner, shard.Waits), "; ")
}

// sayWaits says what is left and why, and reports whether any host is in trouble.
func (a *cli) sayWaits(s summary) (troubled bool) {
	left := s.Pages.Pending + s.Pages.InFlight
	for _, host := range s.Hosts {
		if host.Trouble == "" || host.PausedUntil == 0 {
			continue
		}
		troubled, left = true, left-host.Pages.Pending
		a.say("waiting: %s on %s (%s/%s) until %s: %s",
			plural(max(1, host.Pages.Pending+host.Pages.Overdue), "page"), host.Host, host.Geo, host.Pool, host.PausedUntil, host.Trouble)
	}
	for _, shard := range s.Shards {
		if elsewhere := shard.Owner != s.state.Region && shard.Owner != regions.Local; elsewhere || shard.Waits != "" {
			left -= shard.Pages.Pending + shard.Pages.InFlight
			a.say("not worked on: shard %s/%s: %s", shard.Geo, shard.Pool,
				describeWait(shard, elsewhere))
		}
	}
	if left > 0 {
		a.say("waiting: %s for a later try: %s", plural(left, "page"), cmp.Or(summarise(s.Retries), "see `trawl status`"))
	}
	return troubled
}
