package seedfile

import (
	"iter"
	"slices"
	"strings"

	"trawl/internal/web/delimited"
)

// row is one record of a table, with its cells trimmed.
type row struct {
	line  int
	cells []string
	// raw is the row as written.
	raw string
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// rows yields the rows that hold anything.
func (w *window) rows(separator byte) iter.Seq[row] {
	return func(yield func(row) bool) {
		for line := 1; w.fill(); {
			r, rest, more := row{line: line}, w.text, true
			for more {
				var cell string
				cell, rest, more = delimited.CutCell(rest, separator)
				r.cells = append(r.cells, cell)
			}
			r.raw, w.text = w.text[:len(w.text)-len(rest)], rest
			line += strings.Count(r.raw, "\n")
			if slices.ContainsFunc(r.cells, func(cell string) bool { return cell != "" }) && !yield(r) {
				return
			}
		}
	}
}
