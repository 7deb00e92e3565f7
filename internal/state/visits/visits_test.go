package visits

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
)

const shard = "de#default"

// store puts visits into their seats, and returns the item of the last one's group.
func store(t *testing.T, tables table.Store, visits map[Seat]Visit) (stored table.Item) {
	t.Helper()
	book := New(tables, "shop")
	for seat, visit := range visits {
		err := book.Update(t.Context(), shard, []Seat{seat}, func(g *Group, _ Seat) bool {
			g.Visits[seat.ID] = visit
			return true
		})
		if err != nil {
			t.Fatal(err)
		}
		items, _ := tables.Get(t.Context(), table.Control, []table.Key{book.key(shard, seat.Group)})
		stored = items[0]
	}
	return stored
}

func TestAFullGroupKeepsEveryMillisecondInTwoWriteUnits(t *testing.T) {
	random, now, group := rand.New(rand.NewPCG(1, 1)), stamp.Now(), table.NewID()
	visits := map[Seat]Visit{}
	for range GroupSize {
		at := now + stamp.Time(random.IntN(45_000))
		visits[NewSeat(group)] = Visit{
			At: at, Revision: random.IntN(5), Due: now.Add(24 * time.Hour), Checked: at.Add(-time.Duration(random.IntN(8)) * 24 * time.Hour),
			Period: 24 * time.Hour, Status: 304, Uses: random.IntN(9),
		}
	}
	tables := memory.New()
	if units := table.WriteUnits(store(t, tables, visits).Size()); units > 2 {
		t.Errorf("the group takes %d write units", units)
	}
	seats, absent := New(tables, "shop").Reader(), NewSeat(group)
	seats.Want(shard, absent)
	if err := seats.Load(t.Context()); err != nil || seats.Entry(absent).Exists() {
		t.Fatalf("a seat that was never stored has %+v, %v", seats.Entry(absent), err)
	}
	for seat, want := range visits {
		if got := seats.Entry(seat); got.Visit != want || got.Seats != GroupSize {
			t.Errorf("%s holds %+v, not %+v", seat, got, want)
		}
	}
}

func TestAGroupExpiresOnlyIfItHoldsNoVisit(t *testing.T) {
	tables, now := memory.New(), stamp.Now()
	unused := store(t, tables, map[Seat]Visit{NewSeat("a"): {Due: now}})
	if unused.Expires != now.Add(keepUnused).Std().Unix() {
		t.Errorf("a group without a visit expires at %d", unused.Expires)
	}
	yearAgo := now.Add(-365 * 24 * time.Hour)
	if used := store(t, tables, map[Seat]Visit{NewSeat("a"): {At: yearAgo, Due: yearAgo}}); used.Expires != 0 {
		t.Errorf("a group on which records depend expires at %d", used.Expires)
	}
}

func TestADamagedGroupIsAnError(t *testing.T) {
	tables, seat := memory.New(), NewSeat("a")
	it := store(t, tables, map[Seat]Visit{seat: {At: stamp.Now()}})
	it.Body = []byte(`{"format":1,"visits":"AAAA"}`)
	tables.Set(table.Control, it)
	seats := New(tables, "shop").Reader()
	seats.Want(shard, seat)
	if err := seats.Load(t.Context()); err == nil || !strings.Contains(err.Error(), it.PK) {
		t.Errorf("reading it gave %v", err)
	}
}
