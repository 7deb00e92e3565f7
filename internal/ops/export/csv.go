package export

import (
	"bufio"
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"trawl/internal/crawl"
)

// CSV writes the records' own columns and then the fields. With bom it starts
// with the mark by which Excel knows UTF-8.
func CSV(w io.Writer, fields []crawl.Field, bom bool) Sink {
	return newCSV(w, append(recordColumns(), fieldColumns(fields)...), bom, recordRow)
}

// PagesCSV writes pages as CSV does records.
func PagesCSV(w io.Writer, bom bool) PageSink { return newCSV(w, pageColumns(), bom, pageRow) }

type csvWriter[T any] struct {
	out     *csv.Writer
	columns []column
	row     func(T) (row, error)
	cells   []string
}

func newCSV[T any](w io.Writer, columns []column, bom bool, toRow func(T) (row, error)) Writer[T] {
	// The buffer keeps a failure to write the mark or the header, for Write or Close to report.
	buffer := bufio.NewWriterSize(w, 64<<10)
	if bom {
		_, _ = buffer.WriteString("\uFEFF")
	}
	c := &csvWriter[T]{out: csv.NewWriter(buffer), columns: columns, row: toRow}
	for _, col := range columns {
		c.cells = append(c.cells, escapeFormula(col.name))
	}
	_ = c.out.Write(c.cells)
	return c
}

func (c *csvWriter[T]) Write(value T) error {
	r, err := c.row(value)
	if err != nil {
		return err
	}
	for i, col := range c.columns {
		if i < len(r.own) {
			c.cells[i] = escapeFormula(r.own[i])
		} else {
			c.cells[i] = escapeFormula(asText(r.fields[col.field]))
		}
	}
	return c.out.Write(c.cells)
}

func (c *csvWriter[T]) Close() error {
	c.out.Flush()
	return c.out.Error()
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?([eE][-+]?\d+)?$`)

// escapeFormula puts an apostrophe before text that a spreadsheet could run as a formula.
// Some spreadsheets skip leading blanks first, and some read the full-width signs too.
func escapeFormula(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf)
	}))
	formula := strings.ContainsRune("=+-@＝＋－＠", first) && !negativeNumber.MatchString(text)
	if formula || strings.HasPrefix(text, "\t") || strings.HasPrefix(text, "\r") {
		return "'" + text
	}
	return text
}
