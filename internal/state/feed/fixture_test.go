package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/internal/state/records"
	"trawl/internal/state/regions"
	"trawl/shared"
)

const (
	day        = 24 * time.Hour
	east, west = "us-east-1", "us-west-2"
)

var errCrash = errors.New("the writer died")

// watched is a set of tables that counts its use, and lets a test step in before each write.
type watched struct {
	table.Store
	beforeWrite func(table.Name, []table.Write) error
	scans       int
	hintLists   int
	hintUnits   int
}

func (w *watched) Write(ctx context.Context, name table.Name, writes []table.Write) []error {
	if w.beforeWrite != nil {
		if err := w.beforeWrite(name, writes); err != nil {
			return table.Refuse(writes, err)
		}
	}
	if isHint(writes) {
		w.hintUnits += writes[0].Units()
	}
	return w.Store.Write(ctx, name, writes)
}

func (w *watched) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	w.scans++
	return w.Store.Scan(ctx, name, prefix, after)
}

func (w *watched) Range(ctx context.Context, name table.Name, r table.Range) ([]table.Item, error) {
	if name == table.History {
		w.hintLists++
	}
	return w.Store.Range(ctx, name, r)
}

func isHint(writes []table.Write) bool { return strings.HasPrefix(writes[0].PK, "test$feed#") }

// node is a worker of one region.
type node struct {
	*Feed
	t      *testing.T
	tables *watched
	// after is where next goes on.
	after Cursor
}

// inBubble runs a test on a clock that moves only while it sleeps, with one local worker.
func inBubble(t *testing.T, file string, test func(n *node)) {
	synctest.Test(t, func(t *testing.T) { test(newNode(t, memory.New(), regions.Local, file)) })
}

func newNode(t *testing.T, tables table.Store, region, file string) *node {
	c, err := new(crawlfile.Loader).Parse("test.yaml", []byte(`name: test
seeds: [https://shop.example/]
shards: [{geo: us, region: us-east-1, failover: [us-west-2]}, {geo: de}]
records: [{type: product, id: sku, fields: {sku: .sku, price: .price, note: .note}}, {type: review, id: sku, fields: {sku: .sku, price: .price}}]
`+file))
	if err != nil {
		t.Fatal(err)
	}
	n := &node{t: t, tables: &watched{Store: tables}}
	stored := records.New(n.tables, c, region)
	n.Feed = New(n.tables, c, region, stored, regions.New(n.tables, c, region, east))
	stored.Feed = n.Feed
	return n
}

func (n *node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// page is a product's own page, seen now. Fields are a JSON object, or "gone".
func (n *node) page(id, fields string) *records.Observation {
	found := records.Found{ID: id, Items: 1, Gone: fields == "gone"}
	if !found.Gone {
		n.must(json.Unmarshal([]byte(fields), &found.Fields))
	}
	time.Sleep(time.Millisecond)
	url := "https://shop.example/p/" + id
	return &records.Observation{Requested: url, URL: url, At: stamp.Now(), Sightings: []records.Sighting{n.records.Sighting(found, "/p/1")}}
}

func (n *node) shard() *crawl.Shard { return &n.crawl.Shards[0] }

func (n *node) merge(pages ...*records.Observation) error {
	_, err := n.records.Merge(n.t.Context(), n.shard(), pages)
	return err
}

func (n *node) price(id string, price int) {
	n.t.Helper()
	n.must(n.merge(n.page(id, fmt.Sprintf(`{"price":%d}`, price))))
}

// asRelease makes the worker write no feed, as version 0.1.0.
func (n *node) asRelease() *node {
	n.records.Feed = nil
	return n
}

// next reads what is ready after the last call.
func (n *node) next() (events []shared.Event, gap string) {
	n.t.Helper()
	for {
		page, err := n.Read(n.t.Context(), Query{After: n.after})
		n.must(err)
		n.after, events, gap = page.Next, append(events, page.Events...), gap+page.Gap
		if !page.More {
			return events, gap
		}
	}
}

// wants checks the events that can be read within a time from now.
func (n *node) wants(within time.Duration, want ...string) {
	n.t.Helper()
	var events []shared.Event
	for range 20 {
		time.Sleep(within / 20)
		some, gap := n.next()
		if gap != "" {
			n.t.Fatalf("a gap: %s", gap)
		}
		events = append(events, some...)
	}
	if got := describe(events); !slices.Equal(got, want) {
		n.t.Fatalf("got  %q\nwant %q", got, want)
	}
}

// all is what `trawl changes` would list.
func (n *node) all(q Query) (events []shared.Event) {
	n.t.Helper()
	n.must(n.Each(n.t.Context(), q, func(p Page) error {
		events = append(events, p.Events...)
		return nil
	}))
	return events
}

func describe(events []shared.Event) (lines []string) {
	for _, e := range events {
		line := fmt.Sprintf("%s %s v%d", e.Kind, e.Record.ID, e.Record.Version)
		for _, name := range []string{"price", "note"} {
			if c, ok := e.Changes[name]; ok {
				line += fmt.Sprintf(" %s>%s", c.Old, c.New)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

// sweep deletes the history table's expired items, as the backends do.
func (n *node) sweep() {
	n.must(table.ScanAll(n.t.Context(), n.tables.Store, table.History, "", func(items []table.Item) error {
		for _, it := range items {
			if it.Expires != 0 && it.Expires <= time.Now().Unix() {
				n.must(n.tables.Store.Write(n.t.Context(), table.History, []table.Write{{Item: table.Item{Key: it.Key}, Delete: true, If: it.Token}})[0])
			}
		}
		return nil
	}))
}
