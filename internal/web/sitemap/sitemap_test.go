package sitemap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strings"
	"testing"

	"trawl/internal/web/weburl"
)

const origin = "https://a.example"

var base, _ = weburl.Parse(origin + "/maps/sitemap.xml.gz")

// read lists the entries without their origin, and a sitemap with a "+".
func read(body string) (string, error) {
	var entries []string
	err := Read([]byte(body), base, func(e Entry) bool {
		entry := strings.TrimPrefix(e.URL.String(), origin)
		if e.Sitemap {
			entry = "+" + entry
		}
		entries = append(entries, entry)
		return true
	})
	return strings.Join(entries, " "), err
}

func zip(s string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(s))
	_ = w.Close()
	return out.String()
}

func urlset(locs ...string) string {
	return "<urlset><url><loc>" + strings.Join(locs, "</loc></url><url><loc>") + "</loc></url></urlset>"
}

var forms = map[string]struct{ body, want string }{
	"gzip only in the name":    {urlset(origin + "/1"), "/1"},
	"gzip once, padded":        {zip(urlset("/1")) + strings.Repeat("\x00", 20), "/1"},
	"gzip twice":               {zip(zip(urlset("/1"))), "/1"},
	"gzip and a newline":       {zip(origin+"/1") + "\n", "/1"},
	"gzip without its trailer": {strings.TrimSuffix(zip(urlset("/1")), "\x00"), "/1"},
	"empty":                    {`<?xml version="1.0"?><urlset/>`, ""},
	"text list":                {"\ufeff" + origin + "/1\r\n\r\n# note\r  " + origin + "/2?a&amp;b  \nftp://a.example/\n" + origin + "/3", "/1 /2?a&amp;b /3"},
	"blank line and a comment": {"\n\n<?xml version=\"1.0\"?><!-- <url><loc>/0</loc></url> -->" + urlset("\n /1 \n"), "/1"},
	"a warning first":          {"Warning: <b>x</b> on line 3<br>\n<?xml version=\"1.0\"?>" + urlset("/1"), "/1"},
	"any namespace":            {`<s:urlset xmlns:s="urn:x"><s:url><s:loc>/1</s:loc></s:url></s:urlset>`, "/1"},
	"extensions": {`<urlset><url><image:image><image:loc>/i.png</image:loc></image:image><image:loc>/j.png</image:loc>
		<image xmlns="urn:i"><loc>/k.png</loc></image><xhtml:link rel="alternate" href="/de"/><loc>/1</loc></url></urlset>`, "/1"},
	"ampersands":         {urlset("/1?a&amp;b&#38;c&#x26;d", "/2?a=1&copy=2&b", " <![CDATA[/3?a&amp;b]]> "), "/1?a&b&c&d /2?a=1&copy=2&b /3?a&amp;b"},
	"bad entries":        {urlset("", "mailto:x", "http://", "a.example/1", "2"), "/1 /maps/2"},
	"stray bytes":        {"<urlset><url><loc>/1</loc><title>\x01\xff a < b</title><url><loc>/2</loc></urlset>", "/1 /2"},
	"declared charset":   {`<?xml version="1.0" encoding="windows-1251"?>` + urlset("/\xf7"), "/%D1%87"},
	"wrongly UTF-16":     {`<?xml version="1.0" encoding="UTF-16"?>` + urlset("/é"), "/%C3%A9"},
	"truly UTF-16":       {"\xfe\xff\x00" + strings.Join(strings.Split(urlset("/1"), ""), "\x00"), "/1"},
	"index":              {"<sitemapindex><sitemap><loc>/a</loc></sitemap><sitemap>" + origin + "/b</sitemap><url><loc>/c.xml</loc></url></sitemapindex>", "+/a +/b +/c.xml"},
	"very deep elements": {"<urlset><url>" + strings.Repeat("<a>", 1000) + "</url><url><loc>/1</loc></url></urlset>", "/1"},
	"RSS": {`<rss><channel><link>/</link><image><url>/logo.png</url></image>
		<item><title>a</title><description>x<br>y</description><link>/1</link><enclosure url="/a.mp3"/></item>
		<item><guid>` + origin + `/2</guid></item><item><guid isPermaLink="false">` + origin + `/?p=3</guid></item></channel></rss>`, "/1 /2"},
	"RSS 1.0": {`<rdf:RDF><channel><link>/</link></channel><item><link>/1</link></item></rdf:RDF>`, "/1"},
	"Atom": {`<feed xml:base="/blog/"><link href="/"/><entry><title/><link rel="edit" href="/e"/><link href="1?a&amp;b&copy=2"/>
		<source><link href="/s"/></source></entry></feed>`, "/blog/1?a&b&copy=2"},
}

func TestEveryFormYieldsItsPages(t *testing.T) {
	for name, c := range forms {
		if got, err := read(c.body); err != nil || got != c.want {
			t.Errorf("%s: read %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestOtherFilesAreNotSitemaps(t *testing.T) {
	for _, body := range []string{"", "Not found", "<!DOCTYPE html><html><a href=/1>x</a>", `{"url": "https://a.example/"}`, "<Error><Code>Denied</Code></Error>", "\x89PNG\x00"} {
		if got, err := read(body); got != "" || !errors.Is(err, ErrNotSitemap) {
			t.Errorf("%q: read %q, %v", body, got, err)
		}
	}
}

func TestDamageKeepsWhatCameBeforeAndNoHalfURL(t *testing.T) {
	cut := func(s string) string { return s[:len(s)-9] }
	for _, body := range []string{
		"<urlset><url><loc>/1</loc></url><url><loc>/2",
		"<urlset><url><loc>/1</loc><lastm",
		cut(zip(origin + "/1\n" + origin + "/2")),
		origin + "/1\n" + strings.Repeat("x", maxPiece+1),
	} {
		if got, err := read(body); got != "/1" || !errors.Is(err, ErrDamaged) {
			t.Errorf("%.60q: read %q, %v", body, got, err)
		}
	}
}

func TestBombStopsAtTheLimit(t *testing.T) {
	megabyte := zip("<!--" + strings.Repeat(" ", 1<<20) + "-->")
	body := zip("<urlset><url><loc>/1</loc></url>") + strings.Repeat(megabyte, 1024)
	if got, err := read(zip(body)); got != "/1" || !errors.Is(err, ErrTooLarge) {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestYieldCanStopTheReading(t *testing.T) {
	for _, body := range []string{urlset("/1", "/2"), origin + "/1\n" + origin + "/2"} {
		calls := 0
		if err := Read([]byte(body), base, func(Entry) bool { calls++; return false }); err != nil || calls != 1 {
			t.Errorf("%q: %d calls, %v", body, calls, err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range forms {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		err := Read(body, base, func(e Entry) bool {
			if _, err := weburl.Parse(e.URL.String()); err != nil {
				t.Fatalf("yielded %q: %v", e.URL, err)
			}
			return true
		})
		if err != nil && !errors.Is(err, ErrNotSitemap) && !errors.Is(err, ErrDamaged) && !errors.Is(err, ErrTooLarge) {
			t.Fatalf("an error of no known kind: %v", err)
		}
	})
}

func BenchmarkFullSitemap(b *testing.B) {
	locs := make([]string, 50_000)
	for i := range locs {
		locs[i] = fmt.Sprintf("%s/p/%d", origin, i)
	}
	body := []byte(zip(urlset(locs...)))
	for b.Loop() {
		if err := Read(body, base, func(Entry) bool { return true }); err != nil {
			b.Fatal(err)
		}
	}
}
