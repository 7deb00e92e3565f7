package records

import (
	"time"

	"trawl/internal/crawl"
)

// period is how often the record should be seen under its URL's rule. If that adapts, it
// is the longest period that any of the record's pages had, so that none is overdue too early.
func (r *record) period(rule crawl.Revisit) time.Duration {
	if !rule.Adaptive() {
		return rule.Every
	}
	longest := rule.Min
	for _, src := range r.Sources {
		if src.PeriodMillis == 0 {
			return rule.Every
		}
		longest = max(longest, time.Duration(src.PeriodMillis)*time.Millisecond)
	}
	return min(longest, rule.Every)
}
