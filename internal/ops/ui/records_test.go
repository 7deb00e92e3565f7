package ui

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"trawl/internal/port/stamp"
	"trawl/internal/port/table"
	blobs "trawl/internal/state/content"
)

func TestRecordsArePagedSearchedAndOpenedByKeyboard(t *testing.T) {
	f := newFixture(t)
	var sightings []sighting
	for i := range recordsPerPage + 2 {
		sightings = append(sightings, product(de, 1, fmt.Sprintf("P%02d", i), "Mug", "1"))
	}
	f.mergeBatch(sightings...)
	f.merge(product(de, 1, "Z", "Café Größe", "8.50"), product(fr, 2, "Z", "Café Größe", "9.00"))

	b := openTab(f, "/records")
	b.await(all(".records .name")+".length", "50")
	b.follow("#next")
	b.showsOnly(".records .id", "P50 | P51 | Z | Z")
	b.follow("#previous")
	b.shows(".records .id", "P00")
	b.search("GRÖSSE café\r")
	b.shows("#matches", "2 records")
	b.follow(".records .name")
	b.shows(".geos tr", "de fr")
	b.shows(".geos tr", "price 8.50 EUR 9.00 EUR")
	b.shows(".geos tr", "Last seen 2020-01-01 00:00 2020-01-02 00:00")
	b.travel(-2, "/records")

	if rows := f.csv("/records.csv?q=mug"); len(rows) != 1+len(sightings) {
		t.Errorf("the download has %d rows, want a header and %d", len(rows), len(sightings))
	}
}

func TestURLIsFoundInAnySpelling(t *testing.T) {
	f := newFixture(t, "    id: sku\n", "", "    each: article\n", "")
	f.run(func(url, _ string) (int, string) {
		return http.StatusOK, `<h2>At ` + url + `</h2><a href="/docs/">x</a><a href="/caf%C3%A9?b=2&a=1">x</a>`
	})
	b := openTab(f, "/records")
	for text, want := range map[string]string{
		"https://shop.example":                       "https://shop.example/",
		"https://shop.example/docs/?utm_source=mail": "https://shop.example/docs/",
		"HTTP://www.shop.example/docs#top":           "https://shop.example/docs/",
		"shop.example/docs?gclid=1":                  "https://shop.example/docs/",
		"https://shop.example/café?a=1&b=2":          "https://shop.example/caf%C3%A9?b=2&a=1",
	} {
		b.open("/records?q=" + url.QueryEscape(text))
		b.showsOnly(".records tbody tr:first-child .id", want)
	}
	// This is how version 0.1.0 linked to a record.
	b.open("/?id=" + url.QueryEscape("https://shop.example?utm_source=mail"))
	b.shows(".title", "At https://shop.example/")
}

func TestKeptValueIsNotChartedAsObserved(t *testing.T) {
	f := newFixture(t, "expect: {name: 90%}", "expect: {price: 90%}")
	f.run(onePage(`<article data-sku="A1"><h2>Mug</h2><b>12.50</b></article>`))
	b := openTab(f, "/record?id=A1")
	b.shows(".geos tr", "price 12.50 12.50 12.50")
	b.await(all(".kept")+".length", "0")

	f.runAgain(onePage(`<article data-sku="A1"><h2>Mug</h2><strong>14.00</strong></article>`))
	b.shows(".geos tr", "price 12.50 kept not on the page since")
	b.shows("figcaption", "de 12.50, kept since")
	b.await(all(".series line.kept")+".map(line => getComputedStyle(line).strokeDasharray !== 'none')", "true,true,true")
	b.open("/records?geo=de")
	b.shows(".records tr", "12.50 kept")
}

func TestNoDownloadHasAFormula(t *testing.T) {
	f := newFixture(t)
	f.merge(product(de, 1, "=1+1", "@SUM(A1)", "5"), product(de, 2, "=1+1", "+cmd", "4"))
	for _, target := range []string{"/changes.csv", "/records.csv", "/record.csv?id=%3D1%2B1"} {
		cells := strings.Split(strings.Join(f.csv(target), ","), ",")
		if !slices.Contains(cells, "'=1+1") || slices.ContainsFunc(cells, func(cell string) bool { return strings.IndexAny(cell, "=+@") == 0 }) {
			t.Errorf("%s has %q", target, cells)
		}
	}
}

func TestLastSeenIsExactWhenUnchangedRecordsAreNotWritten(t *testing.T) {
	f := newFixture(t)
	edits := []string{oneGeo, "", "retries:", "revisit: 1h\nretries:", "50000", "50000, rewrite_unchanged: 30d"}
	shop := onePage(`<article data-sku="A1"><h2>Mug</h2><b>12.50</b></article>`)
	synctest.Test(t, func(t *testing.T) {
		f.edit(edits...)
		for range 4 {
			if err := f.crawl(t.Context(), shop); err != nil {
				t.Fatal(err)
			}
			time.Sleep(24 * time.Hour)
		}
	})
	f.edit(edits...)
	written, _, err := f.tables.Scan(t.Context(), table.Records, "", table.Key{})
	f.must(err)
	var item struct {
		LastSeen stamp.Time `json:"last_seen"`
	}
	f.must(json.Unmarshal(written[0].Body, &item))
	if item.LastSeen == 0 || item.LastSeen.String() >= "2000-01-04" {
		t.Fatalf("the last visit was not a quiet one: %s", written[0].Body)
	}
	f.page("/records").wantText(".records time", "2000-01-04")
	f.page("/records?q=A1").wantText(".records time", "2000-01-04")
	f.page("/record?id=A1").wantText(".facts tr", "Last seen 2000-01-04")
	for _, target := range []string{"/records.csv", "/record.csv?id=A1"} {
		if row := f.csv(target)[1]; !strings.Contains(row, "2000-01-04") {
			t.Errorf("%s has %q", target, row)
		}
	}
}

func TestLongTextsAreShownAndALostOneHidesNothingElse(t *testing.T) {
	f := newFixture(t, oneGeo, "")
	shop := func(fee string) site {
		return onePage(`<article data-sku="A1"><h2>Terms</h2><p>` + strings.Repeat("All sales are final. ", 20_000) + `The fee is ` + fee +
			`</p></article><article data-sku="B2"><h2>Mug</h2></article>`)
	}
	f.run(shop("6.50"))
	f.runAgain(shop("6.75"))
	f.page("/").wantText("del, ins", "6.50 | 6.75")
	f.page("/record?id=A1").wantText("del, ins", "6.50 | 6.75")
	f.page("/records").wantText(".records td", "All sales are final.")
	for _, target := range []string{"/changes.csv", "/records.csv", "/record.csv?id=A1"} {
		if !strings.Contains(strings.Join(f.csv(target), ""), "The fee is 6.75") {
			t.Errorf("%s lacks the end of the text", target)
		}
	}

	_, err := f.blobs.Remove(t.Context(), blobs.Prefix+"shop/", func(string) bool { return true })
	f.must(err)
	for _, target := range []string{"/", "/records"} {
		page := f.page(target)
		page.wantText("#lost", "is missing or damaged")
		page.wantText(".name", "Mug")
	}
	if w := f.request(http.MethodGet, "localhost", "/records.csv"); w.Code != http.StatusServiceUnavailable {
		t.Errorf("a download without the text has status %d", w.Code)
	}
}

func TestIDOfSeveralFieldsCostsNoScanBeyondTheSearch(t *testing.T) {
	f := newFixture(t, "id: sku", "id: [name, sku]")
	f.run(onePage(`<article data-sku="A1"><h2>Mug</h2></article>`))
	before := f.tables.scans.Load()
	f.page("/record?id=A1").wantText("#view", "Search names, IDs and URLs")
	f.page("/records?q=A1").wantText(".records .id", "Mug|A1")
	if scans := f.tables.scans.Load() - before; scans != 1 {
		t.Errorf("%d scans, want the search's one", scans)
	}
}
