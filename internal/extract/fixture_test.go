package extract

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"trawl/internal/crawl"
	"trawl/internal/web/weburl"
)

type src = crawl.Source

var re = regexp.MustCompile

func pageOf(contentType, body string) Response {
	return Response{URL: address("https://shop.example/a/b/"), Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)}
}

func htmlPage(body string) Response { return pageOf("text/html", body) }
func jsonPage(body string) Response { return pageOf("application/json", body) }

func ld(block string) string { return `<script type="application/ld+json">` + block + `</script>` }

func address(text string) weburl.URL {
	u, err := weburl.Parse(text)
	if err != nil {
		panic(err)
	}
	return u
}

func named(name string, sources ...src) crawl.Field { return crawl.Field{Name: name, Sources: sources} }

func typed(name string, t crawl.Type, sources ...src) crawl.Field {
	return crawl.Field{Name: name, Type: t, Sources: sources}
}

func withRule(r crawl.Rule) *crawl.Crawl { return &crawl.Crawl{Rules: []crawl.Rule{r}} }

func withFields(fields ...crawl.Field) *crawl.Crawl {
	return withRule(crawl.Rule{Type: "thing", Fields: fields})
}

func extractor(t testing.TB, c *crawl.Crawl) *Extractor {
	t.Helper()
	e, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// withoutBuilder makes an Extractor parse every page with x/net/html.
func withoutBuilder(e *Extractor) *Extractor {
	e.builders = nil
	return e
}

// run extracts a page on both paths, which must agree. It wipes the body that the fast path read.
func run(t *testing.T, c *crawl.Crawl, p Response) Result {
	t.Helper()
	want, err := withoutBuilder(extractor(t, c)).Extract(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	p.Body = append([]byte(nil), p.Body...)
	got, err := extractor(t, c).Extract(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	clear(p.Body)
	if diff := cmp.Diff(want, got, cmp.Transformer("text", weburl.URL.String)); diff != "" {
		t.Fatalf("the fast path differs, or kept the body's bytes:\n%s", diff)
	}
	return got
}

// lines writes each record as its ID and its fields.
func lines(r Result) []string {
	var out []string
	for _, record := range r.Records {
		line := strings.TrimPrefix(record.ID, "https://shop.example") + " " + string(encode(record.Fields))
		if record.Gone {
			line += " gone"
		}
		out = append(out, line)
	}
	return out
}

func targets(r Result) string {
	var out []string
	for _, link := range r.Links {
		out = append(out, strings.TrimPrefix(link.URL.String(), "https://shop.example"))
	}
	return strings.Join(out, " ")
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// valueOf returns one field's JSON, or the reason why it was refused.
func valueOf(t *testing.T, f crawl.Field, p Response) string {
	t.Helper()
	result := run(t, withFields(f), p)
	if raw, ok := result.Records[0].Fields[f.Name]; ok {
		return string(raw)
	}
	for reason := range result.Rules[0].Problems {
		return strings.TrimPrefix(reason, f.Name+": ")
	}
	return ""
}
