package extract

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"trawl/internal/crawl"
)

// numbered repeats a format with one %d.
func numbered(format string, n int) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

func TestPagePastALimitNamesIt(t *testing.T) {
	repeat, none := strings.Repeat, &crawl.Crawl{}
	readsJSON, readsP := withFields(named("f", src{JSON: "$.a"})), []crawl.Field{named("f", src{CSS: "p"})}
	for name, c := range map[string]struct {
		crawl *crawl.Crawl
		page  Response
		limit string
	}{
		"nested blocks":     {none, htmlPage(repeat("<div>", 600_000)), "nesting limit"},
		"nested formatting": {none, htmlPage(repeat("<b>", 600_000)), "nesting limit"},
		"nested tables":     {none, htmlPage(repeat("<table><tr><td>", 200_000)), "nesting limit"},
		"nested XML":        {none, pageOf("text/xml", repeat("<a>", 600_000)), "nesting limit"},
		"nested JSON":       {readsJSON, jsonPage(repeat("[", 600_000)), "nesting limit"},
		"nested JSON-LD":    {withFields(named("f", src{JSONLD: "A.b"})), htmlPage(ld(repeat("[", 600_000))), "nesting limit"},
		"tiny tags":         {none, htmlPage(repeat("<br>", 1_100_000)), "element limit"},
		"reopened tags":     {none, htmlPage("<p>" + numbered("<b id=%d>", 4) + numbered("<i id=%d>", 4) + repeat("<p>x", 100_000)), "element limit"},
		"stray end tags":    {none, htmlPage(repeat("<rt>", 500) + repeat("</x>", 300_000)), "element limit"},
		"tiny objects":      {readsJSON, jsonPage("[" + repeat("{},", 400_000) + "1]"), "element limit"},
		"attributes":        {none, htmlPage("<p" + numbered(" a%d", 100_000) + ">"), "attribute limit"},
		"links":             {none, htmlPage(repeat("<area href=a>", maxLinks+1)), "link limit"},
		"records":           {withRule(crawl.Rule{Each: &src{CSS: "p"}}), htmlPage(repeat("<p>", maxRecords+1)), "record limit"},
		"record size":       {withFields(readsP...), htmlPage("<p>" + repeat("x", maxRecordBytes)), "record size limit"},
		"id":                {withRule(crawl.Rule{ID: []string{"f"}, Fields: readsP}), htmlPage("<p>" + repeat("x", 2000)), "id limit"},
		"carry":             {following(crawl.Follow{Carry: readsP}), htmlPage("<a href=a></a><p>" + repeat("x", 5000)), "carry limit"},
		"repeated text": {following(crawl.Follow{Carry: readsP}), htmlPage(repeat("<area href=a>", 10_000) + "<p>" + repeat("x", 4000)),
			"result size limit"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := extractor(t, c.crawl).Extract(t.Context(), c.page)
			if limit, ok := errors.AsType[*LimitError](err); !ok || limit.Limit != c.limit {
				t.Errorf("got %v, want the %s", err, c.limit)
			}
		})
	}
}

func TestThousandsOfUnclosedTagsAreStillRead(t *testing.T) {
	c := withRule(crawl.Rule{Each: &src{CSS: ".item"}, ID: []string{"n"}, Fields: []crawl.Field{named("n", src{CSS: "a"})}})
	for _, item := range []string{
		"<div class=item><div><a href=/%d>%[1]d</a></div>",
		"<font class=item color=%d><a href=/%[1]d>%[1]d</a><br>",
		"<ul class=item><li><a href=/%d>%[1]d</a>",
		"<table class=item><tr><td><a href=/%d>%[1]d</a>",
	} {
		result := run(t, c, htmlPage("<main>"+numbered(item, 3000)+"</main>"))
		if len(result.Records) != 3000 || len(result.Links) != 3000 {
			t.Errorf("%s gives %d records and %d links", item, len(result.Records), len(result.Links))
		}
	}
}

func TestDeepButClosedNestingKeepsWhatFollowsInPlace(t *testing.T) {
	p := htmlPage("<div id=top>" + strings.Repeat("<div>", 2000) + "deep" + strings.Repeat("</div>", 2000) + "<p>after</p></div>")
	equal(t, valueOf(t, named("f", src{CSS: "#top > p"}), p), `"after"`)
}

func TestLongURLStillIdentifiesItsPage(t *testing.T) {
	p := htmlPage("")
	p.URL = address("https://shop.example/" + strings.Repeat("x", 5000))
	if id := run(t, &crawl.Crawl{}, p).Records[0].ID; len(id) > maxIDBytes {
		t.Errorf("the ID has %d bytes", len(id))
	}
}
