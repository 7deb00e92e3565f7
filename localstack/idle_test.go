package localstack_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/testing/emulator/lambdas"
)

// mostQuietCalls is far under what a claim that kept polling would make.
const mostQuietCalls = 30

func TestIdleAndPausedTicksDoAlmostNothing(t *testing.T) {
	t.Parallel()
	site := servePages(t, titled)
	r := newRig(t, plainCrawl(site)+"revisit: 24h\n", lambdas.Setup{})
	r.region.Pump()
	r.tickUntil("the page", func() bool { return r.pages() == pages{Done: 1} })
	r.checkQuietTick("idle")

	r.trawl("pause")
	r.trawl("add", site+"/added")
	r.checkQuietTick("paused")
	if p := r.pages(); p != (pages{Done: 1, Pending: 1}) {
		t.Errorf("paused: %+v", p)
	}

	r.trawl("resume")
	r.tickUntil("the added page", func() bool { return r.pages() == pages{Done: 2} })
}

func TestSpentBudgetStopsTicksAndPostponesTheIntake(t *testing.T) {
	t.Parallel()
	const budget = 1500
	// Each page leads to two more, so there is always work left.
	site := servePages(t, func(path string) string {
		var n int
		_, _ = fmt.Sscanf(path, "/item/%d", &n) // The root is item 0.
		return titled(path) + fmt.Sprintf(`<a href="/item/%d">left</a><a href="/item/%d">right</a>`, 2*n+1, 2*n+2)
	})
	r := newRig(t, plainCrawl(site)+fmt.Sprintf("budget: {writes_per_day: %d}\n", budget), lambdas.Setup{})
	r.region.Pump()
	r.tickUntil("the budget to be spent", func() bool {
		return slices.Contains(metrics(t, r.region.Logs())[report.BudgetSpent.Metric()+" Crawl=site"], 1)
	})
	r.checkQuietTick("out of budget")

	// Far more URLs than the headroom that is kept for batches in flight.
	r.send(lambdas.IntakeQueue, `{"crawl": "site", "urls": [`+strings.TrimSuffix(items(budget, `"`+site+`/late%s",`), ",")+`]}`)
	r.await("the intake to be postponed", func() bool { return len(r.calls("ChangeMessageVisibility", lambdas.IntakeQueue)) > 0 })
	if r.empty(lambdas.IntakeQueue) || !r.empty(lambdas.IntakeQueue+lambdas.Dead) {
		t.Error("the postponed message has left the intake")
	}

	// Each tick may write a heartbeat outside the budget.
	ticks := int64(len(metrics(t, r.region.Logs())[deploy.MetricHeartbeat]))
	if p, spent := r.pages(), r.wire.Writes(); spent > budget+ticks || p.Done == 0 || p.Pending == 0 {
		t.Errorf("%d write units of %d were billed in %d ticks, for %+v", spent, budget, ticks, p)
	}
}

func (r *rig) tickUntil(what string, done func() bool) {
	r.t.Helper()
	r.await(what, func() bool {
		must(r.t, r.region.Tick(r.t.Context()))
		return done()
	})
}

// checkQuietTick measures one tick of a warm claim, once nothing else is running.
func (r *rig) checkQuietTick(state string) {
	r.t.Helper()
	r.drain()
	must(r.t, r.region.Tick(r.t.Context()))
	callsBefore, logged, writes, reads := len(r.gateway.Calls()), len(r.region.Logs()), r.wire.Writes(), r.wire.Reads()
	must(r.t, r.region.Tick(r.t.Context()))
	writes, reads = r.wire.Writes()-writes, r.wire.Reads()-reads

	calls, kinds := callsBy(r.gateway.Calls()[callsBefore:], lambdas.Claim, home), map[string]int{}
	for _, call := range calls {
		kinds[call.Operation+" "+strings.Join(call.Resources, " ")]++
		if call.Service != "dynamodb" || call.Operation == "Scan" {
			r.t.Errorf("a tick that is %s called %s on %v", state, call.Operation, call.Resources)
		}
	}
	if len(calls) == 0 || len(calls) > mostQuietCalls || writes > 1 {
		r.t.Errorf("a tick that is %s made %d calls and %d write units; want a few reads and at most a heartbeat", state, len(calls), writes)
	}
	invocations := r.region.Invocations()
	r.t.Logf("%s: %d calls %v, %d write units, %.1f read units, %d bytes of log, %v",
		state, len(calls), kinds, writes, reads, len(r.region.Logs())-logged, invocations[len(invocations)-1].Took)
}
