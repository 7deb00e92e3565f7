package extract

import (
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"trawl/internal/crawl"
	"trawl/internal/extract/regex"
)

// markupPattern recognises a regex that is meant for the page's source: it has a quote, or a < that opens no named group.
var markupPattern = regexp.MustCompile(`"|(?:^|[^P?])<`)

// search returns a regex's matches in a value. On a page, it tries the visible text and then the source.
func (d *document) search(re *regex.Regex, v value, q query) (matches []value) {
	searchIn := func(text string) {
		for span := range re.All(d.ctx, text) {
			from, to := captured(span)
			matches = append(matches, value{kind: textValue, text: text[from:to], node: v.node, machine: v.isMachine(), present: from < to})
			// No limit of a page is higher than that on links, so more matches would change nothing.
			if !q.all || len(matches) > maxLinks {
				break
			}
		}
	}
	searchIn(d.textOf(v))
	if matches == nil && v.kind == pageValue && (!q.condition || markupPattern.MatchString(re.String())) {
		searchIn(d.text)
	}
	return matches
}

// captured returns the first group that took part in a match, else the whole match.
func captured(span []int) (from, to int) {
	for i := 2; i < len(span); i += 2 {
		if span[i] >= 0 {
			return span[i], span[i+1]
		}
	}
	return span[0], span[1]
}

// fromURL tries the whole URL, then the path and query as match does: as requested, and with
// their escapes decoded. What it finds is decoded once.
func (d *document) fromURL(re *regexp.Regexp) []value {
	for _, text := range [...]string{d.URL.String(), d.URL.Target()} {
		span := re.FindStringSubmatchIndex(text)
		if span == nil {
			continue
		}
		from, to := captured(span)
		found, unescape := text[from:to], url.PathUnescape
		if strings.Contains(text[:from], "?") {
			unescape = url.QueryUnescape
		}
		if decoded, err := unescape(found); err == nil && utf8.ValidString(decoded) && !strings.Contains(found, "://") {
			found = decoded
		}
		return urlPart(found)
	}
	for _, text := range [...]string{crawl.Unescape(d.URL.String()), crawl.Unescape(d.URL.Target())} {
		if span := re.FindStringSubmatchIndex(text); span != nil && utf8.ValidString(text) {
			from, to := captured(span)
			return urlPart(text[from:to])
		}
	}
	return nil
}

func urlPart(text string) []value {
	return []value{{kind: textValue, text: text, machine: true, present: text != ""}}
}
