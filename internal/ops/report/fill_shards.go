package report

import (
	"fmt"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
)

// usualFill is the fill rate in one shard above which a field is expected to have some value in every other.
const usualFill = 0.5

// ShardFill is one shard's part in a Fill.
type ShardFill struct {
	Geo    string  `json:"geo"`
	Pool   string  `json:"pool"`
	Items  int     `json:"items"`
	Filled int     `json:"filled"`
	Rate   float64 `json:"rate"`
}

// addShardFill works the fill rates out for each shard, since a selector often breaks in one country alone.
func addShardFill(p *state.State, rates []Fill, hosts []Host) {
	for _, shard := range p.Crawl.Shards {
		var counts frontier.Counts
		for i := range hosts {
			if h := &hosts[i]; h.Geo == shard.Geo && h.Pool == shard.Pool {
				counts.Add(h.Counts, 1)
			}
		}
		for i, f := range fillRates(p, counts, Pages{}) {
			if f.Items > 0 {
				rates[i].Shards = append(rates[i].Shards, ShardFill{shard.Geo, shard.Pool, f.Items, f.Filled, f.Rate})
			}
		}
	}
}

// shortShards names, in brackets, the shards that are under the expected rate.
func (f *Fill) shortShards() string {
	var parts []string
	for _, shard := range f.Shards {
		if shard.Rate < f.Expect {
			parts = append(parts, fmt.Sprintf("%.4g%% in %s/%s", percentDown(shard.Rate), shard.Geo, shard.Pool))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}

// percentDown rounds down to a tenth, so that 100 means all.
func percentDown(share float64) float64 { return float64(int(1000*share+1e-6)) / 10 }

// emptyFields warns of each field that has no value in a whole shard, where there is reason to think that it should.
// Many fields are optional, such as a sale price, so being empty everywhere is not reason enough.
func emptyFields(p *state.State, rates []Fill) []string {
	warnings := []string{}
	for _, f := range rates {
		filledElsewhere := slices.ContainsFunc(f.Shards, func(s ShardFill) bool { return s.Rate >= usualFill })
		if f.Missed || !filledElsewhere && !isEssential(p.Crawl, f) {
			continue
		}
		var shards []string
		items := 0
		for _, shard := range f.Shards {
			if shard.Filled == 0 {
				shards, items = append(shards, shard.Geo+"/"+shard.Pool), items+shard.Items
			}
		}
		if len(shards) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s.%s is filled in 0%% of the %s in %s; `trawl try FILE URL` shows what a page yields now",
				f.Rule, f.Field, plural(items, "item"), strings.Join(shards, ", ")))
		}
	}
	return warnings
}

// isEssential reports whether a field is what the crawl is for: a price, or one that the file asks for.
func isEssential(c *crawl.Crawl, f Fill) bool {
	required := slices.ContainsFunc(c.Fields(f.Type), func(field crawl.Field) bool { return field.Name == f.Field && field.Required })
	return f.Field == "price" || f.Expect > 0 || required
}
