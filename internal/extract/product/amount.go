package product

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"trawl/internal/extract/number"
)

// amountPattern matches a number with its grouping and its decimals.
var amountPattern = regexp.MustCompile(`\d{1,3}(?:(?:[ .,'’]\d{3}\b)+|(?:,\d{2})+,\d{3}\b)(?:[.,\x1f]\d+)?|\d+(?:[.,\x1f]\d+)*`)

// numberStyle is the decimal mark of the page's prices, or zero if they don't show it.
type numberStyle byte

func (r *reading) numberStyle() numberStyle {
	votes := 0
	for _, p := range r.prices {
		if n := len(p.digits); n > 3 && p.digits[n-3] == '.' {
			votes++
		} else if n > 3 && p.digits[n-3] == ',' {
			votes--
		}
	}
	switch {
	case votes > 0:
		return '.'
	case votes < 0:
		return ','
	}
	return 0
}

// readAmount reads a number as it is shown to people. It returns nothing for one
// that is not positive or stays ambiguous.
func (r *reading) readAmount(digits, code string) string {
	if whole, cents, ok := strings.Cut(digits, string(centsMark)); ok {
		return positive(number.ParsePoint(onlyDigits(whole) + "." + cents))
	}
	value, err := number.Parse(digits, "")
	if !errors.Is(err, number.ErrAmbiguous) {
		return positive(value, err)
	}
	// What is left is one mark before three digits, as in 2.475.
	mark := digits[len(digits)-4]
	switch {
	case hasNoCents(code):
	case hasMills(code) && mark == '.':
		return positive(number.ParsePoint(digits))
	case r.locale != "":
		return positive(number.Parse(digits, r.locale))
	case r.style != 0 && r.style != numberStyle(mark), groups(digits, r.pageLanguage()):
	case r.style != 0:
		return positive(number.ParsePoint(strings.Replace(digits, ",", ".", 1)))
	case mark == ',' && (code != "" && code != "EUR" || r.pageLanguage() == ""):
	default:
		// Templates often keep a wrong lang, so it may only confirm the usual case: a group.
		return ""
	}
	return positive(number.ParsePoint(onlyDigits(digits)))
}

// groups reports whether a language reads a number's mark as one between thousands.
func groups(digits, language string) bool {
	value, err := number.Parse(digits, language)
	return err == nil && value == onlyDigits(digits)
}

// readDeclaredAmount reads a price meant for machines. It should have a decimal
// point and nothing else, but is often the text that people see.
func (r *reading) readDeclaredAmount(text, code string) string {
	grouped := len(text) > 4 && text[len(text)-4] == '.' && hasNoCents(code) && len(text) <= len("999.999") && !r.shows(text)
	if strings.Trim(text, "0123456789.") == "" && strings.Count(text, ".") <= 1 && !grouped {
		return positive(number.ParsePoint(text))
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && !grouped {
		return positive(number.ParsePoint(text))
	}
	return r.readShownAmount(text, code)
}

// readShownAmount reads the first amount in a short text.
func (r *reading) readShownAmount(text, code string) string {
	at := amountPattern.FindStringIndex(text)
	if at == nil || at[0] > 24 {
		return ""
	}
	if code == "" {
		code = r.currencyOf(signAround(text, at[0], at[1]))
	}
	return r.readAmount(text[at[0]:at[1]], code)
}

// signAround returns the currency sign before or after a number.
func signAround(text string, start, end int) string {
	if sign := currencyBefore(strings.TrimSuffix(text[:start], " ")); sign != "" {
		return sign
	}
	return currencyAt(strings.TrimPrefix(text[end:], " "))
}

// positive drops zero, which shops write for "no price", and the noise of floating point.
func positive(value string, err error) string {
	amount := amountOf(value)
	if err != nil || amount <= 0 || amount >= 1e12 {
		return ""
	}
	if whole, decimals, _ := strings.Cut(value, "."); len(decimals) > 3 && strings.Trim(decimals[2:], "0") == "" {
		return whole + "." + decimals[:2]
	} else if len(decimals) > 8 {
		return strconv.FormatFloat(amount, 'f', 2, 64)
	}
	return value
}

// amountOf is for comparing only; values keep their digits.
func amountOf(value string) float64 {
	amount, _ := strconv.ParseFloat(value, 64)
	return amount
}

func onlyDigits(s string) string {
	return strings.Map(func(c rune) rune {
		if '0' <= c && c <= '9' {
			return c
		}
		return -1
	}, s)
}
