package e2e

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

func compressed[W io.WriteCloser](text string, open func(io.Writer) W) string {
	var out bytes.Buffer
	w := open(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestBodiesAreDecodedByCodingAndCharset(t *testing.T) {
	t.Parallel()
	const utf8, latin = "<title>Café</title>", "<title>Caf\xe9</title>"
	zstdWriter := func(w io.Writer) *zstd.Encoder { e, _ := zstd.NewWriter(w); return e }
	bareWriter := func(w io.Writer) *flate.Writer { e, _ := flate.NewWriter(w, 1); return e }
	pages := map[string]http.HandlerFunc{
		"/gzip":          reply(200, gzipped(utf8), "Content-Encoding", "gzip"),
		"/br":            reply(200, compressed(utf8, brotli.NewWriter), "Content-Encoding", "br"),
		"/zstd":          reply(200, compressed(utf8, zstdWriter), "Content-Encoding", "zstd"),
		"/zlib":          reply(200, compressed(utf8, zlib.NewWriter), "Content-Encoding", "deflate"),
		"/bare":          reply(200, compressed(utf8, bareWriter), "Content-Encoding", "deflate"),
		"/bom":           reply(200, "\ufeff<meta charset=koi8-r>"+utf8, "Content-Type", "text/html; charset=latin1"),
		"/header":        reply(200, "<meta charset=utf-8>"+latin, "Content-Type", "text/html; charset=latin1"),
		"/unknown-label": reply(200, "<meta charset=latin1>"+latin, "Content-Type", "text/html; charset=klingon"),
		"/undeclared":    reply(200, utf8, "Content-Type", "text/html"),
	}
	s, want := newSite(t), map[string]any{}
	links := []string{"/unknown-coding", "/photo"}
	for path, handler := range pages {
		s.handle(path, handler)
		links, want[s.URL+path] = append(links, path), "Café"
	}
	s.page("/", linking("Home", links...))
	s.handle("/unknown-coding", reply(200, utf8, "Content-Encoding", "rot13"))
	s.handle("/photo", reply(200, "\x89PNG\r\n\x1a\n", "Content-Type", "image/png"))
	want[s.URL+"/"], want[s.URL+"/photo"] = "Home", nil
	p := newProject(t, "seeds: [%s]", s.URL)
	p.run().says("unknown content coding")
	got := map[string]any{}
	for _, r := range p.records() {
		got[r.ID] = r.Fields["title"]
	}
	equal(t, "titles", got, want)
}

func TestJSONLDOfEveryShapeKeepsItsDigits(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var page strings.Builder
	for _, block := range []string{
		`[{"@type":"Product","sku":9007199254740993,"name":"Nuts &amp; bolts","url":"/p?a=1&copy=2"}]`,
		`{"@type": broken beyond repair`,
		`{"@graph":[false,{"@type":["Thing","Product"],"sku":9007199254740992,"name":"Two` + "\n" + `lines"}]}`,
		`/* note */ {"@type":"https://schema.org/Product","sku":"00123","name":"Zeros",}`,
	} {
		fmt.Fprintf(&page, `<script type="application/ld+json">%s</script>`, block)
	}
	s.page("/", page.String())
	p := newProject(t, `seeds: [%s]
		records: [{type: product, each: {jsonld: Product}, id: sku, fields: {sku: {jsonld: sku}, name: {jsonld: name}, url: {jsonld: url}}}]`, s.URL)
	p.run()
	equal(t, "IDs", ids(p.records()), []string{"00123", "9007199254740992", "9007199254740993"})
	p.do("export").prints(`"Nuts & bolts"`, `"/p?a=1&copy=2"`, `"sku":9007199254740993`)
}

func TestPricesAreReadByLocale(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", `<p id=dot>2.475 €<p id=swiss>CHF 2'499.90<p id=spaced>2 499,90 €`)
	p := newProject(t, `seeds: [%s]
		shards: [{geo: de, locale: de-DE}, {geo: gb, locale: en-GB}, {geo: none}]
		records: [{type: offer, each: p, id: id, fields: {id: {attr: id}, price: {type: decimal, required: true}}}]`, s.URL)
	p.run().says("ambiguous")
	got, want := map[string]string{}, map[string]string{"de dot": "2475", "gb dot": "2.475"}
	for _, geo := range []string{"de", "gb", "none"} {
		want[geo+" swiss"], want[geo+" spaced"] = "2499.90", "2499.90"
	}
	for _, r := range p.records() {
		got[r.Geo+" "+r.ID] = fmt.Sprint(r.Fields["price"])
	}
	equal(t, "prices", got, want)
}

func TestEachLimitFailsOnePageByName(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	many := func(format string, n int) string {
		var html strings.Builder
		for i := range n {
			fmt.Fprintf(&html, format, i)
		}
		return html.String()
	}
	want, links := map[string]string{"/": "done", "/long-link": "done"}, []string{"/long-link"}
	for limit, handler := range map[string]http.HandlerFunc{
		"body limit":        reply(200, strings.Repeat("x", 11<<20)),
		"nesting limit":     reply(200, strings.Repeat("<div>", 30_000)),
		"element limit":     reply(200, strings.Repeat("<br>", 1_100_000)),
		"attribute limit":   reply(200, "<p "+many("a%d ", 3000)+">"),
		"link limit":        reply(200, many(`<a href="/%d">x</a>`, 100_001)),
		"record limit":      reply(200, many("<li>%d</li>", 20_001)),
		"record size limit": reply(200, "<li>"+strings.Repeat(`"`, 9<<20)),
		"timeout":           hang,
	} {
		path := "/" + strings.ReplaceAll(limit, " ", "-")
		s.handle(path, handler)
		want[path], links = "failed: "+limit, append(links, path)
	}
	s.page("/", linking("Home", links...))
	s.page("/long-link", linking("Long", "/?"+many("%d", 4000)))
	p := newProject(t, `seeds: [%s]
		retries: {attempts: 1}
		limits: {timeout: 8s}
		records: [{type: item, each: li, fields: {text: {type: text}}}]`, s.URL)
	p.run().says("URL length limit")
	equal(t, "outcomes", p.outcomes(s), want)
}
