package frontier

import (
	"fmt"

	"trawl/internal/port/stamp"
)

// A long feed has more records than one result can carry. fetch keeps them in the blob store, in parts, and each lease
// sends one part to store without a request. Every part but the last is Postponed, so the page is done only when all are stored.

// ReasonFeedParts marks a pending page whose records are being stored.
const ReasonFeedParts Reason = "a long feed is being stored"

// Part names one part of a long feed.
type Part struct {
	// Index counts from zero, up to Last.
	Index int `json:"index"`
	Last  int `json:"last"`
	// Read is when the feed was requested, which dates its records.
	Read stamp.Time `json:"read"`
	// Feed is a digest of its records, and names its blobs. Rules is a digest of the settings that it was read with.
	Feed  string `json:"feed"`
	Rules string `json:"rules"`
	// Location and Content are those of the page's outcome, which each part's records need.
	Location string  `json:"location,omitempty"`
	Content  Content `json:"content,omitempty"`
}

// SeenAt is the time of what the page showed. At is later for a feed's parts, since each must be news to the page.
func (o *Outcome) SeenAt() stamp.Time {
	if o.Part != nil {
		return o.Part.Read
	}
	return o.At
}

// notePart remembers which part of a feed comes next. Any outcome that is not postponed ends the feed.
func (y *Yield) notePart(o *Outcome) {
	switch {
	case o.Result != Postponed:
		y.NextPart = nil
	case o.Part != nil:
		next := *o.Part
		// The last part is postponed only while its links wait for the budget.
		next.Index = min(next.Index+1, next.Last)
		y.NextPart = &next
		if o.Archive != nil {
			y.Archive = o.Archive
		}
	}
}

// partName names a part of a page in rosters. The first goes by the page's own name, and each leads to the next as in a chain.
func partName(page string, index int) string {
	if index == 0 {
		return page
	}
	return fmt.Sprintf("%s.%d", page, index)
}
