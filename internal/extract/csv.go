package extract

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"trawl/internal/web/delimited"
)

// headerRows is how far down the header is looked for, since a title or comments may stand above it.
const headerRows = 30

// csvTable is the layout of a CSV page.
type csvTable struct {
	text      string
	separator byte
	// header is nil if no row names any column that the rules read. first is then the first row.
	header, first []string
	headerLine    int
	// names gives the header's own spelling of each column that the rules read and the page has.
	names map[string]string
	// longRows holds the lines of the rows with more cells than the header, as of the last reading.
	longRows []int
}

func isCSV(each *source) bool { return each != nil && each.CSV }

// columnKey lets a rule name a column in any case, and with any spaces.
func columnKey(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

// columnsIn returns the columns that some fields read. The empty name stands for a source that reads none.
func columnsIn(fields []field) (columns []string) {
	for _, f := range fields {
		for _, s := range f.sources {
			columns = append(columns, s.Column)
		}
	}
	return columns
}

// csvColumns returns the columns that the rules read on a page. It is empty only if none of them reads rows there.
func (e *Extractor) csvColumns(target string) (columns []string) {
	for _, r := range e.rules {
		if !isCSV(r.each) || !r.Match.Matches(target) {
			continue
		}
		columns = append(columns, columnsIn(r.fields)...)
		if r.gone != nil {
			columns = append(columns, r.gone.Column)
		}
	}
	for _, f := range e.follow {
		if isCSV(f.each) && f.Match.Matches(target) {
			columns = append(append(columns, f.Column), columnsIn(f.carry)...)
		}
	}
	return columns
}

// csvTable finds the separator and the header: those with which a row names the most of the columns that the rules read.
func (d *document) csvTable() *csvTable {
	if d.table != nil {
		return d.table
	}
	text, separators := delimited.Prepare(d.text)
	t := &csvTable{text: text}
	d.table = t
	wanted := slices.DeleteFunc(d.extractor.csvColumns(d.URL.Target()), func(name string) bool { return name == "" })
	for _, separator := range []byte(separators) {
		rows := 0
		for line, cells := range delimited.Rows(text, separator) {
			if rows == 0 && len(cells) > len(t.first) {
				t.first = slices.Clone(cells)
			}
			names := namesIn(cells, wanted)
			isWider := len(names) == len(t.names) && len(cells) > len(t.header) && (len(names) > 0 && line == t.headerLine || len(wanted) == 0)
			if len(names) > len(t.names) || isWider {
				t.separator, t.header, t.headerLine, t.names = separator, slices.Clone(cells), line, names
			}
			rows++
			if rows == headerRows || len(wanted) == 0 {
				break
			}
		}
	}
	if err := t.check(); err != nil && d.expectsCSV() {
		d.fail(err)
	}
	return t
}

// namesIn returns, for each wanted column that a row names, the row's spelling of it.
func namesIn(cells, wanted []string) map[string]string {
	names := map[string]string{}
	for _, cell := range cells {
		for _, name := range wanted {
			if _, found := names[name]; name == cell || !found && columnKey(name) == columnKey(cell) {
				names[name] = cell
			}
		}
	}
	return names
}

// check returns why the rows cannot be trusted, or nil.
func (t *csvTable) check() error {
	switch {
	case strings.HasPrefix(t.text, "PK\x03\x04"), t.header == nil && strings.Contains(t.text[:min(len(t.text), sniffBytes)], "\x00"):
		t.header = nil
		return errors.New("the body is not CSV text, but a workbook, an archive, UTF-16 without a byte-order mark, or other binary data")
	case t.header == nil:
		return fmt.Errorf("no row names a column that the rules read; the first is %.200q", strings.Join(t.first, ", "))
	}
	for _, name := range t.names {
		if slices.Contains(t.header[slices.Index(t.header, name)+1:], name) {
			t.header = nil
			return fmt.Errorf("two columns are named %.80q, so it is not clear which one to read", name)
		}
	}
	return nil
}

// expectsCSV reports whether the page can only have been meant as CSV. A rule without match also meets a site's other text files.
func (d *document) expectsCSV() bool {
	return d.extractor.ReadsFeed(d.URL, d.FromSeed) || strings.Contains(d.Header.Get("Content-Type"), "csv")
}

// rows yields the rows below the header, each as a JSON object of texts.
func (d *document) rows() iter.Seq[value] {
	return func(yield func(value) bool) {
		if d.format != formatCSV || d.csvTable().header == nil {
			return
		}
		t := d.table
		t.longRows = nil
		for line, cells := range delimited.Rows(t.text, t.separator) {
			// Files that were joined repeat the header.
			if line <= t.headerLine || slices.Equal(cells, t.header) {
				continue
			}
			if len(cells) > len(t.header) && strings.Join(cells[len(t.header):], "") != "" {
				// A separator in an unquoted value has moved the later values to the wrong columns.
				t.longRows = append(t.longRows, line)
				continue
			}
			row := make(map[string]any, len(t.header))
			for i, cell := range cells[:min(len(cells), len(t.header))] {
				row[t.header[i]] = cell
			}
			if !yield(fromJSON(row)) {
				return
			}
		}
	}
}

// cell returns the value of a row's column, if the page has that column.
func (d *document) cell(row value, column string) []value {
	cells, isRow := row.json.(map[string]any)
	if !isRow || d.table == nil {
		return nil
	}
	name, found := d.table.names[column]
	if !found {
		return nil
	}
	return []value{fromJSON(cells[name])}
}

// noteCSVProblems counts the rows that a rule could not be given, and the fields for which the page has no column.
func (d *document) noteCSVProblems(r *rule, outcome *RuleResult) {
	t := d.table
	if !isCSV(r.each) || t == nil || t.header == nil {
		return
	}
	for _, f := range r.fields {
		hasPlace := func(s *source) bool { return s.Column == "" || t.names[s.Column] != "" }
		if !slices.ContainsFunc(f.sources, hasPlace) {
			outcome.problem(f.Name+": no such column", "%s: there is no column %q; the header has %.200s", f.Name, f.sources[0].Column, strings.Join(t.header, ", "))
		}
	}
	for _, line := range t.longRows {
		outcome.problem("row with too many cells", "line %d has more cells than the header; a value that holds %q needs quotes", line, string(t.separator))
	}
}

func (t *csvTable) whyEmpty() string {
	if t.header == nil {
		return t.check().Error()
	}
	return fmt.Sprintf("no row that fits the header follows it on line %d", t.headerLine)
}
