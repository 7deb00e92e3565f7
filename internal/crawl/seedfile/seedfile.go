// Package seedfile reads lists of seeds as people save them: one URL a line,
// or a table with a column of URLs.
package seedfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime/debug"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/web/charset"
	"trawl/internal/web/delimited"
	"trawl/internal/web/weburl"
)

// maxWarnings bounds the lines reported for one file; the rest are counted.
const maxWarnings = 100

// longList is a number of seeds whose digests take several megabytes.
const longList = 100_000

// List gathers seeds in order, each request once. The zero List is empty.
type List struct {
	Seeds *crawl.Seeds
	// Columns names the other columns of the tables that were read.
	Columns []string
	// Warnings name the lines that were not loaded whole. Notes say what was assumed about lines that were.
	Warnings, Notes []string
	// positions finds a request by its digest. Digests take less memory than a million URLs would.
	positions map[[12]byte]int32
	// checksums has the checksum of each seed's column values.
	checksums []uint32
}

// errOtherValues means that the list has a request already, with other column values. The earlier values stay.
var errOtherValues = errors.New("an earlier line has this URL with other values")

// Add appends the request for a URL unless the list has it.
func (l *List) Add(u weburl.URL, seed crawl.Seed) error {
	if l.Seeds == nil {
		l.Seeds, l.positions = &crawl.Seeds{}, map[[12]byte]int32{}
	}
	sum := sha256.Sum256([]byte(seed.Method + " " + u.Host() + u.Key() + " " + seed.Body))
	key, values := [12]byte(sum[:12]), checksum(seed.Carry)
	first, ok := l.positions[key]
	switch {
	case !ok:
		l.positions[key], l.checksums = int32(l.Seeds.Len()), append(l.checksums, values)
		seed.URL = u.String()
		return l.Seeds.Append(seed)
	case values == 0 || values == l.checksums[first]:
		return nil
	case l.checksums[first] == 0:
		l.checksums[first] = values
		l.Seeds.SetValues(int(first), seed.Carry)
		return nil
	default:
		return errOtherValues
	}
}

// Finish returns the seeds, and gives the memory that found their repeats back to the system. The runtime would take minutes
// to do that, and the crawl's own memory would come on top.
func (l *List) Finish() *crawl.Seeds {
	l.positions, l.checksums = nil, nil
	if l.Seeds.Len() > longList {
		debug.FreeOSMemory()
	}
	return l.Seeds
}

// checksum is zero only for no values, and does not depend on their order.
func checksum(values map[string]string) (sum uint32) {
	if len(values) == 0 {
		return 0
	}
	for name, value := range values {
		sum += crc32.ChecksumIEEE([]byte(name + "\x00" + value))
	}
	return max(sum, 1)
}

// Read adds the seeds of a file, with a warning for each bad line. Name is for messages. A file with no usable URL is an error.
func (l *List) Read(name string, source io.Reader) error {
	decoder := charset.NewFileReader(source)
	f, text := file{list: l, name: name}, &window{file: decoder}
	err := f.read(text)
	switch {
	case text.err != nil:
		return fmt.Errorf("%s is %w; save it as CSV in UTF-8, or as text with one URL a line", name, text.err)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	if line := decoder.Assumed(); line > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("%s:%d: %s", name, line, charset.Assumption))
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
	// unsaved is set if the list could not take a seed.
	unsaved error
}

func (f *file) read(text *window) error {
	text.fill()
	if err := refuseMarkup(text.text); err != nil {
		return err
	}
	var separators string
	text.text, separators = delimited.DeclaredSeparator(text.text)
	t, err := findTable(text.text, separators)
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
	return f.unsaved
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
	if f.unsaved != nil {
		return
	}
	if err := f.list.Add(u, crawl.Seed{Carry: columns}); errors.Is(err, errOtherValues) {
		f.warn(line, "skipped: %v", err)
	} else {
		f.unsaved = err
	}
}

func (f *file) warn(line int, format string, args ...any) {
	if len(f.warnings) == maxWarnings {
		f.unreported++
		return
	}
	f.warnings = append(f.warnings, fmt.Sprintf("%s:%d: %s", f.name, line, fmt.Sprintf(format, args...)))
}
