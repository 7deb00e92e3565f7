package records

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"trawl/internal/port/table"
)

func TestOnlyAChangeMakesAVersion(t *testing.T) {
	f := newFixture(t, oneRule)
	first := f.seen(1, "/p/1", 0, `{"name":"A & B","price":12.50}`)
	f.store(first, first, f.again(2, first, Unchanged))
	f.wants(`live v1 {"sku":"A1","name":"A & B","price":12.50}`)
	f.wantsLastSeen(2)
	f.store(f.seen(3, "/p/1", 0, `{"name":"A \u0026 B","price":12.5}`))
	if r := f.current(); r.Version != 1 || r.LastChanged != r.FirstSeen {
		t.Errorf("another spelling of the same values gave %+v", r)
	}
	f.store(f.seen(4, "/p/1", 0, `{"name":"A & B","price":125}`))
	f.wants(`live v2 {"sku":"A1","name":"A & B","price":125}`)
}

func TestLateResultDoesNotReplaceNewerRecord(t *testing.T) {
	f := newFixture(t, oneRule)
	late := f.seen(1, "/p/1", 0, `{"price":1}`)
	f.store(f.seen(5, "/p/1", 0, `{"price":2}`), late, f.again(3, late, Vanished))
	f.wants(`live v1 {"sku":"A1","price":2}`)
	f.wantsLastSeen(5)
}

func TestOrderBatchingAndRepeatsDoNotChangeTheOutcome(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		f := newFixture(t, twoRules)
		var pages []*Observation
		for i := range 2 + random.IntN(6) {
			// Few distinct times, so that pages tie.
			rule := random.IntN(2)
			fields := fmt.Sprintf(`{"price":%d,"%s":%d}`, random.IntN(3), []string{"rank", "name"}[rule], random.IntN(3))
			pages = append(pages, f.seen(1+random.IntN(4), fmt.Sprint([]string{"/list/", "/p/"}[rule], i), rule, fields))
		}
		f.batch(pages...)
		want := f.current()

		shuffled := newFixture(t, twoRules)
		pages = append(pages, pages[:random.IntN(len(pages))]...)
		random.Shuffle(len(pages), func(i, j int) { pages[i], pages[j] = pages[j], pages[i] })
		for batch := range slices.Chunk(pages, 1+random.IntN(3)) {
			shuffled.batch(batch...)
		}
		if got := shuffled.current(); string(got.Fields) != string(want.Fields) || got.LastSeen != want.LastSeen || got.URL != want.URL {
			t.Fatalf("seed %d: got %s of %s, want %s of %s", seed, got.Fields, got.URL, want.Fields, want.URL)
		}
		if versions := shuffled.all(Filter{History: true}); len(versions) != shuffled.current().Version {
			t.Fatalf("seed %d: %d versions are kept of %d", seed, len(versions), shuffled.current().Version)
		}
	}
}

func TestAnExpectedFieldKeepsItsValueAndAnOptionalOneGoes(t *testing.T) {
	f := newFixture(t, oneRule)
	f.store(f.seen(1, "/p/1", 0, `{"name":"Mug","price":5,"note":"sale"}`), f.seen(2, "/p/1", 0, `{"name":"Mug"}`))
	f.wants(`live v2 {"sku":"A1","name":"Mug","price":5}`)
}

func TestAFieldThatOneRuleExpectsSurvivesAnotherRulesMiss(t *testing.T) {
	f := newFixture(t, strings.Replace(twoRules, "name: h1}", "name: h1}, expect: {price: 90%}", 1))
	f.store(f.seen(1, "/p/1", 1, `{"name":"Mug","price":5}`), f.seen(2, "/p/1", 1, `{"name":"Mug"}`), f.seen(3, "/list", 0, `{"rank":1}`))
	f.wants(`live v2 {"sku":"A1","price":5,"rank":1,"name":"Mug"}`)
}

func TestASightingWithNothingButItsIDChangesNothing(t *testing.T) {
	for _, fields := range []string{`{"name":"Mug"}`, `{"price":5}`} {
		f := newFixture(t, oneRule)
		empty := f.seen(2, "/p/1", 0, `{}`)
		f.store(f.seen(1, "/p/1", 0, fields), empty)
		f.wants(`live v1 {"sku":"A1",` + fields[1:])
		f.wantsLastSeen(1)
		if f.intact(empty) {
			t.Error("a 304 of the broken page would be trusted")
		}
	}
}

func TestRulesOfOneTypeMergeAndTheLaterWins(t *testing.T) {
	f := newFixture(t, twoRules)
	f.store(f.seen(1, "/p/1", 1, `{"name":"Mug","price":5}`), f.seen(2, "/list", 0, `{"price":4,"rank":1}`))
	f.wants(`live v2 {"sku":"A1","price":5,"rank":1,"name":"Mug"}`)
	f.store(f.seen(3, "/p/1", 1, `{"name":"Mug","price":5}`), f.seen(4, "/list", 0, `{"price":3,"rank":1}`))
	f.wants(`live v2 {"sku":"A1","price":5,"rank":1,"name":"Mug"}`)
}

func TestAnEarlierRuleTakesOverAFieldThatTheLaterDrops(t *testing.T) {
	f := newFixture(t, twoRules)
	listing := f.seen(1, "/list", 0, `{"price":4}`)
	f.store(listing, f.seen(2, "/p/1", 1, `{"name":"Mug","price":5}`), f.seen(3, "/p/1", 1, `{"name":"Mug"}`))
	if f.intact(listing) {
		t.Fatal("a 304 of the listing would keep the dropped price for ever")
	}
	f.store(f.seen(4, "/list", 0, `{"price":4}`))
	f.wants(`live v3 {"sku":"A1","price":4,"name":"Mug"}`)
}

func TestARecordsURLIsItsOwnPagesWhateverTheRulesOrder(t *testing.T) {
	f := newFixture(t, `records: [{type: product, id: sku, fields: {sku: .sku}}, {type: product, each: li, id: sku, fields: {sku: .sku}}]`)
	f.store(f.seen(1, "/list", 1, `{}`), f.seen(2, "/p/1", 0, `{}`), f.seen(3, "/list", 1, `{}`))
	if got := f.current().URL; got != "https://shop.example/p/1" {
		t.Errorf("got %s", got)
	}
}

func TestA304VouchesOnlyForWhatTheRecordHolds(t *testing.T) {
	f := newFixture(t, oneRule)
	a, b := f.seen(1, "/a", 0, `{"price":1}`), f.seen(2, "/b", 0, `{"price":2}`)
	f.store(a, b, f.again(3, a, Unchanged))
	f.wantsLastSeen(2)
	if f.intact(a) || !f.intact(b) {
		t.Errorf("intact: a %v, b %v", f.intact(a), f.intact(b))
	}
}

func TestTwoPagesThatDisagreeDoNotTakeTurnsWithinABatch(t *testing.T) {
	f := newFixture(t, oneRule)
	b := f.seen(2, "/b", 0, `{"price":2}`)
	f.batch(f.seen(1, "/a", 0, `{"price":1}`), b)
	f.batch(f.seen(3, "/a", 0, `{"price":1}`), f.again(4, b, Unchanged))
	f.wants(`live v1 {"sku":"A1","price":2}`)
	f.wantsLastSeen(4)
}

func TestAReplayRestoresAFieldAndLeavesLastSeen(t *testing.T) {
	f := newFixture(t, oneRule)
	f.store(f.seen(1, "/p/1", 0, `{"name":"Mug"}`))
	replay := f.seen(1, "/p/1", 0, `{"name":"Mug","price":5}`)
	replay.Replay = true
	f.store(replay, replay)
	f.wants(`live v2 {"sku":"A1","name":"Mug","price":5}`)
	f.wantsLastSeen(1)
	f.store(f.seen(2, "/p/1", 0, `{"name":"Mug","price":6}`), replay)
	f.wants(`live v3 {"sku":"A1","name":"Mug","price":6}`)
}

func TestARecordThatWouldNotFitIsReportedAndLeftAsItWas(t *testing.T) {
	f := newFixture(t, oneRule)
	f.store(f.seen(1, "/p/1", 0, `{"name":"Mug"}`))
	huge := f.seen(2, "/p/1", 0, `{"name":"`+strings.Repeat("x", table.MaxItemSize)+`"}`)
	if !slices.Equal(f.batch(huge)[huge], []string{"record size limit"}) {
		t.Error("the page was not reported")
	}
	f.wants(`live v1 {"sku":"A1","name":"Mug"}`)
}
