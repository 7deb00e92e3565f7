package product_test

import (
	"testing"

	"trawl/internal/extract/product"
)

// shop sets a product's box among the amounts and numbers that surround one.
func shop(lang, box string) string {
	return `<html lang="` + lang + `"><title>Blue mug | Acme</title>
		<header><h1 class=logo><a href="/">Acme</a></h1>Free shipping over $50 <a href=/cart><span class=price>$0.00</span></a></header>
		<main><div><h1>Blue mug</h1>` + box + `<button class=add-to-cart>+</button></div>
		<h2>You may also like</h2>` + cards(4) + `</main><footer>Ref: 99887766 <span class=price>$3.00</span></footer>`
}

func TestCurrentPriceIsToldFromOtherAmounts(t *testing.T) {
	for box, want := range map[string]string{
		`<p class=price><del><bdi><span>$</span>20.00</bdi></del> <ins><bdi><span>$</span>15.00</bdi></ins></p>`:                                "15.00",
		`<p class=old-price><span class=price>$20.00</span></p><p class=special-price><span class=price>$15.00</span></p>`:                      "15.00",
		`<span class=regular-price><span class=price>$15.00</span></span>`:                                                                      "15.00",
		`<span class=regular-price>20,00 €</span><div class=current-price><span>15,00 €</span></div>`:                                           "15.00",
		`<span class="price-item price-item--regular">$20.00</span><span class="price-item price-item--sale">$15.00</span>`:                     "15.00",
		`<ul><li><span style="text-decoration: line-through;">$20.00</span><li><h2>$15.00</h2><li>Ex Tax: $12.50</ul>`:                          "15.00",
		`<span class="price price--rrp">$20.00</span><span class="price price--withoutTax">$15.00</span><span class=price--saving>$5.00</span>`: "15.00",
		`<table><tr><td>List Price:<td>$20.00<tr><td>Price:<td>$15.00<tr><td>You Save:<td>$5.00 (25%)</table>`:                                  "15.00",
		`<p>Was £20.00 Now £15.00</p>`:                       "15.00",
		`<p class=price-old>$15.00</p><p>Ex Tax: $12.50</p>`: "15.00",
		`<p class=price-old>$15.00</p><p>Ex Tax: $14.11</p>`: "15.00",
		`<p>Save $5.00</p><p>$15.00</p>`:                     "15.00",
		`<p class=price>De: R$ 1.999,00</p><p class=price>Por: R$ 1.499,00</p><p>10x de R$ 149,90 sem juros</p>`: "1499.00",
		`<p class=price>$12.00/mo</p><p class=price>$288.00</p>`:                                                 "288.00",
		`<p class=price>(7,98 € / kg)</p><p class=price>3,99 €* inkl. MwSt., zzgl. 4,95 € Versand</p>`:           "3.99",
		`<p class=price>12,50 € HT</p><p class=price>15,00 € TTC</p>`:                                            "15.00",
		`<p class=price>£12.50 ex VAT</p><p class=price>£15.00 inc VAT</p>`:                                      "15.00",
		`<p class=price>$15.00 – $25.00</p>`:                                                                     "15.00",
		`<p class=price style="display:none">$9.00</p><p class=price>$15.00</p>`:                                 "15.00",
		`<p class=price>$15.00 + $4.00 shipping</p>`:                                                             "15.00",
		`<p class=price>Save 25% <b>$15.00</b></p>`:                                                              "15.00",
		`<div class=price><div class=discount-price>$15.00</div><div class=price-old>$20.00</div></div>`:         "15.00",
		`<div class=price><span>$20.00</span> <span>$15.00</span> <span>-25%</span></div>`:                       "15.00",
		`<p class=price><del><bdi><span>£</span>20.00</bdi></del> <ins><bdi><span>£</span>15.00</bdi></ins></p>`: "15.00",
		`<p class=price><s>Price reduced from $20.00 to</s> $15.00</p>`:                                          "15.00",
		`<p class=price>Price: $20.00</p><p class=price>Sale Price: $15.00</p>`:                                  "15.00",
		`<p class=price>3,000円(税込3,300円)</p>`:                                                                    "3300",
		`<p class="price text-base font-normal">$15.00</p><p>$5.00 gift wrap</p>`:                                "15.00",
		`<p class=price>15,00 - 25,00 €</p>`:                                                                     "15.00",
		`<p class=price>$15.00-$25.00</p>`:                                                                       "15.00",
		`<p class=price>5,- měsíčně</p><p class=price>15,-</p>`:                                                  "15",
		`<ul class=price-list><li>$15.00</li></ul>`:                                                              "15.00",
	} {
		t.Run(box, func(t *testing.T) { check(t, page(t, mugURL, shop("en", box)), "name=Blue mug|sku=|price="+want) })
	}
}

func TestPricesAreReadAsEachCountryWritesThem(t *testing.T) {
	for _, c := range []struct{ lang, price, want string }{
		{"de", `2.475 €`, "price=2475|currency=EUR"},
		{"de-CH", `CHF 2'499.90`, "price=2499.90|currency=CHF"},
		{"fr", "2\u202f499,90\u00a0€", "price=2499.90"},
		{"fr", `19€99`, "price=19.99"},
		{"fr", `19<sup>€99</sup>`, "price=19.99"},
		{"nl", `1.299,-`, "price=1299|currency="},
		{"en-US", `<sup>$</sup>1,299<sup>99</sup>`, "price=1299.99|currency=USD"},
		{"en", `<span>$</span><span>19<span>.</span></span><span>99</span>`, "price=19.99|currency="},
		{"pl", `<div>129</div><div>99</div><div>zł</div>`, "price=129.99|currency=PLN"},
		{"sv", `1 299 kr`, "price=1299|currency=SEK"},
		{"ja", `1,980円（税込）`, "price=1980|currency=JPY"},
		{"ja", `１，９８０円`, "price=1980|currency=JPY"},
		{"en-US", `79¢`, "price=0.79|currency=USD"},
		{"en-GB", `85p`, "price=0.85|currency=GBP"},
		{"en-US", `$25.00 CAD`, "price=25.00|currency=CAD"},
		{"en-US", `AUD $25.00`, "price=25.00|currency=AUD"},
		{"en-IN", `Rs. 1,23,456`, "price=123456|currency=INR"},
		{"id", `Rp125.000`, "price=125000|currency=IDR"},
		{"ru", `12 990 руб.`, "price=12990|currency=RUB"},
		{"ar", `KWD 2.475`, "price=2.475|currency=KWD"},
		{"ar-SA", `١٢٩ ر.س`, "price=129|currency=SAR"},
	} {
		t.Run(c.price, func(t *testing.T) {
			check(t, page(t, mugURL, shop(c.lang, `<div class=price>`+c.price+`</div>`)), c.want)
		})
	}
}

func TestOfferInTheShownCurrencyIsThePrice(t *testing.T) {
	offers := ld(`{"@type":"Product","name":"Blue mug","offers":[{"price":25,"priceCurrency":"USD"},{"price":20,"priceCurrency":"GBP"}]}`)
	check(t, page(t, mugURL, shop("en", offers+`<p class=price>£20.00</p>`)), "price=20|currency=GBP")
}

func TestAmbiguousPriceNeedsALocaleOrOtherPrices(t *testing.T) {
	const source = `<h1>Mug</h1><p>SKU: M-100</p><p class=price>2.475 €</p><button>Buy</button>`
	for locale, want := range map[string]string{"": "", "de-DE": "2475", "en-GB": "2.475"} {
		p := page(t, mugURL, source)
		p.Locale = locale
		check(t, p, "price="+want)
	}
	check(t, page(t, mugURL, source+`<footer>Versand 4,95 €</footer>`), "price=2475")
}

func TestLabelledValuesAreRead(t *testing.T) {
	for box, want := range map[string]string{
		`<span>SKU: <span class=sku>AB-12</span></span>`:                       "sku=AB-12",
		`<p>Art.-Nr.: 10.442.7</p>`:                                            "sku=10.442.7",
		`<dl><dt>Référence</dt><dd>demo_14</dd></dl>`:                          "sku=demo_14",
		`<p>Model #XK20 | Item #884213</p>`:                                    "sku=884213",
		`<table><tr><th>Артикул</th><td>ВК-0042</td></tr></table>`:             "sku=ВК-0042",
		`<p>商品番号：ab-1002</p>`:                                                  "sku=ab-1002",
		`<p>Product Code: 512 334 01</p>`:                                      "sku=512 334 01",
		`<p>Product code: BLUEMUG</p>`:                                         "sku=BLUEMUG",
		`<p data-sku=60347102>Article number 603.471.02</p>`:                   "sku=603.471.02",
		`<form data-product-sku="AB-12"></form>`:                               "sku=AB-12",
		`<p>SKU: N/A</p><p>Use promo code SAVE20</p><p>Postal code: 10115</p>`: "sku=",
		`<p>EAN: 4006381333931</p><p>Marke: <a href=/acme>Acme</a></p>`:        "gtin=4006381333931|brand=Acme|id=4006381333931",
		`<p>EAN: 4006381333932</p>`:                                            "gtin=",
		`<p><span>0</span> in stock</p>`:                                       "availability=OutOfStock",
		`<dl><dt>In stock:<dd>No</dl>`:                                         "availability=OutOfStock",
		`<p>Express delivery not available</p>`:                                "availability=InStock",
		`<ul><li>S <span>Sold out</span><li>M</ul>`:                            "availability=InStock",
		`<p class=stock>Nicht auf Lager</p>`:                                   "availability=OutOfStock",
		`<p class=stock hidden>Sold out</p><p class=stock>Only 3 in stock</p>`: "availability=InStock",
	} {
		t.Run(box, func(t *testing.T) { check(t, page(t, mugURL, shop("en", box+`<p class=price>$5.00</p>`)), want) })
	}
}

func TestPageWithoutHeadingsIsNamedByItsTitle(t *testing.T) {
	source := `<title>Blue mug - Acme</title><table><tr><td><font>Blue mug</font><br>Our price: $5.00<br><input type=submit value="Add to Cart"></table>`
	check(t, page(t, mugURL, source), "name=Blue mug|price=5.00")
}

func TestVisibleOriginNamesTheElement(t *testing.T) {
	found := product.Find(page(t, mugURL, shop("en", `<span class="price big">$5.00</span>`)))
	if len(found) != 1 || found[0].Origins["price"] != "visible: span.price" {
		t.Errorf("found %+v", found)
	}
}
