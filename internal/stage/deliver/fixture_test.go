package deliver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state"
	"trawl/internal/state/outputs"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/shared"
)

// shop is a crawl whose records a test writes by hand, with receivers that remember what they took.
type shop struct {
	t      *testing.T
	tables table.Store
	stage  *Stage
	// answer, if set, decides what becomes of each request.
	answer func(ctx context.Context, output string, events []shared.Event) error

	mu        sync.Mutex
	events    map[string][]shared.Event
	requests  map[string][]time.Time
	posts     []string
	refreshed []shared.Record
}

func newShop(t *testing.T, outputs string) *shop {
	s := &shop{t: t, tables: memory.New(), events: map[string][]shared.Event{}, requests: map[string][]time.Time{}}
	s.edit(outputs)
	return s
}

// edit starts a new process, with this text after "outputs: " in its crawl file.
func (s *shop) edit(outputs string) {
	c, err := new(crawlfile.Loader).Parse("shop.yaml", []byte(`name: shop
seeds: [https://shop.example/]
shards: [{geo: us}, {geo: de}]
records: [{type: product, id: sku, fields: {sku: .sku, name: h1, price: {css: .price, type: decimal}}}]
outputs: `+outputs))
	s.must(err)
	s.stage = &Stage{State: state.New(c, state.Ports{Tables: s.tables, Region: regions.Local, Replicas: 1}), Sinks: s, Warn: func(string) {}}
}

func (s *shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// store merges products from to to-1 into a shard, at one price.
func (s *shop) store(shard, from, to int, price string) error {
	time.Sleep(time.Millisecond)
	page := &records.Observation{Requested: "https://shop.example/", URL: "https://shop.example/", At: stamp.Now()}
	for i := from; i < to; i++ {
		found := records.Found{ID: fmt.Sprint("S", i), Items: 1, Fields: map[string]json.RawMessage{"price": json.RawMessage(price)}}
		page.Sightings = append(page.Sightings, s.stage.State.Records.Sighting(found, "/"))
	}
	_, err := s.stage.State.Records.Merge(s.t.Context(), &s.stage.State.Crawl.Shards[shard], []*records.Observation{page})
	time.Sleep(time.Millisecond)
	return err
}

func (s *shop) sell(from, to int, price string) { s.must(s.store(0, from, to, price)) }

func (s *shop) drain() { s.must(s.stage.Drain(s.t.Context(), s.stage.State.Crawl.Outputs)) }

// tickFor ticks each minute, as the deployment does, and returns the last tick's verdict.
func (s *shop) tickFor(d time.Duration) (well bool) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		next := time.Now().Add(time.Minute)
		var err error
		well, err = s.stage.Tick(s.t.Context())
		s.must(err)
		if time.Until(next) < 10*time.Second {
			s.t.Fatalf("a tick took %s, which nears the function's timeout", time.Minute-time.Until(next))
		}
		time.Sleep(time.Until(next))
	}
	return well
}

func (s *shop) status(output int) outputs.Status {
	status, err := s.stage.State.Outputs.Status(s.t.Context(), &s.stage.State.Crawl.Outputs[output])
	s.must(err)
	return status
}

// got describes what an output has taken, in order.
func (s *shop) got(output string) (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.events[output] {
		lines = append(lines, fmt.Sprintf("%s %s v%d", e.Kind, e.Record.ID, e.Record.Version))
	}
	return lines
}

func (s *shop) expect(output string, want ...string) {
	s.t.Helper()
	if got := s.got(output); !slices.Equal(got, want) {
		s.t.Errorf("%s got %q, want %q", output, got, want)
	}
}

func (s *shop) expectCount(output string, want int) {
	s.t.Helper()
	if got := len(s.got(output)); got != want {
		s.t.Errorf("%s got %d events, want %d", output, got, want)
	}
}

func (s *shop) Send(ctx context.Context, o *crawl.Output, events []shared.Event) (Receipt, error) {
	if o.Kind == crawl.Webhook {
		events = events[:min(len(events), 100)]
	}
	s.mu.Lock()
	s.requests[o.Name] = append(s.requests[o.Name], time.Now())
	s.mu.Unlock()
	if s.answer != nil {
		if err := s.answer(ctx, o.Name, events); err != nil {
			return Receipt{}, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events[o.Name] = append(s.events[o.Name], events...)
	return Receipt{Taken: len(events)}, nil
}

func (s *shop) Post(_ context.Context, _ *crawl.Output, text string) error {
	s.posts = append(s.posts, text)
	return nil
}

func (s *shop) Refresh(_ context.Context, _ *crawl.Output, seen []shared.Record) error {
	s.refreshed = append(s.refreshed, seen...)
	return nil
}
