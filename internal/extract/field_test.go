package extract

import (
	"strings"
	"testing"

	"trawl/internal/crawl"
)

func TestSourcesSelectValues(t *testing.T) {
	for name, c := range map[string]struct {
		source     src
		body, want string
	}{
		"text as read":         {src{CSS: "div"}, "<div> a\n b<br>c<p>d</p>e<b>f</b>&nbsp;g<script>x</script><style>y</style></div>", `"a b c d ef g"`},
		"meta content":         {src{CSS: "meta[name=a]"}, `<meta name=a content=" x &lt; y ">`, `"x < y"`},
		"head after a pixel":   {src{CSS: "head > meta"}, `<head><noscript><img src=p></noscript><meta content=x></head>`, `"x"`},
		"inside noscript":      {src{CSS: "noscript img", Attr: "src"}, `<p><noscript><img src=a.png></noscript>`, `"a.png"`},
		"empty match passed":   {src{CSS: "p"}, "<p> <p>x", `"x"`},
		"is and where":         {src{CSS: `:where(div, nav) > :is(h1, p:not([title=":is("]))`}, `<p>a<div><p title=":is(">b<p>c</div>`, `"c"`},
		"has a child":          {src{CSS: "p:has( > s.old)"}, `<p><b><s class=old>a</s></b><p><s class=old>b</s>`, `"b"`},
		"attribute case":       {src{CSS: "p", Attr: "data-SKU"}, `<p DATA-sku="00123">`, `"00123"`},
		"regex group":          {src{CSS: "p", Regex: re(`SKU: (\w+)`)}, "<p>no<p>SKU: A1 x", `"A1"`},
		"regex whole":          {src{CSS: "p", Regex: re(`\d+`)}, "<p>a 12 13", `"12"`},
		"regex on the source":  {src{Regex: re(`sku = (\d+)`)}, "<script>sku = 7</script>", `"7"`},
		"xpath sibling":        {src{XPath: `//th[.="UPC"]/following-sibling::td`}, "<table><tr><th>UPC<td>a1</table>", `"a1"`},
		"xpath attribute":      {src{XPath: `//a/@href`}, `<a href=/x>`, `"/x"`},
		"xpath function":       {src{XPath: `count(//p)`}, "<p><p>", `2`},
		"url":                  {src{FromURL: re(`^/(\w+)/`)}, "", `"a"`},
		"json in a script":     {src{CSS: "script", JSON: "$.p.stock"}, `<script>{"p":{"stock":3.10}}</script>`, `3.10`},
		"json in assignment":   {src{CSS: "script", JSON: "$.a"}, `<script>w = w || {}; w.s = {"a":"x &amp;"}; go()</script>`, `"x &amp;"`},
		"javascript literal":   {src{CSS: "script", JSON: "$.a[1]"}, `<script>push({a: ['x', 'y',]})</script>`, `"y"`},
		"json as a string":     {src{CSS: "script", JSON: "$.a"}, `<script>s = JSON.parse("{\"a\":1}")</script>`, `1`},
		"json cut by regex":    {src{CSS: "script", JSON: "$.a", Regex: re(`two = (.*);`)}, `<script>one = {"a":1}; two = {"a":2};</script>`, `2`},
		"json in an attribute": {src{CSS: "p", Attr: "data-p", JSON: "$"}, `<p data-p="{&quot;b&quot;:1,&quot;a&quot;:[true]}">`, `{"a":[true],"b":1}`},
		"json filter":          {src{JSON: "$.v[?@.n > 1].id"}, `{"v":[{"n":1,"id":"a"},{"n":2,"id":"b"}]}`, `"b"`},
		"outermost descendant": {src{JSON: "$..id"}, `{"a":{"id":1},"id":2}`, `2`},
		"null":                 {src{JSON: "$.a"}, `{"a":null}`, ``},
		"bad block spared":     {src{JSONLD: "Product.name"}, ld(`{"a":`) + ld(`{"@type":"Product","name":"Nuts &amp; bolts",}`), `"Nuts & bolts"`},
		"no borrowed price":    {src{JSONLD: "Product.offers.price"}, ld(`{"@type":"Product","isRelatedTo":{"@type":"Product","offers":{"price":1}}}`), ``},
	} {
		t.Run(name, func(t *testing.T) { equal(t, valueOf(t, named("f", c.source), htmlPage(c.body)), c.want) })
	}
}

func TestTypesConvertOrRefuse(t *testing.T) {
	for _, c := range []struct {
		kind               crawl.Type
		locale, body, want string
	}{
		{crawl.Decimal, "de-DE", "<p class=v>2.475 €", "2475"},
		{crawl.Decimal, "en-GB", "<p class=v>£2.475", "2.475"},
		{crawl.Decimal, "", "<p class=v>2.475", "ambiguous number"},
		{crawl.Decimal, "de-DE", `<meta class=v itemprop=price content="2.475">`, "2.475"},
		{crawl.Decimal, "", "<p class=v>$1,212<sup>99</sup>", "1212.99"},
		{crawl.Decimal, "", "<p class=v><b>12</b><b class=price-cents>99</b> €", "12.99"},
		{crawl.Decimal, "", "<p class=v>$12.<sup>99</sup>", "12.99"},
		{crawl.Decimal, "", "<p class=v>$12.99<sup>1</sup>", "12.99"},
		{crawl.Decimal, "", "<p class=v><del>$15</del><ins>$12</ins>", "several numbers"},
		{crawl.Decimal, "", "<p class=v><del>150</del><ins>120</ins>", "several numbers"},
		{crawl.Decimal, "", "<p class=v><b>19</b><b>99</b>", "several numbers"},
		{crawl.Decimal, "", "<p class=v><b>19</b><b>.</b><b>99</b>", "19.99"},
		{crawl.Decimal, "", "<p class=v><b hidden>9</b>12.00", "12.00"},
		{crawl.Decimal, "", `<p class=v><s style="color:red; display: none">15.00</s> 12.00`, "12.00"},
		{crawl.Decimal, "", "<p class=v>$<b hidden>12.00</b>", "12.00"},
		{crawl.Decimal, "", "<p class=v>Call us<p class=v>5", "no number"},
		{crawl.Integer, "", "<p class=v>1,234 reviews", "1234"},
		{crawl.Integer, "", "<p class=v>4.5", "not a whole number"},
		{crawl.Boolean, "", "<p class=v>In stock (22 available)", "true"},
		{crawl.Boolean, "", "<p class=v>Not available", "false"},
		{crawl.Boolean, "", "<link class=v itemprop=availability href=https://schema.org/OutOfStock>", "false"},
		{crawl.Boolean, "", "<i class=v></i>", "true"},
		{crawl.Boolean, "", "<input class=v type=checkbox value=yes>", "false"},
		{crawl.Boolean, "", "<p class=v>Back in stock soon", "false"},
		{crawl.Boolean, "", "<p class=v>Není skladem", "false"},
		{crawl.Boolean, "", "<p class=v>Evet", "true"},
		{crawl.Boolean, "", "<p class=v>-1", "neither yes nor no"},
		{crawl.Boolean, "", "<p class=v>Ask in store", "neither yes nor no"},
		{crawl.Boolean, "", "<p>", ""},
		{crawl.URL, "", `<base href=/shop/><a class=v href="item?id=7#top">x</a>`, `"https://shop.example/shop/item?id=7#top"`},
		{crawl.URL, "", `<img class=v src="data:image/gif;base64,AA">`, "not a URL"},
		{crawl.URL, "", `<img class=v src=/spinner.gif data-lazy-src=/a.jpg>`, `"https://shop.example/a.jpg"`},
		{crawl.URL, "", `<img class=v src="data:," data-srcset="/a.jpg 1x, /b.jpg 2x">`, `"https://shop.example/a.jpg"`},
		{crawl.URL, "", `<img class=v src=/a.jpg data-lazy=true data-src="/a_{width}x.jpg" srcset="/b.jpg 2x">`, `"https://shop.example/a.jpg"`},
		{crawl.Date, "", `<time class=v datetime=2026-03-04>yesterday</time>`, `"2026-03-04"`},
		{crawl.Markdown, "", `<div class=v><h1><a id=t></a>T</h1><p>See <a href="../x#y">this</a><script>no</script></div>`,
			`"# T\n\nSee [this](https://shop.example/a/x#y)"`},
	} {
		p := htmlPage(c.body)
		p.Locale = c.locale
		if got := valueOf(t, typed("f", c.kind, src{CSS: ".v"}), p); got != c.want {
			t.Errorf("%s of %s = %s, want %s", c.kind, c.body, got, c.want)
		}
	}
}

func TestMachineNumbersIgnoreTheLocale(t *testing.T) {
	p := htmlPage(ld(`{"@type":"Product","brand":{"name":"Acme"},"offers":{"price":"2.475"}}`) + `<script id=s>{"n":2.475}</script>`)
	p.Locale = "de-DE"
	equal(t, lines(run(t, withFields(
		typed("a", crawl.Decimal, src{JSONLD: "Product.offers.price"}),
		typed("b", crawl.Decimal, src{CSS: "#s", JSON: "$.n"}),
		typed("c", crawl.Text, src{JSONLD: "Product.brand"}),
	), p)), []string{`/a/b/ {"a":2.475,"b":2.475,"c":"Acme"}`})
}

func TestDatesBecomeRFC3339(t *testing.T) {
	for _, c := range [][3]string{
		{"2026-03-04T05:06:07.120+02:00", "", "2026-03-04T05:06:07.12+02:00"},
		{"2026-03-04T05:06:07Z", "", "2026-03-04T05:06:07Z"},
		{"2026-03-04 05:06", "", "2026-03-04T05:06:00Z"},
		{"20260304", "", "2026-03-04"},
		{"Wed, 04 Mar 2026 05:06:07 -0500", "", "2026-03-04T05:06:07-05:00"},
		{"Wed, 04 Mar 26 05:06:07 EST", "", "2026-03-04T05:06:07-05:00"},
		{"Posted on March 4th, 2026 at 12:30 a.m. by Ann", "", "2026-03-04T00:30:00Z"},
		{"4. März 2026, 17:05 Uhr", "de", "2026-03-04T17:05:00Z"},
		{"4 de marzo de 2026", "", "2026-03-04"},
		{"2026年3月4日", "", "2026-03-04"},
		{"03/04/2026", "en-US", "2026-03-04"},
		{"03/04/2026", "en-GB", "2026-04-03"},
		{"03.04.2026", "", "2026-04-03"},
		{"13/04/2026", "en-US", "2026-04-13"},
		{"1772600767", "", "2026-03-04T05:06:07Z"},
		{"/Date(1772600767000+0100)/", "", "2026-03-04T05:06:07Z"},
		{"/Date(-86400000)/", "", "1969-12-31T00:00:00Z"},
		{"Wed  4 Mar 05:06:07 CET 2026", "", "2026-03-04T05:06:07+01:00"},
		{"Wed Mar 04 05:06:07 +0200 2026", "", "2026-03-04T05:06:07+02:00"},
		{"Wed Mar  4 05:06:07 2026", "", "2026-03-04T05:06:07Z"},
		{"Wed 04 Mar 2026 05:06:07 PM UTC", "", "2026-03-04T17:06:07Z"},
		{"4 MAYIS 2026", "tr-TR", "2026-05-04"},
		{"4 Şubat 2026 Çarşamba", "", "2026-02-04"},
		{"4 listopada 2026 r.", "pl-PL", "2026-11-04"},
		{"4 listopad 2026", "pl-PL", "2026-11-04"},
		{"4. listopada 2026.", "hr-HR", "2026-10-04"},
		{"4 listopada 2026", "", "ambiguous date"},
		{"4. července 2026", "cs", "2026-07-04"},
		{"4. maaliskuuta 2026", "", "2026-03-04"},
		{"Mar 4, 2026", "fi-FI", "2026-03-04"},
		{"4. Jänner 2026", "", "2026-01-04"},
		{"4 мая 2026 г.", "", "2026-05-04"},
		{"4 березня 2026", "", "2026-03-04"},
		{"4 Μαρτίου 2026", "", "2026-03-04"},
		{"2026. március 4. 10:30", "hu", "2026-03-04T10:30:00Z"},
		{"2026 m. kovo 4 d.", "lt", "2026-03-04"},
		{"2026. gada 4. marts", "lv", "2026-03-04"},
		{"4 d’abril de 2026", "ca", "2026-04-04"},
		{"ngày 4 tháng 3 năm 2026", "", "2026-03-04"},
		{"4 มี.ค. 2569", "", "2026-03-04"},
		{"4 במרץ 2026", "", "2026-03-04"},
		{"٤ مارس ٢٠٢٦", "", "2026-03-04"},
		{"4 in 2026", "", "not a date"},
		{"03/04/2026", "", "ambiguous date"},
		{"2026-02-30", "", "not a date"},
		{"5 March 10:30", "", "not a date"},
		{"2026-03-04 10:00 IST", "", "unknown time zone"},
		{"1 May 2026 to 3 May 2026", "", "several dates"},
	} {
		got, err := parseDate(c[0], c[1])
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("%q in %q = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestValueThatFailsItsTypeFallsThrough(t *testing.T) {
	p := htmlPage("<h1>Call us</h1><p>12.50")
	p.Explain = true
	result := run(t, withFields(
		typed("price", crawl.Decimal, src{CSS: "h1"}, src{CSS: "p"}),
		typed("count", crawl.Integer, src{CSS: "h1"}, src{CSS: "h2"}),
	), p)
	equal(t, lines(result), []string{`/a/b/ {"price":12.50}`})
	equal(t, result.Records[0].Origins, map[string]string{"price": "css: p"})
	equal(t, result.Rules, []RuleResult{{
		Items: 1, Missing: map[string]int{"count": 1}, Problems: map[string]int{"count: no number": 1},
		Details: []string{`count: no number in "Call us"`},
	}})
}

func TestManyCollectsEveryValue(t *testing.T) {
	many := func(s src) crawl.Field { return crawl.Field{Name: "f", Many: true, Sources: []src{s}} }
	equal(t, valueOf(t, many(src{CSS: "li"}), htmlPage("<li>a<li><li>b")), `["a","b"]`)
	equal(t, valueOf(t, many(src{CSS: "p", Regex: re(`\d`)}), htmlPage("<p>1 2<p>3")), `["1","2","3"]`)
	equal(t, valueOf(t, many(src{JSON: "$.a"}), jsonPage(`{"a":[1,"x"]}`)), `[1,"x"]`)
	equal(t, valueOf(t, many(src{JSON: "$.*"}), jsonPage(`{"b":3,"10":2,"9":1}`)), `[1,2,3]`)
	equal(t, valueOf(t, many(src{CSS: "li"}), htmlPage("<p>")), ``)
}

func TestCheckNamesWhatDoesNotCompile(t *testing.T) {
	for want, s := range map[string]src{
		"bad CSS selector": {CSS: "a["}, "attr: NAME": {CSS: "a::attr(href)"}, "bad XPath": {XPath: "//a]"},
		"bad JSONPath": {JSON: "$.a["}, "bad JSON-LD path": {JSONLD: "Product..name"},
	} {
		if err := Check(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%+v) = %v, want %q", s, err, want)
		}
	}
}

func TestFromURLMatchesAPathAsPeopleWriteIt(t *testing.T) {
	p := htmlPage("")
	p.URL = address("https://shop.example/café/100%2525")
	for _, pattern := range []string{`^/café/(.+)`, `^/caf%C3%A9/(.+)`} {
		equal(t, valueOf(t, named("f", src{FromURL: re(pattern)}), p), `"100%25"`)
	}
}
