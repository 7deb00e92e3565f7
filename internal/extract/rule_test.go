package extract

import (
	"strings"
	"sync"
	"testing"

	"trawl/internal/crawl"
)

func TestCrawlWithoutRulesYieldsPageRecords(t *testing.T) {
	p := htmlPage("<svg><title>icon</title></svg><title> A\n&amp; B </title>")
	p.URL = address("https://shop.example/item?id=7&utm_source=x")
	equal(t, lines(run(t, &crawl.Crawl{}, p)), []string{`/item?id=7 {"title":"A & B"}`})
	equal(t, lines(run(t, &crawl.Crawl{}, pageOf("image/png", ""))), []string{`/a/b/ {}`})
}

func TestPostBodyIsPartOfThePageID(t *testing.T) {
	id := func(body string) string {
		p := jsonPage("{}")
		p.Post = &Post{Body: body}
		return run(t, &crawl.Crawl{}, p).Records[0].ID
	}
	if a, b := id("q=a"), id("q=b"); a == b || a != id("q=a") {
		t.Errorf("IDs are %s and %s", a, b)
	}
}

func TestEachMakesSourcesRelativeToTheItem(t *testing.T) {
	c := withRule(crawl.Rule{Each: &src{CSS: "div.item"}, Fields: []crawl.Field{
		named("sku", src{Attr: "data-sku"}), named("self", src{CSS: ".item", Attr: "data-sku"}),
		named("name", src{CSS: "div"}), named("x", src{XPath: "//b"}), named("shop", src{XPath: "/html/head/title"}),
		named("child", src{CSS: "> b"}), named("next", src{CSS: "+ p"}),
	}})
	p := htmlPage(`<title>S</title><div class=item data-sku=1><div><b>A</b></div>!</div><p>n</p><div class=item data-sku=2><b>B</b></div>`)
	equal(t, lines(run(t, c, p)), []string{
		`/a/b/#1 {"name":"A","next":"n","self":"1","shop":"S","sku":"1","x":"A"}`,
		`/a/b/#2 {"child":"B","name":"B","self":"2","shop":"S","sku":"2","x":"B"}`,
	})
}

func TestLongIDsKeepTheirDigits(t *testing.T) {
	for _, path := range []string{"$.items", "$.items[*]"} {
		c := withRule(crawl.Rule{Each: &src{JSON: path}, ID: []string{"id"}, Fields: []crawl.Field{named("id", src{JSON: "$.id"})}})
		equal(t, lines(run(t, c, jsonPage(`{"items":[{"id":9007199254740993},{"id":9007199254740992},{"id":"00123"}]}`))), []string{
			`9007199254740993 {"id":9007199254740993}`, `9007199254740992 {"id":9007199254740992}`, `00123 {"id":"00123"}`,
		})
	}
}

func TestIDOfSeveralFieldsIsUnambiguous(t *testing.T) {
	c := withRule(crawl.Rule{Each: &src{JSON: "$"}, ID: []string{"a", "b"}, Fields: []crawl.Field{named("a", src{JSON: "$[0]"}), named("b", src{JSON: "$[1]"})}})
	records := run(t, c, jsonPage(`[["x|y","z"],["x","y|z"]]`)).Records
	equal(t, []string{records[0].ID, records[1].ID}, []string{`x\|y|z`, `x|y\|z`})
}

func TestJSONLDItemsReachTheirOwnProduct(t *testing.T) {
	p := htmlPage(ld(`{"@graph":[{"@type":"WebSite","name":"S"},false,
		{"@type":"Product","name":"A","offers":[{"price":1},{"@id":"#o"}]},{"@id":"#o","@type":"Offer","price":2},
		{"@type":"Product","name":"B"}]}`))
	fields := []crawl.Field{
		named("name", src{JSONLD: "Product.name"}), named("own", src{JSONLD: "price"}),
		named("typed", src{JSONLD: "Offer.price"}), named("site", src{JSONLD: "WebSite.name"}),
	}
	equal(t, lines(run(t, withRule(crawl.Rule{Each: &src{JSONLD: "Product.offers"}, Fields: fields}), p)), []string{
		`/a/b/#1 {"name":"A","own":1,"site":"S","typed":1}`, `/a/b/#2 {"name":"A","own":2,"site":"S","typed":2}`,
	})
	equal(t, lines(run(t, withRule(crawl.Rule{Each: &src{JSONLD: "Product"}, Fields: fields}), p)), []string{
		`/a/b/#1 {"name":"A","site":"S","typed":1}`, `/a/b/#2 {"name":"B","site":"S"}`,
	})
}

func TestIncompleteAndConflictingItemsAreCounted(t *testing.T) {
	c := withRule(crawl.Rule{Each: &src{CSS: "p"}, ID: []string{"id"}, Fields: []crawl.Field{
		named("id", src{Attr: "id"}), {Name: "name", Required: true, Sources: []src{{}}},
	}})
	result := run(t, c, htmlPage("<p id=a>A<p id=a>A<p id=b>1<p id=b>2<p>C<p id=d>"))
	equal(t, lines(result), []string{`a {"id":"a","name":"A"}`})
	fit := result.Rules[0]
	equal(t, fit.Problems, map[string]int{"conflicting id": 2, "missing id": 1, "missing name": 1})
	equal(t, []int{fit.Items, fit.Unidentified}, []int{6, 1})
}

func TestRuleSkipsPagesThatItDoesNotMatch(t *testing.T) {
	c := &crawl.Crawl{Rules: []crawl.Rule{{Match: crawl.NewPattern(re("^/p/"))}, {Match: crawl.NewPattern(re("^/a/"))}}}
	equal(t, run(t, c, htmlPage("x")).Rules, []RuleResult{{Rule: 1, Items: 1}})
}

func TestGoneMarksOneItemOrTheWholePage(t *testing.T) {
	c := withRule(crawl.Rule{Each: &src{CSS: "li"}, ID: []string{"id"}, GoneWhen: &src{CSS: ".sold"}, Fields: []crawl.Field{
		named("id", src{Attr: "id"}), {Name: "b", Required: true, Sources: []src{{CSS: "b"}}},
	}})
	one := run(t, c, htmlPage("<li id=a><i class=sold></i><li id=b><b>x</b>"))
	equal(t, lines(one), []string{`a {"id":"a"} gone`, `b {"b":"x","id":"b"}`})
	all := run(t, c, htmlPage("<p class=sold></p><li id=a>"))
	equal(t, lines(all), []string{`a {"id":"a"} gone`})
	equal(t, []bool{one.Rules[0].Gone, all.Rules[0].Gone}, []bool{false, true})
}

func TestHolds(t *testing.T) {
	e := extractor(t, &crawl.Crawl{})
	login := htmlPage(`<form id=login></form><p>Please <b>log in</b><script>say("Session over")</script>`)
	for _, c := range []struct {
		cond src
		page Response
		want bool
	}{
		{src{CSS: "form#login"}, login, true},
		{src{CSS: "form#other"}, login, false},
		{src{Regex: re("Please log in")}, login, true},
		{src{Regex: re("Session over")}, login, false},
		{src{Regex: re("<form id=login")}, login, true},
		{src{FromURL: re("/a/")}, login, true},
		{src{XPath: "count(//form) > 1"}, login, false},
		{src{JSON: "$.guest"}, jsonPage(`{"guest":true}`), true},
		{src{JSON: "$.guest"}, jsonPage(`{"guest":false}`), false},
		{src{Regex: re("expired")}, jsonPage(`{"error":"expired"}`), true},
	} {
		if got, err := e.Satisfies(t.Context(), c.cond, c.page); err != nil || got != c.want {
			t.Errorf("Holds(%+v) = %v", c.cond, got)
		}
	}
}

func TestFeedsAreReadAsXML(t *testing.T) {
	feed := "<?xml version='1.0' encoding='ISO-8859-1'?><rss xmlns:dc='x'><channel><title>Feed</title><item><title><![CDATA[Caf\xe9 <3]]></title>" +
		`<link>https://shop.example/1?a=1&b=2</link><pubDate>Wed, 04 Mar 2026 05:06:07 GMT</pubDate><dc:creator>Ann</dc:creator>` +
		`<description>&lt;b&gt;hi&lt;/b&gt;</description><guid isPermaLink="false"/></item></channel></rss>`
	c := withRule(crawl.Rule{Each: &src{CSS: "item"}, Fields: []crawl.Field{
		named("a", src{CSS: "title"}), named("b", src{CSS: "link"}), typed("c", crawl.Date, src{CSS: "pubDate"}),
		named("d", src{XPath: "dc:creator"}), named("e", src{CSS: `dc\:creator`}), named("f", src{XPath: "guid/@isPermaLink"}),
		typed("g", crawl.Markdown, src{XPath: "description"}),
	}})
	for _, contentType := range []string{"application/rss+xml", "text/html", ""} {
		result := run(t, c, pageOf(contentType, feed))
		equal(t, lines(result), []string{`/a/b/#1 {"a":"Café <3","b":"https://shop.example/1?a=1&b=2","c":"2026-03-04T05:06:07Z",` +
			`"d":"Ann","e":"Ann","f":"false","g":"**hi**"}`})
		equal(t, targets(result), "/1?a=1&b=2")
	}
}

func TestBodiesAreReadForWhatTheyAre(t *testing.T) {
	f := named("f", src{JSON: "$..a"}, src{CSS: "p"})
	for _, p := range []Response{
		pageOf("text/html", `{"a":"x"}`), pageOf("text/plain", "\uFEFF"+`{"a":"x"}`), jsonPage(")]}',\n" + `{"a":"x"}`),
		pageOf("application/x-ndjson", "{}\n"+`{"a":"x"}`), pageOf("application/octet-stream", "<p>x"), jsonPage("<p>x"),
		pageOf("application/xhtml+xml", `<html><head><script src="s"/></head><body><p>x</p></body></html>`),
		pageOf("application/javascript", `show({"a":"x","b":"<i>"});`), pageOf("", "\xff\xfe<\x00p\x00>\x00x\x00"),
	} {
		if got := valueOf(t, f, p); got != `"x"` {
			t.Errorf("%s %q gives %s", p.Header.Get("Content-Type"), p.Body, got)
		}
	}
}

func TestDamagedJSONFailsThePage(t *testing.T) {
	_, err := extractor(t, withFields(named("f", src{JSON: "$.a"}))).Extract(t.Context(), jsonPage(`{"a":[1,`))
	if err == nil || !strings.Contains(err.Error(), "not valid JSON") {
		t.Errorf("got %v", err)
	}
}

func TestWantsOnlyBodiesThatRulesCanRead(t *testing.T) {
	e := extractor(t, &crawl.Crawl{})
	for contentType, want := range map[string]bool{
		"": true, "TEXT/HTML; charset=x": true, "application/vnd.api+json": true, "application/octet-stream": true, "text/xml": true,
		"image/svg+xml": false, "video/mp4": false, "application/pdf": false, "application/x-gzip": false, "application/vnd.ms-excel": false,
	} {
		if e.Wants(contentType) != want {
			t.Errorf("Wants(%q) is not %v", contentType, want)
		}
	}
}

func TestPresetIsExtendedByFieldsAndPrefixedAcrossSites(t *testing.T) {
	c := withRule(crawl.Rule{Preset: crawl.PresetProduct, Fields: []crawl.Field{
		{Name: "sku"}, named("name", src{CSS: "h2"}), {Name: "price", Type: crawl.Decimal},
	}})
	p := htmlPage(ld(`{"@type":"Product","name":"Mug","sku":"A100","offers":{"price":"12.50","priceCurrency":"EUR"}}`) + "<h1>Mug</h1><h2>Mine</h2>")
	c.Shards = []crawl.Shard{{Seeds: crawl.SeedsOf(crawl.Seed{URL: "https://shop.example/"}, crawl.Seed{URL: "https://www.shop.example/"})}}
	equal(t, lines(run(t, c, p)), []string{`A100 {"name":"Mine","price":12.50,"sku":"A100"}`})
	c.Shards[0].Sitemaps = []string{"https://other.example/sitemap.xml"}
	equal(t, run(t, c, p).Records[0].ID, "shop.example/A100")
	equal(t, run(t, c, htmlPage("<h1>About us</h1>")).Rules[0].Items, 0)
}

func TestExtractorServesManyGoroutines(t *testing.T) {
	e := extractor(t, withFields(named("a", src{XPath: "string(//p)"}), typed("b", crawl.Markdown, src{CSS: "p"})))
	var group sync.WaitGroup
	for _, word := range strings.Fields("one two three four") {
		group.Go(func() {
			for range 100 {
				result, err := e.Extract(t.Context(), htmlPage("<p>"+word))
				if err != nil {
					t.Error(err)
				}
				equal(t, lines(result), []string{`/a/b/ {"a":"` + word + `","b":"` + word + `"}`})
			}
		})
	}
	group.Wait()
}
