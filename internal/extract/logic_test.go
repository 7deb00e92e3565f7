package extract

import (
	"strings"
	"testing"

	"trawl/internal/crawl"
	"trawl/internal/crawl/crawlfile"
	"trawl/internal/extract/expression"
)

// ruleIn reads a crawl with one rule, given the rule's keys other than type.
func ruleIn(t testing.TB, keys string) *crawl.Crawl {
	t.Helper()
	text := "name: a\nseeds: https://shop.example/\nfollow: []\nrecords: [{type: thing, " + strings.ReplaceAll(keys, "\t", " ") + "}]"
	c, err := crawlfile.Loader{CheckSource: Check, CheckRule: expression.CheckRule}.Parse("c.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestFieldsAreComputedInAnyOrderAndExactly(t *testing.T) {
	c := ruleIn(t, `each: {json: '$.products[*].variants[*]'}, id: [shop, sku], where: 'qty > 0', fields: {
		unit: {expr: 'price / qty'}, price: {expr: 'cents / 100', type: decimal}, sku: {json: $.sku},
		cents: {json: $.cents, keep: false}, qty: {json: $.qty, keep: false}, shop: {value: acme, keep: false},
		title: {json: $.title, from: parent}, currency: {json: $.currency, from: page}, stock: {json: $.state, map: {A: in, 0: out, X: null}}}`)
	result := run(t, c, jsonPage(`{"currency": "EUR", "products": [
		{"title": "Shoe", "variants": [{"sku": "a", "cents": 1999, "qty": 1, "state": "A"}, {"sku": "b", "cents": 30, "qty": 3, "state": 0}]},
		{"title": "Hat", "variants": {"x": {"sku": "c", "qty": 1, "state": "C"}, "y": {"sku": "d", "cents": 5, "qty": 0}}},
		{"variants": [{"sku": "e", "cents": "many", "qty": 1}, {"sku": "f", "cents": 5, "qty": "two"}, {"sku": "g", "qty": 1, "state": "X"}, {"sku": "h"}]}]}`))
	equal(t, lines(result), []string{
		`acme|a {"currency":"EUR","price":19.99,"sku":"a","stock":"in","title":"Shoe","unit":19.99}`,
		`acme|b {"currency":"EUR","price":0.3,"sku":"b","stock":"out","title":"Shoe","unit":0.1}`,
		`acme|c {"currency":"EUR","sku":"c","stock":"C","title":"Hat"}`,
		`acme|g {"currency":"EUR","sku":"g"}`,
	})
	fit := result.Rules[0]
	equal(t, fit.Problems, map[string]int{"dropped by where": 2, "expr of price failed": 1, "where failed": 1})
	equal(t, []int{fit.Items, fit.Filtered, len(result.Filtered)}, []int{8, 2, 2})
}

func TestOneFieldsSteps(t *testing.T) {
	page := htmlPage(`<h1>Sale</h1><main>One<a class=x>¶</a><nav>menu</nav>two</main><b> In  stock </b><i>Free</i><u>a</u><u>b</u>`)
	api := jsonPage(`{"t": "Tom &amp; <b>Jerry</b> &#8217;s <s>ad</s>", "upc": 36000291452, "n": 7}`)
	feed := pageOf("text/xml", `<rss><d>&lt;p&gt;A &amp;lt;b&amp;gt; &lt;s&gt;ad&lt;/s&gt;&lt;/p&gt;</d></rss>`)
	for _, test := range []struct {
		page        Response
		field, want string
	}{
		{page, `{css: main, exclude: [.x, nav]}`, `"One two"`},
		{page, `{css: main, exclude: '.x, nav', type: markdown}`, `"One two"`},
		{page, `{css: b, map: {In stock: true}}`, `true`},
		{page, `{css: i, map: {Free: 0.00}, type: decimal}`, `0.00`},
		{page, `{css: u, many: true, map: {a: 1}}`, `[1,"b"]`},
		{page, `{css: h1, regex: '^.', map: {S: no}}`, `"no"`},
		{page, `[{css: .none}, {value: 007}]`, `"007"`},
		{page, `{value: 2.475, type: decimal}`, `2.475`},
		{page, `{expr: 'split("a b", " ")', many: true}`, `["a","b"]`},
		{page, `{expr: '5 / 2', type: integer}`, `not a whole number`},
		{api, `{json: $.t, html: true}`, `"Tom & Jerry ’s ad"`},
		{api, `{json: $.t, css: body}`, `"Tom & Jerry ’s ad"`},
		{api, `{json: $.t, exclude: s, type: markdown}`, `"Tom & **Jerry** ’s"`},
		{api, `{json: $.n, html: true}`, `7`},
		{api, `{json: $.upc, type: gtin}`, `"00036000291452"`},
		{feed, `{css: d, exclude: s}`, `"A <b>"`},
		{page, `{value: 'EAN: 4 006381-333931', type: gtin}`, `"04006381333931"`},
		{page, `{value: 'EAN 8712345678906', type: gtin}`, `"08712345678906"`},
		{page, `{value: '96385074', type: gtin}`, `"00000096385074"`},
		{page, `{value: '4006381333932', type: gtin}`, `a GTIN with a wrong check digit`},
		{page, `{value: '4.00638E+12', type: gtin}`, `not a GTIN`},
		{page, `{value: '36000291452', type: gtin}`, `not a GTIN`},
		{page, `{value: '0000000000000', type: gtin}`, `not a GTIN`},
	} {
		if got := valueOf(t, ruleIn(t, "fields: {f: "+test.field+"}").Rules[0].Fields[0], test.page); got != test.want {
			t.Errorf("%s gives %s, want %s", test.field, got, test.want)
		}
	}
}

func TestFromReachesAroundAnItem(t *testing.T) {
	c := ruleIn(t, `each: li, id: n, fields: {n: {}, group: {attr: title, from: parent}, page: {css: h1, from: page}}`)
	equal(t, lines(run(t, c, htmlPage(`<h1>All</h1><ul title=A><li>1<li>2</ul><ul title=B><li>3</ul>`))), []string{
		`1 {"group":"A","n":"1","page":"All"}`, `2 {"group":"A","n":"2","page":"All"}`, `3 {"group":"B","n":"3","page":"All"}`,
	})
	c = ruleIn(t, `each: {json: '$.blocks[*].html', css: li}, id: n, fields: {n: b, group: {json: $.name, from: parent}}`)
	equal(t, lines(run(t, c, jsonPage(`{"blocks": [{"name": "A", "html": "<li><b>1</b>"}, {"name": "B", "html": "<li><b>2</b>"}]}`))), []string{
		`1 {"group":"A","n":"1"}`, `2 {"group":"B","n":"2"}`,
	})
}

func TestAPresetsFieldsCanBeMappedAndUsed(t *testing.T) {
	c := ruleIn(t, `preset: product, where: 'price < 20', fields: {name: {map: {Shoe: Schuh}}, price: {keep: false}, cents: {expr: 'price * 100'}}`)
	page := htmlPage(ld(`{"@type": "Product", "sku": "A", "name": "Shoe", "offers": {"price": "19.99"}}`))
	equal(t, lines(run(t, c, page)), []string{`A {"cents":1999,"name":"Schuh","sku":"A"}`})
}

func TestAGoneItemThatFailsWhereOnlyEndsAStoredRecord(t *testing.T) {
	c := ruleIn(t, `each: {json: '$[*]'}, id: id, where: 'price > 0', gone_when: {json: $.sold}, fields: {id: {json: $.id}, price: {json: $.price}}`)
	records := run(t, c, jsonPage(`[{"id": 1, "sold": true}, {"id": 2, "sold": true, "price": 5}]`)).Records
	equal(t, []bool{records[0].Gone, records[0].OnlyIfStored, records[1].Gone, records[1].OnlyIfStored}, []bool{true, true, true, false})
}

func TestValuesThatOweNothingToThePageAreMarked(t *testing.T) {
	c := ruleIn(t, `fields: {a: [{css: b}, {value: 0}], n: {css: i, type: integer, keep: false}, b: {expr: 'n ?? 0'}}`)
	equal(t, run(t, c, htmlPage(`<p>Error`)).Records[0].Assumed, []string{"a", "b"})
	equal(t, run(t, c, htmlPage(`<b>x</b><i>1</i>`)).Records[0].Assumed, nil)
}

func TestExportsLearnTheTypesOfComputedFields(t *testing.T) {
	c := ruleIn(t, `fields: {a: {expr: 'b + b'}, b: {expr: 'n / 2'}, c: {expr: 'n > 2'}, d: {value: 3}, e: {value: x}, n: {json: $.n, keep: false}}`)
	var types []crawl.Type
	for _, f := range expression.TypedFields(c, "thing") {
		types = append(types, f.Type)
	}
	equal(t, types, []crawl.Type{crawl.Decimal, crawl.Decimal, crawl.Boolean, crawl.Integer, ""})
}
