package changes

import (
	"encoding/json"
	"strings"
	"testing"

	"trawl/shared"
)

func version(n int, state string, fields map[string]any) shared.Record {
	object, _ := json.Marshal(fields)
	return shared.Record{Version: n, State: state, Fields: object}
}

func TestALongTextIsShownWhereItChanged(t *testing.T) {
	filler := strings.Repeat("Ünchanged words. ", 40)
	before := version(1, shared.Live, map[string]any{"body": filler + "The fee is 5 euros. " + filler, "note": "sale"})
	after := version(2, shared.Gone, map[string]any{"body": filler + "The fee is 70 euros. " + filler})
	got := Between(before, after)
	if !strings.HasPrefix(got, "gone; body: …") || !strings.Contains(got, "is 5 euros") || !strings.Contains(got, "is 70 euros") ||
		!strings.HasSuffix(got, `…; note: "sale" → (none)`) || len(got) > 250 {
		t.Errorf("got %s", got)
	}
}

func TestADiffHasALineForAShortValueAndAHunkForALongOne(t *testing.T) {
	sentences := strings.Repeat("Same. ", 30)
	got := Diff(
		version(1, shared.Gone, map[string]any{"price": 10.5, "terms": "# Terms\nold\nend", "text": sentences + "One."}),
		version(3, shared.Stale, map[string]any{"price": 9, "terms": "# Terms\nnew\nend", "text": sentences + "Two."}),
	)
	want := `  state: gone → live
  price: 10.5 → 9
--- terms, version 1
+++ terms, version 3
@@ -1,3 +1,3 @@
 # Terms
-old
+new
 end
--- text, version 1
+++ text, version 3
@@ -28,4 +28,4 @@
 Same.
 Same.
 Same.
-One.
+Two.
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
