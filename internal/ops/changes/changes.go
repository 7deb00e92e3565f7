// Package changes tells people how one version of a record differs from another.
package changes

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trawl/internal/state/records"
	"trawl/shared"
)

const (
	// width is how many characters of a value fit on a line beside another.
	width = 100
	// lead is how many unchanged characters are shown on each side of a change in a long value.
	lead = 30
)

// Fields returns a record's fields by name.
func Fields(r shared.Record) map[string]json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(r.Fields, &fields) // records.Object wrote it.
	return fields
}

// Between says on one line what happened from one version to another.
func Between(before, after shared.Record) string {
	var parts []string
	if state := StateChange(before, after); state != "" {
		parts = append(parts, state)
	}
	if line := Line(records.Differences(Fields(before), Fields(after))); line != "" {
		parts = append(parts, line)
	}
	return strings.Join(parts, "; ")
}

// StateChange is "gone", "back" or nothing.
func StateChange(before, after shared.Record) string {
	switch was, is := before.State == shared.Gone, after.State == shared.Gone; {
	case is && !was:
		return shared.Gone
	case was && !is:
		return shared.Back
	}
	return ""
}

// Line lists changed fields by name, each with its old and new value.
func Line(changes map[string]shared.Change) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		old, now := excerpts(changes[name])
		parts = append(parts, fmt.Sprintf("%s: %s → %s", name, old, now))
	}
	return strings.Join(parts, "; ")
}

// Event says on one line what an event did to its record's fields.
func Event(e shared.Event) string {
	if e.Record.Version > 1 {
		return Line(e.Changes)
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(e.Changes)) {
		parts = append(parts, name+": "+Value(e.Changes[name].New))
	}
	return strings.Join(parts, "; ")
}

// Value shows a value as JSON, cut to a line's width.
func Value(value json.RawMessage) string {
	if absent(value) {
		return "(none)"
	}
	text := []rune(string(value))
	return cut(text, 0, len(text))
}

func absent(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// excerpts shows two values. Of long ones it shows the stretch in which they differ.
func excerpts(c shared.Change) (old, now string) {
	a, b := []rune(string(c.Old)), []rune(string(c.New))
	if absent(c.Old) || absent(c.New) || max(len(a), len(b)) <= width {
		return Value(c.Old), Value(c.New)
	}
	head, tail, shorter := 0, 0, min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	from, spare := max(0, head-lead), max(0, tail-lead)
	return cut(a, from, len(a)-spare), cut(b, from, len(b)-spare)
}

// cut returns up to a line's width of text[from:to], and marks what it leaves out.
func cut(text []rune, from, to int) string {
	to = min(to, from+width)
	shown := string(text[from:to])
	if from > 0 {
		shown = "…" + shown
	}
	if to < len(text) {
		shown += "…"
	}
	return shown
}
