//nolint:misspell // The phrases are in many languages.
package product

// Labels of the number by which a shop knows a product.
var (
	skuLabels = newLexicon(`sku, sku code, sku number, sku no, sku id, product sku, item sku, item number, item no, item nr, item num,
		item code, item id, item ref, article number, article no, article nr, article code, article id, art no, art nr, art n, artnr, artno,
		product code, product number, product no, product id, product ref, product reference, prod code, stock code, stock number, stock no,
		style number, style no, style code, style id, catalog number, catalogue number, catalog no, catalogue no, cat no, order code,
		web id, web code, online id, our ref, reference number, ref no, listing id, ad id, asin, plu, quick code, quickfind, store sku,
		artikelnummer, artikelnr, artikel nr, artikel nummer, art nummer, bestellnummer, bestell nr, bestellnr, best nr, produktnummer, produktnr,
		produkt nr, produktcode, artikelcode, productcode, productnummer, bestelnummer, bestelcode, anzeigen id, anzeigennummer,
		référence produit, référence article, réf produit, réf article, ref produit, code article, code produit, numéro d'article, n d'article,
		no d'article, numéro de produit, numéro de l'objet, ugs, código de producto, código del producto, código producto, código de artículo,
		código del artículo, número de artículo, n de artículo, cód producto, código sku, código do produto, cód do produto, cod produto, cód produto,
		codice articolo, codice prodotto, cod art, cod articolo, cod prodotto, numero oggetto, cod produs, codul produsului,
		varenummer, varenr, vare nr, artikkelnummer, artikkelnr, tuotenumero, tuotekoodi, tuotenro, vörunúmer, tootekood, toote kood,
		preces kods, produkta kods, artikuls, prekės kodas, produkto kodas, kod produktu, kod towaru, numer katalogowy, nr katalogowy, nr kat,
		numer produktu, nr produktu, numer artykułu, nr artykułu, nr art, kód produktu, kód zboží, kód tovaru, kód výrobku, katalogové číslo,
		katalógové číslo, objednací kód, objednací číslo, objednávacie číslo, kat číslo, kat broj, kataloška številka, kat št, obj číslo, číslo produktu, číslo výrobku, cikkszám, termékkód, šifra artikla, šifra proizvoda, šifra izdelka,
		kataloški broj, ürün kodu, stok kodu, ürün no, ilan no, κωδικός προϊόντος, κωδ προϊόντος, артикул, артикул товара, код товара, код товару,
		код продукта, номер товара, продуктов код, код на продукта, каталожен номер, арт номер, номер объявления, mã sản phẩm, mã sp, mã hàng,
		kode produk, kode barang, รหัสสินค้า, 商品番号, 商品コード, 品番, 商品管理番号, 注文コード, 商品编号, 商品编码, 商品編號, 商品貨號, 货号, 貨號, 产品编号, 產品編號,
		品號, 料號, 商品序號, 商品货号, 商品id, 申込番号, 상품번호, 상품코드, 제품코드, 품번, מק"ט, מקט, קוד מוצר, رمز المنتج, رقم المنتج, كود المنتج, کد محصول, کد کالا, شناسه محصول`)
	// A label may also be put together: a word for a product and one for a number, in either order.
	productNouns = newLexicon(`product, prod, item, article, art, stock, catalog, catalogue, listing, advert, artikel, produkt, produit, annonce,
		producto, artículo, produto, artigo, anuncio, anúncio, referencia, referência, référence, prodotto, articolo, annuncio, produs, produsului, vare, tuote, toote,
		preces, produkta, prekės, produkto, produktu, towaru, artykułu, ogłoszenia, oferty, zboží, tovaru, výrobku, položky, artiklu, inzerátu, termék,
		artikla, proizvoda, izdelka, oglasa, ürün, προϊόντος, είδους, товара, товару, продукта, продукту, изделия, виробу, оголошення, produk, barang`)
	numberNouns = newLexicon(`number, no, nr, num, n, code, id, ref, reference, nummer, numéro, réf, référence, número, núm, código, cód, clave, referencia,
		referência, codice, numer, kod, kód, kods, kodas, kood, koodi, kodu, kode, indeks, symbol, číslo, azonosító, šifra, broj, številka, κωδικός, κωδ, код, номер`)
	joiningWords = newLexicon(`de, del, do, da, du, d, di, dell, de l, на`)
	// makerWords turn a label into that of the maker's number: "Manufacturer SKU".
	makerWords = newLexicon(`manufacturer, manufacturers, manufacturer's, mfr, mfg, supplier, vendor, oem, hersteller, herstellers, lieferanten, fabricant,
		fournisseur, fabricante, proveedor, produttore, fabrikant, leverancier, producenta, výrobce, výrobcu, gyártói, производителя, поставщика, виробника, メーカー`)
	// vagueLabels have other meanings too, so they count only at the start of a phrase.
	vagueLabels = newLexicon(`ref, réf, reference, référence, referencia, referência, referenz, riferimento, rif, referentie, code, item, style, id,
		art, article, artikel, artículo, articolo, código, codigo, cód, cod, codice, clave, kod, kód, kods, kodas, kood, koodi, indeks, symbol,
		šifra, sifra, artikl, cikk, référence interne, código interno, internal reference, catalog, κωδικός, κωδ, код, арт, кат, 编号, 編號`)
	// partLabels name the number by which shops for spare parts sell.
	partLabels = newLexicon(`part number, part no, part, part code, número de parte`)
	// makerLabels name the maker's number, which some shops use as their own.
	makerLabels = newLexicon(`mpn, model, model number, model no, model code, mfr part, manufacturer part number,
		modell, modelo, modèle, modello, модель, herstellernummer, kod producenta, 型番, 型号, 型號, 모델명`)
	gtinLabels = newLexicon(`gtin, gtin 13, gtin13, gtin 14, ean, ean 13, ean13, ean code, ean kód, ean nummer, code ean, kod ean, código ean, codice ean,
		upc, upc code, isbn, isbn 13, isbn13, barcode, bar code, barkod, código de barras, code barre, code barres, штрихкод, штрих код, jan, janコード`)
	brandLabels = newLexicon(`brand, brand name, manufacturer, marke, hersteller, marque, fabricant, marca, fabricante, produttore, merk, märke, varumärke,
		mærke, merke, tuotemerkki, valmistaja, kaubamärk, tootja, zīmols, ražotājs, gamintojas, marka, producent, značka, výrobce, výrobca, márka, gyártó,
		producător, proizvođač, бренд, производитель, виробник, марка, производител, μάρκα, κατασκευαστής, thương hiệu, merek, ブランド, メーカー, 品牌, 브랜드,
		מותג, الماركة, العلامة التجارية, برند`)
)

// What stands next to an amount.
var (
	priceLabels = newLexicon(`price, now, only, sale, preis, jetzt, nur, prix, precio, ahora, preço, por, prezzo, prijs, nu, pris, hinta, hind, cena, kaina,
		cijena, ár, preț, pret, fiyat, fiyatı, τιμή, цена, ціна, стоимость, giá, harga, ราคา, 価格, 价格, 價格, 售价, 售價, 特價, 판매가, 할인가, מחיר, السعر, قیمت,
		current bid, starting bid`)
	oldLabels = newLexicon(`was, rrp, msrp, srp, mrp, m r p, list price, old price, original price, originally, orig, retail price, retail, compare at,
		compare at price, previous price, previously, before, suggested price, recommended price, market price, instead of, value, estimate, est,
		uvp, unverbindliche preisempfehlung, listenpreis, streichpreis, reduced from, statt, vorher, bisher, ehemaliger preis, alter preis, au lieu de, prix conseillé, ancien prix, prix public, prix initial, avant,
		antes, precio anterior, precio de lista, pvpr, preço anterior, anziché, invece di, prezzo di listino, listino, adviesprijs,
		ord pris, ordinarie pris, tidigare pris, førpris, før, vejl pris, veil pris, ovh, tavahind, cena katalogowa, poprzednia cena, stara cena,
		původní cena, běžná cena, pôvodná cena, bežná cena, eredeti ár, preț vechi, pret vechi, prp, piyasa fiyatı, старая цена, стара ціна, стара цена,
		giá gốc, giá thị trường, giá niêm yết, 定価, 希望小売価格, 参考価格, 原价, 原價, 市场价, 市场价格, 市場價, 吊牌价, 市價, 定價, 建議售價, 정가, 소비자가, 정상가`)
	// saleLabels name the price that is paid, where another stands before it.
	saleLabels = newLexicon(`sale price, special price, offer price, discounted price, our price, your price, now, sonderpreis, angebotspreis, aktionspreis,
		unser preis, jetzt, prix spécial, prix promo, prix soldé, precio especial, precio oferta, precio de oferta, ahora, preço promocional, prezzo speciale,
		prezzo scontato, actieprijs, cena promocyjna, akční cena, naše cena, akciós ár, indirimli fiyat, со скидкой, новая цена, 税込, 特価, 特價, 促销价, 할인가`)
	// fromLabels mark an old price only when they stand alone: "De: R$ 20 Por: R$ 15".
	fromLabels    = newLexicon(`de, van`)
	regularLabels = newLexicon(`starting price, regular price, regular, reg, reg price, normal price, normalpreis, normaler preis, regulärer preis, prix normal, prix régulier,
		prix habituel, precio normal, precio habitual, precio regular, preço normal, prezzo normale, normale prijs, normalpris, cena regularna, 通常価格`)
	extraLabels = newLexicon(`shipping, delivery, postage, p&p, orders, order over, over, above, spend, save, saving, savings, you save, discount, payments of,
		installments, instalments, as low as, deposit, fee, gift wrap, gift wrapping, coupon, voucher, cashback, subtotal, under, up to, approximately, approx, circa, environ, worth,
		versand, versandkosten, versandkostenfrei, lieferung, sparen, ersparnis, gespart, pfand, rabatt, grundpreis, bestellwert, gutschein,
		livraison, frais de port, économisez, économie, dont, remise, éco participation, envío, envíos, ahorra, ahorras, ahorro, cuotas, descuento, meses,
		frete, portes, economize, parcelas, desconto, spedizione, risparmi, risparmio, sconto, verzending, verzendkosten, bespaar, korting,
		frakt, fragt, spara, spar, toimitus, säästä, dostawa, wysyłka, oszczędzasz, rata, raty, doprava, ušetříte, ušetríte, sleva, zľava, szállítás,
		livrare, economisești, kargo, taksit, доставка, экономия, скидка, выгода, кредит, рассрочка, знижка, tiết kiệm, 送料, 运费, 運費, 免運, 배송비, 적립`)
	extraSuffixes = newLexicon(`off, shipping, delivery, postage, or more, discount, cashback, deposit, a month, per month, mo, month, monthly, pm, p m, per week,
		week, rabatt, gespart, sparen, versand, pfand, monat, mtl, pro monat, mois, par mois, d'achat, d'achats, de réduction, de remise, offerts, mes, al mes,
		de descuento, mês, sem juros, de desconto, mese, al mese, di sconto, per maand, korting, mnd, mån, md, kk, mies, měs, мес, в месяц, міс,
		以上, 이상, 引き`)
	netSuffixes = newLexicon(`ex vat, excl, exc, excluding, ex tax, ex gst, ht, netto, net, zzgl mwst, exkl, ohne mwst, sin iva, sem iva, iva esclusa,
		ex btw, ex moms, ekskl, bez dph, bez vat, bez pvn, brez ddv, bez pdv, be pvm, fără tva, fara tva, áfa nélkül, nettó,
		kdv hariç, χωρίς φπα, alv 0, uden moms, utan moms, без ддс, без пдв, without vat, without tax, без ндс, 税抜, 税別`)
	unitSuffixes = newLexicon(`kg, g, l, ml, lb, oz, litre, liter, kilo, kilogramm, 100 g, 100g, 100 ml, 100ml, 1 kg, 1kg, 1 l, 1l, кг, л`)
)

var buyPhrases = newLexicon(`add to cart, add to basket, add to bag, add to trolley, add to shopping, add to my, add to order, add item, buy, pre order, preorder,
	order now, place bid, submit bid, bid now, purchase, in den warenkorb, in den einkaufswagen, zum warenkorb hinzufügen, in die tasche, kaufen, jetzt kaufen, jetzt bestellen,
	ajouter au panier, j'achète, acheter, añadir al carrito, añadir a la cesta, añadir a la bolsa, agregar al carrito, agregar al carro, añadir al carro,
	agregar a la bolsa, comprar, adicionar ao carrinho, adicionar ao cesto, adicionar à sacola, aggiungi al carrello, acquista, compra,
	in winkelwagen, in winkelmand, in winkelmandje, in mijn winkelwagen, toevoegen aan winkelwagen, bestellen, köp, lägg i varukorg, lägg i varukorgen, lägg i kundvagn,
	læg i kurv, tilføj til kurv, køb, kjøp, legg i handlekurv, lisää ostoskoriin, lisää koriin, osta, lisa ostukorvi, lisa korvi, pievienot grozam, ielikt grozā, pirkt,
	į krepšelį, pirkti, do koszyka, kup teraz, kupuję, do košíku, do košíka, koupit, kúpiť, kosárba, adaugă în coș, adauga in cos, cumpără, u košaricu, v košarico,
	u korpu, kupi, sepete ekle, satın al, hemen al, στο καλάθι, αγορά, в корзину, купить, заказать, до кошика, в кошик, у кошик, купити, купи, в количката,
	thêm vào giỏ, mua ngay, beli, ke keranjang, ใส่ตะกร้า, หยิบใส่, ซื้อเลย, カートに入れる, カートに追加, かごに入れる, かごに追加, 購入手続き, 加入购物车, 加入購物車, 立即购买, 立即購買, 直接購買,
	放入購物車, 장바구니 담기, 구매하기, 바로구매, הוסף לסל, הוספה לסל, أضف إلى السلة, أضف للسلة, إضافة إلى السلة, اشتر الآن, افزودن به سبد`)

// cartNouns make a buy button of one that stands by the product's name, whatever its verb.
var cartNouns = newLexicon(`cart, basket, warenkorb, panier, carrito, carro, cesta, carrinho, sacola, carrello, winkelwagen, winkelmand, varukorg, varukorgen,
	kundvagnen, kurv, kurven, handlevogn, ostoskoriin, korvi, grozā, krepšelį, koszyka, košíku, košíka, kosárba, coș, košaricu, košarico, korpu, sepete,
	καλάθι, корзину, кошик, кошика, количка, giỏ, keranjang, カート, 购物车, 購物車, 장바구니, السلة`)

// stockPhrases are tried in order, since "not in stock" holds "in stock".
var stockPhrases = []struct {
	availability string
	phrases      lexicon
}{
	{"Discontinued", newLexicon(`discontinued, снят с производства, 販売終了`)},
	{"OutOfStock", newLexicon(`out of stock, sold out, not in stock, no stock, unavailable, not available, no longer available, ausverkauft, nicht verfügbar,
		nicht mehr verfügbar, nicht lieferbar, nicht auf lager, nicht vorrätig, vergriffen, rupture de stock, en rupture, épuisé, indisponible, non disponible,
		agotado, sin stock, sin existencias, no disponible, fuera de stock, esgotado, indisponível, fora de estoque, esaurito, non disponibile, uitverkocht,
		niet op voorraad, niet leverbaar, slut i lager, slutsåld, ej i lager, udsolgt, utsolgt, ikke på lager, loppuunmyyty, ei varastossa, läbi müüdud,
		niedostępny, brak w magazynie, vyprodáno, není skladem, vypredané, nie je skladom, nedostupné, elfogyott, nincs raktáron, nincs készleten, stoc epuizat,
		indisponibil, tükendi, stokta yok, εξαντλήθηκε, μη διαθέσιμο, нет в наличии, немає в наявності, изчерпан, hết hàng, stok habis, สินค้าหมด, 在庫切れ, 在庫なし,
		売り切れ, 缺货, 缺貨, 售完, 售罄, 품절, אזל מהמלאי, غير متوفر, ناموجود`)},
	{"PreOrder", newLexicon(`pre order, preorder, vorbestellen, vorbestellbar, précommande, preventa, pré venda, предзаказ`)},
	{"BackOrder", newLexicon(`backorder, back order, backordered, под заказ`)},
	{"InStock", newLexicon(`in stock, available now, ready to ship, auf lager, sofort lieferbar, sofort verfügbar, vorrätig, lagernd, en stock, disponible,
		hay existencias, em estoque, em stock, disponível, disponibile, op voorraad, i lager, på lager, varastossa, laos, dostępny, w magazynie, skladem, skladom,
		na sklade, raktáron, készleten, în stoc, in stoc, stokta, διαθέσιμο, в наличии, в наявності, в наличност, còn hàng, 在庫あり, 有货, 现货, 現貨, במלאי, متوفر`)},
}

// relatedHeadings introduce other products.
var relatedHeadings = newLexicon(`related products, related items, similar products, similar items, you may also, you might also, also bought, also viewed,
	recently viewed, bought together, recommended for you, we recommend, complete the look, try these, alternatives, you may like, you might like,
	more like this, ähnliche artikel, ähnliche produkte, kauften auch, zuletzt angesehen,
	auch gefallen, auch interessieren, produits similaires, produits associés, aimerez aussi, productos relacionados, productos similares, también te puede,
	produtos relacionados, prodotti correlati, prodotti simili, gerelateerde producten, relaterade produkter, podobne produkty, podobné produkty, benzer ürünler,
	похожие товары, также покупают, схожі товари, 関連商品, おすすめ商品, 相关商品, 相關商品, 관련상품`)

// cartTitles are the whole titles of pages that show prices and sell no one product.
var cartTitles = newLexicon(`cart, basket, bag, your cart, your basket, your bag, my cart, my basket, my bag, shopping cart, shopping basket, shopping bag,
	your shopping cart, your shopping basket, your shopping bag, checkout, wishlist, wish list, search, search results, warenkorb, ihr warenkorb, dein warenkorb, kasse,
	panier, mon panier, votre panier, carrito, carrito de compras, cesta, carrinho, carrello, winkelwagen, winkelmand, varukorg, indkøbskurv, handlekurv, ostoskori,
	koszyk, košík, kosár, sepetim, корзина, кошик, ショッピングカート, 购物车, 購物車, 장바구니`)
