// Package number reads the numbers that pages show, exactly and by locale.
package number

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// The reasons for refusing a text. None quotes the text, so they can be counted.
var (
	ErrNone        = errors.New("no number")
	ErrAmbiguous   = errors.New("ambiguous number")
	ErrSeveral     = errors.New("several numbers")
	ErrMalformed   = errors.New("malformed number")
	ErrAbbreviated = errors.New("abbreviated number")
	ErrFraction    = errors.New("not a whole number")
)

// maxExponent keeps 1e999999999 from being written out.
const maxExponent = 400

var scientific = regexp.MustCompile(`^([-+]?)(\d+)(?:\.(\d+))?[eE]([-+]?\d+)$`)

// reader says how to read what a text leaves open.
type reader struct {
	// marks says what a lone separator before three digits means, unless a currency settles it.
	marks  convention
	locale string
	// currency is the number's ISO code where no sign in the text says so.
	currency string
	// isCount is set where the number is not a price, so that "79¢" is 79 and "3 for $5" is two numbers.
	isCount bool
}

// Parse returns the one number in text as a JSON number literal, with the decimals as
// written. A currency sign, or else the locale, decides only what the digits leave open:
// whether the separator of "2.475" or "2,475" marks decimals or thousands.
func Parse(text, locale string) (string, error) { return ParseIn(text, "", locale) }

// ParseIn is Parse for a price whose currency is known from elsewhere, as an ISO code.
func ParseIn(text, currency, locale string) (string, error) {
	return reader{marks: conventionOf(locale), locale: locale, currency: currency}.parse(text)
}

// ParsePoint is Parse for a number that a program wrote, where a lone point
// always marks decimals and an exponent may follow.
func ParsePoint(text string) (string, error) {
	if strings.ContainsAny(text, "eE") {
		if m := scientific.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
			return expand(m[1] == "-", m[2], m[3], m[4])
		}
	}
	return reader{marks: decimalPoint}.parse(text)
}

// ParseInteger is Parse for a count. A count has no decimals, so "1,234" needs no locale.
func ParseInteger(text, locale string) (string, error) {
	literal, err := reader{marks: conventionOf(locale), isCount: true}.parse(text)
	if errors.Is(err, ErrAmbiguous) {
		literal, err = reader{marks: noDecimals, isCount: true}.parse(text)
	}
	if err != nil {
		return "", err
	}
	return Whole(literal)
}

// Whole drops a literal's decimals, which must all be zero.
func Whole(literal string) (string, error) {
	whole, fraction, _ := strings.Cut(literal, ".")
	if strings.Trim(fraction, "0") != "" {
		return "", ErrFraction
	}
	return whole, nil
}

func (r reader) parse(text string) (string, error) {
	if isSpreadsheetError(text) {
		return "", ErrSpreadsheet
	}
	found := ""
	for _, n := range r.pricesAmong(numerals(fold(text))) {
		literal, err := r.literal(n)
		switch {
		case err != nil:
			return "", err
		case found == "":
			found = literal
		case shortest(found) != shortest(literal):
			// A repeat is fine: shops write a price once more for screen readers.
			return "", ErrSeveral
		}
	}
	if found == "" {
		return "", ErrNone
	}
	return found, nil
}

func shortest(literal string) string {
	if !strings.Contains(literal, ".") {
		return literal
	}
	return strings.TrimSuffix(strings.TrimRight(literal, "0"), ".")
}

func expand(negative bool, whole, fraction, exponent string) (string, error) {
	shift, err := strconv.Atoi(exponent)
	if err != nil || shift > maxExponent || shift < -maxExponent {
		return "", ErrMalformed
	}
	digits, point := whole+fraction, len(whole)+shift
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	if point > len(digits) {
		digits += strings.Repeat("0", point-len(digits))
	}
	return format(negative, digits[:point], digits[point:]), nil
}

func format(negative bool, whole, fraction string) string {
	literal := strings.TrimLeft(whole, "0")
	if literal == "" {
		literal = "0"
	}
	if fraction != "" {
		literal += "." + fraction
	}
	if negative && strings.Trim(literal, "0.") != "" {
		return "-" + literal
	}
	return literal
}
