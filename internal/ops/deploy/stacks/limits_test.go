package stacks

import (
	"slices"
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func planWithSeeds(n int, seed crawl.Seed) plan {
	seeds := slices.Repeat([]crawl.Seed{seed}, n)
	return plan{settings: settings{home: east}, crawls: []*crawl.Crawl{
		{Name: "large", Shards: []crawl.Shard{{Region: frankfurt, Seeds: seeds}, {Region: frankfurt, Seeds: seeds}}},
		{Name: "small", Shards: []crawl.Shard{{Region: east}}},
	}}
}

func TestSeedListsAddMemoryOnceHoweverManyShardsShareThem(t *testing.T) {
	seed := crawl.Seed{URL: "https://shop.example/products/" + strings.Repeat("1", 20)}
	for seeds, want := range map[int]int{1000: 0, 450_000: 256, 1_000_000: 512} {
		if got := planWithSeeds(seeds, seed).seedMemory(); got != want {
			t.Errorf("%d seeds add %d MB, want %d", seeds, got, want)
		}
	}
}

func TestWhatANewAccountMayNotHaveIsPointedOut(t *testing.T) {
	const kilobyte = 1 << 10
	wide := crawl.Seed{Carry: map[string]string{"notes": strings.Repeat("x", 100*kilobyte)}}
	with := func(s settings) plan {
		s.home = east
		return plan{settings: s, crawls: []*crawl.Crawl{{Shards: []crawl.Shard{{}}}}}
	}
	for want, p := range map[string]plan{
		"a new account allows 3008":       planWithSeeds(10_000, wide),
		"default quota is 40000":          with(settings{maxWriteUnits: 40_001}),
		"up to 100 invocations":           with(settings{fetchConcurrency: 64}),
		"2 stores cannot keep up with 13": with(settings{fetchConcurrency: 13, storeConcurrency: 2}),
		"vpc does not list " + east:       with(settings{vpc: map[string]network{west: {}}}),
	} {
		if got := strings.Join(p.warnings(), "\n"); !strings.Contains(got, want) {
			t.Errorf("no warning has %q:\n%s", want, got)
		}
	}
	if got := with(settings{}).warnings(); len(got) > 0 {
		t.Errorf("the defaults: %q", got)
	}
	wantError(t, planWithSeeds(40_000, wide).checkMemory(), "at most 10240", "trawl add --aws")
}
