// Package money finds the amounts of money in a page's text, reads them, and says what each
// is to the product: its price, an old price, an instalment, the cost of shipping.
package money

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/currency"
	"golang.org/x/text/language"

	"trawl/internal/extract/number"
	"trawl/internal/extract/product/outline"
)

// Prices holds the amounts of money on one page, and how that page writes them.
type Prices struct {
	// Amounts are in the order of the text.
	Amounts []*Amount

	page *outline.Page
	// title is the product's heading, whose words are no amount's caption. It may be nil.
	title            *outline.Element
	language, locale string
	// currencies are those that a sign such as "$" may stand for here, the likeliest first.
	currencies []string
	// decimalMark is the one that most amounts have, or zero if they don't show it.
	decimalMark byte
	// shown holds the amounts' values, as Canonical spells them.
	shown map[string]bool
}

// Prefer makes a currency the first meaning of a sign that has several.
func (p *Prices) Prefer(code string) { p.currencies = slices.Insert(p.currencies, 0, code) }

// Read gives each amount its value. A currency may settle a separator, so call Prefer with the declared ones first.
func (p *Prices) Read(host string) {
	p.currencies = append(p.currencies, p.countryCurrencies(host)...)
	marks := map[byte]int{}
	for _, a := range p.Amounts {
		if outline.EndsInCents(a.digits) {
			marks[a.digits[len(a.digits)-3]]++
		}
	}
	p.decimalMark = map[int]byte{1: '.', -1: ','}[cmp.Compare(marks['.'], marks[','])]
	p.shown = map[string]bool{}
	for _, a := range p.Amounts {
		a.Value, a.IsAmbiguous = p.readDigits(a.digits, p.CurrencyOf(a.Sign))
		p.shown[Canonical(a.Value)] = true
		if a.IsAmbiguous {
			p.shown[Canonical(onlyDigits(a.digits))], p.shown[Canonical(strings.Replace(a.digits, ",", ".", 1))] = true, true
		}
	}
}

// Shows reports whether some amount in the text has a value.
func (p *Prices) Shows(value string) bool { return value != "" && p.shown[Canonical(value)] }

// Spells reports whether the text has a price's digits and cents in any form: grouped, split over elements, or without a sign.
func (p *Prices) Spells(value string) bool {
	const between = `[^\pL\d]`
	whole, cents, _ := strings.Cut(Canonical(value), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + between + "{0,3}" + whole[at:]
	}
	pattern := regexp.MustCompile(whole + between + "{1,5}" + cents + `\b`)
	return slices.ContainsFunc(pattern.FindAllStringIndex(p.page.Text, maxAmounts), func(span []int) bool {
		return span[0] == 0 || !strings.ContainsAny(p.page.Text[span[0]-1:span[0]], "0123456789.,")
	})
}

// readDigits reads a number as it is shown to people. The value is empty unless it is positive.
func (p *Prices) readDigits(digits, code string) (value string, isAmbiguous bool) {
	if whole, cents, ok := strings.Cut(digits, string(outline.CentsMark)); ok {
		return positive(number.ParsePoint(onlyDigits(whole) + "." + cents)), false
	}
	value, err := number.ParseIn(digits, code, p.locale)
	if !errors.Is(err, number.ErrAmbiguous) {
		return positive(value, err), false
	}
	// What is left is one mark before three digits, as in 2.475. Templates often keep
	// a wrong lang, so the page's language may only confirm the usual case, a group.
	mark, grouped := digits[len(digits)-4], onlyDigits(digits)
	inLanguage, _ := number.Parse(digits, p.language)
	switch {
	case inLanguage == grouped, p.decimalMark != 0 && p.decimalMark != mark:
		return grouped, false
	case p.decimalMark == mark:
		return strings.Replace(digits, ",", ".", 1), false
	case mark == ',' && (code != "" && code != "EUR" || p.language == ""):
		return grouped, false
	}
	return "", true
}

// ReadDeclaredPrice reads a price that is meant for machines. It should have a decimal
// point and nothing else, but is often the text that people see.
func (p *Prices) ReadDeclaredPrice(text, code string) string {
	if _, err := strconv.ParseFloat(text, 64); err != nil {
		return p.ReadShownPrice(text, code)
	}
	whole, decimals, _ := strings.Cut(text, ".")
	if len(whole) <= 3 && len(decimals) == 3 && !p.Shows(text) && (number.HasNoCents(code) || p.Shows(whole+decimals)) {
		text = whole + decimals
	}
	return positive(number.ParsePoint(text))
}

// ReadShownPrice reads the first amount in a short text.
func (p *Prices) ReadShownPrice(text, code string) string {
	const longestLabel = 24
	digits, start := digitsFrom(text, 0)
	if digits == "" || start > longestLabel {
		return ""
	}
	sign := cmp.Or(number.SignAtEnd(strings.TrimSuffix(text[:start], " ")), number.SignAtStart(strings.TrimPrefix(text[start+len(digits):], " ")))
	value, _ := p.readDigits(digits, cmp.Or(code, p.CurrencyOf(sign)))
	if value != "" && sign == "" && number.MinorUnit(digits, text[start+len(digits):], p.language) != "" {
		return number.FromCents(value)
	}
	return value
}

// positive drops zero, which shops write for "no price", and the noise of floating point.
func positive(value string, err error) string {
	const largestPrice, mostDecimals = 1e12, 8
	whole, decimals, _ := strings.Cut(value, ".")
	switch {
	case err != nil || Float(value) <= 0 || Float(value) >= largestPrice:
		return ""
	case len(decimals) > 3 && strings.Trim(decimals[2:], "0") == "":
		return whole + "." + decimals[:2]
	case len(decimals) > mostDecimals:
		return Canonical(value)
	}
	return value
}

// Float returns a value as a number. It is for comparing only; values keep their digits.
func Float(value string) float64 {
	parsed, _ := strconv.ParseFloat(value, 64)
	return parsed
}

// HighestTax bounds the ratio of a price with tax to the same without.
const HighestTax = 1.28

// AddsTax reports whether one price is another with tax, at a rate that some country has, allowing for rounding.
func AddsTax(net, gross string) bool {
	rounding := 0.015
	if Float(gross) == math.Round(Float(gross)) && Float(gross) >= 100 {
		rounding = 1
	}
	rates := []float64{2.1, 2.6, 3, 4, 5, 5.5, 6, 7, 7.7, 8, 8.1, 9, 9.5, 10, 11, 12, 13, 13.5, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 25.5, 27}
	return slices.ContainsFunc(rates, func(rate float64) bool { return math.Abs(Float(net)*(1+rate/100)-Float(gross)) < rounding })
}

// CurrencyOf says what a sign means on this page, or returns "". "$" and "kr" need a declaration or a country.
func (p *Prices) CurrencyOf(sign string) string {
	meanings := number.Currencies(sign)
	if len(meanings) == 1 {
		return meanings[0]
	}
	for _, code := range p.currencies {
		if slices.Contains(meanings, code) {
			return code
		}
	}
	return ""
}

// countryCurrencies lists the currencies of the countries that the domain and the languages point to.
func (p *Prices) countryCurrencies(host string) []string {
	var regions []language.Region
	if tld := host[strings.LastIndex(host, ".")+1:]; len(tld) == 2 && tld != "co" {
		region, _ := language.ParseRegion(tld) // An unknown region has no currency.
		regions = append(regions, region)
	}
	for _, name := range []string{p.language, p.locale} {
		tag := language.Make(name)
		base, _ := tag.Base()
		// English and Spanish alone name no country; Swedish does.
		if region, sure := tag.Region(); name != "" && (sure == language.Exact || !slices.Contains([]string{"en", "es", "fr", "ar"}, base.String())) {
			regions = append(regions, region)
		}
	}
	var local []string
	for _, region := range regions {
		if unit, ok := currency.FromRegion(region); ok {
			local = append(local, strings.Replace(unit.String(), "BYR", "BYN", 1))
		}
	}
	return local
}

// Canonical returns one spelling for all the spellings of a value.
func Canonical(value string) string { return strconv.FormatFloat(Float(value), 'f', 2, 64) }

func onlyDigits(digits string) string {
	return strings.NewReplacer(" ", "", ".", "", ",", "", "'", "", "’", "").Replace(digits)
}
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
