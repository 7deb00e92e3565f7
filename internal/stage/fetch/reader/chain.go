package reader

import (
	"net/http"
	"slices"

	"trawl/internal/crawl"
	"trawl/internal/extract"
	"trawl/internal/extract/param"
	"trawl/internal/port/table"
	"trawl/internal/stage/message"
	"trawl/internal/state/frontier"
	"trawl/internal/web/weburl"
)

// A count ends at the first page that brings nothing new. A site that names a next page gets more patience.
const (
	// Items that shift by a whole page repeat it once, so it takes maxRepeats in a row to be the end.
	maxRepeats = 3
	// An API that filters after it pages may send many empty pages before the next item.
	maxEmpty = 100
)

// The reasons that a chain stops short of its end. Each is reported as a cut.
const (
	reasonNextOutOfScope = "next page out of scope"
	reasonNextWithheld   = "next page not followed"
	reasonNextIgnored    = "next page repeats the first"
	reasonNextSame       = "next page is the same request"
	reasonNextEmpty      = "endless empty pages"
)

const problemShortPage = "pagination: a page has fewer items than step, so some are skipped"

// endsCount reports whether a status is the site's way to say that a count has gone past the last page.
func endsCount(request *frontier.Request, status int) bool {
	return request.Progress.Counted && (status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusNoContent)
}

// turnPage decides whether the page's chain goes on. It drops the links to a next page if not,
// and all that a repeated page yields. It returns what the next page needs to know.
func (r *Reader) turnPage(o *message.Observation, a *Answer, read *reading) frontier.Progress {
	listing, past := read.Listing, o.Request.Progress
	if read.PagingWithheld {
		o.More = true
		read.yield.Mark(frontier.GroupCut, reasonNextWithheld)
	}
	if !o.Request.Cursor && !slices.ContainsFunc(read.Links, isCursor) {
		return frontier.Progress{}
	}
	own := requestDigest(a.Request.URL, a.Request.Body)
	if !o.Request.Cursor {
		past = frontier.Progress{Start: requestDigest(o.Request.URL, o.Request.Body), FromSeed: o.Request.Seed}
	}
	// Links that all pages share, such as a menu, can look like a repeat. Only a count has to go by them.
	repeated := listing.Items > 0 && (listing.Selected || past.Counted) && (listing.Digest == past.Latest || listing.Digest == past.First)
	next := frontier.Progress{Start: past.Start, FromSeed: past.FromSeed, JSON: listing.JSON, First: past.First, Latest: past.Latest}
	switch {
	case listing.Items == 0 || repeated:
		next.Idle = past.Idle + 1
	case past.Short:
		read.yield.Mark(frontier.GroupProblems, problemShortPage)
		fallthrough
	default:
		next.Latest = listing.Digest
	}
	if next.First == "" {
		next.First = listing.Digest
	}
	if repeated {
		read.sightings, read.Records, read.overflow, read.yield = nil, nil, nil, frontier.Yield{}
		o.Detail = "it repeats an earlier page of its listing"
	}
	named := slices.ContainsFunc(read.Links, func(l extract.Link) bool { return l.Cursor && (l.Step == 0 || l.Promised) })
	// Many APIs repeat their cursor to mark the end. That is no end if the page also says that there is more.
	stuck := listing.Items > 0 && slices.ContainsFunc(read.Links, func(l extract.Link) bool { return l.Cursor && l.Promised && linkDigest(&l) == own })
	barren := next.Idle >= maxEmpty && len(read.Records) == 0
	exhausted := barren || repeated && (next.Idle >= maxRepeats || listing.Digest != past.Latest)
	read.Links = slices.DeleteFunc(read.Links, func(l extract.Link) bool {
		if !l.Cursor {
			return repeated
		}
		target := linkDigest(&l)
		return target == own || target == past.Start || exhausted || l.Step > 0 && next.Idle > 0
	})
	switch {
	case slices.ContainsFunc(read.Links, isCursor):
		o.More = true
	case named && repeated && next.Latest == next.First:
		o.More = true
		read.yield.Mark(frontier.GroupCut, reasonNextIgnored)
	case stuck && !repeated:
		o.More = true
		read.yield.Mark(frontier.GroupCut, reasonNextSame)
	case named && barren:
		o.More = true
		read.yield.Mark(frontier.GroupCut, reasonNextEmpty)
	}
	return next
}

func isCursor(l extract.Link) bool { return l.Cursor }

// progressFor completes what a page hands on to one of its next pages.
func progressFor(next frontier.Progress, link *extract.Link, listing extract.Listing) frontier.Progress {
	next.Counted = link.Step > 0
	next.Short = listing.Selected && listing.Items < link.Step
	return next
}

// requestDigest is equal for two requests that differ only in spelling, such as the order of a JSON body's keys.
func requestDigest(address, body string) string {
	u, _ := weburl.Parse(address) // It has been requested, or resolved.
	return table.Digest(u.Host(), u.Key(), param.SortedJSON(body))
}

func linkDigest(l *extract.Link) string {
	if l.Post == nil {
		return requestDigest(l.URL.String(), "")
	}
	return requestDigest(l.URL.String(), l.Post.Body)
}

// seedBodies holds the bodies of a shard's seeds by requestDigest. A seed's keys are in the crawl
// file's order, which is part of its stored key, so a link to the same request must take that spelling.
func seedBodies(seeds []crawl.Seed) map[string]string {
	bodies := map[string]string{}
	for _, seed := range seeds {
		bodies[requestDigest(seed.URL, seed.Body)] = seed.Body
	}
	return bodies
}
