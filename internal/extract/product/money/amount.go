package money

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
	// maxPriceLine is the most text that a row of prices has.
	maxPriceLine = 120
)

// digitsPattern matches a number with its grouping and its decimals.
var digitsPattern = regexp.MustCompile(`^(?:\d{1,3}(?:(?:[ .,'’]\d{3}\b)+|(?:,\d{2})+,\d{3}\b)(?:[.,\x1f]\d+)?|\d+(?:[.,\x1f]\d+)*)`)

// rangeEnd matches a dash and the number after it.
var rangeEnd = regexp.MustCompile(`^[-–—~〜] ?\d[\d., ]*`)

// Amount is an amount of money in the page's text.
type Amount struct {
	digits string
	// Sign is the currency sign as written, or "".
	Sign string
	// Start and End are its place in the page's text, with the sign.
	Start, End int
	Element    *outline.Element
	// Value is a JSON number. It is empty for zero, and for digits that stay ambiguous.
	Value       string
	IsAmbiguous bool
	Role        Role
	// Rival is a neighbour that may as well be the price, or nil.
	Rival *Amount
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

// Find returns the amounts in a page's text. They have no values until Read, and no roles until AssignRoles.
// The language is the one that the page names, and the locale the one that the crawl does. Either may be empty.
func Find(page *outline.Page, language, locale string) *Prices {
	p := &Prices{page: page, language: language, locale: locale}
	// taken is the end of the last amount, whose sign the next may not use.
	for from, taken := 0, 0; len(p.Amounts) < maxAmounts; {
		digits, start := digitsFrom(p.page.Text, from)
		if digits == "" {
			break
		}
		a := Amount{digits: digits, Start: start, End: start + len(digits), Element: p.page.RunAt(start).Element}
		from = a.End
		if p.addSign(&a, taken) {
			p.Amounts = append(p.Amounts, new(a))
			from, taken = a.End, a.End
		}
	}
	return p
}

// addSign extends a number over its currency sign. It reports whether the number is
// money: it has a sign, or it stands alone in an element that is marked as a price.
func (p *Prices) addSign(a *Amount, taken int) bool {
	text, blank := p.page.Text, " \t"
	if IsMarked(a.Element, outline.Price|outline.Amount) {
		blank += "\n"
	}
	before := strings.TrimRight(text[max(taken, a.Start-2*number.MaxSign):a.Start], blank)
	after := text[a.End:]
	for _, dash := range [...]string{",-", ".-", ",–", ".–", ",—"} {
		after = strings.TrimPrefix(after, dash)
	}
	dashEnd := len(text) - len(after)
	after = strings.TrimLeft(after, blank)
	leading, trailing := number.SignAtEnd(before), number.SignAtStart(after)
	leadStart, trailStart := max(taken, a.Start-2*number.MaxSign)+len(before)-len(leading), len(text)-len(after)
	if !p.inOneBox(leadStart, a.Start) || startsWithLetter(leading) && startsWithLetter(text[a.End:]) && trailing == "" {
		leading = "" // The second case is a model's name, such as RS6GA.
	}
	if !p.inOneBox(a.Start, trailStart) {
		trailing = ""
	}
	inWord := a.Start > 0 && text[a.Start-1] < utf8.RuneSelf && startsWithLetter(text[a.Start-1:])

	switch {
	case strings.HasPrefix(after, "%"), number.IsScaled(text[:a.Start], text[a.End:]):
		return false
	case specifies(trailing, leading) && text[a.End] == ' ':
		a.Sign, a.Start, a.End = trailing, leadStart, trailStart+len(trailing)
	case leading != "" && (trailing == "" || leadStart+len(leading) == a.Start || p.isCloser(a.Element, leadStart, trailStart)):
		a.Sign, a.Start = leading, leadStart
		if code := number.SignAtEnd(strings.TrimSuffix(text[max(taken, leadStart-number.MaxSign):leadStart], " ")); specifies(code, leading) {
			a.Sign = code
		}
	case trailing != "":
		end := trailStart + len(trailing)
		// In "2 $15" the sign is the next number's.
		if inWord || end < len(text) && isDigit(text[end]) && text[a.End] == ' ' && p.page.RunAt(end).Element.Tag() != "sup" {
			return false
		}
		a.Sign, a.End = trailing, end
		p.addTrailingCents(a)
	case dashEnd > a.End:
		a.End = dashEnd
	default:
		// In "10 - 20 €", the sign is both numbers'.
		if upper := rangeEnd.FindString(after[:min(len(after), maxDigits)]); upper != "" && IsMarked(a.Element, outline.Price) {
			a.Sign = number.SignAtStart(after[len(upper):])
		}
		return a.Sign != "" || !inWord && p.addMinorUnit(a) || p.standsAsPrice(a, taken)
	}
	return true
}

// addMinorUnit reads "79¢" and "85p", where they stand alone or are marked as a price.
func (p *Prices) addMinorUnit(a *Amount) bool {
	standsAlone := len(a.Element.Text()) <= len(a.digits)+len(" ¢")
	if !standsAlone && !IsMarked(a.Element, outline.Price) {
		return false
	}
	unit := number.MinorUnit(a.digits, p.page.Text[a.End:], p.language)
	cents, err := number.Parse(a.digits, "")
	if unit == "" || err != nil {
		return false
	}
	a.digits, a.End = strings.Replace(number.FromCents(cents), ".", string(outline.CentsMark), 1), a.End+len(unit)
	a.Sign = map[string]string{"p": "£", "¢": "$"}[strings.TrimSpace(unit)]
	return true
}

// addTrailingCents reads the French way: 19€99.
func (p *Prices) addTrailingCents(a *Amount) {
	cents, start := digitsFrom(p.page.Text[:min(len(p.page.Text), a.End+maxDigits)], a.End)
	if a.Sign != "€" || outline.EndsInCents(a.digits) || len(cents) != 2 {
		return
	}
	gap, next := p.page.Text[a.End:start], strings.TrimPrefix(p.page.Text[start+2:], " ")
	endsBox := start+2 == a.Element.End && a.Element.Size() < maxDigits
	follows := gap == "" || gap == "," || gap == " " && (p.page.RunAt(start).Start == start || endsBox)
	if follows && !strings.HasPrefix(next, "%") && !strings.HasPrefix(next, "€") {
		a.digits, a.End = a.digits+string(outline.CentsMark)+cents, start+2
	}
}

// standsAsPrice tells a price without a sign from a count or a rating in the same box.
func (p *Prices) standsAsPrice(a *Amount, taken int) bool {
	const longestLabel, punctuation = 30, 2
	if !IsMarked(a.Element, outline.Price) || a.Element.NearHints().Has(outline.Count) {
		return false
	}
	if p.page.RunAt(a.Start).End <= a.End+punctuation && vocabulary.Read(p.page.Text[max(taken, a.Start-longestLabel):a.Start]).Ends(vocabulary.Price) {
		return true
	}
	text := a.Element.Text()
	return len(text) <= len(a.digits)+punctuation && !strings.ContainsAny(text, "()x") && (a.Element.NearHints().Has(outline.Price) || len(a.digits) > 3)
}

// specifies reports whether an ISO code says which currency a sign is, as in "$25 CAD".
func specifies(code, sign string) bool {
	meanings := number.Currencies(sign)
	return len(meanings) > 1 && slices.Contains(meanings, code)
}

// isCloser reports whether the text at one offset shares a smaller box with an element than the text at another does.
func (p *Prices) isCloser(e *outline.Element, offset, other int) bool {
	first := p.page.RunAt(offset).Element
	return first == e || e.Common(first).Index > e.Common(p.page.RunAt(other).Element).Index
}

// inOneBox reports whether two offsets are on one line, or in a box that holds little else.
func (p *Prices) inOneBox(a, b int) bool {
	return !strings.Contains(p.page.Text[a:b], "\n") || p.page.RunAt(a).Element.Common(p.page.RunAt(b).Element).Size() < maxDigits
}

// IsMarked reports whether an element, or a small box around it, has one of the hints.
func IsMarked(e *outline.Element, hints outline.Hint) bool {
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

// Beside returns the product's amounts that stand near one.
func (p *Prices) Beside(a *Amount) []*Amount {
	return slices.DeleteFunc(slices.Clone(p.Amounts), func(other *Amount) bool {
		return other.Element.Foreign || other.Element.Hidden || other.End < a.Start-maxPriceLine || other.Start > a.End+maxPriceLine
	})
}
