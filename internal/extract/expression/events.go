package expression

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"trawl/internal/crawl"
	"trawl/shared"
)

// When is a condition on events. A nil *When holds for every event.
type When struct{ program *Program }

// CompileWhen reads a condition on the events of one record type, or of all types if it
// is empty. It returns nil for empty text.
func CompileWhen(text string, c *crawl.Crawl, recordType string) (*When, error) {
	if text == "" {
		return nil, nil
	}
	program, err := CompileCondition(text, eventNames(c, recordType))
	if err != nil {
		return nil, err
	}
	return &When{program}, nil
}

// CheckWhen reports whether a condition compiles, for the crawl file's reader.
func CheckWhen(text string, c *crawl.Crawl, recordType string) error {
	_, err := CompileWhen(text, c, recordType)
	return err
}

func eventNames(c *crawl.Crawl, recordType string) []Name {
	kinds := map[string]Kind{}
	for _, t := range c.Types() {
		if recordType != "" && t != recordType {
			continue
		}
		for _, f := range TypedFields(c, t) {
			if earlier, seen := kinds[f.Name]; seen && earlier != KindOf(f) {
				kinds[f.Name] = Unknown
			} else {
				kinds[f.Name] = KindOf(f)
			}
		}
	}
	fields := slices.Sorted(maps.Keys(kinds))
	names := []Name{
		{Name: "event", Kind: Text, Words: []string{shared.New, shared.Changed, shared.Gone, shared.Back}},
		{Name: "type", Kind: Text}, {Name: "id", Kind: Text}, {Name: "geo", Kind: Text}, {Name: "pool", Kind: Text},
		{Name: "url", Kind: Text}, {Name: "version", Kind: Number}, {Name: "changes", Kind: List, Words: fields},
	}
	for _, field := range fields {
		names = append(names, Name{Name: "new." + field, Kind: kinds[field]}, Name{Name: "old." + field, Kind: kinds[field]})
	}
	return names
}

// Holds reports whether the event meets the condition.
func (w *When) Holds(e shared.Event) (bool, error) {
	if w == nil {
		return true, nil
	}
	r := e.Record
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(r.Fields, &fields); err != nil {
		return false, fmt.Errorf("the fields of %s %q: %w", r.Type, r.ID, err)
	}
	own := map[string]any{
		"event": e.Kind, "type": r.Type, "id": r.ID, "geo": r.Geo, "pool": r.Pool, "url": r.URL, "version": r.Version,
		"changes": append([]string{}, slices.Sorted(maps.Keys(e.Changes))...),
	}
	return w.program.Holds(func(name string) json.RawMessage {
		side, field, isField := strings.Cut(name, ".")
		change, changed := e.Changes[field]
		switch {
		case !isField:
			value, _ := json.Marshal(own[name]) // Text and numbers always encode.
			return value
		case side == "old" && e.Kind == shared.New:
			return nil
		case side == "old" && changed:
			return change.Old
		}
		return fields[field]
	})
}
