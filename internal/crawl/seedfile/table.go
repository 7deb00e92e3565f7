package seedfile

import (
	"slices"
	"strings"
)

// readTable adds a seed for each row below the header.
func (f *file) readTable(text *window, t *table) {
	names := f.columnNames(t)
	for r := range text.rows(t.separator) {
		address := withoutComment(r.cell(t.url))
		switch {
		case isComment(r), strings.HasPrefix(r.cells[0], "#") && !looksLikeURL(address):
		case slices.Equal(r.cells, t.header.cells): // Joined files repeat the header.
		case r.line < t.header.line:
			if hasWebScheme(address) {
				f.warn(r.line, "skipped: it stands above the header on line %d", t.header.line)
			}
		default:
			if len(names) > 0 && len(r.cells) > len(names) && strings.Join(r.cells[len(names):], "") != "" {
				f.warn(r.line, "the row has %d cells and the header %d, so the last are ignored; quote a value that holds %q",
					len(r.cells), len(names), string(t.separator))
			}
			f.add(r.line, address, columnValues(names, r))
		}
	}
}

// columnNames returns a name for each column, empty for those that are not kept.
func (f *file) columnNames(t *table) []string {
	names := make([]string, len(t.header.cells))
	seen := map[string]bool{}
	for i, name := range t.header.cells {
		name = strings.Join(strings.Fields(name), " ")
		switch {
		case i == t.url || name == "":
		case seen[name]:
			f.warn(t.header.line, "two columns are named %s; the first is used", shown(name))
		default:
			seen[name] = true
			names[i] = strings.Clone(name)
			f.list.Columns = append(f.list.Columns, names[i])
		}
	}
	return names
}

// columnValues returns nil for a row with no other values.
func columnValues(names []string, r row) (values map[string]string) {
	for i, name := range names {
		if value := r.cell(i); name != "" && value != "" {
			if values == nil {
				values = map[string]string{}
			}
			values[name] = value
		}
	}
	return values
}
