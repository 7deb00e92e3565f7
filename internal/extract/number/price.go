package number

import (
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	centsSign = regexp.MustCompile(`^(?: ?(?:[¢￠]|(?i:cents?|centimes?|c[eé]ntimos?|centavos?|centesimi|pence|öre|øre|groszy|коп))|c)(?:$|[^\pL\d])`)
	penceSign = regexp.MustCompile(`^p(?:$|[^\pL\d.]|\.$)`)
	// joiningWord may stand between two prices that share one sign, or between a factor and a price.
	joiningWord = regexp.MustCompile(`^(?i:x|to|or|and|was|now|from|bis|und|oder|statt|jetzt|à|a|et|ou|y|o|e|hasta|até|tot|en|of|nu|till?|och|og|do|až|i|ile|до|по|и|έως|đến|至|到|から)$`)
)

// sign returns the currency sign that stands before or after the numeral, or "".
func (n numeral) sign() string {
	before, after := strings.TrimSuffix(n.lead(), " "), strings.TrimPrefix(trimDash(n.after), " ")
	// In "2 $15" the sign is the next number's.
	if rest := strings.TrimPrefix(after, SignAtStart(after)); strings.HasPrefix(n.after, " ") && countDigits(rest) > 0 {
		after = ""
	}
	if sign := cmp.Or(SignAtEnd(before), SignAtStart(after)); sign != "" {
		return sign
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	for _, r := range []rune{last, first} {
		if unicode.Is(unicode.Sc, r) {
			return string(r)
		}
	}
	return ""
}

// trimDash drops the dash that stands for no cents, as in "12,- kr".
func trimDash(after string) string { return strings.TrimPrefix(strings.TrimPrefix(after, ",-"), ".-") }

// currency returns the likeliest code for the numeral's sign, or "".
func (n numeral) currency() string {
	if meanings := Currencies(n.sign()); meanings != nil {
		return meanings[0]
	}
	return ""
}

func (n numeral) isMoney() bool { return n.sign() != "" }

// MinorUnit returns the sign for hundredths that follows a number, as in "79¢" and "85p", or "".
// A "p" counts only after few digits, since "720p" is a resolution and "500p" may be roubles.
func MinorUnit(digits, after, locale string) string {
	after = after[:min(len(after), nearby)]
	whole, _, hasDecimals := strings.Cut(digits, ".")
	language, region := SplitLocale(locale)
	switch {
	case strings.HasPrefix(after, "p"):
		likely := len(whole) <= 2 || hasDecimals || region == "gb" && len(whole) == 3
		if likely && (language == "" || language == "en") && penceSign.MatchString(after) {
			return "p"
		}
	case strings.HasPrefix(after, "c") && len(digits) > 2 && !strings.HasPrefix(after, "ce"):
		// A bare "c" after a longer number is a model or a temperature.
	default:
		return strings.TrimRightFunc(centsSign.FindString(after), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.Is(unicode.Sc, r) })
	}
	return ""
}

// FromCents divides a literal by a hundred, exactly.
func FromCents(literal string) string { return FromMinorUnits(literal, 2) }

// FromMinorUnits moves a literal's point to the left by some digits.
func FromMinorUnits(literal string, decimals int) string {
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(literal, "-"), ".")
	whole = strings.Repeat("0", decimals) + whole
	point := len(whole) - decimals
	return format(strings.HasPrefix(literal, "-"), whole[:point], whole[point:]+fraction)
}

// pricesAmong drops the percentages and quantities beside a price, as in "9,99 € incl. 19% VAT"
// and "3 pairs from $27". If any other number could be a price too, it drops nothing.
func (r reader) pricesAmong(all []numeral) []numeral {
	if len(all) < 2 {
		return all
	}
	var prices []numeral
	for i, n := range all {
		switch {
		case n.isPercentage():
		case n.isMoney(), MinorUnit(n.groups[0], n.after, r.locale) != "":
			prices = append(prices, n)
		case r.isCount || !isQuantity(all, i):
			return all
		}
	}
	if len(prices) == 0 {
		return all
	}
	return prices
}

// isQuantity reports whether a number without a currency sign is set apart from the prices
// beside it. In "26 to 50 €" and "$10-20" it is not, as the two numbers share one sign.
func isQuantity(all []numeral, i int) bool {
	n := all[i]
	if len(n.marks) > 0 && len(n.groups[len(n.marks)]) == 2 {
		return false
	}
	for _, j := range []int{i - 1, i + 1} {
		if j < 0 || j == len(all) || !all[j].isMoney() {
			continue
		}
		first, second := all[min(i, j)], all[max(i, j)]
		gap := first.after[:len(first.after)-len(second.after)]
		words := strings.FieldsFunc(strings.Replace(gap, all[j].sign(), " ", 1), func(r rune) bool { return !unicode.IsLetter(r) })
		if len(words) == 0 && !strings.ContainsAny(gap, ":(/") || len(words) == 1 && joiningWord.MatchString(words[0]) {
			return false
		}
	}
	return true
}
