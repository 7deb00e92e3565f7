package product

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"trawl/internal/extract/product/money"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

var (
	idPattern       = regexp.MustCompile(`^[\p{L}\p{N}](?:[\p{L}\p{N}_./+-]*[\p{L}\p{N}])?`)
	capitalsPattern = regexp.MustCompile(`^[A-Z]{3,}$`)
	// measurePattern matches a size or a decade, which has digits and is no code.
	measurePattern = regexp.MustCompile(`^\d+(?:[.x]\d+)*(?:s|g|kg|ml|mm|cm|mah|gb|rpm|pcs)$`)
)

// labelledValue reads what follows a label: in the same text node, in the next, or in the cell below.
func (r *reading) labelledValue(field string, label outline.Run, labelEnd int) string {
	page := r.page.Text
	limit := min(len(page), labelEnd+maxNotice)
	start := limit - len(strings.TrimLeft(strings.TrimPrefix(page[labelEnd:limit], "(s)"), " \t\n.:：#№°º)]）】=-–"))
	if below := cellBelow(label.Element); below != nil && start >= label.End {
		start = below.End - len(below.Text())
	}
	if start == len(page) || page[labelEnd:start] == "-" {
		return ""
	}
	holder := r.page.RunAt(start)
	text := page[start:max(holder.End, start)]
	// A colon or a cell of its own sets a value apart from running text.
	isApart := holder != label || strings.ContainsAny(page[labelEnd:start], ":：#")
	// What ends in a colon is the next label, unless a number comes before it.
	isLabel := strings.HasSuffix(text, ":") && (field == Brand || !strings.Contains(text, " "))
	if holder.Element.Foreign || holder.Element.Tag() == "th" || isLabel || holder != label && r.isMoneyAt(start) {
		return ""
	}
	const longestShownBrand = 40 // A longer text after "Brand" is a sentence.
	switch field {
	case Brand:
		if !isApart || len(text) > longestShownBrand || holder != label && label.Element.Tag() == "a" {
			return ""
		}
		return r.clean(Brand, text)
	case GTIN:
		if digits := cmp.Or(cleanGTIN(text), cleanGTIN(idPattern.FindString(text))); isGTIN(digits) {
			return digits
		}
		return ""
	}
	// After a plain label that stands alone, a code may be all letters, or in brackets.
	isPlain := vocabulary.Read(page[label.Start:labelEnd]).Is(vocabulary.SKULabel)
	if isApart && isPlain && capitalsPattern.MatchString(text) && labelAt(vocabulary.Read(text), 0, true).length == 0 {
		return cleanSKU(text)
	}
	if inner, ok := strings.CutPrefix(text, "("); ok && isApart && isPlain {
		text = strings.TrimSuffix(inner, ")")
	}
	return leadingID(text, isApart || isPlain && len(text) >= shortestID)
}

// isMoneyAt reports whether an amount of money starts at an offset, as it may after a label with no value.
func (r *reading) isMoneyAt(offset int) bool {
	n, found := slices.BinarySearchFunc(r.prices.Amounts, offset, func(a *money.Amount, offset int) int { return a.Start - offset })
	return found && r.prices.Amounts[n].Sign != ""
}

// cellBelow returns the value of a column's heading in a table that has one row of values, or nil.
func cellBelow(heading *element) *element {
	row := heading.Parent
	if heading.Tag() != "th" || row.Parent == nil || row.Parent.Parent == nil || len(row.Parent.Parent.Subtree()) > maxBoxElements {
		return nil
	}
	var above, below []*element
	for _, e := range row.Parent.Parent.Subtree() {
		switch {
		case e.Tag() == "th" && e.Parent == row:
			above = append(above, e)
		case e.Tag() == "td" && e.Index > row.Last:
			below = append(below, e)
		case e.Tag() == "td":
			return nil
		}
	}
	if column := slices.Index(above, heading); len(above) == len(below) && below[column].Text() != "" {
		return below[column]
	}
	return nil
}

// leadingID returns the code that a text starts with. One that is set apart may have spaces in it.
func leadingID(text string, isApart bool) string {
	const longestSpaced = 24
	id := idPattern.FindString(text)
	if isApart && id != "" && len(text) <= longestSpaced && !strings.ContainsFunc(text, unicode.IsLower) && !strings.ContainsAny(text, ":|(),€$£%") && looksLikeID(text) {
		return cleanSKU(strings.TrimRight(text, ". "))
	}
	// In a sentence, a short number is a year or a count.
	rest := text[len(id):]
	isShort := len(id) < shortestID || len(id) == shortestID && len(rest) > 1 && isLower(rest[1])
	if !looksLikeID(id) || !isApart && isShort || strings.HasPrefix(rest, "%") {
		return ""
	}
	return cleanSKU(id)
}

// looksLikeID tells a code from a word or a count.
func looksLikeID(text string) bool {
	if strings.ContainsFunc(text, vocabulary.IsUnspaced) || measurePattern.MatchString(text) {
		return false
	}
	if strings.ContainsFunc(text, unicode.IsDigit) {
		return len(text) >= 3 || len(text) == 2 && unicode.IsUpper(rune(text[0]))
	}
	return len(text) >= 3 && strings.ToUpper(text) == text && strings.ContainsAny(text, "-_")
}
