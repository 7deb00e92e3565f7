// Package seedfile reads lists of seeds as people save them: one URL a line,
// or a table with a column of URLs.
package seedfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/web/charset"
	"trawl/internal/web/weburl"
)

// maxWarnings bounds the lines reported for one file; the rest are counted.
const maxWarnings = 100

// List gathers seeds in order, each request once. The zero List is empty.
type List struct {
	Seeds []crawl.Seed
	// Columns names the other columns of the tables that were read.
	Columns []string
	// Warnings name the lines that were not loaded whole. Notes say what was assumed about lines that were.
	Warnings, Notes []string

	// place maps a request's digest to its index in Seeds. Digests take less memory than a million URLs would.
	place map[[16]byte]int32
}

// Add appends the request for a URL unless the list has it. It reports false when the list has it with other column values; the
// earlier values stay.
func (l *List) Add(u weburl.URL, seed crawl.Seed) bool {
	sum := sha256.Sum256([]byte(seed.Method + " " + u.Host() + u.Key() + " " + seed.Body))
	key := [16]byte(sum[:16])
	if i, ok := l.place[key]; ok {
		first := &l.Seeds[i]
		if first.Carry == nil {
			first.Carry = seed.Carry
		}
		return seed.Carry == nil || maps.Equal(first.Carry, seed.Carry)
	}
	if l.place == nil {
		l.place = map[[16]byte]int32{}
	}
	l.place[key] = int32(len(l.Seeds))
	seed.URL = u.String()
	l.Seeds = append(l.Seeds, seed)
	return true
}

// Read adds the seeds of a file, with a warning for each bad line. Name is for messages. A file with no usable URL is an error.
func (l *List) Read(name string, data []byte) error {
	text, assumed, err := charset.File(data)
	if err != nil {
		return fmt.Errorf("%s is %w; save it as CSV in UTF-8, or as text with one URL a line", name, err)
	}
	if assumed > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("%s:%d: %s", name, assumed, charset.Assumption))
	}
	// Growing step by step would leave several copies of a long list for the collector.
	l.Seeds = slices.Grow(l.Seeds, min(strings.Count(text, "\n")+1, len(text)/len("a.io\n")))
	f := file{list: l, name: name}
	if err := f.read(text); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	l.Warnings = append(l.Warnings, f.warnings...)
	if f.unreported > 0 {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s: %d more lines have faults", name, f.unreported))
	}
	return nil
}

// file is one file being read into a list.
type file struct {
	list       *List
	name       string
	usable     int
	warnings   []string
	unreported int
	// firstFault explains a file in which every line is bad.
	firstFault string
}

func (f *file) read(text string) error {
	if err := refuseMarkup(text); err != nil {
		return err
	}
	text, separators := declaredSeparator(text)
	t, err := findTable(text, separators)
	switch {
	case err != nil:
		return err
	case t != nil:
		f.readTable(text, t)
	default:
		f.readLines(text)
	}
	if f.usable == 0 {
		return fmt.Errorf("no usable URL%s; give one URL a line, or a table with a url column", f.firstFault)
	}
	return nil
}

func refuseMarkup(text string) error {
	start := strings.ToLower(strings.TrimSpace(text[:min(len(text), 200)]))
	for _, prefix := range []string{"<?xml", "<urlset", "<sitemapindex", "<!doctype", "<html"} {
		if strings.HasPrefix(start, prefix) {
			return errors.New("this is XML or HTML, not a list of URLs; a sitemap's URL belongs under sitemaps")
		}
	}
	for _, prefix := range []string{`["`, `[{`, `{"`} {
		if strings.HasPrefix(strings.Join(strings.Fields(start), ""), prefix) {
			return errors.New("this is JSON; give one URL a line, or a table with a url column")
		}
	}
	return nil
}

func (f *file) add(line int, text string, columns map[string]string) {
	u, err := ParseURL(text)
	if err != nil {
		if f.firstFault == "" {
			f.firstFault = fmt.Sprintf(" (line %d: %v)", line, err)
		}
		f.warn(line, "skipped: %v", err)
		return
	}
	f.usable++
	if !f.list.Add(u, crawl.Seed{Carry: columns}) {
		f.warn(line, "skipped: an earlier line has this URL with other values")
	}
}

func (f *file) warn(line int, format string, args ...any) {
	if len(f.warnings) == maxWarnings {
		f.unreported++
		return
	}
	f.warnings = append(f.warnings, fmt.Sprintf("%s:%d: %s", f.name, line, fmt.Sprintf(format, args...)))
}
