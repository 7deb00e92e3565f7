package ui

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"trawl/internal/crawl"
	"trawl/internal/ops/changes"
	"trawl/shared"
)

// detail says how much of a difference to show. Lengths are in characters.
type detail struct {
	fields, edits int
	// context is the unchanged text on each side of an edit, and editLength the most of one edit.
	context, editLength int
}

// inList is the detail of a row among many, and inFull that of the view that compares two versions.
func inList() detail { return detail{fields: 8, edits: 8, context: 60, editLength: 240} }
func inFull() detail {
	return detail{fields: math.MaxInt, edits: 10_000, context: 300, editLength: 100_000}
}

// difference is how one version differs from the one before.
type difference struct {
	Fields []fieldChange
	// Whole links to the full comparison. It is empty if this one leaves out no change.
	Whole string
}

// fieldChange is a field's old and new value or, if they are long, their word diff.
type fieldChange struct {
	Field    string
	Old, New value
	Move     move
	Words    []piece
}

// move is a percentage. Its Direction, "up" or "down", is a class name.
type move struct{ Text, Direction string }

// piece is a stretch of a word diff, or one that is left out.
type piece struct {
	Text                    string
	Removed, Added, Skipped bool
}

func newDifference(c *crawl.Crawl, after version, changed map[string]shared.Change, d detail) (diff difference) {
	names, cut := inFileOrder(c, after.Type, changed), false
	for _, name := range names[:min(len(names), d.fields)] {
		change, isCut := newFieldChange(after, changed, name, d)
		diff.Fields, cut = append(diff.Fields, change), cut || isCut
	}
	if cut || len(names) > d.fields {
		diff.Whole = diffLink(after)
	}
	return diff
}

// inFileOrder returns the names of some fields: those that the crawl file declares, and then any others.
func inFileOrder[T any](c *crawl.Crawl, recordType string, fields map[string]T) (names []string) {
	for _, f := range c.Fields(recordType) {
		if _, ok := fields[f.Name]; ok {
			names = append(names, f.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func newFieldChange(after version, changed map[string]shared.Change, field string, d detail) (f fieldChange, cut bool) {
	c := changed[field]
	old, now := valueText(c.Old), valueText(c.New)
	if clean(old) == clean(now) {
		// They differ only in their type, or in what can't be seen.
		old, now = spelledOut(c.Old), spelledOut(c.New)
	}
	f = fieldChange{Field: field, Move: newMove(changed, field)}
	if changes.IsLong(c) {
		f.Words, cut = shortened(changes.Words(old, now), d)
		return f, cut
	}
	f.Old, f.New = changedValue(c.Old, old, d), changedValue(c.New, now, d)
	if _, otherCurrency := changed["currency"]; !otherCurrency {
		f.New.Text = joined(" ", f.New.Text, clip(after.currency(field)))
	}
	return f, utf8.RuneCountInString(old) > d.editLength || utf8.RuneCountInString(now) > d.editLength
}

// spelledOut shows a text in quotes, with an escape for each character that can't be seen, and any other value as JSON.
func spelledOut(raw json.RawMessage) string {
	if raw[0] == '"' {
		return strconv.Quote(changes.Text(raw))
	}
	return string(raw)
}

func changedValue(raw json.RawMessage, text string, d detail) value {
	_, err := strconv.ParseFloat(string(raw), 64)
	return value{Text: cutTo(clean(text), d.editLength), Absent: string(raw) == "null", Number: err == nil}
}

func newMove(changed map[string]shared.Change, field string) move {
	p, ok := changes.Percent(changed, field)
	if !ok {
		return move{}
	}
	size := fmt.Sprintf("%.1f%%", math.Abs(p))
	switch {
	case math.Abs(p) < 0.05:
		size = "<0.1%"
	case math.Abs(p) >= 1e6:
		size = fmt.Sprintf("%.3g%%", math.Abs(p))
	case math.Abs(p) >= 1000:
		size = figure(math.Abs(p)) + "%"
	}
	if p < 0 {
		return move{"−" + size, "down"}
	}
	return move{"+" + size, "up"}
}

// shortened keeps each edit with a little of the text around it. It reports whether any edit is cut or left out.
func shortened(all []changes.Piece, d detail) (shown []piece, cut bool) {
	skipped := piece{Text: " … ", Skipped: true}
	edits := 0
	for i, p := range all {
		if p.Edit != changes.Same {
			edits++
			text := cutTo(clean(p.Text), d.editLength)
			cut = cut || utf8.RuneCountInString(p.Text) > d.editLength
			shown = append(shown, piece{Text: text, Removed: p.Edit == changes.Removed, Added: p.Edit == changes.Added})
			continue
		}
		text, lead, trail := []rune(clean(p.Text)), d.context, d.context
		if i == 0 {
			lead = 0
		}
		if i == len(all)-1 {
			trail = 0
		} else if edits >= d.edits {
			return append(shown, piece{Text: string(text[:min(len(text), lead)])}, skipped), true
		}
		if len(text) <= lead+trail+d.context/2 {
			shown = append(shown, piece{Text: string(text)})
			continue
		}
		before, after := string(text[:lead]), string(text[len(text)-trail:])
		// Whole words read better, where the text has any.
		if space := strings.LastIndexByte(before, ' '); space > 0 {
			before = before[:space]
		}
		if _, rest, _ := strings.Cut(after, " "); rest != "" {
			after = rest
		}
		shown = append(shown, piece{Text: before}, skipped, piece{Text: after})
	}
	return shown, cut
}
