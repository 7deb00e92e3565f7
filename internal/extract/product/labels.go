package product

import (
	"strings"
	"unicode"

	"trawl/internal/extract/product/outline"
	words "trawl/internal/extract/vocabulary"
)

// claimLabels reads "Item no: 123" and its like, and elements whose class says what they hold.
func (r *reading) claimLabels() {
	for _, run := range r.page.Runs {
		if run.Element.Foreign || run.End-run.Start > maxValue {
			continue
		}
		text := words.Read(r.page.Text[run.Start:run.End])
		next := 0
		for _, p := range text.Phrases {
			if p.First >= next {
				next = p.First + max(r.claimLabel(run, text, p.First), 1)
			}
		}
	}
	for _, e := range r.page.Elements {
		if e.Foreign || !e.Hints.Has(outline.SKU|outline.Brand) || e.Size() > maxID || e.Tag() == "button" {
			continue
		}
		weight := faintWeight + possibleWeight*r.nearProduct(e)
		switch text := e.Text(); {
		case e.Hints.Has(outline.SKU) && !e.Hints.Has(outline.Price|outline.Amount|outline.Name|outline.Stock):
			r.claims.add(SKU, shownClaim(e, markedID(r.clean(SKU, text)), weight))
		case e.Hints.HasAll(outline.Brand|outline.Product) && !strings.ContainsAny(text, ":\n") && !words.Read(text).Has(words.BrandLabel):
			r.claims.add(Brand, shownClaim(e, r.clean(Brand, text), weight-lastResortWeight))
		}
	}
}

// markedID reads an element whose class names it the SKU. It may hold a label that the vocabulary lacks.
func markedID(text string) string {
	const mostWords = 4
	parts := strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || c == ':' })
	if len(parts) == 0 || len(parts) > mostWords {
		return ""
	}
	id := parts[len(parts)-1]
	label := words.Read(text[:strings.LastIndex(text, id)])
	isLabel := label.Source == "" || strings.Contains(label.Source, ":") || label.Has(words.Number)
	if !isLabel || !looksLikeID(id) || strings.ContainsFunc(label.Source, unicode.IsDigit) || label.Has(words.GTINLabel|words.ModelLabel|words.Maker) {
		return ""
	}
	return cleanSKU(id)
}

// label says what the value after it is. Its length is in words, and zero for no label.
type label struct {
	field  string
	weight float64
	length int
}

// labelAt finds the longest label that starts at a word. Most count only where they open a phrase.
func labelAt(text words.Text, at int, opens bool) label {
	found := label{SKU, skuLabelWeight, max(text.LengthAt(at, words.SKULabel), composedLabel(text, at))}
	for _, other := range [...]label{
		{GTIN, likelyWeight, text.LengthAt(at, words.GTINLabel)},
		{SKU, vagueLabelWeight, text.LengthAt(at, words.VagueLabel)},
		{SKU, possibleWeight, text.LengthAt(at, words.PartLabel)},
		{SKU, modelLabelWeight, text.LengthAt(at, words.ModelLabel)},
		{Brand, possibleWeight, text.LengthAt(at, words.BrandLabel)},
	} {
		if other.length > found.length && (opens || other.field == GTIN) {
			found = other
		}
	}
	// "Product #" is a label too.
	rest := strings.TrimPrefix(text.Source[text.Words[at].End:], " ")
	if found.length == 0 && opens && text.LengthAt(at, words.Product) > 0 && (strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "№")) {
		found.length = 1
	}
	return found
}

// composedLabel returns the length of a label such as "Prekės ID" or "Code du produit", or zero.
func composedLabel(text words.Text, at int) int {
	if n := text.LengthAt(at, words.Product); n > 0 && text.LengthAt(at+n, words.Number) > 0 {
		return n + 1
	}
	n := text.LengthAt(at, words.Number)
	if joined := n + text.LengthAt(at+n, words.Of); n > 0 && text.LengthAt(at+joined, words.Product) > 0 {
		return joined + 1
	}
	return 0
}

// claimLabel tries the labels at one word of a text node, and returns the length of the one that it found.
func (r *reading) claimLabel(run outline.Run, text words.Text, at int) int {
	gap := text.Gap(at)
	opens := at == 0 || strings.ContainsAny(gap, "|(,;•·/[–") || gap == " - " || gap == ". "
	l := labelAt(text, at, opens)
	next := at + l.length
	switch {
	case l.length == 0:
		return 0
	case l.field == SKU && (text.Precedes(at, words.Maker) && !strings.ContainsAny(gap, ":|,") || text.LengthAt(next, words.Maker) > 0):
		l.weight = modelLabelWeight
	case l.weight == vagueLabelWeight && strings.Contains(text.Source, "%"):
		// "Code: SAVE10 for 10% off" is a voucher.
		return l.length
	case !opens:
		l.weight -= midSentencePenalty
	}
	end := run.Start + text.Words[next-1].End
	value := r.labelledValue(l.field, run, end)
	if value == "" && l.weight == skuLabelWeight && next < len(text.Words) {
		// The shop's name may end the label.
		if name := text.Words[next]; !isLower(text.Source[name.Start]) && strings.HasPrefix(text.Source[name.End:], ":") {
			value, l.weight = r.labelledValue(l.field, run, run.Start+name.End), l.weight-longLabelPenalty
		}
	}
	r.claims.add(l.field, claim{
		source: fromText, value: value, weight: l.weight + labelNearnessWeight*r.nearProduct(run.Element),
		origin: `visible: after "` + r.page.Text[run.Start+text.Words[at].Start:end] + `"`,
	})
	return l.length
}
