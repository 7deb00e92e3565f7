package export

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"trawl/internal/crawl"
	"trawl/internal/extract/expression"
	"trawl/shared"
)

const (
	// fieldPrefix sets a field apart from a record's own column of the same name.
	fieldPrefix = "field_"
	// extraColumn holds, as a JSON object, the values that no typed column could take.
	extraColumn = "_extra"
)

// kind is a column's type, whatever the format.
type kind int

const (
	textKind kind = iota
	integerKind
	decimalKind
	booleanKind
	timeKind
	jsonKind
)

type column struct {
	name string
	kind kind
	list bool
	// field names the record's field that the column holds. It is empty for a column that every row has, such as id.
	field string
}

// row is a record or a page, ready to be spread over columns.
type row struct {
	// own holds, as text, the values of the columns that every row has. An empty number or time is null.
	own    []string
	fields map[string]json.RawMessage
}

func recordColumns() []column {
	return []column{
		{name: "type"}, {name: "id"}, {name: "geo"}, {name: "pool"}, {name: "state"},
		{name: "version", kind: integerKind}, {name: "url"}, {name: "region"},
		{name: "first_seen", kind: timeKind}, {name: "last_seen", kind: timeKind}, {name: "last_changed", kind: timeKind},
	}
}

func recordRow(r shared.Record) (row, error) {
	out := row{own: []string{
		r.Type, r.ID, r.Geo, r.Pool, r.State, strconv.Itoa(r.Version), r.URL, r.Region, r.FirstSeen, r.LastSeen, r.LastChanged,
	}}
	if len(r.Fields) > 0 {
		if err := json.Unmarshal(r.Fields, &out.fields); err != nil {
			return out, fmt.Errorf("the fields of %s %q are not a JSON object: %w", r.Type, r.ID, err)
		}
	}
	maps.DeleteFunc(out.fields, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	return out, nil
}

func pageColumns() []column {
	return []column{
		{name: "url"}, {name: "geo"}, {name: "pool"}, {name: "state"}, {name: "reason"},
		{name: "status", kind: integerKind}, {name: "attempts", kind: integerKind}, {name: "depth", kind: integerKind},
		{name: "parent"}, {name: "fetched_at", kind: timeKind}, {name: "due", kind: timeKind},
	}
}

func pageRow(p Page) (row, error) {
	status := ""
	if p.Status != 0 {
		status = strconv.Itoa(p.Status)
	}
	return row{own: []string{
		p.URL, p.Geo, p.Pool, p.State, p.Reason, status, strconv.Itoa(p.Attempts), strconv.Itoa(p.Depth), p.Parent, p.FetchedAt, p.Due,
	}}, nil
}

// Columns returns the fields of the given record types, or of all types if none
// is given, in the file's order. A field on which they disagree becomes text.
func Columns(c *crawl.Crawl, types []string) []crawl.Field {
	var fields []crawl.Field
	for _, recordType := range c.Types() {
		if len(types) > 0 && !slices.Contains(types, recordType) {
			continue
		}
		for _, f := range expression.TypedFields(c, recordType) {
			i := slices.IndexFunc(fields, func(known crawl.Field) bool { return known.Name == f.Name })
			if i < 0 {
				fields = append(fields, f)
			} else if fields[i].Type != f.Type || fields[i].Many != f.Many {
				fields[i].Type, fields[i].Many = crawl.Text, fields[i].Many && f.Many
			}
		}
	}
	return fields
}

// fieldColumns names each field by a rule that ignores the other fields, so that
// adding one never renames another: id becomes field_id, and field_id field_field_id.
func fieldColumns(fields []crawl.Field, alsoTaken ...string) []column {
	taken := append([]string{extraColumn}, alsoTaken...)
	for _, c := range recordColumns() {
		taken = append(taken, c.name)
	}
	var columns []column
	for _, f := range fields {
		c := column{name: f.Name, kind: kindOf(f.Type), list: f.Many, field: f.Name}
		// Many readers ignore case in column names.
		bare := strings.ToLower(f.Name)
		for strings.HasPrefix(bare, fieldPrefix) {
			bare = bare[len(fieldPrefix):]
		}
		if slices.Contains(taken, bare) {
			c.name = fieldPrefix + f.Name
		}
		columns = append(columns, c)
	}
	return columns
}

func kindOf(t crawl.Type) kind {
	switch t {
	case crawl.Integer:
		return integerKind
	case crawl.Decimal:
		return decimalKind
	case crawl.Boolean:
		return booleanKind
	case crawl.Date:
		return timeKind
	default:
		return textKind
	}
}
