package product

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/outline"
	"trawl/internal/extract/vocabulary"
)

const (
	// maxAmounts bounds the amounts that are read from the text.
	maxAmounts = 3000
	// maxDigits bounds one number with its separators, in bytes.
	maxDigits = 32
	// maxPriceBox is the most text that a box around a price and its caption has, in bytes.
	maxPriceBox = 200
)

// digitsPattern matches a number with its grouping and its decimals.
var digitsPattern = regexp.MustCompile(`^(?:\d{1,3}(?:(?:[ .,'’]\d{3}\b)+|(?:,\d{2})+,\d{3}\b)(?:[.,\x1f]\d+)?|\d+(?:[.,\x1f]\d+)*)`)

// rangeEnd matches a dash and the number after it.
var rangeEnd = regexp.MustCompile(`^[-–—~〜] ?\d[\d., ]*`)

// amount is an amount of money in the page's text.
type amount struct {
	digits, sign string
	// start and end include the sign.
	start, end int
	element    *element
	// value is empty for zero, and for digits that stay ambiguous.
	value       string
	isAmbiguous bool
	role        role
	// weight is its prominence, or zero if it cannot be the price.
	weight float64
}

// digitsFrom returns the next number in a text, or "".
func digitsFrom(text string, from int) (digits string, start int) {
	skip := strings.IndexAny(text[from:], "0123456789")
	if skip < 0 {
		return "", len(text)
	}
	start = from + skip
	return digitsPattern.FindString(text[start:min(len(text), start+maxDigits)]), start
}

func (r *reading) findAmounts() {
	// taken is the end of the last amount, whose sign the next may not use.
	for from, taken := 0, 0; len(r.amounts) < maxAmounts; {
		digits, start := digitsFrom(r.page.Text, from)
		if digits == "" {
			return
		}
		a := amount{digits: digits, start: start, end: start + len(digits), element: r.page.RunAt(start).Element}
		from = a.end
		if r.addSign(&a, taken) {
			r.amounts = append(r.amounts, new(a))
			from, taken = a.end, a.end
		}
	}
}

// addSign extends a number over its currency sign. It reports whether the number is
// money: it has a sign, or it stands alone in an element that is marked as a price.
func (r *reading) addSign(a *amount, taken int) bool {
	text, blank := r.page.Text, " \t"
	if isMarked(a.element, outline.Price|outline.Amount) {
		blank += "\n"
	}
	before := strings.TrimRight(text[max(taken, a.start-2*number.MaxSign):a.start], blank)
	after := text[a.end:]
	for _, dash := range [...]string{",-", ".-", ",–", ".–", ",—"} {
		after = strings.TrimPrefix(after, dash)
	}
	dashEnd := len(text) - len(after)
	after = strings.TrimLeft(after, blank)
	leading, trailing := number.SignAtEnd(before), number.SignAtStart(after)
	leadStart, trailStart := max(taken, a.start-2*number.MaxSign)+len(before)-len(leading), len(text)-len(after)
	if !r.inOneBox(leadStart, a.start) || startsWithLetter(leading) && startsWithLetter(text[a.end:]) && trailing == "" {
		leading = "" // The second case is a model's name, such as RS6GA.
	}
	if !r.inOneBox(a.start, trailStart) {
		trailing = ""
	}
	inWord := a.start > 0 && isLetter(text[a.start-1])

	switch {
	case strings.HasPrefix(after, "%"):
		return false
	case specifies(trailing, leading) && text[a.end] == ' ':
		a.sign, a.start, a.end = trailing, leadStart, trailStart+len(trailing)
	case leading != "" && (trailing == "" || leadStart+len(leading) == a.start || r.isCloser(a.element, leadStart, trailStart)):
		a.sign, a.start = leading, leadStart
		if code := number.SignAtEnd(strings.TrimSuffix(text[max(taken, leadStart-number.MaxSign):leadStart], " ")); specifies(code, leading) {
			a.sign = code
		}
	case trailing != "":
		end := trailStart + len(trailing)
		// In "2 $15" the sign is the next number's.
		if inWord || end < len(text) && isDigit(text[end]) && text[a.end] == ' ' && r.page.RunAt(end).Element.Tag() != "sup" {
			return false
		}
		a.sign, a.end = trailing, end
		r.addTrailingCents(a)
	case dashEnd > a.end:
		a.end = dashEnd
	default:
		// In "10 - 20 €", the sign is both numbers'.
		if upper := rangeEnd.FindString(after[:min(len(after), maxDigits)]); upper != "" && isMarked(a.element, outline.Price) {
			a.sign = number.SignAtStart(after[len(upper):])
		}
		return a.sign != "" || !inWord && r.addMinorUnit(a) || r.standsAsPrice(a, taken)
	}
	return true
}

// addMinorUnit reads "79¢", and "85p" and its like where they are marked as a price.
func (r *reading) addMinorUnit(a *amount) bool {
	if !strings.HasPrefix(strings.TrimPrefix(r.page.Text[a.end:], " "), "¢") && !isMarked(a.element, outline.Price) {
		return false
	}
	unit := number.MinorUnit(a.digits, r.page.Text[a.end:], r.language())
	cents, err := number.Parse(a.digits, "")
	if unit == "" || err != nil {
		return false
	}
	a.digits, a.end = strings.Replace(number.FromCents(cents), ".", string(outline.CentsMark), 1), a.end+len(unit)
	a.sign = map[string]string{"p": "£", "¢": "$"}[strings.TrimSpace(unit)]
	return true
}

// addTrailingCents reads the French way: 19€99.
func (r *reading) addTrailingCents(a *amount) {
	cents, start := digitsFrom(r.page.Text[:min(len(r.page.Text), a.end+maxDigits)], a.end)
	if a.sign != "€" || outline.EndsInCents(a.digits) || len(cents) != 2 {
		return
	}
	gap, next := r.page.Text[a.end:start], strings.TrimPrefix(r.page.Text[start+2:], " ")
	follows := gap == "" || gap == "," || gap == " " && r.page.RunAt(start).Start == start
	if follows && !strings.HasPrefix(next, "%") && !strings.HasPrefix(next, "€") {
		a.digits, a.end = a.digits+string(outline.CentsMark)+cents, start+2
	}
}

// standsAsPrice tells a price without a sign from a count or a rating in the same box.
func (r *reading) standsAsPrice(a *amount, taken int) bool {
	const longestLabel, punctuation = 30, 2
	if !isMarked(a.element, outline.Price) || a.element.NearHints().Has(outline.Count) {
		return false
	}
	if r.page.RunAt(a.start).End <= a.end+punctuation && vocabulary.Read(r.page.Text[max(taken, a.start-longestLabel):a.start]).Ends(vocabulary.Price) {
		return true
	}
	text := a.element.Text()
	return len(text) <= len(a.digits)+punctuation && !strings.ContainsAny(text, "()x") && (a.element.NearHints().Has(outline.Price) || len(a.digits) > 3)
}

// specifies reports whether an ISO code says which currency a sign is, as in "$25 CAD".
func specifies(code, sign string) bool {
	meanings := number.Currencies(sign)
	return len(meanings) > 1 && slices.Contains(meanings, code)
}

// isCloser reports whether the text at one offset shares a smaller box with an element than the text at another does.
func (r *reading) isCloser(e *element, offset, other int) bool {
	first := r.page.RunAt(offset).Element
	return first == e || e.Common(first).Index > e.Common(r.page.RunAt(other).Element).Index
}

// inOneBox reports whether two offsets are on one line, or in a box that holds little else.
func (r *reading) inOneBox(a, b int) bool {
	return !strings.Contains(r.page.Text[a:b], "\n") || r.page.RunAt(a).Element.Common(r.page.RunAt(b).Element).Size() < maxDigits
}

// isMarked reports whether an element, or a small box around it, has one of the hints.
func isMarked(e *element, hints outline.Hint) bool {
	const levels = 4
	for up := 0; e != nil && up < levels && (up == 0 || e.Size() < maxPriceBox); e, up = e.Parent, up+1 {
		if e.Hints.Has(hints) {
			return true
		}
	}
	return false
}

func startsWithLetter(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first) && !vocabulary.IsUnspaced(first)
}
