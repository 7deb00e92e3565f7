package seedfile

import (
	"iter"
	"slices"
	"strings"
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

// rows yields the rows that hold anything. It stands in for encoding/csv, which
// refuses padding around quotes and lets one stray quote swallow the rest of the file.
func (w *window) rows(separator byte) iter.Seq[row] {
	return func(yield func(row) bool) {
		for line := 1; w.fill(); {
			r, rest, more := row{line: line}, w.text, true
			for more {
				var cell string
				cell, rest, more = cutCell(rest, separator)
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

// cutCell returns the first cell, what follows it, and whether its row goes on.
func cutCell(text string, separator byte) (cell, rest string, more bool) {
	cell, end, ok := quotedCell(text, separator)
	if !ok {
		for end = 0; end < len(text) && text[end] != separator && text[end] != '\n'; {
			end++
		}
		cell = text[:end]
	}
	cell = trim(cell)
	// ="00123" is how a file keeps Excel from dropping the zeros.
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = cell[2 : len(cell)-1]
	}
	if end == len(text) {
		return cell, "", false
	}
	return cell, text[end+1:], text[end] == separator
}

// quotedCell reads a cell whose quotes close just before its end.
func quotedCell(text string, separator byte) (cell string, end int, ok bool) {
	padding := " \t\u00a0"
	if separator == '\t' {
		padding = " \u00a0"
	}
	body, ok := strings.CutPrefix(strings.TrimLeft(text, padding), `"`)
	if !ok {
		return "", 0, false
	}
	for i := 0; i < len(body); i++ {
		if body[i] != '"' {
			continue
		}
		if strings.HasPrefix(body[i:], `""`) {
			i++
			continue
		}
		rest := strings.TrimLeft(body[i+1:], padding)
		closed := rest == "" || rest[0] == separator || rest[0] == '\n'
		return strings.ReplaceAll(body[:i], `""`, `"`), len(text) - len(rest), closed
	}
	return "", 0, false
}
