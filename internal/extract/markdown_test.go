package extract

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func TestMarkdownTableIsNotPadded(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	page := htmlPage("<table><tr><th>a<th align=right>b<tr><td>" + long + "<td>c" + strings.Repeat("<tr><td>d<td>", 5000))
	want := `"| a | b |\n|---|--:|\n| ` + long + ` | c |` + strings.Repeat(`\n| d |  |`, 5000) + `"`
	if got := valueOf(t, typed("f", crawl.Markdown, src{CSS: "table"}), page); got != want {
		t.Errorf("got %d bytes, want %d: %.60s", len(got), len(want), got)
	}
}

func TestMarkdownThatWouldMultiplyThePageIsRefusedFirst(t *testing.T) {
	for name, rows := range map[string]string{
		"one wide row": "<tr>" + strings.Repeat("<td>", 5000) + strings.Repeat("<tr><td>", 5000),
		"quotes":       "</table>" + strings.Repeat("<blockquote>", 60) + strings.Repeat("a<br>", 25_000),
		"spans":        strings.Repeat("<tr><td colspan=50 rowspan=50>", 2000),
	} {
		e := extractor(t, withFields(typed("f", crawl.Markdown, src{CSS: "body"})))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := e.Extract(t.Context(), htmlPage("<table>"+rows))
		runtime.ReadMemStats(&after)
		megabytes := (after.TotalAlloc - before.TotalAlloc) >> 20
		if _, isLimit := errors.AsType[*LimitError](err); !isLimit || megabytes > 50 {
			t.Errorf("%s: got %v after allocating %d MB", name, err, megabytes)
		}
	}
}
