package product_test

import (
	"strings"
	"testing"

	"trawl/internal/extract/product"
)

//nolint:misspell // The labels are in many languages.
func TestLabelsAreReadInAnyWordingAndLayout(t *testing.T) {
	for box, want := range map[string]string{
		`<p>Prekės ID: K8812</p>`:                                   "K8812",
		`<p>Nº de referencia: 77123</p>`:                            "77123",
		`<p>Product #: AB123</p>`:                                   "AB123",
		`<p>Item Number(s): AB123</p>`:                              "AB123",
		`<p>ΚΩΔΙΚΟΣ ΠΡΟΪΟΝΤΟΣ: 45-221</p>`:                          "45-221",
		`<p>Codigo del producto 45-221</p>`:                         "45-221",
		`<p>【商品コード】4549980</p>`:                                     "4549980",
		`<p>Stok Kodu : (CK-20W)</p>`:                               "CK-20W",
		`<p>Cod. art. BR 2231</p>`:                                  "BR 2231",
		`<p>Part # 51348</p>`:                                       "51348",
		`<dl><dt>SKU:<dd>OCJ</dl>`:                                  "OCJ",
		`<p>SKU: AB123 Category: <a href=/c>Mugs</a></p>`:           "AB123",
		`<p class=product-code>Nambari: AB123</p>`:                  "AB123",
		`<table><tr><th>Weight<th>SKU<tr><td>300<td>T2-GRN</table>`: "T2-GRN",
		`<p>Manufacturer SKU: GSB13</p><p>Item: 55123</p>`:          "55123",
	} {
		t.Run(box, func(t *testing.T) { check(t, page(t, mugURL, shop("en", box+`<p class=price>$5.00</p>`)), "sku="+want) })
	}
}

func TestWhatOnlyLooksLikeANumberIsNoSKU(t *testing.T) {
	for _, box := range []string{
		`<p>Style: 1950s</p>`,
		`<p>Ref 2020 survey</p>`,
		`<p>Code: SAVE10 for 10% off</p>`,
		`<p>SKU:</p><p>978,00 €</p>`,
		`<p>SKU:</p><p>100% cotton</p>`,
		`<p>Stock number available: 120</p>`,
		`<p class=product-code>EAN: 4006381333931</p>`,
		`<table><tr><th>SKU<th>Size<tr><td>T2-S<td>S<tr><td>T2-M<td>M</table>`,
	} {
		t.Run(box, func(t *testing.T) { check(t, page(t, mugURL, shop("en", `<p class=price>$5.00</p>`+box)), "sku=") })
	}
}

func TestLabelledNumberBeatsOneThatIsOnlyDeclared(t *testing.T) {
	declare := func(sku string) string {
		return ld(`{"@type":"Product","name":"Mug","sku":"`+sku+`","offers":{"price":5}}`) + `<h1>Mug</h1>`
	}
	check(t, page(t, mugURL, declare("4006381333931")+`<p>Art.-Nr.: A-7788</p><p>EAN: 4006381333931</p>`), "sku=A-7788")
	check(t, page(t, mugURL, declare("812")+`<p>Ref: A-7788</p>`), "sku=A-7788")
	check(t, page(t, mugURL, declare("123456")+`<p>Lid, SKU: L-100</p><p>Spoon, SKU: L-200</p>`), "sku=123456")
}

func TestShortKeyInTheURLIsNoSKU(t *testing.T) {
	const body = `<h1>Mug</h1><p class=price>$5</p><input type=hidden name=id_product value=1234><button>Buy</button>`
	check(t, page(t, "https://shop.example/1234-mug.html", body), "sku=")
	check(t, page(t, "https://shop.example/1234-mug.html", body+`<p>Ref: SC-77</p>`), "sku=SC-77")
}

func TestNumberInURLTakesManyForms(t *testing.T) {
	for _, c := range []struct{ target, html, want string }{
		{"/view?goodsNo=1000004412", `<a onclick="like(1000004412)">Like</a>`, "1000004412"},
		{"/mug-p482913.html", `<img src=/i/482913_1.jpg>`, "482913"},
		{"/mug/p/MKX6IKW1N4", `<script>track("MKX6IKW1N4")</script>`, "MKX6IKW1N4"},
		{"/mug-p482913.html", `<a href=/mug-p482913.html#top>Top</a>`, ""},
		{"/warmer-20000mah", `<p>It has a 20000mah cell.</p>`, ""},
		{"/c/55123/mug", `<script>track("55123")</script>`, ""},
	} {
		t.Run(c.target+c.html, func(t *testing.T) {
			check(t, page(t, "https://shop.example"+c.target, `<h1>Mug</h1><p class=price>$5</p><button>Buy</button>`+c.html), "sku="+c.want)
		})
	}
}

func TestProductNeedsNoKnownBuyButton(t *testing.T) {
	check(t, page(t, mugURL, `<h1>Mug</h1><p>50,00 €</p><button>Metti nel carrello</button>`), "price=50.00")
	check(t, page(t, mugURL, `<h1>Mug</h1><p>Code: 0638</p><p>40,00 €</p>`), "sku=0638|price=40.00")
	check(t, page(t, mugURL, `<h1>Mug</h1><p>Item code: BT-4</p><p>Sold out</p>`+cards(6)), "sku=BT-4|price=")
	check(t, page(t, "https://shop.example/p/482913", `<h1>Mug</h1><p>Currently unavailable.</p>`+cards(6)+strings.Repeat("Text. ", 300)+`<p>Item no: 482913</p>`), "sku=482913")
	if found := product.Find(page(t, mugURL, `<h1>Cups</h1><button>Cart</button><p>From <b>$20.00</b></p>`+cards(8))); len(found) > 0 {
		t.Errorf("a listing gave %+v", found)
	}
}
