package product

import (
	"regexp"
	"strings"
	"unicode"
)

// maxLabelled bounds the text nodes that are searched for labels, in bytes.
const maxLabelled = 2000

var idPattern = regexp.MustCompile(`^[\p{L}\p{N}](?:[\p{L}\p{N}_./+-]*[\p{L}\p{N}])?`)

var capitalsPattern = regexp.MustCompile(`^[A-Z]+$`)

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
			if value := r.clean(SKU, text); looksLikeID(value) && !strings.ContainsAny(value, " :") {
				c.value, c.origin = value, "visible: "+r.describe(i)
				r.claims.add(SKU, c)
			}
		case e.hints.has(hintBrand) && e.hints.has(hintProduct) && !strings.ContainsAny(text, ":\n") && !brandLabels.in(text):
			c.value, c.origin, c.weight = r.clean(Brand, text), "visible: "+r.describe(i), c.weight-1
			r.claims.add(Brand, c)
		}
	}
}

func (r *reading) labelNearness(i int) float64 {
	return max(r.nearness(i, r.title), 0.8*r.nearButton(i))
}

// claimLabel tries the labels at one word of a text node, and returns the length of the one that it found.
func (r *reading) claimLabel(text run, all []word, at int) int {
	gap := ""
	if at > 0 {
		gap = r.text[text.start+all[at-1].end : text.start+all[at].start]
	}
	opens := at == 0 || strings.ContainsAny(gap, "|(,;•·/[–") || gap == " - " || gap == ". "
	field, weight, length := "", 0.0, 0
	for _, kind := range [...]struct {
		labels   lexicon
		field    string
		weight   float64
		anywhere bool
	}{
		{skuLabels, SKU, 3.6, true}, {gtinLabels, GTIN, 2.5, true}, {vagueLabels, SKU, 2.7, false},
		{makerLabels, SKU, 1.4, false}, {brandLabels, Brand, 2, false},
	} {
		if !opens && !kind.anywhere {
			continue
		}
		if n := kind.labels.prefix(all[at:]); n > length {
			field, weight, length = kind.field, kind.weight, n
		}
	}
	if length == 0 {
		return 0
	}
	if !opens {
		// It may be "Manufacturer item number".
		weight -= 0.8
	}
	end := text.start + all[at+length-1].end
	value := r.labelledValue(field, end, text)
	if next := at + length; value == "" && weight > 3 && next < len(all) && strings.HasPrefix(r.text[text.start+all[next].end:], ":") {
		// The shop's name may end the label: "Item number Acme: 123".
		value, weight = r.labelledValue(field, text.start+all[next].end, text), weight-1.2
	}
	r.claims.add(field, claim{
		source: fromText, value: value, weight: weight + 1.5*r.labelNearness(text.element),
		origin: `visible: after "` + r.text[text.start+all[at].start:end] + `"`,
	})
	return length
}

// labelledValue reads what follows a label, in the same text node or in the next.
func (r *reading) labelledValue(field string, labelEnd int, label run) string {
	rest := r.text[labelEnd:min(len(r.text), labelEnd+200)]
	start := labelEnd + len(rest) - len(strings.TrimLeft(rest, " \t\n.:：#№°º)=-–"))
	if start == len(r.text) || r.text[labelEnd:start] == "-" {
		return ""
	}
	holder := r.runAt(start)
	text := r.text[start:max(holder.end, start)]
	// A colon or a cell of its own sets a value apart from running text.
	apart := holder != label || strings.ContainsAny(r.text[labelEnd:start], ":：#")
	if r.elements[holder.element].foreign || r.tag(holder.element) == "th" || strings.HasSuffix(text, ":") {
		return ""
	}
	switch field {
	case Brand:
		if !apart || len(text) > 40 || holder != label && r.tag(label.element) == "a" {
			return ""
		}
		return r.clean(Brand, text)
	case GTIN:
		digits := cleanGTIN(text)
		if digits == "" {
			digits = cleanGTIN(idPattern.FindString(text))
		}
		if !isGTIN(digits) {
			return ""
		}
		return digits
	}
	if label := r.text[label.start:labelEnd]; apart && skuLabels.is(label) && len(text) > 3 && capitalsPattern.MatchString(text) {
		return cleanSKU(text)
	}
	return labelledID(text, apart)
}

func labelledID(text string, apart bool) string {
	if apart && len(text) <= 24 && !strings.ContainsFunc(text, unicode.IsLower) && !strings.ContainsAny(text, ":|(),€$£%") && looksLikeID(text) {
		return cleanSKU(strings.TrimRight(text, ". "))
	}
	id := idPattern.FindString(text)
	if !looksLikeID(id) || !apart && len(id) < 4 {
		return ""
	}
	return cleanSKU(id)
}

// looksLikeID tells a code from a word or a count.
func looksLikeID(text string) bool {
	if strings.ContainsFunc(text, unspaced) {
		return false
	}
	if strings.ContainsFunc(text, unicode.IsDigit) {
		return len(text) >= 3 || len(text) == 2 && isUpper(text[0])
	}
	return len(text) >= 3 && strings.ToUpper(text) == text && strings.ContainsAny(text, "-_")
}
