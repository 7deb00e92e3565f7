package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"trawl/internal/state/frontier"
	"trawl/internal/web/download"
)

const day = 24 * time.Hour

const listings = `name: sim
seeds: [http://shop.test/]
politeness: {rate: 20}
budget: {writes_per_day: %d}
records: [{type: item, match: '^/list/', each: li, id: sku, fields: {sku: b}}]
`

// listingsOf serves a home page that links to listings of these sizes.
func listingsOf(sizes ...int) script {
	return func(request download.Request) (*download.Response, error) {
		if n, ok := numberAfter(request, "/list/"); ok {
			return reply(200, each("<li><b>"+strconv.Itoa(n)+"-%d</b>", 0, sizes[n]))
		}
		return reply(200, each(`<a href="/list/%d">x</a>`, 0, len(sizes)))
	}
}

// finishesEachDay wants at least so many more pages done on each of some days.
func (r *region) finishesEachDay(days, pages int) {
	for n, done := 1, 0; n <= days; n++ {
		r.world.sleep(day - time.Second)
		now := r.status().Pages.Done
		if now < done+pages {
			r.world.t.Fatalf("%d pages were finished on day %d, and the budget stretches to %d", now-done, n, pages)
		}
		done = now
	}
	r.world.checkBudget()
}

func TestCostlyPagesFinishEachDayUnderATightBudget(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		w.script = listingsOf(slices.Repeat([]int{100}, 100)...)
		w.deploy(fmt.Sprintf(listings, 3000))
		start()
		r.finishesEachDay(3, 22)
	})
}

func TestAPageThatNoBudgetCouldHoldIsNamedAndBlocksNothing(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		w.script = listingsOf(2000, 10, 700, 10, 10)
		w.deploy(fmt.Sprintf(listings, 1000))
		start()
		w.sleep(2*day + time.Hour)
		page := r.lookUp("http://shop.test/list/0")
		if page.Reason != frontier.ReasonOverBudget || !strings.Contains(page.Detail, "2000 records") || r.status().Pages.Done != 5 {
			w.t.Errorf("the large page is %s (%s), and the crawl has %+v", page.State, page.Detail, r.status().Pages)
		}
	})
}

func TestAFloodOfLinksLeavesBudgetForFetching(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		w.script = listingsOf(slices.Repeat([]int{1}, 8000)...)
		w.deploy(fmt.Sprintf(listings, 2000))
		start()
		r.finishesEachDay(3, 150)
	})
}

func TestHostsShareATightBudget(t *testing.T) {
	eachSlowRunner(t, func(w *world, r *region, start func()) {
		w.script = listingsOf(slices.Repeat([]int{10}, 200)...)
		w.deploy(strings.Replace(fmt.Sprintf(listings, 6000), "http://shop.test/", each("http://h%d.test/,", 0, 4), 1))
		start()
		w.sleep(day - time.Second)
		lanes, _ := r.view().Shards[0].Lanes(w.ctx)
		for _, lane := range lanes {
			if done := lane.Counts[frontier.Done]; done < r.status().Pages.Done/8 {
				w.t.Errorf("%s finished %d of the %d pages of four hosts", lane.Host, done, r.status().Pages.Done)
			}
		}
	})
}

func TestAnEditThatTakesDaysOfBudgetDoesNotStopTheCrawl(t *testing.T) {
	inWorld(t, func(w *world, r *region) {
		w.script = listingsOf(slices.Repeat([]int{1}, 2000)...)
		w.deploy(fmt.Sprintf(listings, ample))
		r.runOnce(false)
		w.sleep(day)
		w.deploy(fmt.Sprintf(listings, 600) + "revisit: 1h\n")
		for n := range 2 {
			w.takeAsked()
			r.runOnce(false)
			if pages := countAsked(w.takeAsked(), "/list/"); pages < 30 {
				w.t.Errorf("%d pages were revisited on day %d after the edit", pages, n+1)
			}
			w.sleep(day)
		}
	})
}
