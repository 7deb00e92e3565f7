package product

import (
	"strings"
	"unicode"
)

// maxLabelled bounds the text nodes that are searched for labels, in bytes.
const maxLabelled = 2000

// The weights of a number after a label, before its nearness to the product adds up to 1.5.
const (
	skuLabelWeight   = 3.6
	vagueLabelWeight = 2.7
	partLabelWeight  = 2
	makerLabelWeight = 1.4
)

// claimLabels reads "Item no: 123" and its like, and elements whose class says what they hold.
func (r *reading) claimLabels() {
	for _, text := range r.runs {
		if r.elements[text.element].foreign || text.end-text.start > maxLabelled {
			continue
		}
		all := words(r.text[text.start:text.end])
		for i := 0; i < len(all); i++ {
			i += max(r.claimLabel(text, all, i)-1, 0)
		}
	}
	for i, e := range r.elements {
		if e.foreign || r.size(i) > maxID || r.size(i) == 0 || r.tag(i) == "button" {
			continue
		}
		c := claim{source: fromText, weight: 1.5 + 2*r.labelNearness(i)}
		switch text := r.textOf(i); {
		case e.hints.has(hintSKU) && !e.hints.has(hintPrice|hintName|hintStock):
			c.value, c.origin = markedID(r.clean(SKU, text)), "visible: "+r.describe(i)
			r.claims.add(SKU, c)
		case e.hints.has(hintBrand) && e.hints.has(hintProduct) && !strings.ContainsAny(text, ":\n") && !brandLabels.in(text):
			c.value, c.origin, c.weight = r.clean(Brand, text), "visible: "+r.describe(i), c.weight-1
			r.claims.add(Brand, c)
		}
	}
}

// markedID reads an element whose class names it the SKU. It may hold a label that no lexicon has.
func markedID(text string) string {
	parts := strings.FieldsFunc(text, func(c rune) bool { return c == ' ' || c == ':' })
	if len(parts) == 0 || len(parts) > 4 {
		return ""
	}
	id := parts[len(parts)-1]
	caption := text[:strings.LastIndex(text, id)]
	if !looksLikeID(id) || strings.ContainsFunc(caption, unicode.IsDigit) || gtinLabels.in(caption) || makerLabels.in(caption) || makerWords.in(caption) {
		return ""
	}
	if caption != "" && !strings.Contains(caption, ":") && !numberNouns.in(caption) {
		return ""
	}
	return cleanSKU(id)
}

func (r *reading) labelNearness(i int) float64 {
	return max(r.nearness(i, r.title), 0.8*r.nearButton(i))
}

// label says what the value after it is. Its length is in words, and zero for no label.
type label struct {
	field  string
	weight float64
	length int
}

// labelAt finds the longest label that starts the words. Most count only where they open a phrase.
func labelAt(all []word, opens bool) label {
	found := label{SKU, skuLabelWeight, max(skuLabels.prefix(all), composedLabel(all))}
	for _, kind := range [...]struct {
		labels   lexicon
		field    string
		weight   float64
		anywhere bool
	}{
		{gtinLabels, GTIN, 2.5, true}, {vagueLabels, SKU, vagueLabelWeight, false}, {partLabels, SKU, partLabelWeight, false},
		{makerLabels, SKU, makerLabelWeight, false}, {brandLabels, Brand, 2, false},
	} {
		if !opens && !kind.anywhere {
			continue
		}
		if n := kind.labels.prefix(all); n > found.length {
			found = label{kind.field, kind.weight, n}
		}
	}
	return found
}

// composedLabel returns the length of a label such as "Prekės ID" or "Code du produit".
func composedLabel(all []word) int {
	if n := productNouns.prefix(all); n > 0 && numberNouns.prefix(all[n:]) > 0 {
		return n + 1
	}
	if n := numberNouns.prefix(all); n > 0 {
		if n += joiningWords.prefix(all[n:]); productNouns.prefix(all[n:]) > 0 {
			return n + 1
		}
	}
	return 0
}

// claimLabel tries the labels at one word of a text node, and returns the length of the one that it found.
func (r *reading) claimLabel(text run, all []word, at int) int {
	line, gap := r.text[text.start:text.end], ""
	if at > 0 {
		gap = line[all[at-1].end:all[at].start]
	}
	opens := at == 0 || strings.ContainsAny(gap, "|(,;•·/[–") || gap == " - " || gap == ". "
	l := labelAt(all[at:], opens)
	if l.length == 0 && opens && productNouns.prefix(all[at:]) > 0 && startsWithNumberSign(line[all[at].end:]) {
		l = label{SKU, skuLabelWeight, 1}
	}
	if l.length == 0 {
		return 0
	}
	next := at + l.length
	switch {
	case l.field == SKU && namesMaker(line, all, at, next):
		l.weight = makerLabelWeight
	case l.weight == vagueLabelWeight && strings.Contains(line, "%"):
		// "Code: SAVE10 for 10% off" is a voucher.
		return l.length
	case !opens:
		l.weight -= 0.8
	}
	end := text.start + all[next-1].end
	value := r.labelledValue(l.field, end, text)
	if value == "" && l.weight > 3 && next < len(all) && !isLower(line[all[next].start]) && strings.HasPrefix(line[all[next].end:], ":") {
		// The shop's name may end the label: "Item number Acme: 123".
		value, l.weight = r.labelledValue(l.field, text.start+all[next].end, text), l.weight-1.2
	}
	r.claims.add(l.field, claim{
		source: fromText, value: value, weight: l.weight + 1.5*r.labelNearness(text.element),
		origin: `visible: after "` + r.text[text.start+all[at].start:end] + `"`,
	})
	return l.length
}

func startsWithNumberSign(text string) bool {
	text = strings.TrimPrefix(text, " ")
	return strings.HasPrefix(text, "#") || strings.HasPrefix(text, "№")
}

// namesMaker reports whether a word for the maker stands right before or after a label.
func namesMaker(line string, all []word, at, next int) bool {
	if at > 0 && !strings.ContainsAny(line[all[at-1].end:all[at].start], ":|,") && makerWords.ends(line[all[max(at-2, 0)].start:all[at].start]) {
		return true
	}
	return makerWords.prefix(all[next:]) > 0
}
