package extract

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/web/weburl"
)

// packedName matches the names of gzipped feeds.
var packedName = regexp.MustCompile(`(?i)\.(?:csv|tsv|txt|xml|rss|atom|json|jsonl|ndjson)\.gz(?:ip)?$`)

// isFeed reports whether the page may have more items than fit in a Result.
func (d *document) isFeed() bool {
	return d.Overflow != nil && (d.format == formatCSV || d.format == formatJSON || d.format == formatXML)
}

// ReadsFeed reports whether the rules take the page for a feed, which is read even if it is a gzip file or has a
// spreadsheet's type. A rule without match meets every download, so that takes a seed, or a feed's file name.
func (e *Extractor) ReadsFeed(u weburl.URL, isSeed bool) bool {
	target, path := u.Target(), strings.ToLower(u.Path())
	isNamed := packedName.MatchString(path) || strings.HasSuffix(path, ".csv") || strings.HasSuffix(path, ".tsv")
	return slices.ContainsFunc(e.rules, func(r *rule) bool {
		return r.each != nil && (isSeed || isNamed || r.Match != nil) && r.Match.Matches(target)
	}) || slices.ContainsFunc(e.follow, func(f *follow) bool {
		return f.each != nil && (isSeed || isNamed || f.Match != nil) && f.Match.Matches(target)
	})
}

// formatOf goes by the rules too, because CSV has no mark of its own and is served under any type.
func (e *Extractor) formatOf(p *Response) format {
	if len(bytes.TrimSpace(p.Body)) == 0 && p.isJSONLines() {
		// No lines are an empty list.
		return formatJSON
	}
	if !e.readsCSV || len(e.csvColumns(p.URL.Target())) == 0 {
		return formatOf(p.Header.Get("Content-Type"), p.Body)
	}
	start := bytes.TrimLeft(p.Body, "\uFEFF \t\r\n")
	switch declared := p.Header.Get("Content-Type"); {
	case len(start) == 0 || start[0] == '<' || holdsJSON(start):
		return formatOf(declared, p.Body)
	case declaredFormat(declared) == formatBinary && !e.ReadsFeed(p.URL, p.FromSeed):
		return formatBinary
	}
	return formatCSV
}
