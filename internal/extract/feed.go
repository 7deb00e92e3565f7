package extract

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"trawl/internal/web/weburl"
)

var (
	// packedName matches the names of gzipped feeds.
	packedName = regexp.MustCompile(`(?i)\.(?:csv|tsv|txt|xml|rss|atom|json|jsonl|ndjson)\.gz(?:ip)?$`)
	packedType = regexp.MustCompile(`(?i)^\s*application/(?:x-)?(?:gzip|gunzip)`)
	// Windows gives CSV files Excel's type.
	excelType = regexp.MustCompile(`(?i)^\s*application/(?:vnd\.|x-)?ms-?excel`)
)

// MayBeFeed reports whether a feed may come under a type that is otherwise not worth a download.
func MayBeFeed(contentType string) bool {
	return packedType.MatchString(contentType) || excelType.MatchString(contentType)
}

// isFeed reports whether the page may have more items than fit in a Result.
func (d *document) isFeed() bool {
	return d.Overflow != nil && (d.format == formatCSV || d.format == formatJSON || d.format == formatXML)
}

// ReadsFeed reports whether the rules take the page for a feed, which is read even if it is a gzip file or has a
// spreadsheet's type. A rule without match meets every download, so that takes a seed, or a feed's file name.
func (e *Extractor) ReadsFeed(u weburl.URL, isSeed bool) bool {
	target, path := u.Target(), strings.ToLower(u.Path())
	isNamed := strings.Contains(path, ".gz") && packedName.MatchString(path) || strings.HasSuffix(path, ".csv") || strings.HasSuffix(path, ".tsv")
	return slices.ContainsFunc(e.rules, func(r *rule) bool {
		return r.each != nil && (isSeed || isNamed || r.Match != nil) && r.Match.Matches(target)
	}) || slices.ContainsFunc(e.follow, func(f *follow) bool {
		return f.each != nil && (isSeed || isNamed || f.Match != nil) && f.Match.Matches(target)
	})
}

// formatOf goes by the rules too, because CSV has no mark of its own and is served under any type.
func (e *Extractor) formatOf(p *Response) format {
	declared, start := p.Header.Get("Content-Type"), bytes.TrimLeft(p.Body, "\uFEFF \t\r\n")
	if len(start) == 0 && p.isJSONLines() {
		// No lines are an empty list.
		return formatJSON
	}
	// An HTML page under a feed's name is the site's error page.
	if len(start) > 0 && declaredFormat(declared) != formatHTML && (packedType.MatchString(declared) || packedName.MatchString(p.URL.Path())) {
		declared = unpackedType(start, declared)
	}
	switch {
	case !e.readsCSV || len(start) == 0 || start[0] == '<' || len(e.csvColumns(p.URL.Target())) == 0 || holdsJSON(start):
		return formatOf(declared, p.Body)
	case declaredFormat(declared) == formatBinary && !e.ReadsFeed(p.URL, p.FromSeed):
		return formatBinary
	}
	return formatCSV
}

// unpackedType returns the type of what a gzip file held, given its start. A file that was not unpacked keeps its own.
func unpackedType(start []byte, declared string) string {
	switch start[0] {
	case 0x1f:
		return declared
	case '<':
		return "application/xml"
	case '{', '[':
		return "application/json"
	}
	return "text/plain"
}
