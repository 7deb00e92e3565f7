package number

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// arabicDecimal stands for U+066B, which marks decimals in every locale.
const arabicDecimal = '\x01'

// fold rewrites the digits, spaces and separators of every script in ASCII.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '’', '‘', 'ʼ', '´', '`', '٬':
			return '\''
		case '٫':
			return arabicDecimal
		case '．':
			return '.'
		case '，':
			return ','
		case '−', '–', '—', '‐', '‑', '‒', '－', '﹣':
			return '-'
		case arabicDecimal:
			return ' '
		}
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r < utf8.RuneSelf:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return Digit(r)
	}, text)
}

// Digit returns the ASCII form of a decimal digit of any script, and other runes unchanged.
func Digit(r rune) rune {
	if r < utf8.RuneSelf || !unicode.IsDigit(r) {
		return r
	}
	// Unicode lays digits out in runs of ten, from zero.
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

// numerals finds each run of digits and separators in folded text.
func numerals(text string) []numeral {
	var all []numeral
	for i := 0; i < len(text); {
		if !isDigit(text[i]) {
			i++
			continue
		}
		n, end := scan(text, i)
		all, i = append(all, n), end
	}
	return all
}

func scan(text string, start int) (n numeral, end int) {
	n.before = text[:start]
	if opensWithMark(n.before) {
		n.groups, n.marks, n.before = []string{""}, []byte{text[start-1]}, text[:start-1]
	}
	for {
		end = start + countDigits(text[start:])
		n.groups = append(n.groups, text[start:end])
		mark, width := n.continuation(text[end:])
		if width == 0 {
			n.after = text[end:]
			return n, end
		}
		n.marks, start = append(n.marks, mark), end+width
	}
}

// opensWithMark tells "$.99", also with a stop after its sign, from "Rs.499", "S/.25" and "...5".
func opensWithMark(before string) bool {
	if !strings.HasSuffix(before, ".") && !strings.HasSuffix(before, ",") {
		return false
	}
	r, size := utf8.DecodeLastRuneInString(before[:len(before)-1])
	return strings.HasSuffix(before, "$..") || size == 0 || r == ' ' || r == '-' || r == '$' || r == '£' || r == '€'
}

// continuation returns the separator that joins rest to the numeral, and its width, or zero.
func (n *numeral) continuation(rest string) (mark byte, width int) {
	if len(rest) < 2 {
		return 0, 0
	}
	following := countDigits(rest[1:])
	mark = rest[0]
	switch {
	case following > 0 && (mark == '.' || mark == ',' || mark == arabicDecimal):
		return mark, 1
	case following == 3 && (mark == ' ' || mark == '\'') && n.groupedOnlyBy(mark):
		return mark, 1
	case strings.HasSuffix(n.before, "€"):
	case len(n.marks) == 0 && isFrenchCents(rest), n.groupedOnlyBy(' ') && isFrenchCents(rest):
		return arabicDecimal, len("€")
	case strings.HasPrefix(rest, "€ ") && len(rest) == len("€ 99") && countDigits(rest[len("€ "):]) == 2 && len(n.marks) == 0:
		return arabicDecimal, len("€ ")
	}
	if n.hasSpacedCents(rest) {
		return mark, len(", ")
	}
	return 0, 0
}

// hasSpacedCents recognises the end of "$119. 95" and "118, 99 TL", where the cents were an element of their own.
// Among words, the two numbers may be a list or two sentences.
func (n *numeral) hasSpacedCents(rest string) bool {
	if !strings.HasPrefix(rest, ". ") && !strings.HasPrefix(rest, ", ") || countDigits(rest[2:]) != 2 || len(n.groups) > 1 && len(n.groups[len(n.groups)-1]) != 3 {
		return false
	}
	tail := strings.TrimSpace(rest[len(", 99"):])
	if SignAtEnd(strings.TrimSuffix(n.lead(), " ")) != "" || n.before == "" && rest[0] == '.' && tail == "" {
		return tail == ""
	}
	return SignAtStart(tail) != ""
}

func (n *numeral) groupedOnlyBy(mark byte) bool {
	return isLeadingGroup(n.groups[0]) && (len(n.marks) == 0 || n.marks[len(n.marks)-1] == mark)
}

// isFrenchCents recognises the end of "12€50", but not of "12€12€".
func isFrenchCents(rest string) bool {
	cents, ok := strings.CutPrefix(rest, "€")
	if !ok || countDigits(cents) != 2 {
		return false
	}
	tail := strings.TrimLeft(cents[2:], " ")
	return !strings.HasPrefix(tail, "€") && !strings.HasPrefix(tail, "%") && !strings.HasPrefix(tail, ",")
}

func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
