package sqlite

import (
	"testing"

	"trawl/internal/port/table"
)

func TestSiftFindsEachKeptItemUnderThePrefixOnce(t *testing.T) {
	s := open(t, tempPath(t))
	// The rows span more than one statement.
	const stored = siftRows + 10
	must(t, put(t, s, "other", 5, 0))
	must(t, put(t, s, "shoes#a", stored, 0))
	for body, want := range map[string]int{`{}`: stored, `[]`: 0} {
		calls, keys := 0, map[table.Key]bool{}
		must(t, s.Sift(t.Context(), table.Frontier, "shoes#", func(b []byte) bool { return string(b) == body }, func(key table.Key) {
			calls++
			keys[key] = true
		}))
		if calls != want || len(keys) != want {
			t.Errorf("keeping %s finds %d keys in %d calls, want %d", body, len(keys), calls, want)
		}
	}
}
