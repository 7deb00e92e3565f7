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

func TestMarkdownHasRealImagesAndCodeWithoutLineNumbers(t *testing.T) {
	const code = `"` + "```" + `\ncd app\n\n  make 2\n` + "```" + `"`
	for body, want := range map[string]string{
		`<img alt=a src="data:," data-src=/a.jpg>`: `"![a](https://shop.example/a.jpg)"`,
		`<img alt=a data-original=/a.jpg>`:         `"![a](https://shop.example/a.jpg)"`,
		`<pre><div><i class=line-number>1</i>cd app</div><div><i class=line-number>2</i></div><div><i class=line-number>3</i>  make 2</div></pre>`:                   code,
		"<pre><code><span class=linenos>1</span>cd app\n<span class=linenos>2</span>\n<span class=ln>3</span>  make <span class=hljs-number>2</span>\n</code></pre>": code,
		"<table><tr><td><pre>1\n2\n3</pre><td><pre>cd app\n\n  make 2</pre></table>":                                                                                 code,
		"<pre class=line-numbers><code class=line-numbers>42</code></pre>":                                                                                           `"` + "```" + `\n42\n` + "```" + `"`,
	} {
		if got := valueOf(t, typed("f", crawl.Markdown, src{CSS: "main"}), htmlPage("<main>"+body)); got != want {
			t.Errorf("%s gives %s, want %s", body, got, want)
		}
	}
}
