package changes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table/memory"
	"trawl/internal/state"
	"trawl/internal/state/feed"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/shared"
)

// shop stores random prices, in bursts with long and short pauses between them.
type shop struct {
	*state.State
	t       *testing.T
	random  *rand.Rand
	journal *Journal
}

func newShop(t *testing.T, seed uint64) *shop {
	c, err := new(crawlfile.Loader).Parse("shop.yaml", []byte(`name: shop
seeds: [https://shop.example/]
shards: [{geo: us}, {geo: de}]
records: [{type: product, id: sku, fields: {sku: .sku, price: .price}}]`))
	s := &shop{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	s.must(err)
	s.State = state.New(c, state.Ports{Tables: memory.New(), Region: regions.Local, Replicas: 1})
	s.journal = NewJournal(s.Feed)
	return s
}

func (s *shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) burst(merges int) {
	pause := []time.Duration{time.Millisecond, 50 * time.Millisecond, time.Minute}[s.random.IntN(3)]
	for range merges {
		time.Sleep(pause)
		page := &records.Observation{URL: fmt.Sprintf("https://shop%d.example/", s.random.IntN(3)), At: stamp.Now()}
		for _, id := range s.random.Perm(30)[:1+s.random.IntN(3)] {
			found := records.Found{ID: fmt.Sprint(id), Items: 3, Fields: map[string]json.RawMessage{"price": fmt.Append(nil, 1+s.random.IntN(1e6))}}
			page.Sightings = append(page.Sightings, s.Records.Sighting(found, "/"))
		}
		_, err := s.Records.Merge(s.t.Context(), &s.Crawl.Shards[s.random.IntN(2)], []*records.Observation{page})
		s.must(err)
	}
}

// told returns the events that `trawl changes` lists.
func (s *shop) told(f Filter) (events []shared.Event) {
	s.must(s.Feed.Each(s.t.Context(), feed.Query{}, func(page feed.Page) error {
		events = append(events, slices.DeleteFunc(page.Events, func(e shared.Event) bool { return !f.Selects(&e) })...)
		return nil
	}))
	return events
}

// listed pages through the journal with no time to spare, and looks through few events for each page.
func (s *shop) listed(f Filter) (events []shared.Event) {
	for from := (Place{}); ; {
		page, err := s.journal.Latest(s.t.Context(), f, from, 40, Effort{Events: 150})
		s.must(err)
		if page.Unfinished {
			continue
		}
		events = append(events, page.Events...)
		from, _ = ParsePlace(page.Next.String())
		if from == (Place{}) {
			return events
		}
	}
}

func ids(events []shared.Event) (list []string) {
	for _, e := range events {
		list = append(list, e.ID)
	}
	slices.Sort(list)
	return list
}

func TestJournalListsWhatTheFeedTells(t *testing.T) {
	for seed := range uint64(3) {
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t, seed)
			// The largest burst is more than a refresh takes in, and the last pause lets the first bursts expire.
			for i, merges := range []int{1, 120, 3, 420, 10} {
				time.Sleep([]time.Duration{0, time.Hour, 9 * 24 * time.Hour, time.Second, 25 * 24 * time.Hour}[i])
				s.burst(merges)
				f := []Filter{{}, {Geo: "de", Kind: shared.Changed}, {Since: stamp.Now().Add(-time.Hour)}, {Host: "shop1.example"}, {}}[i]
				if got, want := ids(s.listed(f)), ids(s.told(f)); len(want) == 0 || !slices.Equal(got, want) {
					t.Fatalf("seed %d, burst %d: the journal lists %d events, and the feed tells %d", seed, i, len(got), len(want))
				}
			}
		})
	}
}

func TestMovesAreTheLargestOfAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, 1)
		s.burst(150)
		var falls []float64
		for _, e := range s.told(Filter{}) {
			if p, ok := Percent(e.Changes, "price"); ok && p < 0 {
				falls = append(falls, p)
			}
		}
		slices.Sort(falls)
		moves, err := s.journal.Moves(t.Context(), Filter{}, "", 3, Effort{Events: 1e6, Until: time.Now().Add(time.Hour)})
		s.must(err)
		var got []float64
		for _, e := range moves.Falls {
			p, _ := Percent(e.Changes, "price")
			got = append(got, p)
		}
		if !slices.Equal(got, falls[:3]) || moves.Fell != len(falls) || moves.To != 0 {
			t.Errorf("got %v of %d back to %v, want %v of %d", got, moves.Fell, moves.To, falls[:3], len(falls))
		}
		moves, err = s.journal.Moves(t.Context(), Filter{}, "", 3, Effort{Events: 50})
		if err != nil || moves.To == 0 || moves.Fell >= len(falls) {
			t.Errorf("with little effort: %d falls back to %q, %v", moves.Fell, moves.To, err)
		}
	})
}

func TestJournalForgetsADeletedShard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, 1)
		s.burst(20)
		s.listed(Filter{})
		s.must(s.Feed.Delete(t.Context(), func(geo, _ string) bool { return geo == "de" }, false))
		if got, want := ids(s.listed(Filter{})), ids(s.told(Filter{Geo: "us"})); len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%d events, want the %d of us", len(got), len(want))
		}
	})
}
