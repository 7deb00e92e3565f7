package extract

import (
	"strings"
	"testing"

	"trawl/internal/crawl"
	"trawl/internal/extract/tree"
)

// shopPage is about 45 KB, with 50 links.
func shopPage() Response {
	return pageOf("text/html; charset=utf-8", `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Mug</title><style>`+
		numbered(".c%d > a { color: red }\n", 60)+`</style><script>`+numbered("if (a < %d) { go('</div>') }\n", 60)+`</script></head><body><nav><ul>`+
		numbered(`<li class="item"><a href="/p/%d" class="link">Product %[1]d</a>`+"\n", 50)+`</ul></nav><main>`+
		numbered(`<div class="row"><p>Paragraph %d has <b>bold</b> words, fish &amp; chips, and then some more ordinary words to fill up the line`+
			` as a description would &mdash; at length.</div>`+"\n", 190)+`<table>`+numbered("<tr><th>Key %d<td>Value</td></tr>\n", 160)+
		`</table><article class="product" data-sku="A1"><h1>Mug</h1><span class="price">$12.50</span></article></main></body></html>`)
}

func shopCrawl() *crawl.Crawl {
	return withRule(crawl.Rule{Type: "product", ID: []string{"sku"}, Fields: []crawl.Field{
		named("sku", src{CSS: "article.product", Attr: "data-sku"}),
		named("name", src{CSS: "main .product > h1"}),
		typed("price", crawl.Decimal, src{CSS: ".price"}),
	}})
}

func TestOrdinaryShopPageTakesTheFastPath(t *testing.T) {
	p := shopPage()
	if new(tree.Builder).Build(string(p.Body), nil) == nil {
		t.Error("the Builder declined the page")
	}
	result := run(t, shopCrawl(), p)
	equal(t, lines(result), []string{`A1 {"name":"Mug","price":12.50,"sku":"A1"}`})
	equal(t, len(strings.Fields(targets(result))), 50)
}

func BenchmarkExtract(b *testing.B) {
	for name, e := range map[string]*Extractor{"fast": extractor(b, shopCrawl()), "plain": withoutBuilder(extractor(b, shopCrawl()))} {
		b.Run(name, func(b *testing.B) {
			p := shopPage()
			b.SetBytes(int64(len(p.Body)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := e.Extract(b.Context(), p); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAnythingThatIsReadOutlivesTheBodyAndTheTree(t *testing.T) {
	e := extractor(t, shopCrawl())
	p := htmlPage(`<p title="fish &amp; chips">plain</p>`)
	var builder *tree.Builder
	kept, err := withDocument(t.Context(), e, p, func(d *document) []string {
		paragraph := d.root().LastChild.LastChild.FirstChild
		builder = d.builder
		return []string{paragraph.Attr[0].Val, paragraph.FirstChild.Data}
	})
	if err != nil {
		t.Fatal(err)
	}
	clear(p.Body)
	builder.Build(`<p title="salt &amp; sugar">other</p>`, nil)
	equal(t, kept, []string{"fish & chips", "plain"})
}
