package budget

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/dynamo"
	"trawl/internal/port/table/memory"
	"trawl/internal/testing/emulator"
)

type note struct{ Text string }

func put(ctx context.Context, store table.Store, sk string, size int) error {
	row := &table.Row[note]{Key: table.Key{PK: "c#x", SK: sk}, Value: note{strings.Repeat("x", size)}}
	_, err := table.Of[note]{Store: store, Table: table.Records}.Put(ctx, row)
	return err
}

// fill writes new items until the meter refuses one.
func fill(ctx context.Context, m *Meter) (n int) {
	for put(ctx, m, table.NewID(), 0) == nil {
		n++
	}
	return n
}

func counted(t *testing.T, store table.Store) (units int64) {
	counters, err := Counters(t.Context(), store, "c", "")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range counters {
		units += c.Writes
	}
	return units
}

// The retry bug: code above the meter that never stops writing, and ignores every error.
func TestEndlessLoopsStopAtTheBudgetAsCountedOnTheWire(t *testing.T) {
	const share = 500
	bugs := map[string]func(store table.Store, i int){
		"new items":                func(store table.Store, _ int) { _ = put(t.Context(), store, table.NewID(), 0) },
		"large items":              func(store table.Store, _ int) { _ = put(t.Context(), store, table.NewID(), 20_000) },
		"refused writes":           func(store table.Store, _ int) { _ = put(t.Context(), store, "same", 0) },
		"refused by a large item":  func(store table.Store, i int) { _ = put(t.Context(), store, "large", 8000*(1-min(i, 1))) },
		"writes marked as closing": func(store table.Store, _ int) { _ = put(Closing(t.Context()), store, table.NewID(), 0) },
		"a lane that keeps moving": func(store table.Store, _ int) {
			_, _ = table.Of[moving]{Store: store, Table: table.Frontier}.Update(t.Context(), table.Key{PK: "c#x", SK: "lane"},
				func(*table.Row[moving]) (bool, error) { return true, nil })
		},
	}
	endpoint := emulator.Dynalite(t)
	if _, err := dynamo.New(emulator.Config(endpoint, "us-east-1"), "trawl").CreateTables(t.Context()); err != nil {
		t.Fatal(err)
	}
	wire := emulator.NewWire(t, endpoint)
	for name, bug := range bugs {
		wire.Reset()
		var workers sync.WaitGroup
		for range 3 {
			meter := New(dynamo.New(emulator.Config(wire.URL, "us-east-1"), "trawl"), Config{Crawl: name, Region: "r", Share: share})
			workers.Go(func() {
				for i, refused := 0, 0; refused < 50; i++ {
					bug(table.Retrying{Store: meter}, i)
					if left, _ := meter.Remaining(t.Context()); left < 25 {
						refused++
					}
				}
			})
		}
		workers.Wait()
		if billed := wire.Writes(); billed > share || billed < share/2 {
			t.Errorf("%s: %d units on the wire, with a budget of %d", name, billed, share)
		}
	}
}

type moving struct{}

func (*moving) Index(table.Key) (stripe, slot string) { return "s", table.NewID() }

func TestTheBudgetRenewsAtMidnightAndBlocksDoNotCarryOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(memory.New(), Config{Crawl: "c", Region: "r", Share: 400})
		full := fill(t.Context(), m)
		time.Sleep(23 * time.Hour)
		if n := fill(t.Context(), m); n != 0 || full < 200 {
			t.Fatalf("wrote %d, and %d more on the same day", full, n)
		}
		time.Sleep(2 * time.Hour)
		if err := put(t.Context(), m, "leaves most of a block", 0); err != nil {
			t.Fatal(err)
		}
		time.Sleep(24 * time.Hour)
		if n := fill(t.Context(), m); n != full {
			t.Errorf("wrote %d on the third day, and %d on the first", n, full)
		}
	})
}

func TestEveryReplicaIsPaidFor(t *testing.T) {
	one := fill(t.Context(), New(memory.New(), Config{Crawl: "c", Region: "r", Share: 9000}))
	three := fill(t.Context(), New(memory.New(), Config{Crawl: "c", Region: "r", Share: 9000, Replicas: 3}))
	if three > one/3 || three < one/4 {
		t.Errorf("%d writes with one replica, %d with three", one, three)
	}
}

// flaky answers writes of records with an error.
type flaky struct {
	table.Store
	err error
}

func (f flaky) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	if name == table.Records {
		return table.Refuse(writes, f.err)
	}
	return f.Store.Write(ctx, name, writes)
}

func TestThrottledAttemptsAreRefundedAndUnconfirmedOnesAreNot(t *testing.T) {
	for err, wantSpent := range map[error]bool{table.ErrThrottled: false, table.ErrUnknown: true} {
		m := New(flaky{memory.New(), err}, Config{Crawl: "c", Region: "r", Share: 200})
		var last error
		for range 300 {
			last = put(t.Context(), m, "a", 0)
		}
		if errors.Is(last, ErrSpent) != wantSpent {
			t.Errorf("after 300 times %q: %v", err, last)
		}
	}
}

func TestLeasesCanBeGivenBackAtTheCeiling(t *testing.T) {
	m := New(memory.New(), Config{Crawl: "c", Region: "r", Share: 1500})
	fill(t.Context(), m)
	if n := fill(Closing(t.Context()), m); n < 20 {
		t.Errorf("only %d closing writes", n)
	}
}

func TestWhatIsKeptForGivingBackLeasesServesSeveralWorkers(t *testing.T) {
	store, config := memory.New(), Config{Crawl: "c", Region: "r", Share: 1500}
	fill(t.Context(), New(store, config))
	for worker := range 10 {
		m := New(store, config)
		if err := put(Closing(t.Context()), m, table.NewID(), 0); err != nil {
			t.Fatalf("worker %d: %v", worker, err)
		}
		fill(t.Context(), m)
	}
}

func TestAWorkerSoonSeesThatAnotherHasSpentTheLastUnits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, config := memory.New(), Config{Crawl: "c", Region: "r", Share: 900}
		claim := New(store, config)
		before, _ := claim.Remaining(t.Context())
		fill(t.Context(), New(store, config))
		time.Sleep(100 * time.Millisecond)
		if after, err := claim.Remaining(t.Context()); err != nil || before < 800 || after > 1 {
			t.Errorf("%d units were left, and then %d: %v", before, after, err)
		}
	})
}

func TestAnOperatorHasASmallAllowanceBeyondTheBudget(t *testing.T) {
	store := memory.New()
	fill(t.Context(), New(store, Config{Crawl: "c", Region: "r", Share: 300}))
	if n := fill(t.Context(), New(store, Config{Crawl: "c", Region: "r", Share: 300, Allowance: 100})); n < 30 || n > 100 {
		t.Errorf("%d writes on an allowance of 100", n)
	}
}

func TestCloseLeavesTheCounterAtWhatWasWritten(t *testing.T) {
	store := memory.New()
	m := New(store, Config{Crawl: "c", Region: "r", Share: Unlimited})
	for i := range 10 {
		if err := put(t.Context(), m, fmt.Sprint(i), 0); err != nil {
			t.Fatal(err)
		}
	}
	m.Count(Usage{Pages: 7})
	if before := counted(t, store); m.Close(t.Context()) != nil || before <= 12 || counted(t, store) != 12 {
		t.Errorf("%d reserved and %d after Close, want ten writes and the counter's two", before, counted(t, store))
	}
	if counters, _ := Counters(t.Context(), store, "c", stamp.Now().Day()); counters[0].Pages != 7 {
		t.Errorf("usage: %+v", counters)
	}
}

// contested loses the race for its next few writes.
type contested struct {
	table.Store
	losses int
}

func (c *contested) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	if c.losses > 0 {
		c.losses--
		return table.Refuse(writes, table.ErrConflict)
	}
	return c.Store.Write(ctx, name, writes)
}

func TestBlocksThatRacesEnlargedStartSmallAgainTheNextDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &contested{memory.New(), 8}
		m := New(store, Config{Crawl: "c", Region: "r", Share: 1_000_000})
		_ = put(t.Context(), m, "a", 0)
		first := counted(t, store)
		time.Sleep(24 * time.Hour)
		_ = put(t.Context(), m, "b", 0)
		if second := counted(t, store) - first; first < 1000 || second == 0 || second > 2*minBlock {
			t.Errorf("one write reserved %d units after the races, and %d the next day", first, second)
		}
	})
}

// A Lambda environment is frozen with whatever is left of its block.
func TestIdleWorkersLeaveMostOfASmallBudgetToABusyOne(t *testing.T) {
	tables, config := memory.New(), Config{Crawl: "c", Region: "r", Share: 140}
	for range 4 {
		if err := put(t.Context(), New(tables, config), table.NewID(), 0); err != nil {
			t.Fatal(err)
		}
	}
	alone := fill(t.Context(), New(memory.New(), config))
	if n := fill(t.Context(), New(tables, config)); n < alone/2 {
		t.Errorf("wrote %d beside four idle workers, and %d alone", n, alone)
	}
}
