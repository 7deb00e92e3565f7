package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/cost"
	"trawl/internal/ops/report"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
	"trawl/internal/web/download"
)

// seconds is the function's billed time so far.
func (f *function) seconds() float64 { return time.Duration(f.billed.Load()).Seconds() }

// hostsOf is the seeds of so many hosts.
func hostsOf(n int) string { return "seeds: [" + each("http://h%d.test/,", 0, n) + "]\n" }

// requestsByHost also checks that no two requests to a host are closer than its delay allows.
func (w *world) requestsByHost(delay func(host string) time.Duration) map[string][]time.Time {
	byHost := map[string][]time.Time{}
	for _, r := range w.takeAsked() {
		if times := byHost[r.host]; len(times) > 2 && r.at.Sub(times[len(times)-1]) < delay(r.host)*3/4 {
			w.t.Fatalf("P4: %s got two requests %s apart at %s", r.host, r.at.Sub(times[len(times)-1]), r.at)
		}
		byHost[r.host] = append(byHost[r.host], r.at)
	}
	return byHost
}

func TestLanesThatStartApartComeToShareOneInvocation(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		delay := func(host string) time.Duration {
			if host == "h4.test" {
				return 7 * time.Second
			}
			return time.Second
		}
		began := time.Now()
		w.script = func(request download.Request) (*download.Response, error) {
			switch host := request.URL.Host(); {
			case request.URL.Path() == "/robots.txt":
				return reply(200, fmt.Sprintf("User-agent: *\nCrawl-delay: %.0f", delay(host).Seconds()), "Content-Type", "text/plain")
			case time.Since(began) < time.Minute+time.Duration(host[1]-'0')*11*time.Second:
				return reply(429, "", "Retry-After", fmt.Sprint(60+int(host[1]-'0')*11))
			}
			return pagesOf(1200)(request)
		}
		w.deploy("name: sim\n" + hostsOf(5))
		d := r.runFunctions()
		w.sleep(5 * time.Minute)
		w.takeAsked()
		before := d.fetch.seconds()
		const span = 12 * time.Minute
		w.sleep(span)
		if invocations := (d.fetch.seconds() - before) / span.Seconds(); invocations > 1.15 {
			w.t.Errorf("five slow hosts kept %.2f invocations busy", invocations)
		}
		byHost := w.requestsByHost(delay)
		for n := range 5 {
			host := fmt.Sprintf("h%d.test", n)
			if share := float64(len(byHost[host])) * delay(host).Seconds() / span.Seconds(); share < 0.95 {
				w.t.Errorf("%s was crawled at %.1f%% of its rate", host, 100*share)
			}
		}
	})
}

const twoGeos = "shards: [{geo: us, headers: {X-Geo: us}}, {geo: de, region: eu-central-1, headers: {X-Geo: de}}]\n"

func TestGeosInTwoRegionsPayForTheirOwnTurnsAsTheModelSays(t *testing.T) {
	inWorld(t, func(w *world, us *region) {
		const pages = 600
		eu := w.addRegion("eu-central-1")
		w.script = pagesOf(pages - 1)
		w.deploy("name: sim\nrevisit: 12h\n" + hostsOf(2) + twoGeos)
		deployments := []*deployment{us.runFunctions(), eu.runFunctions()}
		billed := func() (fetch, claim float64) {
			for _, d := range deployments {
				fetch, claim = fetch+d.fetch.seconds(), claim+d.claim.seconds()
			}
			return fetch, claim
		}
		w.sleep(55 * time.Minute)
		second := func(string) time.Duration { return time.Second }
		for host, times := range w.requestsByHost(second) {
			if took := times[len(times)-1].Sub(times[0]); len(times) < 2*pages || took > 2*pages*time.Second*115/100 {
				w.t.Errorf("the first pass over %s took %s for %d requests", host, took, len(times))
			}
		}
		w.sleep(10*time.Hour + 35*time.Minute)
		fetchBefore, claimBefore := billed()
		w.sleep(90 * time.Minute)
		fetch, claim := billed()
		fetch, claim = fetch-fetchBefore, claim-claimBefore
		w.requestsByHost(second)
		if fetch > 2*pages*1.15 {
			w.t.Errorf("two regions were billed %.0f s of fetch for %d s of turns", fetch, 2*pages)
		}

		input, err := cost.Read(w.ctx, us.view())
		if err != nil {
			w.t.Fatal(err)
		}
		estimate, err := cost.Of(input)
		if err != nil {
			w.t.Fatal(err)
		}
		for name, pair := range map[string][2]float64{"fetch": {fetch, estimate.Month.FetchSeconds}, "claim": {claim, estimate.Month.ClaimSeconds}} {
			simulated, modelled := pair[0], pair[1]*12/bill.HoursPerMonth
			w.t.Logf("a pass takes %.0f s of %s, and %.0f s by the model", simulated, name, modelled)
			if math.Abs(simulated/modelled-1) > 0.2 {
				w.t.Errorf("the model of %s is out by more than a fifth", name)
			}
		}
	})
}

func TestRegionsAlternateUntilAllAreReadyForShifts(t *testing.T) {
	inWorld(t, func(w *world, us *region) {
		eu := w.addRegion("eu-central-1")
		var geos []string
		w.script = func(request download.Request) (*download.Response, error) {
			geos = append(geos, request.Header.Get("X-Geo"))
			return pagesOf(2000)(request)
		}
		// changesOfGeo is for the next four minutes.
		changesOfGeo := func() (changes int) {
			w.change(func() { geos = nil })
			w.sleep(4 * time.Minute)
			w.change(func() { changes = len(slices.Compact(geos)) })
			return changes
		}
		w.deploy("name: sim\n" + hostsOf(1) + twoGeos)
		us.runFunctions()
		w.sleep(10 * time.Minute)
		eu.runFunctions()
		if changes := changesOfGeo(); changes < 100 {
			w.t.Errorf("as the second region began, the geo changed %d times", changes)
		}
		w.sleep(3 * time.Minute)
		if changes := changesOfGeo(); changes < 6 || changes > 7 {
			w.t.Errorf("later, the geo changed %d times in six shifts", changes)
		}
		w.requestsByHost(func(string) time.Duration { return time.Second })
	})
}

func TestAnIdleTickReportsOnlyItsHeartbeat(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = pagesOf(3)
		w.deploy("name: sim\n" + hostsOf(1))
		d := r.runFunctions()
		w.sleep(5 * time.Minute)
		if d.metric("BudgetUsed") == nil {
			w.t.Error("a working crawl did not report its budget")
		}
		w.change(func() { clear(d.metrics) })
		w.sleep(5 * time.Minute)
		w.change(func() {
			if delete(d.metrics, "_aws"); len(d.metrics) != 1 || d.metrics["Heartbeat"] != 1.0 {
				w.t.Errorf("idle ticks reported %v", d.metrics)
			}
		})
	})
}

// checkDollars wants a day's modelled bill near the budget, and no more than that.
func (r *region) checkDollars(day time.Time) {
	w, view := r.world, r.view()
	counters, err := budget.Counters(w.ctx, r.tables, "sim", day.UTC().Format(time.DateOnly))
	if err != nil {
		w.t.Fatal(err)
	}
	fixed := view.Tariff().FixedPerDay()
	if share := (view.Tariff().Spent(counters) - fixed) / (w.crawl.DollarsPerDay - fixed); share < 0.9 || share > 1 {
		w.t.Errorf("%.1f%% of what the fixed cost leaves was spent", 100*share)
	}
}

func (r *region) checkWaitsForDollars() {
	status, err := report.Read(r.world.ctx, r.view(), report.Options{Detail: true})
	if err != nil {
		r.world.t.Fatal(err)
	}
	if f := status.Health.Findings; len(f) != 1 || f[0].Verdict != report.BudgetSpent || !strings.Contains(f[0].Message, "raise budget.dollars_per_day") {
		r.world.t.Errorf("status finds %v", f)
	}
}

func TestBudgetInDollarsStopsTheCrawlUntilMidnight(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		w.sleep(22 * time.Hour)
		w.script = pagesOf(2000)
		w.deploy("name: sim\nbudget: {dollars_per_day: 0.218}\n" + hostsOf(1))
		start()
		for range 2 {
			w.sleep(110 * time.Minute)
			// Writes alone would pay for all the pages. It is the waiting that runs the budget out.
			if pages := countAsked(w.takeAsked(), "/p/"); pages < 200 || pages > 800 {
				w.t.Errorf("%d pages were fetched in a day", pages)
			}
			r.checkDollars(time.Now())
			r.checkWaitsForDollars()
			w.sleep(10 * time.Minute)
		}
	})
}

func TestRegionsShareABudgetInDollarsAndCountTheTimeThatLambdaBills(t *testing.T) {
	inWorld(t, func(w *world, us *region) {
		eu := w.addRegion("eu-central-1")
		w.script = pagesOf(1500)
		w.deploy("name: sim\nbudget: {dollars_per_day: 0.335}\n" + hostsOf(1) + twoGeos)
		deployments := []*deployment{us.runFunctions(), eu.runFunctions()}
		w.sleep(time.Hour)
		us.checkDollars(time.Now())
		us.checkWaitsForDollars()
		counters, err := budget.Counters(w.ctx, us.tables, "sim", "")
		if err != nil || len(counters) != 2 {
			w.t.Fatal(counters, err)
		}
		var counted, billed float64
		for i, d := range deployments {
			if d.metric(report.BudgetSpent.Metric()) != 1.0 || d.metric("BudgetUsed").(float64) < 90 {
				w.t.Errorf("the alarms see %v", d.metrics)
			}
			counted += float64(counters[i].InvocationMillis+counters[i].ClaimMillis) / 1000
			billed += d.fetch.seconds() + d.claim.seconds()
		}
		if math.Abs(counted/billed-1) > 0.05 {
			w.t.Errorf("%.0f s were counted, and %.0f s billed", counted, billed)
		}
	})
}

func TestIdleTicksAreNotCountedBesideTheFixedCost(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = pagesOf(3)
		w.deploy("name: sim\nrevisit: 10h\n" + hostsOf(1))
		r.runFunctions()
		w.sleep(22 * time.Hour)
		// The meter reports its reads with its next block of writes.
		counters, err := budget.Counters(w.ctx, r.tables, "sim", "")
		if err != nil || len(counters) != 1 {
			w.t.Fatal(counters, err)
		}
		if c := counters[0]; c.Pages < 8 || c.Reads > 600 {
			w.t.Errorf("%.0f read units were counted for %d pages and 1,320 ticks", c.Reads, c.Pages)
		}
	})
}
