package product_test

import (
	"errors"
	"strings"
	"testing"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product"
)

// layouts are the ways in which shops set two captioned amounts next to each other.
var layouts = []string{
	`<p class=price>{1}</p><p class=price>{2}</p>`,
	`<div class=price><span>{1}</span> <span>{2}</span></div>`,
	`<div>{1}</div><div>{2}</div>`,
}

// checkBothOrders expects the ordinary price to be chosen wherever the other amount stands.
func checkBothOrders(t *testing.T, other, ordinary, want string) {
	t.Helper()
	for _, layout := range layouts {
		for _, pair := range [][2]string{{other, ordinary}, {ordinary, other}} {
			box := strings.NewReplacer("{1}", pair[0], "{2}", pair[1]).Replace(layout)
			found := product.Find(page(t, mugURL, shop("", box)))
			if len(found) != 1 || found[0].Values["price"] != want {
				t.Errorf("%s gives %+v, want %s", box, found, want)
			}
		}
	}
}

func TestPriceWithTaxIsChosen(t *testing.T) {
	for pair := range strings.SplitSeq(`# ex. VAT|# inc. VAT;Excl. tax: #|Incl. tax: #;# + VAT|#;# zzgl. 20% MwSt.|# inkl. MwSt. zzgl. Versand;Netto: #|Brutto: #;
		# HT|# TTC;# hors taxes|#;# IVA no incluido|# IVA incluido;# + IVA|#;# s/ IVA|# c/ IVA;# IVA esclusa|# IVA inclusa;# excl. btw|# incl. btw;
		# exkl. moms|# inkl. moms;# ekskl. moms|#;# eks. mva|# inkl. mva;# án vsk|#;# (alv 0%)|# (sis. alv 20%);# km-ta|# km-ga;# bez PVN|# ar PVN;# be PVM|# su PVM;
		Cena netto #|Cena brutto #;Cena bez DPH: #|Cena s DPH: #;# + ÁFA|#;# fără TVA|# cu TVA;# bez PDV-a|#;# brez DDV|# z DDV;# + KDV|# KDV dahil;# χωρίς ΦΠΑ|# με ΦΠΑ;
		# без НДС|# с НДС;# без ДДС|#;# chưa VAT|#;# belum termasuk PPN|#;#(税抜)|#(税込);未稅 #|含稅 #;# 부가세 별도|#;# לפני מע"מ|#;# غير شامل الضريبة|#;#|# incl. VAT`, ";") {
		net, gross, _ := strings.Cut(pair, "|")
		checkBothOrders(t, strings.ReplaceAll(net, "#", "100,00 €"), strings.ReplaceAll(gross, "#", "120,00 €"), "120.00")
	}
}

func TestPricesThatNotEveryonePaysAreLeftOut(t *testing.T) {
	for kind, captions := range map[string]string{
		"member": `Club price: #|Member price #|# for members|# with Clubcard|# (VIP price)|# with PlusPass|Mitgliederpreis: #|# mit Kundenkarte|Prix adhérent : #|Precio socios #|
			Preço para sócios: #|Prezzo soci #|Ledenprijs #|Medlemspris: #|Jäsenhinta #|Kliendihind #|Cena dla klubowiczów: #|Klubová cena #|Klubár: #|Preț pentru membri #|
			Üyelere özel #|Τιμή μέλους #|Цена по карте: #|Giá thành viên #|会員価格 #|会员价 #|회원가 #|מחיר מועדון #`,
		"coupon": `# with code SPRING10|With coupon: #|# after coupon|# at checkout with code SPRING10|Use code SAVE5 and pay #|# mit Code SOMMER|Mit Gutschein nur #|# avec le code ETE|# con el código HOLA|
			# com cupom|# con codice ESTATE|# met code ZOMER|# med kod SOL|# koodilla KESA|# z kodem LATO|# s kódem LETO|# kuponnal|# cu codul VARA|# по промокоду ЛЕТО|券后 #`,
		"instalment": `or 4 payments of #|#/mo|From # a month|3 x #|Finanzierung ab #|# mtl.|Monatsrate: #|ou 3 fois de #|# par mois|12 cuotas de #|em até 10x de #|3 rate da #|
			# per maand|Delbetala från #|#/mån|Osamaksulla alk. #|#/kk|Kuumakse #|Rata od #|Na splátky od #|# mesačne|Havi #|Rate de la #|3 taksit #|6 δόσεις των #|
			В рассрочку от #|Trả góp từ #|Cicilan #|月々 #|# x 12 months interest free`,
		"thirty days": `Lowest price in the last 30 days: #|# lowest price in 30 days|Niedrigster Preis der letzten 30 Tage: #|30-Tage-Bestpreis: #|
			Prix le plus bas des 30 derniers jours : #|Precio más bajo en los últimos 30 días: #|Prezzo più basso degli ultimi 30 giorni #|Laagste prijs afgelopen 30 dagen #|
			Lägsta pris senaste 30 dagarna: #|Alin hinta 30 päivän aikana #|Najniższa cena z 30 dni przed obniżką: #|Nejnižší cena za posledních 30 dní: #|
			Az elmúlt 30 nap legalacsonyabb ára: #|Son 30 günün en düşük fiyatı: #|Χαμηλότερη τιμή των τελευταίων 30 ημερών πριν από την έκπτωση: #`,
		"unit": `(#/kg)|# per 100 g|Grundpreis: #|1 l = #|# / 1 kg|soit # le litre|# za kg|Jämförpris #`,
	} {
		t.Run(kind, func(t *testing.T) {
			for caption := range strings.SplitSeq(captions, "|") {
				checkBothOrders(t, strings.ReplaceAll(caption, "#", "44,90 €"), "59,90 €", "59.90")
			}
		})
	}
}

func TestOrdinaryPriceBesideAMembersStands(t *testing.T) {
	const member, ordinary = `<p class=price>Medlemspris 399 kr</p>`, `<p class=price>Ord. pris 499 kr</p>`
	check(t, page(t, mugURL, shop("sv", member+ordinary)), "price=499")
	check(t, page(t, mugURL, shop("sv", `<p class=price>449 kr</p>`+member+ordinary)), "price=449")
}

func TestLoyaltyPriceUnderAShopsOwnNameIsNeverTaken(t *testing.T) {
	checkBothOrders(t, "Acme Plus price £3.00", "£4.50", "4.50")
	checkBothOrders(t, "£3.00 with Acme", "£4.50", "4.50")
}

func TestCaptionMayHaveALineOfItsOwn(t *testing.T) {
	for _, box := range []string{
		`<div><p>Club price</p><p class=price>$40.00</p></div><div><p>Non-member price</p><p class=price>$60.00</p></div>`,
		`<div><p class=price>$40.00</p><p>with code SPRING</p></div><p class=price>$60.00</p>`,
		`<div><p class=price>$5.00</p><p>per month</p></div><p class=price>$60.00</p>`,
		`<p class=price>$50.00</p><p>excl. VAT</p><p class=price>$60.00</p><p>incl. VAT</p>`,
		`<dl><dt>Without tax<dd>$50.00<dt>With tax<dd>$60.00</dl>`,
		`<p>Lowest price in 30 days</p><p class=price>$55.00</p><p class=price>$60.00</p>`,
		`<p>Lowest price in 30 days</p><p class=price>$60.00</p>`,
		`<p class=price>$50.00 ex VAT / $60.00 inc VAT</p>`,
		`<p class=price>Net $50.00 Gross $60.00</p>`,
		`<p class=price>$50.00 net $60.00 gross</p>`,
		`<p class=price>$60.00 Club price $40.00</p>`,
		`<p class="price member-price">$40.00</p><p class=price>$60.00</p>`,
		`<p class=price>$60.00 Members save 10%</p>`,
		`<p class=price>$60.00 30 day returns</p>`,
		`<p class=price>$60.00 with free delivery for members</p>`,
		`<p class=price>$20.00 / piece</p><p class=price>$60.00</p>`,
		`<p class=price>$60.00 or 4 interest-free payments of $15.00</p>`,
		`<p class=price>$15.00 u 4 kerta</p><p class=price>$60.00</p>`,
		`<table><tr><td>Net:<td>$50.00<tr><td>VAT 20%:<td>$10.00<tr><td>Gross:<td>$60.00</table>`,
		`<p>Lowest price: <span class=price>$60.00</span></p>`,
		`<p>Join the club</p><p class=price>$60.00</p>`,
	} {
		t.Run(box, func(t *testing.T) { check(t, page(t, mugURL, shop("en", box)), "price=60.00") })
	}
}

func declare(price string) string {
	return ld(`{"@type":"Product","name":"Blue mug","sku":"M1","offers":{"price":"` + price + `","priceCurrency":"EUR"}}`)
}

func TestDeclaredPriceStandsIfThePageShowsItAnywhere(t *testing.T) {
	const rival = `<p class=price>899,00 €</p>`
	for _, shown := range []string{
		`1.299,90 €`, `<i>1</i><i>299</i><i>90</i>`, `<div>1 299</div><div>90</div>`, `1,299.90`, `1299€90`, `<span>1’299</span>.<span>90</span>`,
		`<p class=price-original>1.299,90 €</p><p>` + strings.Repeat("Text. ", 60) + `</p><p>1.299,90 €</p>`, `<nav>1299,90 €</nav>`, `<p class=retail-price>1.299,90 €</p>`,
	} {
		t.Run(shown, func(t *testing.T) {
			check(t, page(t, mugURL, declare("1299.90")+shop("de", rival+`<div>`+shown+`</div>`)), "price=1299.90")
		})
	}
}

func TestShownPriceOverrulesADeclaredOneOnlyForAReason(t *testing.T) {
	for reason, c := range map[string]struct{ declared, box, want string }{
		"struck":             {"20", `<p class=price><del>20,00 €</del> 15,00 €</p>`, "price=15.00|list_price=20.00"},
		"a badge strikes it": {"20", `<p><span>15,00 €</span> <span>20,00 €</span> <b>-25%</b></p>`, "price=15.00"},
		"net beside gross":   {"100", `<p class=price>100,00 € netto</p><p class=price>119,00 € brutto</p>`, "price=119.00"},
		"cents":              {"1999", `<p class=price>19,99 €</p>`, "price=19.99"},
		"converted":          {"20", `<p class=price>£17.31</p>`, "price=17.31|currency=GBP"},
		"a script agrees":    {"20", `<p class=price>17,31 €</p><script>product={name:"Blue mug",price:17.31}</script>`, "price=17.31"},
		"a missed sale":      {"18", `<p class=price><del>20,00 €</del> 15,00 €</p>`, "price=15.00"},
		"a grouped number":   {"1.299", `<p class=price>1.299,00 €</p>`, "price=1299"},
		"a warranty is none": {"499", `<p>3 Jahre Garantie für <span class=price>159,00 €</span></p>`, "price=499"},
		"an add-on is none":  {"499", `<p class=price>29,00 €</p>`, "price=499"},
		"a count is none":    {"32", `<p class=price><span class=review-count>48</span></p>`, "price=32"},
	} {
		t.Run(reason, func(t *testing.T) { check(t, page(t, mugURL, declare(c.declared)+shop("de", c.box)), c.want) })
	}
}

func TestUnsettledPriceIsWithheldWithItsReason(t *testing.T) {
	const group = `{"@type":"ProductGroup","name":"Blue mug","hasVariant":[{"sku":"S","offers":{"price":30}},{"sku":"L","offers":{"price":31}}]}`
	for name, c := range map[string]struct {
		html   string
		reason error
		names  string
	}{
		"markup and text":   {declare("30") + shop("de", `<p class=price>45,00 €</p>`), product.ErrDisagree, "30 (JSON-LD Product.offers.price) or 45.00 (visible: p.price)"},
		"unmarked text":     {declare("30") + `<h1>Blue mug</h1><p>45,00 €</p><button>Buy</button>`, product.ErrDisagree, "45.00"},
		"two declarations":  {declare("30") + `<meta property=og:price:amount content=45><h1>Blue mug</h1>`, product.ErrDisagree, "45 (meta og:price:amount)"},
		"the shown variant": {ld(group) + shop("de", `<p class=price>45,00 €</p>`), product.ErrDisagree, "45.00"},
		"a lone separator":  {`<h1>Mug</h1><p>SKU: M-100</p><p class=price>2.475 €</p><p>Lid 5 €</p><button>Buy</button>`, number.ErrAmbiguous, "2.475 €"},
	} {
		t.Run(name, func(t *testing.T) {
			found := product.Find(page(t, mugURL, c.html))
			if len(found) == 0 || found[0].Values["price"] != "" || found[0].Doubt == nil {
				t.Fatalf("found %+v", found)
			}
			if doubt := found[0].Doubt; !errors.Is(doubt.Reason, c.reason) || !strings.Contains(doubt.Candidates, c.names) {
				t.Errorf("the doubt is %+v", doubt)
			}
		})
	}
}

func TestSuccessorsPriceIsNotTheProducts(t *testing.T) {
	for notice, want := range map[string]string{
		`<p>No longer available.</p><div><p>It has been replaced by:</p><a href=/p/2>Mug 2</a> <span class=price>$9.00</span></div>`:    "",
		`<p>Ausverkauft</p><h2>Nachfolgemodell</h2><a href=/p/2>Mug 2</a><p class=price>9,00 €</p><button>In den Warenkorb</button>`:    "",
		`<p>Prodej skončil. Zkuste <a href=/p/2>Mug 2</a> za 290 Kč</p>`:                                                                "",
		`<p>Sold out</p><div>Try this: <a href=/p/2>Mug 2</a> <span class=price>$9.00</span></div>`:                                     "",
		`<p>Sold out</p><div><a href=/notify>Tell me</a> <span class=price>$5.00</span></div>`:                                          "5.00",
		`<p>Discontinued</p><p>Replaced by Mug 2, now <span class=price>$9.00</span></p>`:                                               "",
		`<p>Newer model: <a href=/p/2>Mug 2</a> <span class=price>$9.00</span></p><p class=price>$5.00</p><button>Add to cart</button>`: "5.00",
		`<p>See the <a href=/p/2>newer model</a></p><p class=price>$5.00</p><button>Add to cart</button>`:                               "5.00",
		`<p class=price>$5.00</p><p>Discontinued</p><div>Alternative: <a href=/p/2>Mug 2</a> <span class=price>$9.00</span></div>`:      "5.00",
	} {
		t.Run(notice, func(t *testing.T) {
			check(t, page(t, mugURL, `<h1>Mug</h1><p>Item no: 55012</p>`+notice), "sku=55012|price="+want)
		})
	}
}

func TestListPriceUnitPriceAndImageAreRead(t *testing.T) {
	specs := `"priceSpecification":[{"price":19.96,"referenceQuantity":{"value":1,"unitCode":"KGM"}},{"price":6,"priceType":"https://schema.org/StrikethroughPrice"},
		{"price":3,"validForMemberTier":{"name":"Gold"}},{"price":4.99,"referenceQuantity":{"value":1,"unitCode":"C62"}}]`
	for name, c := range map[string]struct{ html, want string }{
		"declared": {ld(`{"@type":"Product","name":"Mug","image":[{"@type":"ImageObject","url":"/a.jpg"}],"offers":{` + specs + `}}`),
			"price=4.99|list_price=6|unit_price=19.96|image=/a.jpg"},
		"shown": {shop("de", `<img alt="Blue mug" src="data:," data-src=/a.jpg><p class=price>UVP 6,00 € <b>4,99 €</b></p><p>(19,96 € / kg)</p>`),
			"price=4.99|list_price=6.00|unit_price=19.96|image=/a.jpg"},
		"embedded in cents":   {shop("en", `<script>product={title:"Blue mug",handle:"mug",price:499,compare_at_price:600}</script>`), "price=4.99|list_price=6.00"},
		"no sale":             {shop("en", `<p class=price><s>$5.00</s></p><p class=price>$5.00</p><p>Lowest price in 30 days: $7.00</p>`), "price=5.00|list_price=|unit_price=|image="},
		"sold by the measure": {shop("en", `<p class=price>$5.00 / kg</p>`), "price=5.00|unit_price=5.00"},
	} {
		t.Run(name, func(t *testing.T) { check(t, page(t, mugURL, c.html), c.want) })
	}
}

func TestPlainSoldOutNoticeOverrulesMarkup(t *testing.T) {
	head := ld(`{"@type":"Product","name":"Mug","offers":{"price":5,"availability":"InStock"}}`) + `<h1>Mug</h1><p class=price>$5.00</p>`
	for rest, want := range map[string]string{
		`<button disabled>Sold out</button>`:                                     "OutOfStock",
		`<p>Ausverkauft</p>`:                                                     "OutOfStock",
		`<p class=stock><b>Not</b> in stock</p>`:                                 "OutOfStock",
		`<p>Back in stock soon</p><button disabled>Add to cart</button>`:         "OutOfStock",
		`<span class=badge-sold-out>Sold out</span><button>Add to cart</button>`: "InStock",
		`<p>Sorry, this item is out of stock.</p>`:                               "OutOfStock",
		`<input type=submit disabled value="Sold out">`:                          "OutOfStock",
		`<p class=stock hidden>Sold out</p>`:                                     "InStock",
		`<p>Gift wrap is not available for this item</p>`:                        "InStock",
	} {
		t.Run(rest, func(t *testing.T) { check(t, page(t, mugURL, head+rest), "availability="+want) })
	}
}

func TestErrorPagesYieldNone(t *testing.T) {
	const offer = `<div><b>Mug</b> <span class=price>$12.00</span><button>Add to cart</button></div>`
	for _, head := range []string{
		`<h1>Page not found</h1>`, `<h1>404</h1>`, `<title>404 | Acme</title><h1>Oh no</h1>`, `<h1>Oops!</h1><p>We couldn't find that page.</p>`,
		`<link rel=canonical href=/404><h1>Hm</h1>`, `<h1>This product is no longer available</h1>`, `<meta property=og:type content=product><h1>Page introuvable</h1>`,
		`<h1>Stránka nebyla nalezena</h1>`, `<h1>Nie znaleziono strony</h1>`, `<h1>Страница не найдена</h1>`, `<h1>ページが見つかりません</h1>`, `<h1>Sayfa bulunamadı</h1>`,
	} {
		if found := product.Find(page(t, mugURL, head+offer)); len(found) > 0 {
			t.Errorf("%s gave %+v", head, found)
		}
	}
	check(t, page(t, mugURL, `<h1>Peugeot 404 model car</h1>`+offer), "price=12.00")
	check(t, page(t, mugURL, ld(`{"@type":"Product","name":"404 Not Found shirt","offers":{"price":12}}`)+`<h1>404 Not Found shirt</h1>`), "price=12")
}
