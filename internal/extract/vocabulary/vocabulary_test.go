package vocabulary

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEveryLanguageHasTheWordsThatKeepWrongValuesOut(t *testing.T) {
	files, _ := fs.Glob(languages, "languages/*.txt")
	if len(files) == 0 {
		t.Fatal("no language files")
	}
	for _, name := range files {
		text, _ := fs.ReadFile(languages, name)
		for _, concept := range []string{"condition", "instalment", "period", "lowest", "thirty days", "in stock", "out of stock", "buy", "successor", "not found"} {
			if !strings.Contains(string(text), "\n"+concept+": ") {
				t.Errorf("%s has no line for %q", name, concept)
			}
		}
		for _, w := range Words(string(text)) {
			if strings.HasPrefix(string(text[w.End:]), "*") && len(Unaccented(w.Text)) < shortestStem {
				t.Errorf("%s: the stem %q is too short to be found", name, w.Text)
			}
		}
	}
}

func TestUnknownConceptIsRefusedWithItsLine(t *testing.T) {
	_, err := load(fstest.MapFS{"languages/xx.txt": {Data: []byte("# Test\nbyu: get it\n")}})
	if err == nil || !strings.Contains(err.Error(), `xx.txt:2: unknown concept "byu"`) {
		t.Errorf("got %v", err)
	}
}

func TestPhrasesMatchWholeWordsInAnyCaseAndStemsAnyEnding(t *testing.T) {
	for text, want := range map[string]bool{
		"ADD-TO-CART!": true, "In den Warenkorb": true, "ΣΤΟ ΚΑΛΑΘΙ": true, "今すぐカートに入れる": true, "buyer's guide": false, "add to": false,
	} {
		if got := Read(text).Has(Buy); got != want {
			t.Errorf("%q has Buy: %t, want %t", text, got, want)
		}
	}
	if !Read("Mitgliederpreis").Is(Condition) {
		t.Error("a stem does not match a longer word")
	}
}

func TestStockNoticesAreReadWithTheirNegationAndTense(t *testing.T) {
	for want, notices := range map[Concept]string{
		InStock: `In stock (22 available)|Back in stock!|Only 3 left in stock - order soon.|In stock, ships soon|10 in stock|Almost sold out|Not sold out|
			Item no 123 in stock|Available from $20|Available from 3 sellers|In stock 5 out of 9|In stock, no delivery fee|In stock: 4|Wieder auf Lager|Sofort lieferbar ab Lager|Lieferbar in 2-3 Tagen|
			Fast ausverkauft|Plus que 2 en stock|Bientôt épuisé|Nu op voorraad|Disponível no site|Skladem 5 ks|В наличии|有货|품절 임박|在庫あり|Stokta var`,
		OutOfStock: `No longer in stock|Not currently in stock|This item isn't available|0 in stock|Only 0 left in stock|In stock: 0|In stock: No|Back in stock soon|
			In stock again soon|Email me when available|Will be back in stock|Back in stock on Monday|Back in stock in 2 weeks|Available from 12 March|
			Available from March 12, 2027|Expected in stock 3 May|In stock on 12 March|Nicht mehr auf Lager|Bald wieder verfügbar|Wieder lieferbar ab Mai|Lieferbar ab 12.03.2027|
			Derzeit nicht vorrätig|Plus en stock|N'est plus en stock|Bientôt de retour en stock|Pas en stock|Ya no está en stock|Pronto volverá a estar en stock|
			Disponible próximamente|Avísame cuando esté disponible|Não está mais em estoque|Em breve disponível|Non più in magazzino|Presto di nuovo disponibile|
			Niet meer op voorraad|Binnenkort weer op voorraad|Inte längre i lager|Snart i lager igen|Åter i lager 12/3|Ikke længere på lager|Snart på lager|
			Ei varastossa|Pian varastossa|Pole laos|Nav noliktavā|Sandėlyje nėra|Brak w magazynie|Wkrótce dostępny|Není skladem|Brzy skladem|
			Nie je skladom|Nincs raktáron|Hamarosan raktáron|Nu mai este în stoc|În curând în stoc|Nije na zalihi|Ni na zalogi|Stokta yok|Yakında stokta|
			Μη διαθέσιμο|Σύντομα διαθέσιμο|Нет в наличии|Скоро в наличии|Немає в наявності|Няма в наличност|Hết hàng|Tidak tersedia|ไม่มีสินค้า|入荷待ち|没有货|
			품절|לא במלאי|غير متوفر|متوفر قريبا|ناموجود`,
		Discontinued: `No longer available|Dieser Artikel ist nicht mehr lieferbar.|Ce produit n'est plus disponible|Prodej skončil|販売終了`,
		PreOrder:     `Pre-order now|Jetzt vorbestellen`,
		0:            `Free delivery|Stock photo|Coming home|`,
	} {
		for notice := range strings.SplitSeq(notices, "|") {
			if got := Read(strings.TrimSpace(notice)).Stock(); got != want {
				t.Errorf("%q is %s, want %s", notice, nameOf(got), nameOf(want))
			}
		}
	}
}

func nameOf(concept Concept) string {
	for name, known := range conceptsByName() {
		if known == concept {
			return name
		}
	}
	return "no notice"
}
