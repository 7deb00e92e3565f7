package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"trawl/internal/app/backend"
	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/bill"
	"trawl/internal/state/regions"
)

// statusHosts is how many hosts status lists.
const statusHosts = 20

func (a *cli) statusCommand() *cobra.Command {
	var asJSON bool
	command := a.onFile(&cobra.Command{
		Use:     "status FILE",
		Short:   "Show health, progress, failures, fill rates, outputs, owners and spend",
		Example: "  trawl status shoes.yaml\n  trawl status shoes.yaml --aws --json | jq .pages",
	}, func(ctx context.Context, c *crawl.Crawl, _ []string) error {
		s, err := a.open(ctx, c, backend.Reading)
		if err != nil {
			return err
		}
		if s.Missing {
			a.say("%s", a.noState(c))
		}
		status, err := report.Read(ctx, s.State, report.Options{Hosts: statusHosts, Detail: true, NoWorker: a.backend.NoWorker(c)})
		if err != nil {
			return err
		}
		if asJSON {
			return a.printJSON(status)
		}
		return a.printStatus(c, status)
	})
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

func (a *cli) printStatus(c *crawl.Crawl, s *report.Status) error {
	out := newSheet(a.stdout)
	if s.Paused {
		out.section(s.Crawl + " (paused)")
	} else {
		out.section(s.Crawl)
	}
	out.row("", "health", s.Summary())
	out.row("", "pages", describePages(s.Pages))
	if len(s.Sitemaps) > 0 {
		out.row("", "sitemaps", summarise(s.Sitemaps))
	}
	spend := count(s.Budget.WritesToday) + " today, with no budget"
	if limit := s.Budget.WritesPerDay; limit != nil {
		spend = fmt.Sprintf("%s of %s today (%s)", count(s.Budget.WritesToday), count(*limit), percent(float64(s.Budget.WritesToday)/float64(*limit)))
	}
	out.row("", "writes", spend)
	if limit := s.Budget.DollarsPerDay; limit != nil {
		out.row("", "dollars", fmt.Sprintf("%s of %s today (%s), modelled, with the day's fixed cost",
			bill.Dollars(s.Budget.DollarsToday), bill.Dollars(*limit), percent(s.Budget.DollarsToday / *limit)))
	}

	if !s.Health.OK || len(s.Warnings) > 0 {
		out.section("Needs attention")
	}
	for _, finding := range s.Health.Findings {
		printBullet(out, describeFinding(finding, c))
	}
	for _, warning := range s.Warnings {
		printBullet(out, "warning: "+report.WithFile(warning, c))
	}

	out.section("Shards")
	for _, shard := range s.Shards {
		out.row("", shard.Geo+"/"+shard.Pool, describeOwner(shard), describePages(shard.Pages), shard.Waits)
	}
	for _, orphan := range s.Orphans {
		out.row("", orphanNote(orphan))
	}
	printOutputs(out, s.Outputs, a.commandLine("outputs replay", c))
	printIntake(out, s.Intake)
	printHosts(out, s)
	out.counts("Failed", s.Failures)
	out.counts("To be retried", s.Retries)
	out.counts("Skipped", s.Skips)
	out.counts("Pages with links cut", s.Cuts)
	out.counts("Not stored", s.Problems)
	printFill(out, s.Fill)
	if len(s.Accounts) > 0 {
		out.section("Accounts")
	}
	for _, account := range s.Accounts {
		used := ""
		if account.RequestsToday > 0 {
			used = plural(account.RequestsToday, "request") + " of its quota today"
		}
		out.row("", account.Pool+"/"+account.Name, used, account.Resting)
	}
	return out.print()
}

func describeFinding(f report.Finding, c *crawl.Crawl) string {
	return string(f.Verdict) + ": " + report.WithFile(f.Message, c)
}

func describePages(p report.Pages) string {
	text := fmt.Sprintf("%s done, %s pending, %s in flight, %s failed, %s skipped",
		count(p.Done), count(p.Pending), count(p.InFlight), count(p.Failed), count(p.Skipped))
	if p.OverdueMore {
		return text + ", at least " + count(p.Overdue) + " overdue"
	}
	if p.Overdue > 0 {
		return text + ", " + count(p.Overdue) + " overdue"
	}
	return text
}

func describeOwner(shard report.Shard) string {
	switch {
	case shard.Owner == regions.Local:
		return regions.Local
	case shard.Heartbeat == 0:
		return fmt.Sprintf("owner %s, no heartbeat", shard.Owner)
	}
	return fmt.Sprintf("owner %s, heartbeat %s ago", shard.Owner, stamp.Now().Sub(shard.Heartbeat).Round(time.Second))
}

func printHosts(out *sheet, s *report.Status) {
	if s.HostCount == 0 {
		return
	}
	out.section("Hosts")
	for _, host := range s.Hosts {
		note := host.Trouble
		if host.PausedUntil != 0 {
			note = fmt.Sprintf("paused until %s: %s", host.PausedUntil, host.Trouble)
		} else if host.NextDue > stamp.Now() {
			note = cmp.Or(note, "next due "+host.NextDue.String())
		}
		out.row("", host.Host, host.Geo+"/"+host.Pool, count(host.Pages.Done)+" done", count(host.Pages.ToGo())+" to go", note)
	}
	if more := s.HostCount - len(s.Hosts); more > 0 {
		out.row("", "and "+count(more)+" more")
	}
	failing := slices.DeleteFunc(slices.Clone(s.Hosts), func(h report.Host) bool { return len(h.Failures)+len(h.Retries) == 0 })
	if len(failing) > 0 {
		out.section("Failures by host")
	}
	for _, host := range failing {
		var parts []string
		if len(host.Failures) > 0 {
			parts = append(parts, summarise(host.Failures))
		}
		if len(host.Retries) > 0 {
			parts = append(parts, "to be retried: "+summarise(host.Retries))
		}
		out.row("", host.Host, host.Geo+"/"+host.Pool, strings.Join(parts, "; "))
	}
}

func printFill(out *sheet, rates []report.Fill) {
	titled := false
	for _, f := range rates {
		if f.Items == 0 && !f.Missed {
			continue
		}
		if !titled {
			out.section("Fill rates")
			titled = true
		}
		note := ""
		if f.Missed {
			note = "MISSED: expected " + percent(f.Expect)
		} else if f.Expect > 0 {
			note = "expected " + percent(f.Expect)
		}
		out.row("", f.Rule+"."+f.Field, percent(f.Rate), count(f.Filled)+" of "+count(f.Items), note)
	}
}
