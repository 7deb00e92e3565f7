package cost

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/state/bill"
	"trawl/internal/state/budget"
)

// The expected figures are worked out from AWS's prices, and use none of the package's constants.

const us, eu = "us-east-1", "eu-central-1"

// onePass is a million pages of one host at 1 a second, of which a tenth are counted.
func onePass() Input {
	return Input{
		Tariff: bill.Tariff{
			Crawl:   &crawl.Crawl{Name: "shoes", Shards: []crawl.Shard{{}}, Politeness: crawl.Politeness{Rate: 1}},
			Regions: []string{us}, Replicas: 1, Memory: bill.Memory{Claim: 512, Fetch: 1024, Store: 512, Deliver: 1024},
		},
		Lanes: []Lane{{Host: "a", Region: us, Finished: 100_000, Pending: 900_000, Delay: time.Second}},
		Counters: []budget.Counter{{Writes: 320_000, Replicas: 1, Usage: budget.Usage{
			Pages: 100_000, Reads: 600_000, Batches: 2500, Messages: 5000, FetchMillis: 98_000_000, StoreMillis: 10_000, TableBytes: 80_000_000,
		}}},
	}
}

func estimate(t *testing.T, in Input) *Estimate {
	t.Helper()
	e, err := Of(in)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.001*want) {
		t.Errorf("%s is %.6f, want %.6f", what, got, want)
	}
}

func monthly(t *testing.T, e *Estimate, want map[string]float64) {
	t.Helper()
	for item, dollars := range want {
		i := slices.IndexFunc(e.Lines, func(l Line) bool { return l.Item == item })
		if i < 0 {
			t.Fatalf("no line for %s", item)
		}
		near(t, item, e.Lines[i].PerMonth, dollars)
	}
}

func TestOnePassOfAMillionPages(t *testing.T) {
	e := estimate(t, onePass())
	monthly(t, e, map[string]float64{
		"writes":                    2.00,    // 3.2 million at $0.625
		"reads":                     0.75,    // 6 million at $0.125
		"storage and recovery":      0.4191,  // 10^9 bytes are 0.9313 GB, at $0.45
		"between regions":           0,       // one replica
		"fetch":                     13.3384, // 10^6 GB-seconds, and 25,000 calls
		"claim":                     6.8889,  // 10^6 s × 62/60 × 0.5 GB
		"store":                     0.03833, // (25,000 × 12 + 200,000) × 10 ms × 0.5 GB, and the calls
		"messages":                  0.06,    // 150,000 requests
		"archive and large results": 0,
		"logs and metrics":          0.57972, // 0.01788 GB, and five metrics for 277.8 of 730 hours
	})
	near(t, "a million pages", e.PerMillionPages, 24.074)
	// docs/cost.md gives the idle cost.
	near(t, "the month", e.PerMonth, 24.074+6.43)
	if text := strings.Join(e.Assumptions, "\n"); !strings.Contains(text, "$20.22 of function time a million pages, or $53.14 a month") {
		t.Errorf("one slow host is not priced in:\n%s", text)
	}
}

func TestWritesAreRepricedFromTheReplicasTheyWereCountedAt(t *testing.T) {
	in := onePass()
	in.Crawl.WritesPerDay = 1e9
	in.Counters = append(in.Counters, in.Counters[0])
	in.Counters[1].Writes, in.Counters[1].Replicas = 3*320_000, 3
	in.Lanes[0].Finished, in.Lanes[0].Pending = 200_000, 800_000
	in.Regions, in.Replicas = []string{eu, us}, 2
	e := estimate(t, in)
	monthly(t, e, map[string]float64{
		"writes": 4.00, "reads": 0.75, "storage and recovery": 0.8382,
		"between regions": 0.06104, // 3.2 million KB are 3.052 GB
	})
	near(t, "the idle cost of two regions", e.PerMonth-e.PerMillionPages, 9.50)
	in.Crawl.Shards[0].Failover = []string{eu}
	e = estimate(t, in)
	near(t, "the idle cost with a standby", e.PerMonth-e.PerMillionPages, 10.90)
}

func TestRevisitsAreCappedByTheRateAndTheBudget(t *testing.T) {
	for _, c := range []struct {
		perDay  float64
		budget  int64
		standby bool
		pages   float64
		caps    []string
	}{
		{perDay: 24_000, pages: 730_000},
		{perDay: 240_000, pages: 2_628_000, caps: []string{CapRate}},
		{perDay: 24_000, budget: 38_400, pages: 365_000, caps: []string{CapBudget}},
		// The standby keeps half of the default budget, and doubles each write: 78,125 pages a day.
		{perDay: 240_000, standby: true, pages: 2_376_302, caps: []string{CapRate, CapBudget}},
	} {
		in := onePass()
		in.Load, in.Crawl.WritesPerDay = report.Load{PerDay: c.perDay, Host: "a", HostPerDay: c.perDay}, c.budget
		if c.standby {
			in.Regions, in.Replicas = []string{eu, us}, 2
		}
		e := estimate(t, in)
		near(t, "the pages asked for", e.Month.Asked, c.perDay*730/24)
		near(t, "the pages", e.Month.Pages, c.pages)
		near(t, "a million pages' reads", *e.Lines[1].PerMillionPages, 0.75)
		if !slices.Equal(e.Month.CappedBy, c.caps) {
			t.Errorf("%+v is capped by %v", c, e.Month.CappedBy)
		}
	}
}

func TestOnlyTheBusiestHostIsCappedByItsRate(t *testing.T) {
	in := onePass()
	in.Lanes = append(in.Lanes, Lane{Host: "b", Region: us, Pending: 5_000_000, Delay: time.Second}, Lane{Host: "empty", Region: us})
	in.Load = report.Load{PerDay: 264_000, Host: "a", HostPerDay: 240_000}
	near(t, "the pages", estimate(t, in).Month.Pages, 2_628_000+730_000)
}

func TestSlowHostsShareInvocations(t *testing.T) {
	for hosts, want := range map[int]struct{ fetch, inFlight float64 }{
		1: {1000, 1000}, 3: {1000, 1000}, 100: {2000, 1000}, 256: {4000, 1000}, 1024: {16_000, 4000},
	} {
		in := onePass()
		in.Lanes = nil
		for i := range hosts {
			in.Lanes = append(in.Lanes, Lane{Host: fmt.Sprint(i), Region: us, Finished: 1000, Delay: time.Second})
		}
		month := estimate(t, in).Month
		near(t, fmt.Sprint("fetch's time for ", hosts), month.FetchSeconds, want.fetch)
		near(t, fmt.Sprint("claim's time for ", hosts), month.ClaimSeconds, want.inFlight*62/60)
	}
}

func TestClaimWaitsForEachRevisitOfASmallCrawl(t *testing.T) {
	in := onePass()
	in.Lanes[0].Finished, in.Lanes[0].Pending = 10, 0
	in.Load = report.Load{PerDay: 240, Host: "a", HostPerDay: 240}
	near(t, "claim's time", estimate(t, in).Month.ClaimSeconds, 730*(10+60)*62.0/60)
}

func TestCountedTimeIsUsedWhereItIsLonger(t *testing.T) {
	in := onePass()
	in.Lanes[0].Delay = 0
	in.Counters[0].FetchMillis, in.Counters[0].StoreMillis = 5_000_000, 3_000_000
	// 50,000 s at 1 GB and 30,000 s at 0.5 GB, with 25,000 calls each.
	monthly(t, estimate(t, in), map[string]float64{"fetch": 0.67167, "store": 0.205})
}

func TestArchiveLargeResultsAndSecretsAreBilled(t *testing.T) {
	in := onePass()
	in.Counters[0].ArchiveBytes, in.Counters[0].Messages = 1<<30, 20_000
	in.Crawl.Browser = "secretsmanager:browser"
	// 10 GB, and for each of 25,000 batches two PUTs and a GET.
	monthly(t, estimate(t, in), map[string]float64{"archive and large results": 0.23 + 0.25 + 0.01, "secrets": 0.40})
}

func TestNothingCountedIsRefused(t *testing.T) {
	noPages, noLanes := onePass(), onePass()
	noPages.Counters[0].Pages, noLanes.Lanes = 0, nil
	for _, in := range []Input{noPages, noLanes} {
		if _, err := Of(in); !errors.Is(err, ErrNoCounts) {
			t.Errorf("got %v", err)
		}
	}
}

func TestRecrawlLeavesTheBillAsItWas(t *testing.T) {
	before, queued := onePass(), onePass()
	before.Counters[0].FetchMillis, queued.Counters[0].FetchMillis = 150_000_000, 150_000_000
	queued.Lanes[0].Finished, queued.Lanes[0].Pending = 0, 1_000_000
	near(t, "the month", estimate(t, queued).PerMonth, estimate(t, before).PerMonth)
}

// revisited adds a day of 100,000 revisits, of which a tenth replaced a record.
func revisited() Input {
	in := onePass()
	in.Load = report.Load{PerDay: 24_000, Host: "a", HostPerDay: 24_000}
	used := budget.Usage{Pages: 100_000, Reads: 200_000, Batches: 2500, Messages: 5000, Versions: 10_000, HistoryBytes: 9_240_000, TableBytes: 20_000_000}
	day := budget.Counter{Writes: 60_000, Replicas: 1, Usage: used}
	day.Revisits.Add(day.Writes, used)
	in.Counters = append(in.Counters, day)
	return in
}

func TestAMonthOfRevisitsIsPricedByTheRevisitsThatWereCounted(t *testing.T) {
	in := revisited()
	monthly(t, estimate(t, in), map[string]float64{
		"writes":               0.27375, // 730,000 × 0.6
		"reads":                0.1825,  // 730,000 × 2
		"storage and recovery": 0.4191,  // as after the first pass
		"history":              0.03133, // 73,000 KB
	})
	in.Crawl.KeepHistory = 2 * 730 * time.Hour
	monthly(t, estimate(t, in), map[string]float64{"history": 0.06266})
}

func TestTheRewriteOfUnchangedPagesIsAddedUntilItHasBeenCounted(t *testing.T) {
	in := revisited()
	in.Crawl.RewriteUnchanged, in.Load.Rewrites = 30*24*time.Hour, 24_000/30
	// Each page is a listing of 44 records.
	in.Counters[0].Records = 4_400_000
	began := stamp.Of(time.Date(2026, 3, 1, 2, 30, 0, 0, time.UTC))
	for i := range in.Counters {
		in.Counters[i].Hours, in.Counters[i].Updated = []int64{0, 0, 100_000}, began.Add(time.Duration(i)*29*24*time.Hour)
	}
	near(t, "a revisit's writes after 29 days", estimate(t, in).Page.Writes, 0.6+45.0/30)
	in.Counters[1].Updated = began.Add(31 * 24 * time.Hour)
	near(t, "a revisit's writes after 31 days", estimate(t, in).Page.Writes, 0.6)
}

func TestEgressRenderingAndOutputsAreBilled(t *testing.T) {
	in := revisited()
	in.Counters[1].SentBytes, in.Counters[1].BrowserBytes = 1<<30, 10<<30
	in.Crawl.Render, in.Crawl.Outputs = []*crawl.Pattern{nil}, []crawl.Output{{Kind: crawl.SNS}}
	one := estimate(t, in)
	// The month has 3.65 times the pages that were counted, and a GB costs $0.09.
	monthly(t, one, map[string]float64{"egress to sites": 0.3285, "egress to the browser, for render": 3.285})
	in.Counters[1].Versions *= 2
	delivering := func(e *Estimate) float64 {
		return e.Lines[slices.IndexFunc(e.Lines, func(l Line) bool { return l.Service == "Outputs" })].PerMonth
	}
	// Each of 73,000 more changes takes two reads, 2 ms of a GB, and a notification.
	near(t, "twice the changes", delivering(estimate(t, in))-delivering(one), 0.05670)
}

func TestABudgetInDollarsCapsTheMonth(t *testing.T) {
	in := revisited()
	in.Crawl.DollarsPerDay = 0.48
	e := estimate(t, in)
	near(t, "the month, less the storage of what is known", e.PerMonth-0.4191, 0.48*730/24)
	if !slices.Equal(e.Month.CappedBy, []string{CapDollars}) || e.Month.Pages > e.Month.Asked*0.6 {
		t.Errorf("the month is %+v", e.Month)
	}
}
