package extract

import (
	"regexp"
	"strings"
)

// These read a Link header as RFC 8288 has it. A URL or a quoted parameter may hold commas and semicolons.
var (
	linkEntry     = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^,"<])*)`)
	linkParameter = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*("(?:[^"\\]|\\.)*"|[^;]*)`)
)

// fromHeader returns the values of a response header. Read as a link, the Link header stands for its rel=next.
func (d *document) fromHeader(s *source, q query) []value {
	texts := d.Header.Values(s.Header)
	if q.link && s.readsNextLink() {
		texts = nextLinks(texts)
	}
	values := make([]value, len(texts))
	for i, text := range texts {
		values[i] = value{kind: textValue, text: text, machine: true}
	}
	return values
}

func (s *source) readsNextLink() bool { return strings.EqualFold(s.Header, "Link") && s.Regex == nil }

// nextLinks returns the targets of rel=next in the lines of a Link header.
func nextLinks(lines []string) (targets []string) {
	for _, line := range lines {
		for _, entry := range linkEntry.FindAllStringSubmatch(line, -1) {
			for _, parameter := range linkParameter.FindAllStringSubmatch(entry[2], -1) {
				if strings.EqualFold(parameter[1], "rel") && hasToken(strings.Trim(parameter[2], `"' `), "next") {
					targets = append(targets, entry[1])
				}
			}
		}
	}
	return targets
}
