package sim

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/deploy"
	"trawl/internal/ops/report"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
	"trawl/internal/state/visits"
	"trawl/shared"
)

var years = flag.Uint64("years", 2, "how many seeds of the simulated year to run")

// The days of the sixth and of the last month. They have no trouble and no edit, so that their costs compare.
const sixthMonth, lastMonth, monthDays, yearDays = 150, 335, 30, 365

// year is a crawl of the market, with what befalls it.
type year struct {
	*world
	region *region
	market *market
	file   marketFile
	// troubleEnds is the first day after the present trouble, or after the last.
	troubleEnds int
	// hostInTrouble is the host that does not serve today, if any.
	hostInTrouble string
	// lastShopRequest is the time of the last request to the shop.
	lastShopRequest time.Time
	// finished counts the pages that were written as done today.
	finished int
	months   map[int]*monthCost
	// sixthPeriod is the revisit period of the sixth month.
	sixthPeriod time.Duration
}

type monthCost struct{ requests, writes, stateBytes float64 }

func TestACrawlIsStillRightAfterAYear(t *testing.T) {
	eachSeedOf(t, *years, func(w *world) {
		y := &year{
			world: w, region: w.addRegion("us-east-1"), market: newMarket(uint64(w.intN(1 << 30))),
			file:   marketFile{budget: 5000, maxPages: 40, period: day, rules: []string{listingRule, detailRule, offerRule, dealRule}},
			months: map[int]*monthCost{sixthMonth: {}, lastMonth: {}},
		}
		w.script, w.watch = y.market.serve, y.countFinished
		w.deploy(y.file.String())
		work := y.cronDay
		if w.seed%4 == 2 {
			d := y.region.deployFunctions()
			work = func() { y.deployedDay(d) }
		}
		// The crawl begins at three, so that its visits keep clear of the turn of the day.
		y.sleep(3 * time.Hour)
		for today := 0; today < yearDays && !w.t.Failed(); today++ {
			y.planDay(today)
			midnight := stamp.Now().Midnight().Std()
			work()
			w.sleep(time.Until(midnight))
			y.checkDay(today)
			if today%7 == 0 {
				y.region.expire()
			}
			w.change(y.market.nextDay)
		}
		y.checkCosts()
	})
}

// planDay ends yesterday's trouble, and may begin another or edit the crawl file.
func (y *year) planDay(today int) {
	if today < y.troubleEnds {
		return
	}
	if y.hostInTrouble != "" || y.crawl.WritesPerDay != int64(y.file.budget) {
		y.deploy(y.file.String())
	}
	y.hostInTrouble = ""
	y.change(func() { clear(y.market.troubles) })
	// A crash now and then is no trouble: the crawl must keep its periods through it.
	y.setFaults(faults{crash: 0.0003, unconfirmed: 0.005, throttle: 0.005, duplicate: 0.02})
	calm := func(month int) bool { return today > month-20 && today < month+monthDays }
	if today == sixthMonth {
		y.sixthPeriod = y.file.period
	}
	// Under a daily cron job, quiet revisits cost more at the shorter period, whatever the crawl's age.
	if calm(lastMonth) && y.file.period != y.sixthPeriod {
		y.file.period = y.sixthPeriod
		y.deploy(y.file.String())
	}
	if today < 3 || today < y.troubleEnds+3 || calm(sixthMonth) || calm(lastMonth) || !y.chance(0.2) {
		return
	}
	switch kind := y.intN(10); {
	case kind < 6:
		y.hostInTrouble = []string{shopHost, shopHost, apiHost, clubHost}[y.intN(4)]
		trouble := []trouble{refusing, overloaded, maintenance, blocking, challenging, missingAll}[kind]
		y.trace("day %d: %s %s", today, y.hostInTrouble, trouble)
		y.change(func() { y.market.troubles[y.hostInTrouble] = trouble })
	case kind == 6:
		y.trace("day %d: the budget is tight", today)
		tight := y.file
		tight.budget = 130 + y.intN(40)
		y.deploy(tight.String())
	case kind == 7:
		y.trace("day %d: many faults", today)
		y.setFaults(y.randomFaults(1))
	default:
		y.edit()
		y.trace("day %d: the crawl file becomes\n%s", today, y.file)
		y.deploy(y.file.String())
		return
	}
	y.troubleEnds = today + 1 + y.intN(3)
}

// edit changes the file in a way that must change no record.
func (y *year) edit() {
	rules := y.file.rules
	switch y.intN(4) {
	case 0:
		y.file.maxPages = 40 + y.intN(8)
	case 1:
		y.file.period = 2*day - 10*time.Minute - y.file.period
	case 2:
		rules[0], rules[1] = rules[1], rules[0]
	default:
		y.file.rules = slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return rule == idleRule })
		if len(y.file.rules) == len(rules) {
			y.file.rules = append([]string{idleRule}, rules...)
		}
	}
}

// cronDay is one `trawl run` at about three in the morning, which is restarted if it dies.
func (y *year) cronDay() {
	y.sleep(time.Until(time.Now().Truncate(day).Add(3*time.Hour + y.between(0, time.Minute))))
	for y.region.runOnce(false) {
		y.sleep(10 * time.Second)
	}
}

// deployedDay fires the schedule until midnight. Of the ticks that would find nothing due, most are left out.
func (y *year) deployedDay(d *deployment) {
	midnight, view := stamp.Now().Midnight().Std(), y.region.view()
	for time.Until(midnight) > deploy.ClaimTimeout {
		began := time.Now()
		_ = d.claim.invoke(nil)
		next := stamp.Of(midnight)
		for _, shard := range view.Shards {
			lanes, _ := shard.Lanes(y.ctx)
			for _, lane := range lanes {
				next = stamp.Earliest(next, lane.Due(frontier.Forever))
			}
		}
		wait := time.Minute
		if d.metric(report.BudgetSpent.Metric()) == 1.0 {
			wait = 4 * time.Hour
		}
		y.sleep(min(time.Until(midnight), max(time.Until(began.Add(wait)), time.Until(next.Std()))))
	}
}

func (y *year) checkDay(today int) {
	requests, date := y.takeAsked(), time.Now().Add(-time.Hour).UTC().Format(time.DateOnly)
	for _, r := range requests {
		if r.host != shopHost {
			continue
		}
		// A shard that has never read robots.txt can't know its delay.
		if gap := r.at.Sub(y.lastShopRequest); gap < shopDelay-3*time.Millisecond && today > 0 {
			y.t.Errorf("day %d: %s was asked for %s after the request before it, against Crawl-delay", today, r.path, gap)
		}
		y.lastShopRequest = r.at
	}
	var billed int64
	y.change(func() { billed = y.bills[date] })
	if billed > y.crawl.WritesPerDay {
		y.t.Errorf("day %d: %d units were billed, and the budget is %d", today, billed, y.crawl.WritesPerDay)
	}
	if y.finished == 0 {
		y.t.Errorf("day %d: no page was finished; %d requests, and %d of %d units", today, len(requests), billed, y.crawl.WritesPerDay)
	}
	y.change(func() { y.finished = 0 })
	y.checkRecords(today)
	for first, month := range y.months {
		if today >= first && today < first+monthDays {
			month.requests += float64(len(requests))
			month.writes += float64(billed)
			if today%10 == 0 {
				month.stateBytes += float64(y.stateBytes()) / (monthDays / 10)
			}
		}
	}
}

func (y *year) countFinished(e written) {
	fetchedToday := `"fetched":"` + stamp.Now().Day()
	done := bytes.Contains(e.new.Body, []byte(`"state":"done"`)) && bytes.Contains(e.new.Body, []byte(fetchedToday))
	quiet := e.table == table.Control && e.holdsTimes() && bytes.Contains(e.new.Body, []byte(`"stored":"`+stamp.Now().Day()))
	if !e.refused && (done || quiet) {
		y.finished++
	}
}

// checkRecords never allows a value that the site did not have. From two periods after
// a trouble, each record must also be as the site was within the last two periods.
func (y *year) checkRecords(today int) {
	settled, found := today >= y.troubleEnds+1, map[string]bool{}
	err := y.eachRecord(today, func(record shared.Record) error {
		var fields struct {
			Name  string
			Price *int
		}
		it := y.market.items[record.ID]
		if err := json.Unmarshal(record.Fields, &fields); err != nil || it == nil || it.kind != record.Type || found[record.ID] {
			return fmt.Errorf("the site never gave %+v", record)
		}
		found[record.ID] = true
		gone, recent := record.State == shared.Gone, it.prices[max(0, len(it.prices)-2):]
		switch {
		case fields.Price != nil && !slices.Contains(it.prices, *fields.Price), fields.Name != "" && fields.Name != "Item "+it.id:
			return fmt.Errorf("the site never gave %s as %s", it.id, record.Fields)
		case gone && it.removed == 0:
			return fmt.Errorf("%s is gone, and the site still has it", it.id)
		case !settled, it.removed == today, it.added == today:
		case it.removed != 0 && it.removed%4 < 2:
			// Its page redirects, or answers without it, and that says only that it was not seen.
			if record.State == shared.Live && today > it.removed+3 {
				return fmt.Errorf("%s is live, and was removed on day %d", it.id, it.removed)
			}
		case it.removed != 0 && !gone && fields.Price != nil:
			return fmt.Errorf("%s is %s, and was removed on day %d", it.id, record.State, it.removed)
		case it.removed == 0 && (fields.Price == nil || !slices.Contains(recent, *fields.Price) || record.State != shared.Live):
			return fmt.Errorf("%s is %s with %s, and its last prices are %v", it.id, record.State, record.Fields, recent)
		case record.Version > len(slices.Compact(slices.Clone(it.prices)))+2:
			// The other two are for its listing and for its removal.
			return fmt.Errorf("%s has %d versions, and its prices were %v", it.id, record.Version, it.prices)
		}
		return nil
	})
	for id, it := range y.market.items {
		if settled && err == nil && it.removed == 0 && it.added < today && !found[id] {
			err = fmt.Errorf("%s has no record, and was added on day %d", id, it.added)
		}
	}
	if err != nil {
		y.t.Errorf("day %d, with trouble until day %d: %v", today, y.troubleEnds, err)
	}
}

// eachRecord visits all records every tenth day, and on other days those that the site has or has just removed.
func (y *year) eachRecord(today int, visit func(shared.Record) error) error {
	tables := y.region.tables
	if today%10 != 0 {
		tables = memory.New()
		_ = table.ScanAll(y.ctx, y.region.tables, table.Control, visits.Prefix("sim"), func(groups []table.Item) error {
			for _, group := range groups {
				tables.Set(table.Control, group)
			}
			return nil
		})
		for id, it := range y.market.items {
			if it.removed == 0 || it.removed > today-7 {
				items, _ := y.region.tables.Range(y.ctx, table.Records, table.Range{PK: table.Join("sim", it.kind, id)})
				for _, item := range items {
					tables.Set(table.Records, item)
				}
			}
		}
	}
	return records.New(tables, y.crawl, y.region.name).Each(y.ctx, records.Filter{}, visit)
}

func (y *year) checkCosts() {
	sixth, last := y.months[sixthMonth], y.months[lastMonth]
	ratios := []float64{last.requests / sixth.requests, last.writes / sixth.writes, last.stateBytes / sixth.stateBytes}
	y.t.Logf("sixth month %.0f, last month %.0f: %.2f", *sixth, *last, ratios)
	if !y.t.Failed() && (slices.Min(ratios) < 0.8 || slices.Max(ratios) > 1.2) {
		y.t.Error("requests, writes or state in the last month are not within 20% of the sixth's")
	}
}

// eachItem visits all that the region stores.
func (r *region) eachItem(visit func(table.Name, table.Item)) {
	for _, name := range table.Names() {
		_ = table.ScanAll(r.world.ctx, r.tables, name, "", func(items []table.Item) error {
			for _, it := range items {
				visit(name, it)
			}
			return nil
		})
	}
}

// expire does what DynamoDB's time to live does, which may take days.
func (r *region) expire() {
	r.eachItem(func(name table.Name, it table.Item) {
		if it.Expires != 0 && it.Expires < time.Now().Unix() {
			r.tables.Set(name, table.Item{Key: it.Key})
		}
	})
}

// stateBytes leaves out what is kept for the user: history, and the last version of each removed product.
func (y *year) stateBytes() (size int) {
	y.region.eachItem(func(name table.Name, it table.Item) {
		removed := name == table.Records && y.market.items[it.PK[strings.LastIndexByte(it.PK, '#')+1:]].removed != 0
		if name != table.History && !removed {
			size += it.Size()
		}
	})
	return size
}
