package stacks

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"trawl/internal/crawl"
	"trawl/internal/state/bill"
)

// planWithSeeds has one list of seeds, spread over some hosts, that all its shards share.
func planWithSeeds(seeds, hosts, shards int) plan {
	list := make([]crawl.Seed, seeds)
	for i := range list {
		list[i].URL = "https://" + strconv.Itoa(i%hosts) + ".example/"
	}
	return plan{settings: settings{home: east}, crawls: []*crawl.Crawl{
		{Name: "large", Shards: slices.Repeat([]crawl.Shard{{Region: frankfurt, Seeds: crawl.SeedsOf(list...)}}, shards)},
		{Name: "small", Shards: []crawl.Shard{{Region: east}}},
	}}
}

func TestSeedListsAddMemoryOnceHoweverManyShardsShareThem(t *testing.T) {
	for seeds, want := range map[int]int{1000: 0, 1_000_000: 128} {
		if got := bill.MemoryOf(planWithSeeds(seeds, 5, 4).crawls...).Store - bill.LargeMemory().Store; got != want {
			t.Errorf("%d seeds add %d MB, want %d", seeds, got, want)
		}
	}
}

func TestWhatANewAccountMayNotHaveIsPointedOut(t *testing.T) {
	with := func(s settings) plan {
		s.home = east
		return plan{settings: s, crawls: []*crawl.Crawl{{Shards: []crawl.Shard{{}}}}}
	}
	for want, p := range map[string]plan{
		"a new account allows 3008":       planWithSeeds(100_000, 100_000, 30),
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
	wantError(t, planWithSeeds(100_000, 100_000, 120).checkMemory(), "at most 10240", "trawl add --aws")
}
