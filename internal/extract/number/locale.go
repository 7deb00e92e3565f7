package number

import "strings"

// convention says what a lone separator before three digits means.
type convention struct{ point, comma meaning }

type meaning int

const (
	unknown meaning = iota
	decimals
	thousands
)

var (
	decimalPoint = convention{point: decimals, comma: thousands}
	decimalComma = convention{point: thousands, comma: decimals}
	noDecimals   = convention{point: thousands, comma: thousands}
	// The Swiss group with an apostrophe, so a comma says nothing.
	swiss = convention{point: decimals}
)

// Each list has a space on both sides of every code.
const (
	commaLanguages = " af az be bg bs ca cs da de el es et eu fi fo fr gl hr hu hy id is it ka kk ky lb lo lt lv mk" +
		" nb nl nn no pl pt ro ru sk sl sq sr sv tg tk tr uk uz vi "
	pointLanguages = " am ar bn cy en fa fil ga gu he hi iw ja km kn ko ml mn mr ms mt my ne pa si sw ta te th tl ur zh zu "
	commaLocales   = " ar-dz ar-lb ar-ly ar-ma ar-mr ar-tn en-150 en-at en-be en-cz en-de en-dk en-es en-fi en-fr" +
		" en-hu en-id en-it en-nl en-no en-pl en-pt en-ro en-se en-si en-sk ms-bn ms-id "
	pointLocales = " es-419 es-bz es-cu es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us "
)

func conventionOf(locale string) convention {
	language, region := SplitLocale(locale)
	listed := func(list, code string) bool { return strings.Contains(list, " "+code+" ") }
	switch {
	case language == "":
		return convention{}
	case region == "ch" || region == "li":
		return swiss
	case listed(commaLocales, language+"-"+region):
		return decimalComma
	case listed(pointLocales, language+"-"+region), listed(pointLanguages, language):
		return decimalPoint
	case listed(commaLanguages, language):
		return decimalComma
	}
	return convention{}
}

// SplitLocale returns the language and the region of a tag such as "zh-Hant-TW" or "de_DE", in lower case.
func SplitLocale(locale string) (language, region string) {
	parts := strings.FieldsFunc(strings.ToLower(locale), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	if len(parts) == 0 {
		return "", ""
	}
	for _, part := range parts[1:] {
		if len(part) == 1 {
			break // An extension follows.
		}
		if len(part) == 2 || len(part) == 3 && isDigit(part[0]) {
			return parts[0], part
		}
	}
	return parts[0], ""
}
