package product

import (
	"strings"
	"unicode"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

// The longest values, in bytes.
const (
	maxID    = 64
	maxBrand = 100
	// maxKey bounds the name of a key where it is quoted in an origin.
	maxKey   = 40
	maxValue = 2000
)

// clean returns a source's text as a value of the field, or "" if it can't be one.
func (r *reading) clean(field, text string) string {
	if text == "" || len(text) > maxValue {
		return ""
	}
	text = outline.Squeeze(text)
	isTemplate := strings.Contains(text, "{{") || strings.Contains(text, "${") || len(text) > 1 && text[0] == '$' && isLower(text[1])
	if isTemplate || len(text) <= maxID && vocabulary.Read(text).Is(vocabulary.Placeholder) {
		return ""
	}
	if isPriceField(field) {
		return r.prices.ReadDeclaredPrice(text, "")
	}
	text = strings.ReplaceAll(text, string(outline.CentsMark), " ")
	switch field {
	case Currency:
		return number.ISOCode(text)
	case Availability:
		return availabilityName(text)
	case GTIN:
		return cleanGTIN(text)
	case SKU:
		return cleanSKU(text)
	case Image:
		return text
	case Brand:
		if len(text) > maxBrand || strings.Contains(text, "://") || !strings.ContainsFunc(text, unicode.IsLetter) {
			return ""
		}
	}
	return outline.Clip(text, maxName)
}

func isPriceField(field string) bool {
	return field == Price || field == ListPrice || field == UnitPrice
}

func cleanSKU(text string) string {
	// Markup often wraps the label with the value.
	t := vocabulary.Read(text)
	if n := t.LengthAt(0, vocabulary.SKULabel|vocabulary.VagueLabel); n > 0 {
		rest := text[t.Words[n-1].End:]
		if value := strings.TrimLeft(rest, " .:：#№"); strings.ContainsAny(rest[:len(rest)-len(value)], " :：#") {
			t = vocabulary.Read(value)
		}
	}
	if len(t.Source) > maxID || strings.Contains(t.Source, "://") || len(t.Words) == 0 || t.Is(vocabulary.Placeholder) {
		return ""
	}
	return strings.TrimPrefix(t.Source, "#")
}

func cleanGTIN(text string) string {
	digits := without(text, " -")
	if n := len(digits); n != 8 && (n < 12 || n > 14) || !isNumeric(digits) || strings.Trim(digits, "0") == "" {
		return ""
	}
	return digits
}

// isGTIN checks the last digit, which tells a GTIN from another number of its length.
func isGTIN(digits string) bool {
	if digits == "" || cleanGTIN(digits) != digits {
		return false
	}
	sum := 0
	for i := range len(digits) {
		sum += int(digits[len(digits)-1-i]-'0') * (1 + i%2*2)
	}
	return sum%10 == 0
}

// without drops some characters from a text.
func without(text, characters string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune(characters, c) {
			return -1
		}
		return c
	}, text)
}

func unpunctuated(id string) string { return without(id, " .-/") }
func isNumeric(text string) bool    { return strings.Trim(text, "0123456789") == "" }
func isDigit(c byte) bool           { return '0' <= c && c <= '9' }
func isLower(c byte) bool           { return 'a' <= c && c <= 'z' }
