package export

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/shared"
)

// DayColumn is the partition of a files output. It is in the files' paths, and not in the files.
const DayColumn = "day"

// eventColumns are the event's own columns, and then its record's.
func eventColumns() []column {
	return append([]column{{name: "event_id"}, {name: "event"}, {name: crawlColumn}, {name: "changes", kind: jsonKind}}, recordColumns()...)
}

func eventRow(e shared.Event) (row, error) {
	r, err := recordRow(e.Record)
	r.own = append([]string{e.ID, e.Kind, e.Crawl, string(marshal(e.Changes))}, r.own...)
	return r, err
}

func eventFileColumns(fields []crawl.Field) []column {
	return slices.Concat(eventColumns(), fieldColumns(fields, "event_id", "event", crawlColumn, "changes", DayColumn), []column{{name: extraColumn}})
}

// EventsJSONL writes one event a line.
func EventsJSONL(w io.Writer) Writer[shared.Event] { return newLines[shared.Event](w) }

// EventsParquet writes a row for each event: its own columns, with the changes as JSON text, and then its record as Parquet does.
func EventsParquet(w io.Writer, fields []crawl.Field) Writer[shared.Event] {
	return newParquet(w, eventFileColumns(fields), eventRow)
}

// HiveColumn is a column as Glue and Athena declare it.
type HiveColumn struct{ Name, Type string }

// HiveColumns describes the files of EventsParquet or EventsJSONL, by the format's name.
func HiveColumns(format string, fields []crawl.Field) []HiveColumn {
	if format == crawl.JSONL {
		// JSON has no type for times, and a field's name may be one that a struct cannot have.
		var members []string
		for _, c := range recordColumns() {
			if c.kind == timeKind {
				c.kind = textKind
			}
			members = append(members, c.name+":"+hiveType(c))
		}
		return []HiveColumn{
			{"event_id", "string"}, {"event", "string"}, {crawlColumn, "string"},
			{"record", "struct<" + strings.Join(members, ",") + ",fields:map<string,string>>"},
			{"changes", "map<string,struct<old:string,new:string>>"},
		}
	}
	var columns []HiveColumn
	for _, c := range eventFileColumns(fields) {
		columns = append(columns, HiveColumn{strings.ToLower(c.name), hiveType(c)})
	}
	return columns
}

func hiveType(c column) string {
	name := map[kind]string{
		textKind: "string", jsonKind: "string", integerKind: "bigint", booleanKind: "boolean", timeKind: "timestamp",
		decimalKind: fmt.Sprintf("decimal(%d,%d)", decimalPrecision, decimalScale),
	}[c.kind]
	if c.list {
		return "array<" + name + ">"
	}
	return name
}
