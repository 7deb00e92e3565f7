package bill

import (
	"strings"
	"testing"

	"trawl/internal/crawl/crawlfile"
)

func TestOnlyASmallCrawlGetsSmallFunctions(t *testing.T) {
	for more, want := range map[string]int{
		"":                                   512,
		"shards: [{geo: de}, {geo: us}]":     512,
		"politeness: {rate: 10}":             1024,
		"politeness: {rate: unlimited}":      1024,
		"scope: {hosts: ['*.example']}":      1024,
		"limits: {body: 50MB}":               1024,
		"archive: true":                      1024,
		"records: [{type: f, preset: file}]": 1024,
	} {
		c, err := new(crawlfile.Loader).Parse("c.yaml", []byte("name: c\nseeds: [a.example, b.example, c.example]\n"+more))
		if err != nil {
			t.Fatal(err)
		}
		if got := MemoryOf(c).Fetch; got != want {
			t.Errorf("with %q, fetch has %d MB, want %d", more, got, want)
		}
		if got := MemoryOf(c, c, c, c, c, c).Fetch; got != 1024 {
			t.Errorf("six crawls with %q give fetch %d MB", more, got)
		}
	}
}

func TestABudgetUnderTheFixedCostIsRefused(t *testing.T) {
	for dollars, refused := range map[string]bool{"0.20": true, "$0.22": false} {
		c, err := new(crawlfile.Loader).Parse("c.yaml", []byte("name: c\nseeds: [a.example]\nbudget: {dollars_per_day: "+dollars+"}"))
		if err != nil {
			t.Fatal(err)
		}
		err = TariffOf(c, "", 0).CheckBudget()
		if refused != (err != nil) || refused && !strings.Contains(err.Error(), "$0.210 a day") {
			t.Errorf("%s: %v", dollars, err)
		}
	}
}
