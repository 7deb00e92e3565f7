package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// namedRecords is how many of a page's records an explanation names.
const namedRecords = 5

// Line is one fact about a URL, as `trawl why` and the page spell it.
type Line struct {
	Label, Text string
	// IsURL is set when Text is another URL of the crawl.
	IsURL bool
}

// Title names the request and its shard.
func (e *Explanation) Title() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s in %s/%s", e.Method, e.URL, e.Geo, e.Pool))
}

// Lines spells the explanation for people.
func (e *Explanation) Lines() (lines []Line) {
	line := func(label, text string) {
		if text != "" {
			lines = append(lines, Line{Label: label, Text: text})
		}
	}
	line("body", e.Body)
	line("state", e.State)
	line("reason", strings.Trim(e.Reason+": "+e.Detail, ": "))
	if e.State == Unknown {
		return lines
	}
	line("waits for", e.Waits)
	if e.Status != 0 {
		line("status", fmt.Sprintf("HTTP %d", e.Status))
	}
	line("attempts", humanize.Comma(int64(e.Attempts)))
	line("last tried", e.Observed.String())
	line("due", e.Due.String())
	if p := e.Period; p != nil {
		line("period", Span(time.Duration(p.Seconds*float64(time.Second)))+": "+p.Reason)
		line("last changed", p.LastChanged.String())
		line("lastmod", p.Sitemap)
	}
	line("depth", humanize.Comma(int64(e.Depth)))
	if e.Seed {
		line("found as", "a seed")
	} else if len(e.FoundOn) == 0 {
		line("found as", "a URL given to the crawl")
	}
	label := "found on"
	for _, url := range e.FoundOn {
		lines = append(lines, Line{Label: label, Text: url, IsURL: true})
		label = "  from"
	}
	for _, name := range slices.Sorted(maps.Keys(e.Carry)) {
		line("carries", name+" = "+e.Carry[name])
	}
	named := strings.Join(e.Records[:min(len(e.Records), namedRecords)], ", ")
	if more := len(e.Records) - namedRecords; more > 0 {
		named += fmt.Sprintf(", and %d more", more)
	}
	line("records", named)
	line("links cut by", strings.Join(LargestFirst(e.Cuts), ", "))
	line("archived in", e.Archive)
	return lines
}
