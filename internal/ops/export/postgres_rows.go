package export

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"trawl/shared"
)

const (
	// maxID keeps the primary key within the 2,704 bytes that an index entry may have.
	maxID = 2000
	// fullID is the member of the extra column that holds an ID that was shortened.
	fullID = "$id"
)

func (t *pgTable) columns() []column {
	return slices.Concat(ownColumns(), t.fields, []column{{name: extraColumn, kind: jsonKind}})
}

// upsert returns the statement that stores a batch, given one array of text for each column. A row
// that is only as new as the stored one replaces it too, because a record goes stale without being seen.
func (t *pgTable) upsert() string {
	names, values := unnested(t.columns())
	var stored, offered []string
	for _, c := range t.columns() {
		stored = append(stored, "stored."+quote(c.name))
		offered = append(offered, "excluded."+quote(c.name))
	}
	return fmt.Sprintf(`
		INSERT INTO %[1]s AS stored (%[2]s) SELECT %[3]s
		ON CONFLICT (%[4]s) DO UPDATE SET (%[2]s) = (%[6]s)
		WHERE (excluded.last_seen, excluded.version) >= (stored.last_seen, stored.version)
			AND (%[5]s) IS DISTINCT FROM (%[6]s)`,
		t.quoted, names, values, primaryKey, strings.Join(stored, ", "), strings.Join(offered, ", "))
}

// unnested returns the SQL for the columns' names, and for their values when each comes as one array of text.
func unnested(columns []column) (names, values string) {
	var quoted, arrays []string
	for i, c := range columns {
		quoted = append(quoted, quote(c.name))
		arrays = append(arrays, fmt.Sprintf("unnest($%d::text[])::%s", i+1, pgTypes[c.kind]))
	}
	return strings.Join(quoted, ", "), strings.Join(arrays, ", ")
}

// byColumn turns rows into the arguments that unnested expects.
func byColumn(rows [][]*string, width int) []any {
	arguments := make([]any, width)
	for i := range arguments {
		array := make([]*string, len(rows))
		for j, cells := range rows {
			array[j] = cells[i]
		}
		arguments[i] = array
	}
	return arguments
}

func (t *pgTable) arguments(crawlName string, records []shared.Record) ([]any, error) {
	columns := t.columns()
	var rows [][]*string
	for _, record := range records {
		cells, err := pgCells(columns, crawlName, record)
		if err != nil {
			return nil, err
		}
		rows = append(rows, cells)
	}
	return byColumn(rows, len(columns)), nil
}

// pgID replaces the end of an ID that the primary key cannot hold with a digest.
func pgID(id string) string {
	if len(id) > maxID || pgText(id) != id {
		return withDigest(id, maxID)
	}
	return id
}

// pgCells spells a record's value for each column; nil is NULL.
func pgCells(columns []column, crawlName string, record shared.Record) ([]*string, error) {
	extra := map[string]json.RawMessage{}
	if id := pgID(record.ID); id != record.ID {
		extra[fullID], record.ID = marshal(record.ID), id
	}
	r, err := recordRow(record)
	if err != nil {
		return nil, err
	}
	maps.Copy(extra, r.fields)
	own := append([]string{crawlName}, r.own...)
	cells := make([]*string, len(columns))
	for i, c := range columns {
		raw, present := r.fields[c.field]
		switch {
		case i < len(own):
			cells[i] = pgValue(c.kind, own[i])
			if cells[i] == nil && own[i] != "" {
				return nil, fmt.Errorf("%s %q: cannot write %q in column %s", record.Type, record.ID, own[i], c.name)
			}
		case c.name == extraColumn:
			if len(extra) > 0 {
				cells[i] = new(pgJSON(marshal(extra)))
			}
		case present && c.kind == jsonKind:
			cells[i] = new(pgJSON(raw))
		case present:
			cells[i] = pgValue(c.kind, asText(raw))
		}
		if cells[i] != nil && c.field != "" {
			delete(extra, c.field)
		}
	}
	return cells, nil
}

// pgValue spells a value for a column of kind k. It returns nil if the column cannot hold it exactly.
func pgValue(k kind, text string) *string {
	ok := true
	switch k {
	case integerKind:
		var n int64
		n, ok = parseInteger(text)
		text = strconv.FormatInt(n, 10)
	case decimalKind:
		_, ok = parseDecimal(text)
	case booleanKind:
		_, ok = parseBoolean(text)
	case timeKind:
		var t time.Time
		t, ok = parseTime(text)
		text = t.Format(time.RFC3339Nano)
	default:
		text = pgText(text)
	}
	if !ok {
		return nil
	}
	return &text
}

// pgText replaces each NUL by its symbol, since neither text nor jsonb can hold one.
func pgText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "␀")
}

// pgJSON respells valid JSON so that jsonb accepts it.
func pgJSON(raw json.RawMessage) string {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&value) != nil {
		value = string(raw)
	}
	return string(marshal(fitForJSONB(value)))
}

// fitForJSONB cleans the text of a decoded value, and turns numbers too large for jsonb into text.
func fitForJSONB(value any) any {
	switch value := value.(type) {
	case string:
		return pgText(value)
	case json.Number:
		if _, ok := parseDecimal(string(value)); !ok {
			return string(value)
		}
	case []any:
		for i, element := range value {
			value[i] = fitForJSONB(element)
		}
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[pgText(name)] = fitForJSONB(member)
		}
		return members
	}
	return value
}
