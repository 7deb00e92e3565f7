package reader

import (
	"slices"
	"strconv"

	"trawl/internal/port/table"
	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
)

// settingsLength is how much of the reader's digest a page's content repeats. It only has to tell one edit from the next.
const settingsLength = 4

// adapts reports whether a page's period follows its changes.
func (r *Reader) adapts(u weburl.URL) bool {
	return r.crawl.Adapts() && r.crawl.RevisitRule(u.Target()).Adaptive()
}

// content digests what the crawl wants of a page, if its period adapts: its records in any order, and
// its links unless it is a record's own page. There, links to "related" items come and go with each request.
func (r *Reader) content(request *frontier.Request, read *reading) frontier.Content {
	if !r.crawl.Adapts() {
		return ""
	}
	if u, err := weburl.Parse(request.URL); err != nil || !r.adapts(u) {
		return ""
	}
	var parts []string
	own := false
	for i, found := range read.Records {
		seen := &read.sightings[i]
		parts = append(parts, seen.Type+" "+seen.ID+" "+seen.Checksum)
		own = own || seen.Own && hasContent(&r.rules[found.Rule])
	}
	for i := 0; i < len(read.Links) && !own; i++ {
		// A cursor may differ each time.
		if link := &read.Links[i]; !link.Cursor && r.shard.Scope.Allows(link.URL) {
			parts = append(parts, link.URL.Key())
		}
	}
	if read.overflow != nil {
		parts = append(parts, strconv.FormatUint(read.overflow.sum, 10))
	}
	slices.Sort(parts)
	return frontier.ContentOf(r.digest[:settingsLength], table.Digest(slices.Compact(parts)...))
}
