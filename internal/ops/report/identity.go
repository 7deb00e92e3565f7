package report

import (
	"fmt"
	"maps"
	"slices"

	"trawl/internal/state"
	"trawl/internal/state/frontier"
	"trawl/internal/state/records"
)

// idWarnings says what is wrong with the records' IDs, and what to do about it.
func idWarnings(p *state.State, counts frontier.Counts) []string {
	problems, items := counts.Group(frontier.GroupProblems), counts.Group(frontier.GroupItems)
	// A rule's counts name the id that it had, so an edit shows before any page is read again.
	edited := map[string]bool{}
	for _, tallied := range p.Records.TalliedRules(slices.Collect(maps.Keys(items))) {
		recordType := p.Records.Rules()[tallied.Rule].Type
		edited[recordType] = edited[recordType] || tallied.OtherID
	}
	warnings := []string{}
	for _, t := range p.Crawl.Types() {
		if edited[t] || problems[records.ChangedID.For(t)] > 0 {
			warnings = append(warnings, fmt.Sprintf("the id of %s has changed, so each page that is read again starts new records, and the old ones "+
				"stay as they are; put the id back, or `trawl delete` the crawl and start afresh", t))
		}
		if n := problems[records.SharedByHosts.For(t)]; n > 0 {
			warnings = append(warnings, fmt.Sprintf("%s a %s ID that another host gave with other values, so they overwrite one record; "+
				"add a field that tells the hosts apart to id, such as {from_url: '//([^/]+)'}", pagesGave(n), t))
		}
		if n := problems[records.SharedByPages.For(t)]; n > 0 {
			warnings = append(warnings, fmt.Sprintf("at least %s a %s ID that many other pages gave with other values, so they overwrite one record; "+
				"choose an id that differs from page to page, or leave id out to use the URL", pagesGave(n), t))
		}
	}
	return warnings
}

func pagesGave(n int) string {
	if n == 1 {
		return "1 page gave"
	}
	return fmt.Sprintf("%d pages gave", n)
}
