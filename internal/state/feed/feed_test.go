package feed

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/state/records"
	"trawl/shared"
)

func TestEachVersionIsOneEventWithItsOldAndNewValues(t *testing.T) {
	inBubble(t, "", func(n *node) {
		for _, fields := range []string{`{"price":10.50,"note":"sale"}`, `{"price":9.90}`, "gone", `{"price":11}`} {
			page := n.page("A#1.2", fields)
			n.must(n.merge(page))
			n.must(n.merge(page))
		}
		n.wants(time.Second, `new A#1.2 v1 null>10.50 null>"sale"`, `changed A#1.2 v2 10.50>9.90 "sale">null`, "gone A#1.2 v3", "back A#1.2 v4 9.90>11")
		n.wants(2 * day)
	})
}

func TestALateResultIsToldAfterTheCursorHasPassedItsTime(t *testing.T) {
	inBubble(t, "", func(n *node) {
		late := n.page("A", `{"price":1}`)
		n.wants(3 * time.Hour)
		n.must(n.merge(late))
		n.wants(time.Second, "new A v1 null>1")
	})
}

func TestEveryEventsCursorLeadsToTheRest(t *testing.T) {
	inBubble(t, "", func(n *node) {
		for batch := range 90 {
			var pages []*records.Observation
			for i := range 1 + batch%4 {
				pages = append(pages, n.page(fmt.Sprint(i), fmt.Sprintf(`{"price":%d}`, batch)))
			}
			n.must(n.merge(pages...))
		}
		all := n.all(Query{})
		if len(all) != 223 || !slices.Equal(describe(n.all(Query{Limit: 3})), describe(all)) {
			t.Fatalf("got %d events, or others in small pages", len(all))
		}
		for i := 0; i < len(all); i += 11 {
			after := Query{After: Cursor(all[i].Cursor)}
			if !slices.EqualFunc(n.all(after), all[i+1:], func(a, b shared.Event) bool { return a.ID == b.ID }) {
				t.Errorf("the cursor of event %d does not lead to the rest", i)
			}
			if backlog, _, err := n.Backlog(n.t.Context(), after); backlog != len(all)-i-1 {
				t.Errorf("the backlog after event %d is %d (%v)", i, backlog, err)
			}
		}
		for _, text := range []Cursor{"yesterday", "24h", Cursor(all[0].Cursor[:20]), Cursor(all[0].ID)} {
			if _, err := n.Read(n.t.Context(), Query{After: text}); !errors.Is(err, ErrCursor) {
				t.Errorf("%q was taken for a cursor: %v", text, err)
			}
		}
	})
}

func TestAnEventHasTheSameCursorForEveryReader(t *testing.T) {
	inBubble(t, "", func(n *node) {
		began := stamp.Now()
		n.price("A", 1)
		first := n.all(Query{})[0].Cursor
		time.Sleep(time.Hour)
		for _, q := range []Query{{}, {After: Since(began), Geo: "us"}} {
			if again := n.all(q)[0].Cursor; again != first {
				t.Errorf("%+v gives the cursor %s, and the first reader had %s", q, again, first)
			}
		}
	})
}

func TestALargeHintIsReadInPagesWithoutListingTheLogForEach(t *testing.T) {
	inBubble(t, "", func(n *node) {
		var pages []*records.Observation
		for i := range 400 {
			pages = append(pages, n.page(fmt.Sprint(i), `{"price":1}`))
		}
		n.must(n.merge(pages...))
		n.price("last", 1)
		time.Sleep(time.Minute)
		n.tables.hintLists = 0
		if events := n.all(Query{Limit: 10}); len(events) != 401 || n.tables.hintLists > 5*stripes {
			t.Errorf("%d events took %d queries of the log", len(events), n.tables.hintLists)
		}
	})
}

func TestAQueryPicksByTimeTypeAndShard(t *testing.T) {
	inBubble(t, "", func(n *node) {
		n.price("old", 1)
		time.Sleep(time.Hour)
		start := stamp.Now()
		review := n.page("R", `{}`)
		review.Sightings = append(review.Sightings, n.records.Sighting(records.Found{Rule: 1, ID: "R2"}, "/"))
		_, err := n.records.Merge(n.t.Context(), &n.crawl.Shards[1], []*records.Observation{review})
		n.must(err)
		for q, want := range map[Query]int{{}: 3, {After: At(start)}: 2, {Geo: "us"}: 1, {Type: "review"}: 1, {Geo: "de", Pool: "other"}: 0} {
			if got := n.all(q); len(got) != want {
				t.Errorf("%+v: got %q", q, describe(got))
			}
		}
	})
}

func TestAHintWhoseWriterDiedHoldsUpReadersForSecondsAndInventsNothing(t *testing.T) {
	inBubble(t, "", func(n *node) {
		n.price("A", 1)
		n.tables.beforeWrite = func(name table.Name, _ []table.Write) error {
			return map[table.Name]error{table.Records: errCrash}[name]
		}
		lost := n.page("A", `{"price":2}`)
		if n.merge(lost, n.page("B", `{"price":2}`)) == nil {
			t.Fatal("the merge did not fail")
		}
		n.tables.beforeWrite = nil
		n.price("C", 1)
		n.wants(3*time.Second, "new A v1 null>1", "new C v1 null>1")
		// The message is delivered again, and its version is told once.
		n.must(n.merge(lost))
		n.wants(time.Hour, "changed A v2 1>2")
		if at, _ := n.after.parse(); len(at.regions[n.region].stragglers) > 0 {
			t.Errorf("the cursor keeps its straggler: %s", n.after)
		}
	})
}

func TestAVersionThatIsWrittenLongAfterItsHintIsTold(t *testing.T) {
	inBubble(t, "", func(n *node) {
		other := newNode(n.t, n.tables.Store, n.region, "")
		n.tables.beforeWrite = func(name table.Name, _ []table.Write) error {
			if name == table.Records {
				other.price("B", 1)
				other.wants(2*time.Minute, "new B v1 null>1")
			}
			return nil
		}
		n.price("A", 1)
		other.wants(5*time.Minute, "new A v1 null>1")
	})
}

func TestAHintThatIsWrittenAfterItsDateIsWrittenAgain(t *testing.T) {
	inBubble(t, "", func(n *node) {
		other := newNode(n.t, n.tables.Store, n.region, "")
		n.tables.beforeWrite = func(_ table.Name, writes []table.Write) error {
			if isHint(writes) {
				n.tables.beforeWrite = nil
				other.price("B", 1)
				other.wants(time.Minute, "new B v1 null>1")
			}
			return nil
		}
		n.price("A", 1)
		other.wants(2*time.Second, "new A v1 null>1")
		if got := n.all(Query{}); len(got) != 2 {
			t.Errorf("a reader from the start gets %q", describe(got))
		}
	})
}

func TestAMergeThatLosesARaceTellsWhatItWritesInTheEnd(t *testing.T) {
	inBubble(t, "", func(n *node) {
		other := newNode(n.t, n.tables.Store, n.region, "")
		n.price("A", 1)
		earlier := n.page("A", `{"price":2}`)
		n.tables.beforeWrite = func(name table.Name, _ []table.Write) error {
			if name == table.Records {
				n.tables.beforeWrite = nil
				return other.merge(earlier)
			}
			return nil
		}
		n.price("A", 3)
		time.Sleep(time.Second)
		events, _ := n.next()
		if got := slices.Sorted(slices.Values(describe(events))); !slices.Equal(got, []string{"changed A v2 1>2", "changed A v3 2>3", "new A v1 null>1"}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestTheFeedCostsLittleAndNothingForABatchWithNoChange(t *testing.T) {
	inBubble(t, "", func(n *node) {
		batch := func() int {
			var pages []*records.Observation
			for i := range 32 {
				pages = append(pages, n.page(fmt.Sprintf("SKU-%08d", i), `{"price":1}`))
			}
			n.tables.hintUnits = 0
			n.must(n.merge(pages...))
			return n.tables.hintUnits
		}
		if first, second := batch(), batch(); first != 1 || second != 0 {
			t.Errorf("32 new records took %d units, and their revisit %d", first, second)
		}
	})
}

func TestAReaderThatFellBehindIsToldOfTheGapAndOneThatKeptUpIsNot(t *testing.T) {
	for keep, retention := range map[string]time.Duration{"": 30 * day, "history: {keep: 2d}": 2 * day, "history: {keep: 90d}": 30 * day} {
		inBubble(t, keep, func(n *node) {
			behind := newNode(n.t, n.tables.Store, n.region, keep)
			n.price("A", 1)
			behind.wants(time.Second, "new A v1 null>1")
			n.price("A", 2)
			n.wants(retention-time.Hour, "new A v1 null>1", "changed A v2 1>2")
			n.price("A", 3)
			n.wants(day+2*time.Hour, "changed A v3 2>3")
			n.sweep()
			if events, gap := behind.next(); gap == "" || !slices.Equal(describe(events), []string{"changed A v3 2>3"}) {
				t.Errorf("%q: got %q and the gap %q", keep, describe(events), gap)
			}
			n.wants(100 * day)
			n.after = ""
			n.wants(time.Second)
		})
	}
}

func TestWithOutputsAReplacedVersionIsHiddenAndStillTold(t *testing.T) {
	inBubble(t, "history: {keep: 1h}", func(n *node) {
		n.crawl.Outputs = make([]crawl.Output, 1)
		n.price("A", 1)
		n.price("A", 2)
		time.Sleep(29 * day)
		n.sweep()
		n.wants(time.Second, "new A v1 null>1", "changed A v2 1>2")
		if versions, err := n.records.Versions(n.t.Context(), "A"); len(versions) != 1 {
			t.Errorf("get shows %d versions (%v)", len(versions), err)
		}
	})
}

func TestRecordsChangedSinceATimeAreFoundWithoutAScanWhereTheFeedKnowsThemAll(t *testing.T) {
	inBubble(t, "", func(n *node) {
		beforeFeed := stamp.Now()
		newNode(n.t, n.tables.Store, n.region, "").asRelease().price("A", 1)
		time.Sleep(time.Hour)
		n.price("B", 1)
		n.price("C", 1)
		time.Sleep(time.Second)
		since := stamp.Now()
		n.price("C", 2)
		n.price("C", 3)
		for since, want := range map[stamp.Time]string{beforeFeed: "A1 B1 C3 scans=1", since: "C3 scans=0"} {
			got := ""
			n.tables.scans = 0
			n.must(n.EachRecord(n.t.Context(), records.Filter{Since: since}, func(r shared.Record) error {
				got += fmt.Sprint(r.ID, r.Version, " ")
				return nil
			}))
			got += fmt.Sprint("scans=", min(n.tables.scans, 1))
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}

func TestDeletingAShardLeavesTheOthersEvents(t *testing.T) {
	inBubble(t, "", func(n *node) {
		n.price("A", 1)
		_, err := n.records.Merge(n.t.Context(), &n.crawl.Shards[1], []*records.Observation{n.page("B", `{"price":1}`)})
		n.must(err)
		n.must(n.Delete(n.t.Context(), func(geo, _ string) bool { return geo == "us" }, false))
		n.wants(time.Second, "new B v1 null>1")
		n.must(n.Delete(n.t.Context(), func(_, _ string) bool { return true }, true))
		if coverage, err := n.Coverage(n.t.Context()); len(n.all(Query{})) > 0 || coverage.Began != 0 {
			t.Errorf("something is left: %+v (%v)", coverage, err)
		}
	})
}
