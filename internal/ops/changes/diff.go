package changes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"trawl/internal/state/records"
	"trawl/shared"
)

// Diff spells out all that differs between two versions: a line for a short value, and a unified diff for a long one.
func Diff(before, after shared.Record) string {
	var short, long strings.Builder
	// Going stale makes no version, so it is no difference between two.
	switch StateChange(before, after) {
	case shared.Gone:
		short.WriteString("  state: live → gone\n")
	case shared.Back:
		short.WriteString("  state: gone → live\n")
	}
	changes := records.Differences(Fields(before), Fields(after))
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		c := changes[name]
		if !isLong(c.Old) && !isLong(c.New) {
			fmt.Fprintf(&short, "  %s: %s → %s\n", name, Value(c.Old), Value(c.New))
			continue
		}
		label := func(r shared.Record) string { return fmt.Sprintf("%s, version %d", name, r.Version) }
		unified := udiff.Unified(label(before), label(after), lines(c.Old), lines(c.New))
		if unified == "" {
			// They differ only in what lines leaves out.
			fmt.Fprintf(&short, "  %s\n", Line(map[string]shared.Change{name: c}))
		}
		long.WriteString(unified)
	}
	return short.String() + long.String()
}

func isLong(value json.RawMessage) bool {
	return utf8.RuneCount(value) > width || bytes.Contains(value, []byte(`\n`))
}

var sentenceEnd = regexp.MustCompile(`([.!?;]) |([。！？])`)

// lines spells a value with a line for each part that may change alone: a text's own lines, the
// sentences of a text that has none, or the members of a list or an object.
func lines(value json.RawMessage) string {
	if absent(value) {
		return ""
	}
	var text string
	if json.Unmarshal(value, &text) != nil {
		var indented bytes.Buffer
		_ = json.Indent(&indented, value, "", "  ") // A stored value is valid JSON.
		return indented.String() + "\n"
	}
	if !strings.Contains(text, "\n") {
		text = sentenceEnd.ReplaceAllString(text, "$1$2\n")
	}
	return strings.TrimSuffix(text, "\n") + "\n"
}

// ByRecord splits what records.Store.Versions returns into the versions of each type and shard.
func ByRecord(versions []shared.Record) (split [][]shared.Record) {
	for len(versions) > 0 {
		first := versions[0]
		n := slices.IndexFunc(versions, func(r shared.Record) bool {
			return r.Type != first.Type || r.ID != first.ID || r.Geo != first.Geo || r.Pool != first.Pool
		})
		if n < 0 {
			n = len(versions)
		}
		split, versions = append(split, versions[:n]), versions[n:]
	}
	return split
}
