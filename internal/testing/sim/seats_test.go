package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/internal/ops/deletion"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/regions"
	"trawl/internal/state/visits"
	"trawl/shared"
)

// watched is a crawl of a catalog by a daily cron job.
type watched struct {
	*catalog
	*region
	file catalogFile
	// writes counts the last visit's writes: of records by their IDs, and of pages' items under "pages". units is their bill.
	writes map[string]int
	units  int64
}

// watching plays a scenario that begins after the first visit.
func watching(t *testing.T, c *catalog, listingRule string, scenario func(*world, *watched)) {
	inWorld(t, func(w *world, r *region) {
		s := &watched{catalog: c, region: r, file: catalogFile{revisit: "24h", rewrite: "30d", listingRule: listingRule}}
		w.script, w.watch = c.serve, s.count
		s.visit()
		scenario(w, s)
	})
}

func (s *watched) count(e written) {
	s.units += e.billed(1)
	if e.table == table.Records {
		s.writes[e.PK[strings.LastIndexByte(e.PK, '#')+1:]]++
	} else if strings.HasPrefix(e.SK, "url#") {
		s.writes["pages"]++
	}
}

// visit is the next day's run, after which every last_seen must be exact.
func (s *watched) visit() {
	w := s.world
	w.t.Helper()
	w.sleep(time.Until(stamp.Now().Midnight().Std()))
	s.writes, s.units = map[string]int{}, 0
	w.deploy(s.file.String())
	s.runOnce(false)
	if fault := s.inexact(s.region, 0); fault != "" {
		w.t.Fatal(fault)
	}
}

// expectWrites fails unless the last visit wrote just these records, and this many pages.
func (s *watched) expectWrites(pages int, items ...int) {
	s.world.t.Helper()
	unwritten := slices.ContainsFunc(items, func(item int) bool { return s.writes[sku(item)] != 1 })
	if unwritten || s.writes["pages"] != pages || len(s.writes) != len(items)+min(pages, 1) {
		s.world.t.Errorf("the visit wrote %v; want %d pages and the items %v", s.writes, pages, items)
	}
}

// countItems counts the items of a table whose keys hold a text, once those that have expired are gone.
func (r *region) countItems(name table.Name, text string) (n int) {
	r.expire()
	r.eachItem(func(in table.Name, it table.Item) {
		if in == name && strings.Contains(it.PK+" "+it.SK, text) {
			n++
		}
	})
	return n
}

func TestAVisitWritesOnlyWhatHasChanged(t *testing.T) {
	watching(t, newCatalog(90, 80, numbers(10, 50), numbers(50, 90)), "", func(w *world, s *watched) {
		// Within ten visits, each page that has validators is also read in full as a check.
		for range 10 {
			s.visit()
			s.expectWrites(0)
		}
		if page := s.lookUp("http://shop.test/p/0"); page.Observed != s.items()["S0"].seen || page.Due < stamp.Now() {
			w.t.Errorf("the page's times lag: %+v", page)
		}
		s.prices[3]++
		s.prices[20]++
		s.listings[1] = s.listings[1][1:]
		s.visit()
		s.expectWrites(3, 3, 20, 50)
		for range 3 {
			s.visit()
			s.expectWrites(0)
		}
		if items := s.items(); items["S50"].State != shared.Stale || items["S51"].State != shared.Live {
			w.t.Errorf("the dropped item is %s, and its neighbour %s", items["S50"].State, items["S51"].State)
		}
	})
}

func TestAListingTooLongForItsItemIsQuietToo(t *testing.T) {
	watching(t, newCatalog(600, 600, numbers(0, 600)), "", func(w *world, s *watched) {
		s.visit()
		s.expectWrites(0)
		s.prices[20]++
		s.listings[0] = s.listings[0][1:]
		s.visit()
		s.expectWrites(1, 0, 20)
		s.visit()
		s.expectWrites(0)
		s.listings[0] = s.listings[0][:400]
		s.visit()
		s.visit()
		s.expectWrites(0)
		if n := s.countItems(table.Frontier, "gave#"); n != 0 {
			w.t.Errorf("%d lists outlive their use", n)
		}
	})
}

func TestChangesLeaveTheOtherPagesCheapForMonths(t *testing.T) {
	const pages = 180
	watching(t, newCatalog(pages, 0), "", func(w *world, s *watched) {
		groups := s.countItems(table.Control, visits.Prefix("sim"))
		random, unchanged, week := rand.New(rand.NewPCG(1, 1)), 0, 0.0
		for today := 1; today <= 35; today++ {
			changed := 0
			for item := range s.prices {
				if random.Float64() < 0.1 {
					s.prices[item]++
					changed++
				}
			}
			s.visit()
			unchanged += s.writes["pages"] - changed
			// A page that is written takes at most its item, its record and a version of history.
			week += float64(s.units-3*int64(s.writes["pages"])) / pages
			if today%7 == 0 {
				if week/7 > 0.65 {
					w.t.Errorf("the week to day %d took %.2f units a visit, besides the pages that were written", today, week/7)
				}
				week = 0
			}
		}
		// rewrite_unchanged has each page written once.
		if unchanged > pages {
			w.t.Errorf("%d pages were written %d times without a change", pages, unchanged)
		}
		if now := s.countItems(table.Control, visits.Prefix("sim")); now > groups+2 {
			w.t.Errorf("%d groups have become %d", groups, now)
		}
	})
}

func TestItemsAreRewrittenOnceTheirTimeHasPassed(t *testing.T) {
	watching(t, newCatalog(4, 2, numbers(2, 4)), "", func(_ *world, s *watched) {
		s.file.rewrite = "60h"
		for range 2 {
			s.visit()
			s.visit()
			s.expectWrites(0)
			s.visit()
			s.expectWrites(4, 0, 1, 2, 3)
		}
	})
}

func TestRemovingTheKeyGivesEverySeatBack(t *testing.T) {
	watching(t, newCatalog(4, 2, numbers(2, 4)), "", func(w *world, s *watched) {
		s.visit()
		s.file.rewrite, s.listings[0] = "always", []int{2}
		s.visit()
		s.expectWrites(4, 0, 1, 2, 3)
		w.sleep(time.Minute)
		s.expire()
		s.eachItem(func(_ table.Name, it table.Item) {
			if body := string(it.Body); strings.Contains(body, `"seat"`) || strings.HasPrefix(it.PK, visits.Prefix("sim")) {
				w.t.Errorf("%s %s is still %s", it.PK, it.SK, body)
			}
		})
	})
}

func TestNoPageIsQuietWhileARegionRunsTheRelease(t *testing.T) {
	watching(t, newCatalog(2, 0), "", func(w *world, s *watched) {
		beat := func(feed stamp.Time) {
			key := table.Key{PK: "sim", SK: "heartbeat#eu-central-1"}
			body, _ := table.Marshal(regions.Heartbeat{At: stamp.Now(), Home: s.name, Feed: feed})
			s.tables.Set(table.Control, table.Seal(table.Item{Key: key, Body: body}))
		}
		s.file.shards = "shards: [{geo: default, region: us-east-1, failover: [eu-central-1]}]"
		beat(0)
		for range 2 {
			s.visit()
			s.expectWrites(3, 0, 1)
		}
		beat(stamp.Now())
		s.visit()
		s.visit()
		s.expectWrites(0)
	})
}

func TestAnItemThatAQuietListingStillShowsIsNotGone(t *testing.T) {
	watching(t, newCatalog(6, 6, numbers(0, 4), numbers(3, 6), numbers(2, 4)), ", unlisted: gone", func(w *world, s *watched) {
		s.visit()
		s.listings[0], s.listings[2] = []int{0}, []int{0, 2}
		for range 4 {
			s.visit()
		}
		for id, it := range s.items() {
			if gone := it.State == shared.Gone; gone != (id == "S1") || !gone && it.Version != 1 {
				w.t.Errorf("%s is %s at version %d", id, it.State, it.Version)
			}
		}
		s.listings[0] = []int{0, 1}
		s.visit()
		if it := s.items()["S1"]; it.State != shared.Live {
			w.t.Errorf("the item is listed again, and %s", it.State)
		}
	})
}

func TestAQuietPageThatDiesKeepsItsLastSeen(t *testing.T) {
	watching(t, newCatalog(8, 0), "", func(w *world, s *watched) {
		s.visit()
		seen := s.items()["S2"].seen
		s.missing[2] = true
		for range 2 {
			w.sleep(time.Until(stamp.Now().Midnight().Std()))
			s.runOnce(false)
		}
		if it := s.items()["S2"]; it.State != shared.Gone || it.seen != seen || !s.lookUp("http://shop.test/p/2").Seated.Seat.IsZero() {
			w.t.Errorf("it was seen at %s, and is now %+v", seen, it)
		}
	})
}

func TestDeleteLeavesNoGroup(t *testing.T) {
	watching(t, newCatalog(2, 0), "", func(w *world, s *watched) {
		s.visit()
		view := s.view()
		before := s.countItems(table.Control, visits.Prefix("sim"))
		_, err := deletion.Run(w.ctx, view, deletion.Selection{}, view.Shards, "")
		if after := s.countItems(table.Control, visits.Prefix("sim")); err != nil || before == 0 || after != 0 {
			w.t.Errorf("%d of %d groups are left (%v)", after, before, err)
		}
	})
}
