package product

import (
	"strings"
	"unicode"
)

// placeholders are what shops write where they have no value.
var placeholders = newLexicon(`n/a, na, none, null, nil, undefined, unknown, false, true, default, sku, 0, not applicable, does not apply, no brand, not set`)

// maxID bounds an SKU in bytes.
const maxID = 64

// clean returns a source's text as a value of the field, or nothing if it can't be one.
func (r *reading) clean(field, text string) string {
	if len(text) > 4*maxName {
		return ""
	}
	text = squeeze(text)
	if text == "" || placeholders.is(text) || strings.Contains(text, "{{") || strings.Contains(text, "${") || len(text) > 1 && text[0] == '$' && isLower(text[1]) {
		return ""
	}
	if field == Price {
		return r.readDeclaredAmount(text, "")
	}
	text = strings.ReplaceAll(text, string(centsMark), " ")
	switch field {
	case Currency:
		return isoCode(text)
	case Availability:
		return availabilityName(text)
	case GTIN:
		return cleanGTIN(text)
	case SKU:
		return cleanSKU(text)
	case Brand:
		if len(text) > 100 || strings.Contains(text, "://") || !strings.ContainsFunc(text, unicode.IsLetter) {
			return ""
		}
	}
	return clip(text, maxName)
}

func cleanSKU(text string) string {
	// Markup often wraps the label with the value.
	all := words(text)
	if n := max(skuLabels.prefix(all), vagueLabels.prefix(all)); n > 0 {
		rest := text[all[n-1].end:]
		if value := strings.TrimLeft(rest, " .:：#№"); strings.ContainsAny(rest[:len(rest)-len(value)], " :：#") {
			text = value
		}
	}
	text = strings.TrimPrefix(text, "#")
	if len(text) > maxID || strings.Contains(text, "://") || len(words(text)) == 0 || placeholders.is(text) {
		return ""
	}
	return text
}

func cleanGTIN(text string) string {
	digits := strings.NewReplacer(" ", "", "-", "").Replace(text)
	if n := len(digits); n != 8 && (n < 12 || n > 14) || onlyDigits(digits) != digits || strings.Trim(digits, "0") == "" {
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

var availabilityNames = map[string]string{
	"instock": "InStock", "available": "InStock", "availablefororder": "InStock",
	"outofstock": "OutOfStock", "oos": "OutOfStock", "soldout": "SoldOut", "discontinued": "Discontinued",
	"preorder": "PreOrder", "presale": "PreSale", "backorder": "BackOrder", "onbackorder": "BackOrder",
	"limitedavailability": "LimitedAvailability", "instoreonly": "InStoreOnly", "onlineonly": "OnlineOnly",
	"madetoorder": "MadeToOrder", "reserved": "Reserved",
}

// availabilityName reads a schema.org name, with or without its URL, or a shop's own words.
func availabilityName(text string) string {
	if name := availabilityNames[bare(shortName(text))]; name != "" {
		return name
	}
	return stockNotice(text)
}

func stockNotice(text string) string {
	all := words(text)
	for _, s := range stockPhrases {
		if s.phrases.among(all) {
			return s.availability
		}
	}
	return ""
}

// shortName drops the vocabulary from "https://schema.org/Product" and "schema:Product".
func shortName(term string) string {
	term = strings.TrimRight(term, "/ ")
	return term[strings.LastIndexAny(term, "/:#")+1:]
}
