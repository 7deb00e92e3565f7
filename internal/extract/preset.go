package extract

import (
	"encoding/json"
	"strings"

	"golang.org/x/net/html/atom"

	"trawl/internal/crawl"
	"trawl/internal/extract/file"
	"trawl/internal/extract/product"
	"trawl/internal/extract/tree"
)

// presetItem is what a preset found: a file, or else a product.
type presetItem struct {
	product.Product
	file *file.File
}

func (d *document) products() []item {
	if d.format != formatHTML && d.format != formatXHTML {
		return nil
	}
	// The preset decodes the page's JSON, which must be within the limits first.
	for n := range d.root().Descendants() {
		if n.DataAtom == atom.Script && strings.Contains(strings.ToLower(attributeOr(n, "type")), "json") {
			d.affordJSON(tree.Text(n))
		}
	}
	if d.stopped() {
		return nil
	}
	found := product.Find(product.Page{Doc: d.root(), URL: d.URL, Locale: d.Locale, Done: d.ctx.Done()})
	items := make([]item, len(found))
	for i := range found {
		items[i].preset = &presetItem{Product: found[i]}
	}
	return items
}

// presetReading returns what the preset found for a field, and where. A price that it withheld is a refusal.
func (d *document) presetReading(p *presetItem, f *field) (got reading, origin string) {
	if p.file != nil {
		return d.fileReading(p.file, f)
	}
	// A crawl's own field may have the name of one that the preset gives only when asked.
	if !f.Preset && (f.Name == product.ListPrice || f.Name == product.UnitPrice || f.Name == product.Image) {
		return reading{}, ""
	}
	if f.Name == product.Price && p.Doubt != nil && p.Values[f.Name] == "" {
		return reading{refusal: &refusal{p.Doubt.Reason, p.Doubt.Candidates}}, ""
	}
	t := f.Type
	if t == "" && f.Name == product.Price {
		t = crawl.Decimal
	}
	converted, err := d.convert(d.mapped(f.Map, value{kind: textValue, text: p.Values[f.Name], machine: true}), t)
	if err != nil && t == crawl.GTIN {
		return reading{refusal: &refusal{err, p.Values[f.Name]}}, ""
	}
	if err != nil || converted == nil {
		return reading{}, ""
	}
	if f.Many {
		converted = json.RawMessage("[" + string(converted) + "]")
	}
	return reading{value: converted}, p.Origins[f.Name]
}

func (d *document) presetID(p *presetItem) string {
	if p.file != nil {
		return d.pageID()
	}
	id := shortened(p.ID)
	if d.extractor.manySites && id != "" {
		return siteOf(d.URL) + "/" + id
	}
	return id
}
