package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"trawl/internal/testing/emulator"
)

func TestGzippedFeedsAreReadAndOtherArchivesAreNot(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/", linking("Feeds", "/a.csv.gz", "/b.csv", "/c.xml.gz", "/d.jsonl.gz", "/cut.csv.gz", "/down.csv", "/source.tar.gz"))
	s.handle("/a.csv.gz", reply(200, gzipped("sku;price\nA;1,50\n"), "Content-Type", "application/gzip"))
	s.handle("/b.csv", reply(200, "sku,price\nB,2\n", "Content-Type", "application/vnd.ms-excel"))
	s.handle("/c.xml.gz", reply(200, gzipped("<all><link>x</link><item><sku>C</sku></item></all>"), "Content-Type", "application/x-gzip", "Content-Encoding", "gzip"))
	s.handle("/d.jsonl.gz", reply(200, gzipped(`{"sku": "D"}`), "Content-Type", "application/octet-stream"))
	s.handle("/cut.csv.gz", reply(200, gzipped("sku,price\nE,1\nF,2\n")[:30], "Content-Type", "application/gzip"))
	s.page("/down.csv", "<h1>Oops</h1>")
	s.handle("/source.tar.gz", reply(200, gzipped("<all><item><sku>G</sku></item></all>"), "Content-Type", "application/gzip"))
	p := newProject(t, `seeds: [%s]
		follow: [a]
		retries: {attempts: 1}
		records:
		- {type: p, match: '\.csv', each: {csv: true}, id: sku, fields: {sku: {column: sku}, price: {column: price, type: decimal}}}
		- {type: p, each: item, id: sku, fields: {sku: sku}}
		- {type: p, match: jsonl, each: {json: '$[*]'}, id: sku, fields: {sku: {json: $.sku}}}`, s.URL)
	p.run()
	equal(t, "records", ids(p.records()), []string{"A", "B", "C", "D"})
	equal(t, "failures", p.status().Failures, map[string]int{"truncated body": 1, "not CSV": 1})
}

func TestAFieldThatIsNotKeptMakesNoVersionAndNoColumn(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	serve := func(noise int) {
		s.handle("/", reply(200, fmt.Sprintf(`[{"sku": "A", "cents": 1999, "noise": %d}, {"sku": "B", "cents": 0, "noise": 1}]`, noise), "Content-Type", "application/json"))
	}
	serve(1)
	p := newProject(t, `seeds: [%s]
		records: [{type: p, each: {json: '$[*]'}, id: sku, where: 'price > 0 && noise > 0', fields: {sku: {json: $.sku},
		price: {expr: cents / 100}, cents: {json: $.cents, keep: false}, noise: {json: $.noise, keep: false}}}]`, s.URL)
	p.run().says("not stored", "p: dropped by where")
	serve(2)
	p.do("recrawl").exits(0)
	p.run()
	equal(t, "records", watched(p.records("--history"), "price"), map[string]string{"A": "v1 19.99"})
	p.do("export", "--format", "csv").exits(0).prints("last_changed,sku,price\n")
	p.do("status").exits(0).prints("p: dropped by where")
}

func TestTryShowsEachStepAndWhyARuleGaveNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, `seeds: [https://shop.example/api]
		records:
		- {type: a, each: {json: '$.data.items[*]'}, id: sku, where: price > 1, fields: {sku: {json: $.sku}, price: {expr: cents / 100},
		  cents: {json: $.label, regex: 'costs (\w+)', map: {nothing: 0}, type: integer, keep: false}}}
		- {type: b, match: '^/p/', fields: {name: h1}}
		- {type: c, each: {json: '$.items[*]'}, id: sku, fields: {sku: {json: $.sku}}}
		- {type: d, each: {json: '$.data.items[*]'}, id: sku, fields: {sku: {json: $.code}}}
		- {type: e, each: li, id: sku, fields: {sku: b}}
		- {type: f, fields: {total: {json: $.total, required: true}}}`)
	p.write("saved.json", `{"data": {"items": [{"sku": "A", "label": "costs 1999"}, {"sku": "B", "label": "costs nothing"}]}}`)
	p.do("try", "saved.json").exits(0).prints(
		`"costs 1999"`, `regex: costs (\w+)`, "type: integer", "expr: cents / 100", "cents (not kept)", "Dropped a B: where does not hold: price > 1",
		"Rule 2 (b) gave no record: its match '^/p/' does not fit the path and query /api", "the page has lists at $.data.items[*]",
		"item 1 has no id", "because the page is JSON", "lacks the required field total")
	type trial struct {
		Records []record
		Dropped []struct {
			Steps map[string][]struct{ Step, Value any }
		}
	}
	got := jsonLines[trial](p.do("try", "saved.json", "--json").exits(0))[0]
	equal(t, "records", ids(got.Records), []string{"A"})
	equal(t, "steps", fmt.Sprint(got.Dropped[0].Steps["cents"]), "[{source costs nothing} {regex nothing} {map 0} {type 0}]")
}

// TestShopsAreComparedAsTheManualSays runs the manual's own rule and query.
func TestShopsAreComparedAsTheManualSays(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/products.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)## Comparing shops.*?```yaml\n(.*?)```.*?```sql\n(.*?)```").FindStringSubmatch(string(manual))
	const product = `<script type="application/ld+json">{"@type":"Product","sku":%q,"name":"Mug","gtin":%q,"offers":{"price":%q,"priceCurrency":"EUR"}}</script>`
	first, second := newSite(t), newSite(t)
	first.page("/1", fmt.Sprintf(product, "A1", "036000291452", "5.50"))
	second.page("/1", fmt.Sprintf(product, "X9", "0036000291452", "4.90"))
	second.page("/2", fmt.Sprintf(product, "A1", "4006381333931", "9.00"))
	p := newProject(t, "seeds: [%s/1, %s/1, %[2]s/2]\n%s", first.URL, second.URL, blocks[1])
	p.run()
	database := emulator.Postgres(t)
	p.do("export", "--to", database).exits(0)
	connection, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close(t.Context())
	rows, _ := connection.Query(t.Context(), "SELECT offer::text FROM ("+strings.TrimSuffix(blocks[2], ";\n")+") offer")
	offers, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatal(err)
	}
	one, two := strings.TrimPrefix(first.URL, "http://"), strings.TrimPrefix(second.URL, "http://")
	equal(t, "offers", strings.Join(offers, " "), fmt.Sprintf("(00036000291452,%s,4.90,EUR,0.00) (00036000291452,%s,5.50,EUR,0.60)", two, one))

	p.do("get", "A1").exits(0).prints(one+"/A1", two+"/A1")
	p.do("diff", "X9").exits(0).prints(two + "/X9")
	p.do("get", "A").exits(1).says("no record")
}

func TestALongFeedIsArchivedReadAgainAndLeavesNoPartsBehind(t *testing.T) {
	t.Parallel()
	const items = 5_100
	feed := "sku,cents\n"
	for i := range items {
		feed += fmt.Sprintf("S%d,150\n", i)
	}
	s := newSite(t)
	s.handle("/feed", reply(200, gzipped(feed), "Content-Type", "application/gzip"))
	const file = `seeds: [%s/feed]
		archive: true
		records: [{type: p, each: {csv: true}, id: sku, fields: {sku: {column: sku}, cents: {column: cents, type: integer}%s}}]`
	p := newProject(t, file, s.URL, "")
	p.run().says("1 page done", "5,100 new")
	if left, _ := filepath.Glob(p.path(".trawl/archive/test/default/default/*")); len(left) != 1 || strings.HasSuffix(left[0], "feeds") {
		t.Errorf("the archive's folder holds %v, want one day's", left)
	}
	p.crawl(file, s.URL, ", price: {expr: cents / 100}")
	p.do("reextract").exits(0)
	equal(t, "records with a price", strings.Count(p.do("export").exits(0).stdout, `"price":1.5}`), items)
	equal(t, "downloads", len(s.asked("/feed")), 1)
}
