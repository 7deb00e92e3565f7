package number

import (
	"cmp"
	"regexp"
	"strings"
)

// numeral is groups of digits with one mark between each two, and the text around them.
type numeral struct {
	groups        []string
	marks         []byte
	before, after string
}

// nearby is how many bytes around a numeral can change its meaning.
const nearby = 24

var (
	// A hyphen after a word or between spaces is punctuation: "A-12", "Mug - 12 €".
	minus = regexp.MustCompile(`(?:^ *- ?|[ (:=\p{Sc}]-|\b(?:CHF|EUR|USD|GBP)-)(?:[A-Z]{0,3}\p{Sc} ?|[A-Z]{3} ?)?$`)
	// A scale or a vulgar fraction would make the digits alone a wrong answer.
	scale = regexp.MustCompile(`^(?:(?:[kKMB]|bn| ?(?i:thousand|[mb]illions?|millionen|mio|mrd|mln|lakhs?|crores?|тыс|млн))(?:$|\PL)| ?[万萬億亿千만¼-¾⅐-⅞])`)
)

// IsScaled reports whether the digits between two texts are only part of a number, as in "1.2M" and "12万8000".
func IsScaled(before, after string) bool {
	return strings.HasSuffix(before, "万") || strings.HasSuffix(before, "萬") || after != "" && scale.MatchString(after[:min(len(after), nearby)])
}

func (r reader) literal(n numeral) (string, error) {
	if IsScaled(n.before, n.after) {
		return "", ErrAbbreviated
	}
	whole, marks, fraction := n.groups, n.marks, ""
	switch r.lastMark(n) {
	case unknown:
		return "", ErrAmbiguous
	case decimals:
		whole, marks, fraction = whole[:len(marks)], marks[:len(marks)-1], whole[len(marks)]
	}
	if !wellGrouped(whole, marks) {
		return "", ErrMalformed
	}
	lead := n.lead()
	negative := strings.Contains(lead, "-") && minus.MatchString(lead)
	literal := format(negative, strings.Join(whole, ""), fraction)
	if n.after != "" && !r.isCount && MinorUnit(literal, n.after, r.locale) != "" && SignAtEnd(lead) == "" {
		return FromCents(literal), nil
	}
	return literal, nil
}

func (n numeral) lead() string { return n.before[max(0, len(n.before)-nearby):] }

// lastMark decides what the last separator means; only that one can mark decimals.
func (r reader) lastMark(n numeral) meaning {
	count := len(n.marks)
	if count == 0 {
		return thousands
	}
	mark := n.marks[count-1]
	switch {
	case mark == ' ' || mark == '\'', count > 1 && n.marks[count-2] == mark:
		return thousands
	case mark == arabicDecimal, count > 1, len(n.groups[1]) != 3, !isLeadingGroup(n.groups[0]):
		return decimals
	case mark == '.' && strings.HasPrefix(n.after, ",-"), mark == ',' && strings.HasPrefix(n.after, ".-"):
		return thousands
	}
	byCurrency := currencyConvention(cmp.Or(r.currency, n.currency()))
	if mark == '.' {
		return cmp.Or(byCurrency.point, r.marks.point)
	}
	return cmp.Or(byCurrency.comma, r.marks.comma)
}

// wellGrouped accepts groups of three, and India's pairs before the last three.
func wellGrouped(groups []string, marks []byte) bool {
	if len(marks) == 0 {
		return true
	}
	if !isLeadingGroup(groups[0]) || len(groups[len(marks)]) != 3 || marks[0] == arabicDecimal {
		return false
	}
	for i, group := range groups[1:len(marks)] {
		isPair := len(group) == 2 && marks[0] == ','
		if marks[i+1] != marks[0] || len(group) != len(groups[1]) || len(group) != 3 && !isPair {
			return false
		}
	}
	return true
}

func isLeadingGroup(digits string) bool {
	return digits != "" && len(digits) <= 3 && digits[0] != '0'
}

func (n numeral) isPercentage() bool {
	return strings.HasPrefix(strings.TrimPrefix(n.after, " "), "%")
}
