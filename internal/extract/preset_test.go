package extract

import (
	"testing"

	"trawl/internal/crawl"
)

func TestPresetFillsFurtherFieldsOnlyWhenAsked(t *testing.T) {
	c := withRule(crawl.Rule{Preset: crawl.PresetProduct, Fields: []crawl.Field{
		{Name: "image", Type: crawl.URL, Preset: true}, named("list_price", src{CSS: ".absent"}),
	}})
	p := htmlPage(ld(`{"@type":"Product","name":"Mug","sku":"A100","image":"/a.jpg"}`) + "<h1>Mug</h1><p class=price><s>$9.00</s> $5.00")
	equal(t, lines(run(t, c, p)), []string{`A100 {"image":"https://shop.example/a.jpg"}`})
}

func TestWithheldPriceIsCountedAndExplained(t *testing.T) {
	c := withRule(crawl.Rule{Preset: crawl.PresetProduct, Fields: []crawl.Field{{Name: "price", Type: crawl.Decimal}}})
	result := run(t, c, htmlPage(ld(`{"@type":"Product","name":"Mug","sku":"A100","offers":{"price":30}}`)+"<h1>Mug</h1><p class=price>$47.00</p>"))
	equal(t, lines(result), []string{`A100 {}`})
	equal(t, result.Rules[0].Problems, map[string]int{"price: sources disagree": 1})
	equal(t, result.Rules[0].Details, []string{
		"price: sources disagree: 30 (JSON-LD Product.offers.price) or 47.00 (visible: p.price); give the field a source of its own, such as {css: .price}",
	})
}
