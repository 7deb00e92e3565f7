package records

import (
	"context"
	"encoding/json"
	"fmt"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
	"trawl/shared"
)

const (
	oneRule = `records: [{type: product, id: sku, fields: {sku: .sku, name: h1, price: .price, note: .note}, expect: {price: 90%}}]`
	// Rule 0 reads listings, and rule 1 the product's own page.
	twoRules = `records:
  - {type: product, each: li, id: sku, fields: {sku: .sku, price: .price, rank: .rank}}
  - {type: product, id: sku, fields: {sku: .sku, price: .price, name: h1}}`
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

type fixture struct {
	*Store
	t      tester
	tables table.Store
	// start is time 0 of the observations.
	start stamp.Time
}

func newFixture(t tester, file string) *fixture {
	f := &fixture{t: t, tables: memory.New(), start: stamp.Now()}
	f.edit(file)
	return f
}

// edit changes the crawl file, and keeps the tables.
func (f *fixture) edit(file string) {
	c, err := new(crawlfile.Loader).Parse("test.yaml", []byte("name: test\nseeds: [https://shop.example/]\nshards: [{geo: us}, {geo: de}]\n"+file))
	f.must(err)
	f.Store = New(f.tables, c, "local")
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v", err)
	}
}

func (f *fixture) shard() *crawl.Shard { return &f.crawl.Shards[0] }

func (f *fixture) page(at int, path string, sightings ...Sighting) *Observation {
	url := "https://shop.example" + path
	return &Observation{Requested: url, URL: url, At: f.start + stamp.Time(at), Sightings: sightings}
}

// seen is a page on which a rule found record A1 with these fields.
func (f *fixture) seen(at int, path string, rule int, fields string) *Observation {
	found := Found{Rule: rule, Items: 1, ID: "A1"}
	f.must(json.Unmarshal([]byte(fields), &found.Fields))
	found.Fields["sku"] = json.RawMessage(`"A1"`)
	return f.page(at, path, f.Sighting(found, path))
}

// again is a later answer for the same page that has no fields: a 304 or a 404.
func (f *fixture) again(at int, before *Observation, kind Kind) *Observation {
	return &Observation{Requested: before.Requested, URL: before.URL, At: f.start + stamp.Time(at), Sightings: []Sighting{{Ref: before.Sightings[0].Ref, Kind: kind}}}
}

// batch stores the pages together.
func (f *fixture) batch(pages ...*Observation) Problems {
	f.t.Helper()
	problems, err := f.Merge(context.Background(), f.shard(), pages)
	f.must(err)
	return problems
}

// store stores the pages one by one.
func (f *fixture) store(pages ...*Observation) {
	f.t.Helper()
	for _, page := range pages {
		f.batch(page)
	}
}

func (f *fixture) all(filter Filter) (list []shared.Record) {
	f.must(f.Each(context.Background(), filter, func(r shared.Record) error {
		list = append(list, r)
		return nil
	}))
	return list
}

func (f *fixture) current() shared.Record {
	f.t.Helper()
	list := f.all(Filter{})
	if len(list) != 1 {
		f.t.Fatalf("got %d records, want 1", len(list))
	}
	return list[0]
}

// wants checks the only record's state, version and fields.
func (f *fixture) wants(want string) {
	f.t.Helper()
	r := f.current()
	if got := fmt.Sprintf("%s v%d %s", r.State, r.Version, r.Fields); got != want {
		f.t.Fatalf("got  %s\nwant %s", got, want)
	}
}

func (f *fixture) wantsLastSeen(at int) {
	f.t.Helper()
	if got, want := f.current().LastSeen, (f.start + stamp.Time(at)).String(); got != want {
		f.t.Fatalf("last seen %s, want %s", got, want)
	}
}

func (f *fixture) intact(page *Observation) bool {
	intact, err := f.Intact(context.Background(), f.shard(), [][]Ref{{page.Sightings[0].Ref}})
	f.must(err)
	return intact[0]
}

// wantsState checks the only record's state and version.
func (f *fixture) wantsState(want string) {
	f.t.Helper()
	r := f.current()
	if got := fmt.Sprintf("%s v%d", r.State, r.Version); got != want {
		f.t.Fatalf("got %s with %s, want %s", got, r.Fields, want)
	}
}
