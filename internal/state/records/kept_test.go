package records

import (
	"testing"

	"trawl/internal/port/stamp"
)

// wantsKept checks since when each version of A1 has had a kept price. Zero is an observed one.
func (f *fixture) wantsKept(t *testing.T, want ...int) {
	t.Helper()
	versions, err := f.Versions(t.Context(), "A1")
	f.must(err)
	kept, err := f.Kept(t.Context(), versions)
	f.must(err)
	if len(kept) != len(want) {
		t.Fatalf("%d versions, want %d", len(kept), len(want))
	}
	for i, since := range want {
		if got := max(0, kept[i]["price"]-f.start); got != stamp.Time(since) {
			t.Errorf("version %d has kept its price since %d, want %d", i+1, got, since)
		}
	}
}

func TestValueKeptUnderExpectSaysSinceWhen(t *testing.T) {
	f := newFixture(t, oneRule)
	f.store(f.seen(1, "/p/1", 0, `{"name":"Mug","price":5}`))
	f.wantsKept(t, 0)
	f.store(f.seen(2, "/p/1", 0, `{"name":"Mug"}`), f.seen(3, "/p/1", 0, `{"name":"Mug"}`))
	f.wantsKept(t, 2)
	f.store(f.seen(4, "/p/1", 0, `{"name":"Cup"}`))
	f.wantsKept(t, 2, 2)
	f.store(f.seen(5, "/p/1", 0, `{"name":"Cup","price":6}`))
	f.wantsKept(t, 2, 2, 0)
}

func TestValueThatAnotherRuleGivesIsNotKept(t *testing.T) {
	f := newFixture(t, twoRules)
	f.store(f.seen(1, "/list", 0, `{"price":5,"rank":1}`), f.seen(2, "/p/1", 1, `{"name":"Mug"}`))
	f.wantsKept(t, 0, 0)
}
