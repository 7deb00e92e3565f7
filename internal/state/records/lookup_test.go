package records

import (
	"context"
	"regexp"
	"slices"
	"testing"

	"trawl/internal/crawl"
	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	"trawl/internal/port/table/memory"
)

type scanCounter struct {
	table.Store
	scans int
}

func (c *scanCounter) Scan(ctx context.Context, name table.Name, prefix string, after table.Key) ([]table.Item, table.Key, error) {
	c.scans++
	return c.Store.Scan(ctx, name, prefix, after)
}

func TestABareSKUIsFoundOnEverySiteWithoutAScanWhereTheRestCanBeGuessed(t *testing.T) {
	joined := func(shop crawl.Source) crawl.Rule {
		return crawl.Rule{Type: "p", ID: []string{"shop", "sku"}, Fields: []crawl.Field{{Name: "sku"}}, Unkept: []crawl.Field{{Name: "shop", Sources: []crawl.Source{shop}}}}
	}
	for name, test := range map[string]struct {
		rule  crawl.Rule
		ids   []string
		scans bool
	}{
		"preset":   {rule: crawl.Rule{Type: "p", Preset: crawl.PresetProduct}, ids: []string{"a.example/A|1", "b.example/A|1"}},
		"constant": {rule: joined(crawl.Source{Value: `"acme"`}), ids: []string{`acme|A\|1`}},
		"host":     {rule: joined(crawl.Source{FromURL: regexp.MustCompile(`//(?:www\.)?([^/]+)`)}), ids: []string{`a.example|A\|1`, `b.example|A\|1`}},
		"scraped":  {rule: joined(crawl.Source{CSS: "h1"}), ids: []string{`Acme|A\|1`, `Bolt|A\|1`}, scans: true},
	} {
		c := &crawl.Crawl{Name: "c", Rules: []crawl.Rule{test.rule}, Shards: []crawl.Shard{{Geo: "de", Pool: crawl.Default}}}
		tables := &scanCounter{Store: memory.New()}
		s := New(tables, c, "local")
		s.Hosts = func(context.Context) ([]string, error) { return []string{"www.a.example", "b.example"}, nil }
		page := &Observation{Requested: "https://c.example/", URL: "https://c.example/", At: stamp.Now()}
		for _, id := range append([]string{"other|A"}, test.ids...) {
			page.Sightings = append(page.Sightings, s.Sighting(Found{ID: id}, "/"))
		}
		if _, err := s.Merge(t.Context(), &c.Shards[0], []*Observation{page}); err != nil {
			t.Fatal(err)
		}
		versions, err := s.Lookup(t.Context(), "A|1")
		var ids []string
		for _, version := range versions {
			ids = append(ids, version.ID)
		}
		if err != nil || !slices.Equal(ids, test.ids) || tables.scans > 0 != test.scans {
			t.Errorf("%s: found %q with %d scans (%v), want %q", name, ids, tables.scans, err, test.ids)
		}
	}
}
