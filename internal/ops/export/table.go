package export

import "io"

// TableCSV writes rows of text under a header, as CSV does records: no cell becomes a formula, and Excel knows the file for UTF-8.
func TableCSV(w io.Writer, header ...string) Writer[[]string] {
	columns := make([]column, len(header))
	for i, name := range header {
		columns[i].name = name
	}
	return newCSV(w, columns, true, func(cells []string) (row, error) { return row{own: cells}, nil })
}
