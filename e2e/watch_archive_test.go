package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlnwa/gowarc/v3"
)

const (
	archiving   = "archive: true\n"
	expectPrice = "  expect: {price: 90%}\n"
)

// warcFiles lists a geo's archive; "*" is every geo's.
func (p *project) warcFiles(geo string) []string {
	files, err := filepath.Glob(p.path(".trawl/archive/test/" + geo + "/*/*/*.warc.gz"))
	if err != nil {
		p.t.Fatal(err)
	}
	return files
}

func (b *boutique) redesign(n int, price string) {
	for i := range n {
		b.tagged(fmt.Sprint("/p/", i), strings.Replace(boutiquePage(i, price), "class=price", "class=cost", 1))
	}
}

func TestARedesignRaisesTheAlarmAndReextractRestoresTheField(t *testing.T) {
	eachStore(t, func(t *testing.T, place func(*project) *project) {
		shop := newBoutique(t, 4)
		file := everyPeriod + archiving + boutiqueRules + expectPrice
		p := place(shop.project(t, file))
		p.run()
		p.do("status").exits(0).prints("product.price", "4 of 4")
		shop.redesign(3, "8.00")
		// On the second day the broken pages answer 304, and the alarm stays.
		for range 2 {
			shop.nextDay()
			p.do("run").exits(4).says("expect missed: product.price has a value in 1 of 4 items (25%)")
		}
		p.do("status").exits(0).prints("MISSED: expected 90%")
		p.do("reextract").exits(4).says("expect still missed: product.price has a value in 25% of 4 items")
		broken := p.records()
		equal(t, "kept values", watched(broken, "price"), map[string]string{"S0": "v1 10.50", "S1": "v1 10.50", "S2": "v1 10.50", "S3": "v1 10.50"})

		shop.edit(p, strings.Replace(file, "css: .price", "css: '.price, .cost'", 1))
		shop.nextDay()
		for range 2 {
			p.do("reextract").exits(0).says("read 5 pages from the archive")
		}
		mended := p.records()
		equal(t, "requests", shop.served(), 0)
		equal(t, "records", watched(mended, "price"), map[string]string{"S0": "v2 8.00", "S1": "v2 8.00", "S2": "v2 8.00", "S3": "v1 10.50"})
		equal(t, "last_seen", watchedLastSeen(mended), watchedLastSeen(broken))
		if r := p.do("status").exits(0); strings.Contains(r.stdout, "MISSED") {
			t.Errorf("the alarm stays: %s", r)
		}
		p.run()
		equal(t, "records after the next run", watched(p.records(), "price"), watched(mended, "price"))
	})
}

func TestAMissingRequiredFieldChangesNoRecordAndIsCounted(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	p := shop.project(t, everyPeriod+strings.Replace(boutiqueRules, "type: decimal", "type: decimal, required: true", 1))
	p.run()
	before := p.records()
	shop.redesign(2, "8.00")
	shop.nextDay()
	p.run().says("not stored", "price (2)")
	equal(t, "records", watched(p.records(), "price"), watched(before, "price"))
	equal(t, "last_seen", watchedLastSeen(p.records()), watchedLastSeen(before))
}

func TestAListingWhoseItemsNoLongerMatchMissesItsExpect(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 0)
	shop.tagged("/", `<li id=A>Mug<li id=B>Cup`)
	p := shop.project(t, everyPeriod+`records: [{type: item, each: li, id: id, fields: {id: {attr: id}, name: {regex: .+}}, expect: {name: 95%}}]`)
	p.run()
	shop.tagged("/", `<div id=A>Mug</div>`)
	shop.nextDay()
	p.do("run").exits(4).says("item.name")
	equal(t, "records", watched(p.records(), "name"), map[string]string{"A": "v1 Mug", "B": "v1 Cup"})
}

func TestReextractTellsNeverCollectedFromExpired(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	p := shop.project(t, twoGeos+boutiqueRules)
	p.run()
	p.do("reextract").exits(1).says("never collected: 6 pages")
	shop.edit(p, twoGeos+archiving+boutiqueRules)
	p.do("recrawl", "--match", "^/p/").exits(0)
	p.run()
	for _, file := range p.warcFiles("de") {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	p.do("reextract", "--json").exits(0).says("never collected: 2 pages", "expired: 2 pages").
		prints(`{"read":2,"never_collected":2,"expired":2,"unreadable":0}`)
	for _, file := range p.warcFiles("us") {
		if err := os.Truncate(file, 10); err != nil {
			t.Fatal(err)
		}
	}
	p.do("reextract", "--geo", "us").exits(1).says("unreadable: 2 pages")
}

func TestReextractKeepsEachGeosPagesAndRevivesNothing(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 2)
	shop.handle("/p/0", func(w http.ResponseWriter, r *http.Request) {
		// A cookie that repeats what the page shows is no secret.
		body := boutiquePage(0, "1") + "<u>" + r.Header.Get("Accept-Language")[:5] + " caf\xe9 SKU-1234567890</u>"
		reply(200, body, "Content-Type", "text/html; charset=windows-1252", "Set-Cookie", "last_viewed=SKU-1234567890")(w, r)
	})
	file := twoGeos + everyPeriod + archiving + boutiqueRules
	p := shop.project(t, file)
	p.run()
	shop.handle("/p/1", http.NotFound)
	shop.nextDay()
	p.run()
	shop.edit(p, strings.Replace(file, "name: h1", "name: h1, note: u", 1))
	p.do("reextract").exits(0)
	for geo, locale := range map[string]string{"us": "en-US", "de": "en-DE"} {
		equal(t, geo, watched(p.records("--geo", geo), "note"), map[string]string{"S0": "v2 " + locale + " café SKU-1234567890", "S1": "v2 <nil> gone"})
	}
}

func TestAnIndependentReaderAcceptsTheArchive(t *testing.T) {
	t.Parallel()
	shop := newBoutique(t, 20)
	p := shop.project(t, archiving+boutiqueRules)
	p.run()
	var archived []string
	for _, file := range p.warcFiles("*") {
		reader, err := gowarc.NewWarcFileReader(file, 0, gowarc.WithStrictValidation())
		if err != nil {
			t.Fatal(err)
		}
		defer reader.Close()
		for {
			next, err := reader.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil || len(next.Validation) > 0 {
				t.Fatalf("%s: %v %v", file, err, next.Validation)
			}
			if next.WarcRecord.Type() == gowarc.Response {
				archived = append(archived, strings.TrimPrefix(next.WarcRecord.WarcHeader().Get(gowarc.WarcTargetURI), shop.URL))
			}
		}
	}
	slices.Sort(archived)
	equal(t, "responses", archived, shop.targets())
	p.do("delete", "--yes").exits(0)
	equal(t, "files after delete", p.warcFiles("*"), nil)
}

func TestAStateFolderThatWasMovedKeepsItsArchive(t *testing.T) {
	t.Parallel()
	p := newBoutique(t, 1).project(t, archiving+boutiqueRules)
	p.run()
	if err := os.Rename(p.path(".trawl"), p.path("moved")); err != nil {
		t.Fatal(err)
	}
	p.do("reextract", "--state", "moved").exits(0).says("read 2 pages")
}
