package product_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/net/html"

	"trawl/internal/extract/product"
	"trawl/internal/web/weburl"
)

const mugURL = "https://shop.example/p/mug"

func page(tb testing.TB, address, source string) product.Page {
	tb.Helper()
	doc, err := html.Parse(strings.NewReader(source))
	if err != nil {
		tb.Fatal(err)
	}
	u, err := weburl.Parse(address)
	if err != nil {
		tb.Fatal(err)
	}
	return product.Page{Doc: doc, URL: u}
}

// check holds the first product against "field=value" pairs separated by "|". An empty value must be absent.
func check(t *testing.T, p product.Page, want string) {
	t.Helper()
	found := product.Find(p)
	if len(found) == 0 {
		t.Fatal("no product")
	}
	for pair := range strings.SplitSeq(want, "|") {
		field, value, _ := strings.Cut(pair, "=")
		got := found[0].Values[field]
		if field == "id" {
			got = found[0].ID
		}
		if got != value {
			t.Errorf("%s = %q (%s), want %q", field, got, found[0].Origins[field], value)
		}
	}
}

func ld(text string) string { return `<script type="application/ld+json">` + text + `</script>` }

func cards(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `<div class="c"><a href="/p/%d"><img src="a.png">Cup %d</a><span class="price">$%d.50</span><button>Add to cart</button></div>`, i, i, i+1)
	}
	return `<div>` + b.String() + `</div>`
}

func TestEveryFieldComesWithItsOrigin(t *testing.T) {
	got := product.Find(page(t, mugURL, ld(`{"@type":"Product","name":"Nuts &amp; bolts","sku":"00123","gtin13":"4006381333931",
		"brand":{"@type":"Brand","name":"Acme"},"offers":{"price":12.50,"priceCurrency":"EUR","availability":"https://schema.org/InStock"}}`)))
	want := []product.Product{{
		ID: "00123",
		Values: map[string]string{
			"sku": "00123", "name": "Nuts & bolts", "price": "12.50", "currency": "EUR", "availability": "InStock", "brand": "Acme", "gtin": "4006381333931",
		},
		Origins: map[string]string{
			"sku": "JSON-LD Product.sku", "name": "JSON-LD Product.name", "price": "JSON-LD Product.offers.price",
			"currency": "JSON-LD Product.offers.priceCurrency", "availability": "JSON-LD Product.offers.availability",
			"brand": "JSON-LD Product.brand", "gtin": "JSON-LD Product.gtin13",
		},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDeclaredProductsAreRead(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"graph with references": {ld(`{"@graph":[false,{"@type":["http://schema.org/Product"],"name":"Mug","sku":9007199254740993,"offers":{"@id":"#o"}},
			{"@id":"#o","@type":"Offer","price":"2.475","priceCurrency":"GBP"}]}`), "sku=9007199254740993|price=2.475"},
		"aggregate offer":      {ld(`{"@type":"Product","name":"Mug","offers":{"@type":"AggregateOffer","lowPrice":"5","highPrice":"9","priceCurrency":"usd"}}`), "price=5|currency=USD"},
		"specification":        {ld(`{"@type":"Product","name":"Mug","offers":{"priceSpecification":[{"priceType":"https://schema.org/ListPrice","price":20},{"price":15,"priceCurrency":"EUR"}]}}`), "price=15|currency=EUR"},
		"price of a pack":      {ld(`{"@type":"Product","name":"Mug","offers":{"priceSpecification":{"price":5,"referenceQuantity":{"value":250,"unitCode":"GRM","valueReference":{"value":1}}}}}`), "price=5"},
		"with and without tax": {ld(`{"@type":"Product","name":"Mug","offers":{"priceSpecification":[{"price":5,"valueAddedTaxIncluded":false},{"price":6,"valueAddedTaxIncluded":true}]}}`), "price=6"},
		"bulk price":           {ld(`{"@type":"Product","name":"Mug","offers":{"priceSpecification":[{"price":5,"eligibleQuantity":{"minValue":10}},{"price":6}]}}`), "price=6"},
		"used and for members": {ld(`{"@type":"Product","name":"Mug","offers":[{"price":4,"itemCondition":"UsedCondition"},{"price":5,"validForMemberTier":"Gold"},{"price":6}]}`), "price=6"},
		"offer outermost":      {ld(`{"@type":"Offer","price":"7","itemOffered":{"@type":"Product","name":"Mug","sku":"M1"}}`), "price=7|sku=M1"},
		"price for people":     {ld(`{"@type":"Product","Name":"Mug","Offers":{"Price":"1.299,00 €"}}`), "price=1299.00|name=Mug"},
		"no cents":             {ld(`{"@type":"Product","name":"Mug","offers":{"price":"25.000","priceCurrency":"CLP"}}`), "price=25000"},
		"placeholders":         {ld(`{"@type":"Product","name":"Mug","sku":"N/A","gtin":"0000000000000","offers":{"price":"0.00"}}`) + `<h1>Mug</h1>`, "sku=|gtin=|price=|id=/p/mug"},
		"gtin as the ID":       {ld(`{"@type":"Product","name":"Mug","gtin":"4006381333931","offers":{"price":3}}`), "id=4006381333931|sku="},
		"canonical as ID":      {`<link rel=canonical href="/mug?utm_source=x&c=1">` + ld(`{"@type":"Product","name":"Mug","offers":{"price":3}}`), "id=/mug?c=1"},
		"related first": {ld(`[{"@type":"Product","name":"Tea pot","sku":"T1","offers":{"price":30}},{"@type":"Product","name":"Blue mug","sku":"M1",
			"isRelatedTo":{"@type":"Product","sku":"X","offers":{"price":1}}}]`) + `<h1>Blue mug</h1>`, "sku=M1|price="},
		"reviews widget": {ld(`{"@type":"Product","name":"Mug","aggregateRating":{}}`) + ld(`{"@type":"Product","name":"Mug","sku":"M1","offers":{"price":4}}`), "sku=M1|price=4"},
		"microdata": {`<div itemscope itemtype="http://schema.org/Product"><h1 itemprop=name>Mug</h1><span itemprop=sku>SKU: M-1</span>
			<a href="/acme" itemprop=brand>Acme</a><div itemprop=offers itemscope itemtype="http://schema.org/Offer"><del itemprop=price>19,00</del>
			<b itemprop=price>12,50 €</b><link itemprop=availability href="http://schema.org/OutOfStock"></div></div>`,
			"sku=M-1|price=12.50|currency=EUR|brand=Acme|availability=OutOfStock"},
		"RDFa": {`<div vocab="https://schema.org/" typeof="Product"><h1 property="name">Mug</h1><meta property="sku" content="M1">
			<div property="offers" typeof="Offer"><meta property="price" content="8.25"><meta property="priceCurrency" content="CHF"></div></div>`, "sku=M1|price=8.25|currency=CHF"},
		"OpenGraph": {`<meta property="og:type" content="product"><meta property="og:title" content="Mug"><meta property="product:price:amount" content="9.90">
			<meta property="product:price:currency" content="SEK"><meta property="product:retailer_item_id" content="M77"><meta property="product:availability" content="out of stock">`,
			"name=Mug|price=9.90|currency=SEK|sku=M77|availability=OutOfStock"},
		"declared price is struck": {ld(`{"@type":"Product","name":"Mug","offers":{"price":20}}`) + `<h1>Mug</h1><p class=price><s>$20.00</s> $15.00</p>`, "price=15.00"},
		"declared price is net": {ld(`{"@type":"Product","name":"Mug","offers":{"price":10}}`) +
			`<h1>Mug</h1><p class=price>11,90 €</p><button>In den Warenkorb</button>`, "price=11.90"},
		"all declare the net price": {ld(`{"@type":"Product","name":"Mug","offers":{"price":10}}`) + `<meta property="product:price:amount" content="10">
			<h1>Mug</h1><p class=price>11,90 €</p><button>In den Warenkorb</button>`, "price=11.90"},
		"shop declared as a product": {ld(`{"@type":"Product","name":"Acme","aggregateRating":{}}`) + `<h1>Mug</h1><p class=price>$5</p><button>Buy</button>`, "name=Mug"},
		"only the accessories declared": {`<h1>Mug</h1><p>$9.00</p><button>Buy</button>
			<p itemscope itemtype=Product><b itemprop=name>Lid</b> <b itemprop=sku>L-100</b> <b itemprop=price>$2.00</b></p>
			<p itemscope itemtype=Product><b itemprop=name>Spoon</b> <b itemprop=price>$1.00</b></p>`, "price=9.00|sku="},
		"declared price is shown too": {ld(`{"@type":"Product","name":"Mug","offers":{"price":10}}`) +
			`<h1>Mug</h1><p class=price>$2.50</p><p class=price>$10.00</p><button>Buy</button>`, "price=10"},
	} {
		t.Run(name, func(t *testing.T) { check(t, page(t, mugURL, c.html), c.want) })
	}
}

func TestEmbeddedDataAboutThisProductIsRead(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"framework state": {`<script id="__NEXT_DATA__" type="application/json">{"props":{"related":[{"name":"Blue mug","sku":"X99","price":1}],
			"product":{"name":"Blue mug","sku":"M-17","brand":{"name":"Acme"},"inStock":false,"price":{"value":12.5,"currency":"EUR"}}}}</script>`,
			"sku=M-17|price=12.5|currency=EUR|brand=Acme|availability=OutOfStock"},
		"data layer": {`<script>/* it's */ dataLayer.push({ecommerce: {currencyCode: 'GBP', impressions: [{id: 'X99', name: 'Pot', price: '1.00'}],
			detail: {products: [{'name': 'Blue mug', sku: 'M-17', price: '4.20'}]}}});</script>`, "sku=M-17|price=4.20|currency=GBP"},
		"JSON in a string":   {`<script>window.s = JSON.parse("{\"product\":{\"title\":\"Blue mug\",\"sku\":\"M-17\",\"salePrice\":3,\"price\":5}}")</script>`, "sku=M-17|price=3"},
		"cents":              {`<p>$12.50</p><script>var product = {name: "Blue mug", sku: "M-17", price: 1250}</script>`, "price=12.50"},
		"cents by their key": {`<script>product = {name: "Blue mug", sku: "M-17", price: {value: {centAmount: 1250, fractionDigits: 2}}}</script>`, "price=12.50"},
		"cents written out":  {`<script>product = {name: "Blue mug", sku: "M-17", price: 1250, formattedPrice: "12,50 €"}</script>`, "price=12.50"},
		"minified":           {`<script>s={on:!0,f:function(a){return a},product:{name:"Blue mug",sku:"M-17",inStock:!1,price:.5}}</script>`, "price=0.5|availability=OutOfStock"},
		"Nuxt 3": {`<script type="application/json">[["Reactive",1],{"data":2},{"p":3},{"name":4,"sku":5,"price":6,"self":3},"Blue mug","M-17",["Ref",7],12.5]</script>`,
			"sku=M-17|price=12.5"},
		"Nuxt 2": {`<script>window.__NUXT__=(function(a,b,c){return {data:[{product:{name:a,sku:"M-17",price:b,available:c}}]}}("Blue mug",12.5,false));</script>`,
			"sku=M-17|price=12.5|availability=OutOfStock"},
		"database key": {`<input type=hidden name=product_id value=981><script>product = {name: "Blue mug", id: 981, price: 2}</script>`, "sku=|id=/p/mug"},
		"attribute":    {`<div data-product='{"name":"Blue mug","sku":"M-17","price":6.5}'></div>`, "sku=M-17|price=6.5"},
	} {
		t.Run(name, func(t *testing.T) { check(t, page(t, mugURL, `<h1>Blue mug</h1>`+c.html), c.want) })
	}
}

func TestShownNumberBeatsAnInternalOneIfTheDataKnowsIt(t *testing.T) {
	body := ld(`{"@type":"Product","name":"Mug","sku":"774410-01","offers":{"price":5}}`) + `<h1>Mug</h1><p data-qa=product-reference>1002/710</p>`
	check(t, page(t, mugURL, body), "sku=774410-01")
	check(t, page(t, mugURL, body+`<script>x = {shown: "1002/710"}</script>`), "sku=1002/710")
}

func TestNumberInURLNeedsThePageToRepeatIt(t *testing.T) {
	const body = `<h1>Mug</h1><p class=price>$5</p><button>Buy now</button>`
	check(t, page(t, "https://shop.example/mug-p482913.html", body), "sku=")
	check(t, page(t, "https://shop.example/mug-p482913.html", body+`<script>track("482913")</script>`), "sku=482913")
}

func TestPagesWithoutOneProductYieldNone(t *testing.T) {
	for name, source := range map[string]string{
		"empty":          ``,
		"listing":        `<h1>Cups</h1>` + cards(12),
		"listing of one": `<h1>Cups</h1><ul><li><h2><a href="/p/1">Cup</a></h2><span class=price>$4.00</span><button>Add to cart</button></li></ul>`,
		"listing in a table": `<h1>Cups</h1><table><tr><td><a href=/a>A</a><td>SKU: A-100<td class=price>$1.00<td><button>Buy</button>
			<tr><td><a href=/b>B</a><td>SKU: B-100<td class=price>$2.00<td><button>Buy</button></table>`,
		"listing with a filter": `<h1>Cups</h1><div><span class=price>$5.00</span> - <span class=price>$90.00</span></div>` + cards(6),
		"price list": `<h1>Plans</h1><div><p class=price>$5</p><button>Buy</button></div><div><p class=price>$9</p><button>Buy</button></div>
			<div><p class=price>$20</p><button>Buy</button></div>`,
		"item list":             `<h1>Cups</h1>` + ld(`{"@type":"ItemList","itemListElement":[{"item":{"@type":"Product","name":"Cups","sku":"C1","offers":{"price":1}}}]}`),
		"many declared":         `<h1>Mugs</h1>` + ld(`[{"@type":"Product","name":"Red mugs","offers":{"price":1}},{"@type":"Product","name":"Blue mugs","offers":{"price":2}}]`),
		"category as a product": `<h1>Cups</h1>` + ld(`{"@type":"Product","name":"Cups","offers":{"@type":"AggregateOffer","lowPrice":1.5}}`) + cards(8),
		"grid of some products": `<h1>Cups</h1><p class=price>$5.00</p><div itemtype="http://schema.org/SomeProducts">` + cards(8) + `</div>`,
		"featured on home":      `<h1>Welcome</h1>` + ld(`{"@type":"Product","name":"Pot","url":"/p/pot","sku":"P1","offers":{"price":1}}`),
		"article":               `<meta property="og:type" content="article"><h1>Why mugs cost more</h1><p>A mug that cost $4.00 last year now sells for $6.00, says item 1234 of the report.</p>`,
		"cart":                  `<h1>Your cart (1)</h1><p>Mug, SKU: M-100</p><p class=price>$4.00</p><button>Buy now</button>`,
		"shipping terms":        `<h1>Delivery</h1><p>Standard: <span class=price>$4.95</span></p><p>Free over $50</p>`,
		"manual":                `<h1>Error codes</h1><p>Code: 23505</p><pre>SELECT $1, $2</pre>`,
	} {
		t.Run(name, func(t *testing.T) {
			if found := product.Find(page(t, "https://shop.example/page", source)); len(found) > 0 {
				t.Errorf("found %+v", found)
			}
		})
	}
}

func TestFindLeavesThePageAsItWas(t *testing.T) {
	p := page(t, mugURL, `<h1>Mug</h1><p class=price>4<sup>99</sup> €</p><button>Buy</button>`+cards(3))
	var before, after strings.Builder
	if err := html.Render(&before, p.Doc); err != nil {
		t.Fatal(err)
	}
	check(t, p, "price=4.99")
	if err := html.Render(&after, p.Doc); err != nil {
		t.Fatal(err)
	}
	if before.String() != after.String() {
		t.Error("the document changed")
	}
}

func FuzzFindIsRepeatableAndWellFormed(f *testing.F) {
	f.Add(`<h1>Mug</h1><p class=price><s>€ 1.299,-</s> 19<sup>99</sup>€ - 20€50</p>SKU: A-12<button>Buy</button>` + cards(3))
	f.Add(ld(`{"@type":"ProductGroup","name":"a","hasVariant":[{"sku":"1","offers":{"price":"1e2"}},{"sku":"1","size":"m"}]}`))
	f.Add(`<h1>a</h1><script>product={name:'a',variants:[{id:1,sku:"x",option1:"s",price:100},{id:2,sku:"y",price:5}]}</script>`)
	f.Add(`<div itemscope itemtype=Product><b itemprop=name>a</b><i itemprop=price>2.475</i></div>`)
	f.Fuzz(func(t *testing.T, source string) {
		if strings.Count(source, "<") > 400 {
			return // The HTML parser refuses deep nesting.
		}
		checkWellFormed(t, source)
	})
}

func checkWellFormed(t *testing.T, source string) {
	t.Helper()
	p := page(t, mugURL, source)
	found := product.Find(p)
	if diff := cmp.Diff(found, product.Find(p), cmpopts.EquateErrors()); diff != "" {
		t.Error(diff)
	}
	ids := map[string]bool{"": true}
	for _, one := range found {
		if price, ok := one.Values["price"]; ids[one.ID] || ok && !json.Valid([]byte(price)) || len(one.Values) != len(one.Origins) {
			t.Errorf("%s gives %+v", source, one)
		}
		ids[one.ID] = true
	}
}

func BenchmarkFind(b *testing.B) {
	const head = `<title>Mug</title><h1>Mug</h1><p class=price>$5.00</p><button>Buy</button>`
	for name, rest := range map[string]string{
		"shop":    cards(60),
		"cards":   cards(50_000),
		"labels":  strings.Repeat(`<p class="sku price">SKU: A123 $1.00 in stock</p>`, 100_000),
		"objects": `<script>x=[` + strings.Repeat(`{name:"Mug",sku:"A123",price:1},`, 300_000) + `]</script>`,
		"offers":  ld(`[` + strings.Repeat(`{"@type":"Product","name":"Mug","sku":"A","offers":{"price":1}},`, 20_000) + `1]`),
		"nested":  strings.Repeat(`<div itemscope itemprop=a class=name>`, 250) + strings.Repeat(`<i data-sku=A123>$1</i>`, 100_000),
	} {
		p := page(b, mugURL, head+rest)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				product.Find(p)
			}
		})
	}
}
