package feed

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
)

// live lets time pass, in which each worker beats and catches up once a minute.
func live(d time.Duration, nodes ...*node) {
	for range d / time.Minute {
		time.Sleep(time.Minute)
		for _, n := range nodes {
			n.must(n.control.Tick(n.t.Context(), ""))
			view, err := n.control.View(n.t.Context())
			n.must(err)
			_, err = n.CatchUp(n.t.Context(), view)
			n.must(err)
		}
	}
}

func TestAnotherRegionsLatestEventsAreListedAtOnceAndTheirCursorsSkipNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tables := memory.New()
		writer, reader := newNode(t, tables, east, ""), newNode(t, tables, west, "")
		writer.price("A", 1)
		time.Sleep(time.Second)
		events := reader.all(Query{})
		if len(events) != 1 {
			t.Fatalf("got %q", describe(events))
		}
		// An earlier hint may still be on its way, so the cursor stays before the event.
		reader.after = Cursor(events[0].Cursor)
		reader.wants(5*time.Minute, "new A v1 null>1")
	})
}

func TestVersionsOfALostRegionThatCameWithoutTheirHintsAreToldOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tables := memory.New()
		lost, standby := newNode(t, tables, east, ""), newNode(t, tables, west, "")
		late := lost.page("L", `{"price":1}`)
		live(time.Hour, lost, standby)
		lost.price("A", 1)
		lost.price("A", 2)
		lost.must(lost.merge(late))
		lost.must(lost.Delete(t.Context(), func(_, _ string) bool { return true }, false))
		// The repair comes again for as long as the region stays lost.
		live(4*time.Hour, standby)
		standby.price("A", 3)
		standby.wants(5*time.Second, "new A v1 null>1", "changed A v2 1>2", "new L v1 null>1", "changed A v3 2>3")
	})
}

func TestAnOldVersionIsToldThoughItsSuccessorReplicatesBeforeItsHistory(t *testing.T) {
	for _, first := range []string{east, west} {
		synctest.Test(t, func(t *testing.T) {
			tables := memory.New()
			writer, reader := newNode(t, tables, east, ""), newNode(t, tables, west, "")
			newNode(t, tables, first, "").price("A", 1)
			time.Sleep(time.Hour)
			var onItsWay []table.Write
			writer.records = records.New(parkedHistory{tables, &onItsWay}, writer.crawl, east)
			writer.records.Feed = writer.Feed
			writer.price("A", 2)
			reader.wants(20 * time.Second)
			reader.must(errors.Join(tables.Write(t.Context(), table.History, onItsWay)...))
			reader.wants(10*time.Minute, "new A v1 null>1", "changed A v2 1>2")
		})
	}
}

// parkedHistory holds back the writes to the history table, as slow replication does.
type parkedHistory struct {
	table.Store
	parked *[]table.Write
}

func (p parkedHistory) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	if name != table.History {
		return p.Store.Write(ctx, name, writes)
	}
	*p.parked = append(*p.parked, writes...)
	return make([]error, len(writes))
}

func TestWhatARegionStoredBeforeItsUpgradeIsToldAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tables := memory.New()
		old, upgraded := newNode(t, tables, east, "").asRelease(), newNode(t, tables, west, "")
		old.price("before", 1)
		beat := &table.Row[regions.Heartbeat]{Key: table.Key{PK: "test", SK: "heartbeat#" + east}, Value: regions.Heartbeat{At: stamp.Now(), Home: east}}
		_, err := table.Of[regions.Heartbeat]{Store: tables, Table: table.Control}.Put(t.Context(), beat)
		old.must(err)
		time.Sleep(time.Second)
		upgraded.price("B", 1)
		old.price("A", 1)
		if coverage, err := upgraded.Coverage(t.Context()); !slices.Equal(coverage.Silent, []string{east}) {
			t.Errorf("got %+v (%v)", coverage, err)
		}
		live(10*time.Minute, newNode(t, tables, east, ""), upgraded)
		upgraded.wants(time.Second, "new B v1 null>1", "new A v1 null>1")
	})
}
