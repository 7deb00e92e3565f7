package report

import (
	"maps"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/state"
	"trawl/internal/state/frontier"
)

// Fill is how often one rule found a value for one field, over the pages as last seen.
type Fill struct {
	// Rule is the type, followed by "#2" and so on for its later rules.
	Rule   string  `json:"rule"`
	Type   string  `json:"type"`
	Field  string  `json:"field"`
	Items  int     `json:"items"`
	Filled int     `json:"filled"`
	Rate   float64 `json:"rate"`
	Expect float64 `json:"expect,omitempty"`
	Missed bool    `json:"missed"`
	// Filtered counts the rule's items that failed its where. They are not among Items.
	Filtered int `json:"filtered,omitempty"`
	// Shards has the same figures for each shard in which the rule has met an item.
	Shards []ShardFill `json:"shards,omitempty"`
}

func fillRates(p *state.State, counts frontier.Counts, pages Pages) []Fill {
	items, missing := counts.Group(frontier.GroupItems), counts.Group(frontier.GroupMissing)
	// Pages that were last read under another version of the crawl file count under other names.
	names := map[int][]string{}
	for name, tallied := range p.Records.TalliedRules(slices.Collect(maps.Keys(items))) {
		names[tallied.Rule] = append(names[tallied.Rule], name)
	}
	filtered, filteredOf := counts.Group(frontier.GroupFiltered), map[int]int{}
	for name, tallied := range p.Records.TalliedRules(slices.Collect(maps.Keys(filtered))) {
		filteredOf[tallied.Rule] += filtered[name]
	}
	// A rule that has matched nothing is a miss only once there is nothing left to match.
	finished := pages.Done > 0 && pages.Pending+pages.InFlight == 0
	rates := []Fill{}
	for i, rule := range p.Records.Rules() {
		for _, field := range rule.Fields {
			f := Fill{Rule: p.Records.RuleName(i), Type: rule.Type, Field: field.Name, Expect: rule.Expect[field.Name], Filtered: filteredOf[i]}
			for _, name := range names[i] {
				f.Items += items[name]
				f.Filled += max(0, items[name]-missing[name+" "+field.Name])
			}
			if f.Items > 0 {
				f.Rate = float64(f.Filled) / float64(f.Items)
			}
			f.Missed = f.Rate < f.Expect-1e-9 && (f.Items > 0 || finished && f.Filtered == 0)
			rates = append(rates, f)
		}
	}
	return rates
}

// Missed returns the fields that are under their expected fill rate.
func (s *Status) Missed() []Fill {
	return slices.DeleteFunc(slices.Clone(s.Fill), func(f Fill) bool { return !f.Missed })
}

// Expects reports whether any rule has an expect.
func Expects(c *crawl.Crawl) bool {
	return slices.ContainsFunc(c.Rules, func(r crawl.Rule) bool { return len(r.Expect) > 0 })
}
