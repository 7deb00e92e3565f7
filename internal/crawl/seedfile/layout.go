package seedfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// sampleRows is how many rows decide a file's layout.
const sampleRows = 200

var urlHeading = regexp.MustCompile(`(?i)^((page|product|start|seed|web)[ _-]?)?(urls?|uri|links?|address|href|loc|pages?|website|site|seeds?)$`)

// table is the layout of a file that has columns.
type table struct {
	separator byte
	// header has line zero when the table has none.
	header row
	// url is the index of the column of URLs.
	url int
}

func isURLHeading(text string) bool {
	return len(text) < 20 && urlHeading.MatchString(text)
}

// findTable returns nil when the file is one URL a line.
func findTable(text, separators string) (*table, error) {
	samples := make([][]row, len(separators))
	for i := range samples {
		start := window{text: text}
		for r := range start.rows(separators[i]) {
			samples[i] = append(samples[i], r)
			if len(samples[i]) == sampleRows {
				break
			}
		}
		if t := namedTable(samples[i], separators[i]); t != nil {
			return t, nil
		}
	}
	var best *table
	var bestErr error
	most := 0
	for i, sample := range samples {
		t, fit, err := guessTable(slices.DeleteFunc(sample, isComment), separators[i])
		if fit > most {
			best, most, bestErr = t, fit, err
		}
	}
	return best, bestErr
}

func isComment(r row) bool {
	return strings.HasPrefix(trim(r.raw), "# ") || strings.HasPrefix(r.cells[0], "#http")
}

// namedTable looks for a header that has a url column, below any title rows.
func namedTable(sample []row, separator byte) *table {
	for i, r := range sample {
		column := slices.IndexFunc(r.cells, func(cell string) bool {
			return strings.EqualFold(strings.Trim(cell, "#':* "), "url")
		})
		if column < 0 || len(r.cells) < 2 || slices.ContainsFunc(r.cells, hasWebScheme) {
			continue
		}
		// "# url, one a line" is a header only if the rows have columns too.
		if !isComment(r) || i+1 < len(sample) && !isComment(sample[i+1]) && len(sample[i+1].cells) == len(r.cells) {
			return &table{separator: separator, header: r, url: column}
		}
	}
	return nil
}

// guessTable looks for a column of URLs that has another name than url, or no name. Fit scores how well the rows agree with that
// layout, and is zero when there is no such table.
func guessTable(sample []row, separator byte) (t *table, fit int, err error) {
	columns := urlColumns(sample)
	if len(columns) == 0 {
		return nil, 0, nil
	}
	t = &table{separator: separator, url: columns[0]}
	first := slices.IndexFunc(sample, func(r row) bool { return len(r.cells) > 1 && looksLikeURL(r.cell(t.url)) })
	if first < 0 {
		return nil, 0, nil
	}
	body := sample[first:]
	for _, r := range slices.Backward(sample[:first]) {
		if looksLikeURL(r.cell(t.url)) {
			body = sample[first-1:]
			first--
		} else if len(r.cells) > 1 && r.cell(t.url) != "" && !slices.ContainsFunc(r.cells, hasWebScheme) {
			t.header = r
			break
		}
	}
	fit = t.fit(body)
	if fit == 0 {
		return nil, 0, nil
	}
	if len(columns) > 1 {
		return t.choose(columns, len(body), fit)
	}
	return t, fit, nil
}

// urlColumns returns the columns that hold URLs about as often as any does.
// URLs with a scheme outrank bare names, which may be brands or file names.
func urlColumns(sample []row) []int {
	for _, isURL := range []func(string) bool{hasWebScheme, looksLikeURL} {
		var counts, columns []int
		for _, r := range sample {
			for i, cell := range r.cells {
				if i == len(counts) {
					counts = append(counts, 0)
				}
				if isURL(cell) {
					counts[i]++
				}
			}
		}
		most := slices.Max(append(counts, 0))
		for i, n := range counts {
			if 2*n > most {
				columns = append(columns, i)
			}
		}
		if most > 0 {
			return columns
		}
	}
	return nil
}

// fit scores the rows that split into columns, doubly those with as many as the header. It is zero when the separators could as well
// be part of the URLs.
func (t *table) fit(body []row) int {
	split, even, plain := 0, 0, false
	for _, r := range body {
		if len(r.cells) < 2 || !looksLikeURL(r.cell(t.url)) {
			continue
		}
		split++
		if len(r.cells) == len(t.header.cells) {
			even++
		}
		plain = plain || t.cannotBeOneURL(r)
	}
	named := isURLHeading(t.header.cell(t.url))
	switch {
	case named && t.header.line > 0, 2*even > len(body):
		return split + even
	case plain && (split == len(body) || t.url > 0 || t.separator == '\t' || 5*split > 4*len(body)):
		t.header = row{}
		return split
	}
	return 0
}

func (t *table) cannotBeOneURL(r row) bool {
	line := bareLine(r.raw)
	full, ok := withScheme(line)
	return !ok || strings.ContainsAny(line, " \t\"") || strings.IndexByte(authority(full), t.separator) >= 0 ||
		strings.HasSuffix(line, string(t.separator))
}

// choose picks one of several columns of URLs by its name.
func (t *table) choose(columns []int, rows, fit int) (*table, int, error) {
	if t.header.line == 0 && rows == 1 {
		return nil, 0, nil // One line of URLs is a list.
	}
	named := slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return !isURLHeading(t.header.cell(i)) })
	if len(named) != 1 {
		return nil, fit, fmt.Errorf("columns %d and %d both hold URLs; name the one to crawl url, in a first row", columns[0]+1, columns[1]+1)
	}
	t.url = named[0]
	return t, fit, nil
}
