package product

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var idPattern = regexp.MustCompile(`^[\p{L}\p{N}](?:[\p{L}\p{N}_./+-]*[\p{L}\p{N}])?`)

var capitalsPattern = regexp.MustCompile(`^[A-Z]+$`)

// measurePattern matches a size or a decade, which has digits and is no code.
var measurePattern = regexp.MustCompile(`^\d+(?:[.x]\d+)*(?:s|g|kg|ml|mm|cm|mah|gb|rpm|pcs)$`)

// labelledValue reads what follows a label: in the same text node, in the next, or in the cell below.
func (r *reading) labelledValue(field string, labelEnd int, caption run) string {
	limit := min(len(r.text), labelEnd+200)
	rest := strings.TrimPrefix(r.text[labelEnd:limit], "(s)")
	start := limit - len(strings.TrimLeft(rest, " \t\n.:：#№°º)]）】=-–"))
	if below := r.cellBelow(caption.element); below != none && start >= caption.end {
		start = r.elements[below].end - len(r.textOf(below))
	}
	if start == len(r.text) || r.text[labelEnd:start] == "-" {
		return ""
	}
	holder := r.runAt(start)
	text := r.text[start:max(holder.end, start)]
	// A colon or a cell of its own sets a value apart from running text.
	apart := holder != caption || strings.ContainsAny(r.text[labelEnd:start], ":：#")
	// What ends in a colon is the next label, unless a number comes before it.
	isLabel := strings.HasSuffix(text, ":") && (field == Brand || !strings.Contains(text, " "))
	if r.elements[holder.element].foreign || r.tag(holder.element) == "th" || isLabel || holder != caption && r.isPriceAt(start) {
		return ""
	}
	switch field {
	case Brand:
		if !apart || len(text) > 40 || holder != caption && r.tag(caption.element) == "a" {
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
	sure := skuLabels.is(r.text[caption.start:labelEnd])
	if apart && sure && len(text) >= 3 && capitalsPattern.MatchString(text) && labelAt(words(text), true).length == 0 {
		return cleanSKU(text)
	}
	if inner, ok := strings.CutPrefix(text, "("); ok && apart && sure {
		text = strings.TrimSuffix(inner, ")")
	}
	return labelledID(text, apart || sure && len(text) > 3)
}

// isPriceAt reports whether an amount of money starts at an offset, as it may after a label with no value.
func (r *reading) isPriceAt(offset int) bool {
	n, found := slices.BinarySearchFunc(r.prices, offset, func(p shownPrice, offset int) int { return p.start - offset })
	return found && r.prices[n].sign != ""
}

// cellBelow returns the value of a column's heading in a table that has one row of values, or none.
func (o *outline) cellBelow(heading int) int {
	if o.tag(heading) != "th" {
		return none
	}
	row := o.elements[heading].parent
	table := o.elements[row].parent
	if table == none || o.elements[table].parent == none {
		return none
	}
	table = o.elements[table].parent
	if o.elements[table].last-table > maxCardElements {
		return none
	}
	var above, below []int
	for i := table; i <= o.elements[table].last; i++ {
		switch {
		case o.tag(i) == "th" && o.elements[i].parent == row:
			above = append(above, i)
		case o.tag(i) == "td" && i > o.elements[row].last:
			below = append(below, i)
		case o.tag(i) == "td":
			return none
		}
	}
	column := slices.Index(above, heading)
	if len(above) != len(below) || o.textOf(below[column]) == "" {
		return none
	}
	return below[column]
}

func labelledID(text string, apart bool) string {
	id := idPattern.FindString(text)
	if apart && id != "" && len(text) <= 24 && !strings.ContainsFunc(text, unicode.IsLower) && !strings.ContainsAny(text, ":|(),€$£%") && looksLikeID(text) {
		return cleanSKU(strings.TrimRight(text, ". "))
	}
	if !looksLikeID(id) || !apart && len(id) < 4 || strings.HasPrefix(text[len(id):], "%") {
		return ""
	}
	if rest := text[len(id):]; !apart && len(id) == 4 && len(rest) > 1 && isLower(rest[1]) {
		// In a sentence, it is a year or a count.
		return ""
	}
	return cleanSKU(id)
}

// looksLikeID tells a code from a word or a count.
func looksLikeID(text string) bool {
	if strings.ContainsFunc(text, unspaced) || measurePattern.MatchString(text) {
		return false
	}
	if strings.ContainsFunc(text, unicode.IsDigit) {
		return len(text) >= 3 || len(text) == 2 && isUpper(text[0])
	}
	return len(text) >= 3 && strings.ToUpper(text) == text && strings.ContainsAny(text, "-_")
}
